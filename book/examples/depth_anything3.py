"""Depth Anything 3 needs NumPy 1, so run this in an environment of its own.

mdnb data export glassrooms --book --out shown
python depth_anything3.py
mdnb build --model 'da3=maps:da3#farther'
"""

from pathlib import Path

import numpy as np
from depth_anything_3.api import DepthAnything3

model = DepthAnything3.from_pretrained("depth-anything/DA3MONO-LARGE").to("cuda")
for image in Path("shown").glob("*/*.png"):
    folder = Path("da3", image.parent.name)
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / f"{image.stem}.npy", model.inference([str(image)]).depth[0])
