"""A picture beside two depth maps, with a slider that wipes from one to the other."""

import html
from collections.abc import Mapping

from IPython.display import display

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.io.images import jpeg_address
from mdnb.report import colours


def wipe(image: Array, maps: Mapping[str, DepthMap], caption: str) -> None:
    """Show an image beside two titled depth maps, which a slider wipes between."""
    size, layers = (image.shape[1], image.shape[0]), []
    for name, depth in maps.items():
        picture = jpeg_address(colours.coloured(colours.unit(depth.resized(size).disparity())))
        text = html.escape(name)
        layers.append(f'<div><img src="{picture}" alt="Depth {text}"><span>{text}</span></div>')
    slider = (
        '<input type="range" aria-label="Wipe between the two depth maps" '
        "oninput=\"this.parentNode.style.setProperty('--wipe', this.value + '%')\">"
    )
    page = (
        f'<figure class="mdnb-wipe"><img src="{jpeg_address(image)}" alt="A scene with glass">'
        f'<div class="maps">{"".join(layers)}{slider}</div>'
        f"<figcaption>{html.escape(caption)}</figcaption></figure>"
    )
    display({"text/html": page}, raw=True)
