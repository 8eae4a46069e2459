"""Pictures side by side, with titles and a depth colour bar."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mdnb.core.arrays import Array
from mdnb.report.colours import coloured

_STRIP, _GAP = 26, 4


def side_by_side(
    panels: dict[str, Array],
    side: int = 480,
    across: int = 3,
    depth_bar: bool = True,
    caption: str = "",
) -> Array:
    """Each panel is scaled to fit `side` pixels. The result has even sides, as video needs."""
    height, width = next(iter(panels.values())).shape[:2]
    scale = side / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    step = max(size[0], 200) + _GAP, size[1] + _STRIP
    foot = _STRIP * (2 if caption else 1)
    total = step[0] * min(across, len(panels)), step[1] * -(-len(panels) // across) + foot
    sheet = Image.new("RGB", (total[0] + total[0] % 2, total[1] + total[1] % 2), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for index, (title, pixels) in enumerate(panels.items()):
        x, y = step[0] * (index % across), step[1] * (index // across)
        draw.text((x + 2, y + 4), title, "black", font)
        sheet.paste(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS), (x, y + _STRIP))
    draw.text((2, sheet.height - foot + 4), caption, "black", font)
    if not depth_bar:
        return np.asarray(sheet)
    x, y = sheet.width // 2 - 80, sheet.height - _STRIP + 7
    sheet.paste(Image.fromarray(coloured(np.tile(np.linspace(0, 1, 160), (12, 1)))), (x, y))
    draw.text((x - 6, y + 6), "far", "black", font, anchor="rm")
    draw.text((x + 166, y + 6), "near", "black", font, anchor="lm")
    return np.asarray(sheet)
