"""Every score. A new one is one file, and a line here."""

from mdnb.scores import (
    depth_errors,
    detail,
    due_to_glass,
    glass_error,
    glass_score,
    layer_position,
    mask_iou,
    ml_sra,
    sra,
    tuples,
)

SCORES = [
    sra.TWO_LAYERS,
    sra.ONE_LAYER,
    ml_sra.SCORE,
    due_to_glass.SCORE,
    glass_score.SCORE,
    layer_position.SCORE,
    mask_iou.SCORE,
    depth_errors.SCORE,
    glass_error.SCORE,
    detail.SCORE,
    tuples.SCORE,
]
METRICS = {name: metric for score in SCORES for name, metric in score.metrics.items()}
