import cv2
import numpy as np
import pytest
from helpers import texture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mdnb import MdnbError, MdnbWarning
from mdnb.io.masks import read_mask

GLASS = np.zeros((48, 64), np.uint8)
GLASS[11:37, 13:43] = 1
CLASSES = GLASS.copy()
CLASSES[40:, 50:] = 2


def painted(*colours, labels=GLASS):
    return Image.fromarray(np.array(colours, np.uint8)[labels])


def palette(*colours, labels=GLASS, **info):
    image = Image.fromarray(labels.copy())
    image.putpalette(np.ravel(colours).tolist())
    image.info.update(info)
    return image


BLACK, WHITE, RED, GREEN = (0, 0, 0), (255, 255, 255), (128, 0, 0), (0, 128, 0)
FORMS = {
    "grey.png": painted(0, 255),
    "either side of 127.png": painted(127, 128),
    "zero and one.png": painted(0, 1),
    "zero and one in colour.png": painted(BLACK, (1, 1, 1)),
    "red turned grey.png": painted(0, 76),
    "smoothed edge.png": painted(0, 64, 255, labels=GLASS + cv2.dilate(GLASS, np.ones((3, 3)))),
    "one bit.png": Image.fromarray(GLASS > 0),
    "one bit.tif": Image.fromarray(GLASS > 0),
    **{f"16 bits {n}.png": Image.fromarray(GLASS * np.uint16(n)) for n in (1, 255, 256, 65535)},
    "floats.tif": Image.fromarray(GLASS * np.float32(0.8) + np.float32(0.1)),
    "palette.png": palette(BLACK, RED),
    "palette, white first.png": palette(WHITE, BLACK, labels=1 - GLASS),
    "palette on clear.png": palette(WHITE, RED, transparency=0),
    "red.png": painted(BLACK, (255, 0, 0)),
    "blue.bmp": painted(BLACK, (0, 0, 255)),
    "white alpha.png": painted((*WHITE, 0), (*WHITE, 255)),
    "black alpha.png": painted((*BLACK, 0), (*BLACK, 255)),
    "grey alpha.png": painted((255, 0), (255, 255)),
    "overlay.png": painted((*BLACK, 0), (*RED, 100)),
    "opaque.png": painted((*BLACK, 255), (*WHITE, 255)),
    "clear corner.png": painted((*BLACK, 255), (*WHITE, 255), (*WHITE, 0), labels=CLASSES),
    "cut out.png": Image.fromarray(np.dstack([texture(), GLASS * 255])),
    "grey.jpg": painted(0, 255),
    "white.jpg": painted(BLACK, WHITE),
    "red.jpg": painted(BLACK, (255, 0, 0)),
    "dark green.jpg": painted(BLACK, GREEN),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_mask_that_a_person_sees(name, tmp_path):
    FORMS[name].save(tmp_path / name)
    wrong = read_mask(tmp_path / name) != GLASS
    wrong[[11, 36]] &= not name.endswith(".jpg")  # JPEG halves the resolution of colour
    assert wrong.sum() <= (8 if name.endswith(".jpg") else 0)


AMBIGUOUS = {
    "numbers.png": Image.fromarray(CLASSES),
    "16 bits.png": Image.fromarray(CLASSES.astype(np.uint16)),
    "with ignore.png": painted(0, 1, 255, labels=CLASSES),
    "a class and ignore.png": painted(0, 15, 255, labels=CLASSES),
    "a bright class and ignore.png": painted(0, 150, 255, labels=CLASSES),
    "one and ignore.png": painted(1, 255),
    "two bright greys.png": painted(160, 255),
    "red on brown.png": painted((120, 70, 30), (250, 50, 83)),
    "red on dark red.png": painted(RED, (255, 0, 0)),
    "palette.png": palette(BLACK, RED, GREEN, labels=CLASSES),
    "on clear.png": palette(BLACK, RED, GREEN, labels=CLASSES, transparency=0),
    "red and white.png": painted(BLACK, (255, 0, 0), WHITE, labels=CLASSES),
    "white and red.jpg": painted(BLACK, WHITE, (255, 0, 0), labels=CLASSES),
    "no black.png": painted((68, 1, 84), (253, 231, 37)),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_several_classes_are_refused(name, tmp_path):
    AMBIGUOUS[name].save(tmp_path / name)
    with pytest.raises(MdnbError, match=f"{name} has several classes"):
        read_mask(tmp_path / name)


@given(st.integers(0, 999), st.sampled_from(["L", "RGB", "RGBA", "P"]))
def test_a_soft_mask_is_cut_above_127(tmp_path, seed, mode):
    grey = texture(seed)[..., 0]
    Image.fromarray(grey).convert(mode).save(tmp_path / "soft.png")
    np.testing.assert_array_equal(read_mask(tmp_path / "soft.png"), grey > 127)


def test_empty_full_and_faint_masks(tmp_path):
    file = tmp_path / "mask.png"
    for level in (0, 1, 255):
        painted(level, level).save(file)
        assert (read_mask(file) == bool(level)).all()
    Image.fromarray(texture()[..., 0] // 2).save(file)
    with pytest.warns(MdnbWarning, match="no value above 127"):
        assert not read_mask(file).any()
