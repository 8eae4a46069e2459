"""The renderer, on stand-ins for the furniture and the skies."""

import io
import json
import zipfile

import numpy as np
import OpenEXR
import pytest
from distributed import LocalCluster
from helpers import annotations_of, texture
from PIL import Image
from rays import distances_to_triangles, pixel_directions

from mdnb import MdnbError
from mdnb_tools.render.geometry import Builder, join, quad
from mdnb_tools.render.glassrooms2 import assets, kit, props, tracer
from mdnb_tools.render.glassrooms2.camera import Camera
from mdnb_tools.render.glassrooms2.glass import Glass
from mdnb_tools.render.glassrooms2.optics import Exposure, refracted
from mdnb_tools.render.glassrooms2.sets import jobs
from mdnb_tools.render.glassrooms2.shots import find_framing
from mdnb_tools.render.materials import Material

MODELS = (
    *(*props.GOODS, *props.CHAIRS, *props.SEATS, *props.PLANTS),
    *("lbDesk", "armchair", "led_tv", "desklamp", "whiteBoard", "cupboard", "dustbin"),
    *("bench", "umbrella", "pedestrianRailing1", "fireExtinguisher", "crate", "lamp2"),
)
PYRAMID = """mtllib look.mtl
usemtl look
v -15 0 -15
v 15 0 -15
v 0 0 15
v 0 40 0
f 1 4 2
f 2 4 3
f 3 4 1
"""


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    root, picture = tmp_path_factory.mktemp("assets"), io.BytesIO()
    Image.fromarray(texture()).save(picture, "JPEG")
    (root / assets.FURNITURE).parent.mkdir(parents=True)
    with zipfile.ZipFile(root / assets.FURNITURE, "w") as archive:
        for name in MODELS:
            archive.writestr(f"blendswap-cc-0/{name}/{name}.obj", PYRAMID)
            archive.writestr(f"blendswap-cc-0/{name}/look.mtl", "newmtl look\nKd 0.6 0.3 0.2\n")
        for name in (*kit.WOODS, *kit.STONES, *kit.FABRICS):
            archive.writestr(f"blendswap-cc-0/{name}", picture.getvalue())
    (root / assets.SKIES).mkdir(parents=True)
    for name in (*kit.DAY_SKIES, "night", "interior"):
        sky = OpenEXR.File({}, {"RGB": texture().astype(np.float32)})
        sky.write(str(root / assets.SKIES / f"{name}.exr"))
    return root


@pytest.mark.parametrize("kind", ["curved", "three-panes", "glassware"])
def test_every_layer_agrees_with_plain_ray_geometry(stand_ins, kind):
    (job,) = (each for each in jobs("train", 10, 3, 160, stand_ins) if each.kind == kind)
    framing = find_framing(job)
    solids = join([mesh for meshes in framing.scene.solids.meshes.values() for mesh in meshes])
    layers, rng = framing.truth.ordered(), np.random.default_rng(0)
    counts, seen = (layers > 0).sum(axis=0), set()
    directions = pixel_directions(vars(framing.camera))
    for count in np.unique(counts[counts > 0]):
        for y, x in rng.choice(np.argwhere(counts == count), 4):
            ray = np.array(framing.camera.position), directions[y, x]
            opaque = distances_to_triangles(*ray, solids).min(initial=np.inf)
            glass = distances_to_triangles(*ray, join(framing.scene.sheets), kind == "glassware")
            expected = [*np.sort(glass[glass < opaque]), *[opaque][: int(opaque < np.inf)]]
            assert layers[:count, y, x] == pytest.approx(expected, abs=1e-3)
            seen.add(len(expected))
    assert max(seen) >= {"curved": 2, "three-panes": 4, "glassware": 3}[kind]


def wall(z, toward):
    return quad([(9 * toward * a, 9 * b, z) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))])


def between_lamps():
    """A red lamp behind the camera and a green one ahead, each of radiance 1."""
    tracer.start()
    room, black = Builder(), np.zeros((2, 2, 3))
    room.add(Material(black, glow=(1.0, 0.0, 0.0)), wall(-3, 1))
    room.add(Material(black, glow=(0.0, 1.0, 0.0)), wall(3, -1))
    room.box(Material(black), (20, 21), (0, 1), (0, 1))
    return tracer.World(room.meshes, None)


def test_two_sheets_reflect_and_pass_their_shares():
    world, camera = between_lamps(), Camera((0, 0, -1), (0, 0, 0), 0, 10, (32, 32))
    exposure = Exposure(world, tracer.Surfaces.of([wall(0, -1), wall(1, -1)]), camera, 1)
    assert exposure.without_glass.mean(axis=(0, 1)) == pytest.approx([0, 1, 0], abs=0.02)
    assert exposure.with_glass(Glass()) == pytest.approx(exposure.without_glass)
    light = exposure.with_glass(Glass(reflection=0.2, absorption=0.25)).mean(axis=(0, 1))
    passed = 0.8 * 0.75
    assert light == pytest.approx([0.2 + passed * 0.2, passed**2, 0], abs=0.015)


def test_a_slab_shifts_a_ray_as_snell_says():
    world, slab = between_lamps(), tracer.Surfaces.of([wall(0, -1), wall(0.5, 1)])
    slant = np.radians(40)
    direction = np.float32([[np.sin(slant), 0, np.cos(slant)]] * 2)
    leaving = refracted(tracer.Rays(-direction, direction), world, slab)
    inside = np.arcsin(np.sin(slant) / 1.5)
    assert leaving.origins[0] == pytest.approx([0.5 * np.tan(inside), 0, 0.5], abs=1e-3)
    assert leaving.directions == pytest.approx(direction, abs=1e-5)


def test_the_splits_share_no_seed_and_a_larger_set_keeps_its_scenes(stand_ins):
    test, train = (jobs(split, 120, 0, 640, stand_ins) for split in ("test", "train"))
    assert len({job.seed for job in test + train}) == len(test + train) == 2 * 136
    assert set(jobs("train", 30, 0, 640, stand_ins)) < set(train)


def test_a_training_split_resumes_on_dask_and_is_a_dataset(cli, stand_ins, tmp_path):
    render = "data", "render", "--part=train", "--width=160", "--out=out", "--assets", stand_ins
    cli(*render, "--scenes=1")
    first = tmp_path / "out/images/framed-01.jpg"
    written, pairs = first.stat().st_mtime_ns, annotations_of(tmp_path / "out")
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        cli(*render, "--scenes=2", "--scheduler", cluster.scheduler_address)
    assert first.stat().st_mtime_ns == written
    assert annotations_of(tmp_path / "out").items() > pairs.items()
    assert "2 images" in cli("data", "check", "glassrooms2:out")

    (tmp_path / "out/scenes/frameless-01.json").rename("from-dask.json")
    cli(*render, "--scenes=2")
    again, remote = (
        json.loads((tmp_path / file).read_text())
        for file in ("out/scenes/frameless-01.json", "from-dask.json")
    )
    assert (again["camera"], again["pairs"]) == (remote["camera"], remote["pairs"])
    with pytest.raises(MdnbError, match="other settings"):
        cli(*render, "--seed=1")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--part=train", "--assets=nowhere"], "sweethome3d-furniture"),
        (["--part=train", "--no-twins"], "are for GlassRooms:"),
        (["--scheduler=tcp://127.0.0.1:1"], "are for GlassRooms 2"),
    ],
)
def test_a_slip_is_named_before_anything_is_written(cli, tmp_path, flags, cause):
    with pytest.raises(MdnbError, match=cause):
        cli("data", "render", "--out=out", *flags)
    assert not (tmp_path / "out").exists()
