"""Every score. A new one is one file, and a line here."""

from mdnb.scores import depth_errors, detail, glass_score, mask_iou, sra, tuples

SCORES = [
    sra.TWO_LAYERS,
    sra.ONE_LAYER,
    sra.ML_SRA,
    sra.DUE_TO_GLASS,
    glass_score.SCORE,
    depth_errors.BETWEEN_LAYERS,
    mask_iou.SCORE,
    depth_errors.EVERYWHERE,
    depth_errors.ON_GLASS,
    detail.SCORE,
    tuples.SCORE,
]
METRICS = {name: metric for score in SCORES for name, metric in score.metrics.items()}
