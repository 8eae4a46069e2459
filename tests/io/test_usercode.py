"""A stored result is reused only when it is the same result."""

import importlib.util
import os
import pickle
import random
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import Function, texture, value

import mdnb
from mdnb.io.usercode import UserFunction
from mdnb.methods.prompts import resolve_prompt

HEAD = "import json, os, sys\nfrom pathlib import Path\nimport numpy as np\n"
BODY = "\ndef predict(image):\n    return np.tile(np.arange(64.0), (48, 1)) * ({})\n"


def write(path, text):
    """Every edit keeps the file's time, as one within the same second does for a `.pyc`."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9, 1e9))


def sra1(spec, dataset):
    return value(mdnb.evaluate(f"{spec}#nearer", dataset, prompts="rgb", limit=1), "sra1")


def number(path):
    return f"int(open({path}).read())"


# What the wrapper does first, how it gets its sign, and the file that holds the sign.
WAYS = {
    "module": ("import utils", "utils.SIGN", "utils.py"),
    "import in the body": ("", "__import__('utils').SIGN", "utils.py"),
    "module of a module": ("import middle", "middle.SIGN", "utils.py"),
    "package": ("from pack import SIGN", "SIGN", "pack/inner.py"),
    "namespace package": ("from loose import inner", "inner.SIGN", "loose/inner.py"),
    "folder on the path": (
        "sys.path.insert(0, str(Path(__file__).parent / 'repo' / 'src'))\nimport utils",
        "utils.SIGN",
        "repo/src/utils.py",
    ),
    "script": (
        "import runpy",
        "runpy.run_path(Path(__file__).with_name('s.py'))['SIGN']",
        "s.py",
    ),
    "file": ("", number("Path(__file__).with_name('sign.txt')"), "sign.txt"),
    "joined file": (
        "HERE = os.path.dirname(os.path.abspath(__file__))",
        number("os.path.join(HERE, 'a', 'b', 'sign.txt')"),
        "a/b/sign.txt",
    ),
    "formatted name": (
        "size = {'s': 'small'}['s']",
        number("f'{Path(__file__).parent}/nets/{size}.pth'"),
        "nets/small.pth",
    ),
    "named folder": ("", number("min((Path(__file__).parent / 'net').iterdir())"), "net/c.json"),
    "setting in a file": (
        "import yaml\nHERE = Path(__file__).parent",
        number("HERE / yaml.safe_load((HERE / 'run.yaml').read_text())['weights']"),
        "deep/down/best.ckpt",
    ),
    "str.format": ("", number("'{}/runs/{}.pt'.format(Path(__file__).parent, 3 + 4)"), "runs/7.pt"),
    "rglob": ("", number("max(Path(__file__).parent.rglob('*.pt'))"), "runs/x/y/9.pt"),
    "class attributes": (
        "class Run:\n    folder = Path(__file__).parent / 'runs'\n    name = 'x' * 2",
        number("Run.folder / Run.name"),
        "runs/xx",
    ),
    # As safetensors and ONNX Runtime do, unseen by Python.
    "native code": (
        "import subprocess\nSIGN = subprocess.check_output(['cat', Path(__file__).parent / 'w'])",
        "int(SIGN)",
        "w",
    ),
    "weights beside it": ("", number("max(Path(__file__).parent.glob('w*'))"), "w.bin"),
}


def lay_out(folder, way, sign):
    first, expression, file = WAYS[way]
    write(f"{folder}/model.py", HEAD + first + BODY.format(expression))
    write(f"{folder}/run.yaml", "weights: deep/down/best.ckpt")
    write(f"{folder}/middle.py", "from utils import SIGN")
    write(f"{folder}/pack/__init__.py", "from .inner import SIGN")
    write(f"{folder}/{file}", f"SIGN = {sign:+}" if file.endswith(".py") else f"{sign:+}")
    return f"{folder}/model.py:predict"


@pytest.mark.parametrize("way", WAYS)
def test_equal_wrappers_keep_their_own_results_through_edits(way, dataset, monkeypatch, capsys):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    path = list(sys.path)
    assert sra1(lay_out("a", way, 1), dataset) == 100
    assert sra1(lay_out("b", way, -1), dataset) == 0
    assert sra1(lay_out("a", way, -2), dataset) == 0
    assert sra1(lay_out("a", way, 2), dataset) == 100
    assert "reusing" not in capsys.readouterr().err
    assert sra1(lay_out("c", way, -2), dataset) == 0
    assert "passes to run" not in capsys.readouterr().err
    assert sys.path == path
    assert not {"utils", "pack", "middle", "loose"} & sys.modules.keys()


def test_the_callers_own_module_is_neither_used_nor_lost(dataset, monkeypatch, tmp_path):
    write("utils.py", "SIGN = -1")
    monkeypatch.syspath_prepend(tmp_path)
    mine = __import__("utils")
    try:
        assert sra1(lay_out("a", "module", 1), dataset) == 100
        write("b/model.py", Path("a/model.py").read_text())
        assert sra1("b/model.py:predict", dataset) == 0
        write("utils.py", "SIGN = 3")  # of another size, since the import above left a `.pyc`
        assert sra1("b/model.py:predict", dataset) == 100
    finally:
        assert sys.modules.pop("utils") is mine


def test_a_wrapper_may_share_the_name_of_an_installed_package(dataset):
    write("a/yaml.py", HEAD + "import yaml" + BODY.format("yaml.safe_load('1')"))
    assert sra1("a/yaml.py:predict", dataset) == 100


def test_variables_and_the_files_that_they_name(dataset, monkeypatch, home):
    sign = "int(os.getenv('SIGN', '1')) * " + number("os.environ['NET']")
    write("a/m.py", HEAD + BODY.format(sign))
    monkeypatch.setenv("NET", "secret-name")
    for weight, variable, expected in (("1", "1", 100), ("-1", "1", 0), ("-1", "-1", 100)):
        write("secret-name", weight)
        monkeypatch.setenv("SIGN", variable)
        assert sra1("a/m.py:predict", dataset) == expected
    assert not any("secret" in file.read_text() for file in home.glob("results/**/*.json"))


@pytest.mark.parametrize(
    "line",
    [
        "pass",
        "import cv2, mdnb, scipy.ndimage",
        "open('out.npy', mode='ab').close()",
        "name = 'out.npy'; np.save(name, pixels)",
        "Path('out.npy').open('w'); Path('out.json').write_text('')",
    ],
)
def test_what_a_wrapper_writes_or_imports_repeats_no_pass(line, dataset, tmp_path):
    write("out.npy", "")
    write("out.json", "")
    function = Function(tmp_path / "m.py", first=line)
    function.path.write_text("from pathlib import Path\n" + function.path.read_text())
    for _ in range(2):
        mdnb.evaluate(function.spec, dataset, prompts="rgb", limit=1)
    assert function.passes == 1


@pytest.mark.parametrize("saves", ["np.save('best.npy', x)", "np.save(f'{x}.npy', x)"])
def test_weights_count_though_the_same_file_also_saves_some(saves, dataset):
    write("m.py", f"{HEAD}def train(x): {saves}" + BODY.format("np.load('best.npy')"))
    for sign, expected in ((1, 100), (-1, 0)):
        np.save("best.npy", sign)
        assert sra1("m.py:predict", dataset) == expected


@pytest.mark.parametrize("force", [False, True])
def test_a_model_object_follows_its_checkpoint_and_its_file(dataset, force):
    write("m.py", HEAD + "SIGN = np.load('best.npy')" + BODY.format("SIGN"))
    np.save("best.npy", 1)
    model = mdnb.model("m.py:predict#nearer")

    def scored():
        return value(mdnb.evaluate(model, dataset, limit=1, force=force), "sra1")

    assert scored() == 100
    np.save("best.npy", -1)
    assert scored() == 0
    write("m.py", HEAD + "SIGN = np.load('best.npy')" + BODY.format("-SIGN"))
    assert scored() == 100


def test_an_editable_package_is_imported_afresh(dataset, monkeypatch, tmp_path):
    class Finder:  # as setuptools installs one, after the search path
        def find_spec(name, *_):
            file = tmp_path / "src/editable/__init__.py"
            return (
                importlib.util.spec_from_file_location(name, file) if name == "editable" else None
            )

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Finder])
    write("a/m.py", HEAD + "import editable" + BODY.format("editable.SIGN"))
    for sign, expected in ((1, 100), (-1, 0)):
        write("src/editable/__init__.py", f"SIGN = {sign:+}")
        assert sra1("a/m.py:predict", dataset) == expected


@pytest.mark.parametrize("way", ["module", "file"])
def test_a_change_that_the_fixed_pictures_do_not_show_counts_too(way, dataset):
    first, sign, _ = WAYS[way]
    for number, expected in ((1, 100), (-1, 0)):
        spec = lay_out("a", way, number)
        only_small = f"[{sign}, 1][image.width > 100]"
        write("a/model.py", HEAD + first + BODY.format(only_small))
        table = mdnb.evaluate(f"{spec}#nearer", dataset, limit=1, resize="native")
        assert value(table, "sra1") == expected


def test_a_checkpoint_that_changes_during_a_run_is_not_stored_as_the_old_one(dataset):
    write("m.py", HEAD + "SIGN = np.load('best.npy')" + BODY.format("SIGN"))
    write("trainer.py", HEAD + "np.save('best.npy', -1)" + BODY.format("1"))
    np.save("best.npy", 1)
    table = mdnb.evaluate(["m.py:predict", "trainer.py:predict"], dataset, larger="nearer", limit=1)
    assert "has changed since the run began" in table.attrs["failures"]["m:predict"]


def test_a_pickled_function_loads_in_another_process():
    function = UserFunction.read(lay_out("a", "package", -1))
    script = "import pickle, sys; from mdnb.io.usercode import LoadedFunction as Loaded;"
    script += "print(Loaded(pickle.load(sys.stdin.buffer))(None).min())"
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(function), capture_output=True
    )
    assert float(done.stdout) == -63


def test_a_prompt_follows_its_helper_beside_a_model_with_another(dataset):
    write("m/utils.py", "import numpy\ndef grey(image): return numpy.mean(image, axis=2)")
    write("m/m.py", "def predict(image):\n    import utils\n    return utils.grey(image)")
    write("p/p.py", "def shown(image):\n    import utils\n    return image ^ utils.BITS")
    for bits in (255, 0):
        write("p/utils.py", f"BITS = {bits:3}")
        table = mdnb.evaluate("m/m.py:predict#nearer", dataset, prompts=["p/p.py:shown"])
        plain = value(table, "sra1")
        assert plain != 50
        assert value(table, "sra1", "p:shown") == pytest.approx(100 - plain if bits else plain)


def test_threads_load_a_slow_prompt_once_and_draw_the_same_noise(monkeypatch):
    census = types.SimpleNamespace(loads=[])
    monkeypatch.setitem(sys.modules, "census", census)
    write(
        "slow.py",
        "import census, random, time\ncensus.loads.append(random.random())\ntime.sleep(0.1)\n"
        "def noise(image):\n    time.sleep(0.01)\n    return image * 0 + random.randrange(256)",
    )
    prompts = [resolve_prompt("slow.py:noise")] * 4
    prompts += [resolve_prompt(lambda image: image * 0 + random.randrange(256))] * 4
    before = random.getstate()
    with ThreadPoolExecutor(8) as pool:
        shown = list(pool.map(lambda prompt: prompt(texture()), prompts))
    assert census.loads == [random.Random(0).random()]
    assert np.unique(shown).tolist() == [random.Random(0).randrange(256)]
    assert random.getstate() == before


def test_torch_is_seeded_where_the_file_is_first_to_import_it():
    write("t.py", "import torch\nfirst = torch.rand(1)\ndef f(image): return first.item()")
    script = (
        "from mdnb.io.usercode import *\nfound = LoadedFunction(UserFunction.read('t.py:f'))(0)\n"
        "import torch\nassert found == torch.rand(1, generator=torch.manual_seed(0)).item()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
