"""A stored result is reused only when it is the same result."""

import hashlib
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
from mdnb import MdnbError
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
    "weights beside it": ("", number("max(Path(__file__).parent.glob('w*'))"), "w.bin"),
}


def lay_out(folder, way, sign):
    first, expression, file = WAYS[way]
    write(f"{folder}/model.py", HEAD + first + BODY.format(expression))
    write(f"{folder}/middle.py", "from utils import SIGN")
    write(f"{folder}/pack/__init__.py", "from .inner import SIGN")
    write(f"{folder}/{file}", f"SIGN = {sign:+}" if file.endswith(".py") else f"{sign:+}")
    return f"{folder}/model.py:predict"


@pytest.mark.parametrize("way", WAYS)
def test_equal_wrappers_keep_their_own_results_through_edits(way, dataset, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    path = list(sys.path)
    assert sra1(lay_out("a", way, 1), dataset) == 100
    assert sra1(lay_out("b", way, -1), dataset) == 0
    assert sra1(lay_out("a", way, -2), dataset) == 0
    assert sra1(lay_out("a", way, 2), dataset) == 100
    assert mdnb.model(lay_out("c", way, 2), larger="nearer").identity == (
        mdnb.model("a/model.py:predict#nearer").identity
    )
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
        write("utils.py", "SIGN = +3")
        assert sra1("b/model.py:predict", dataset) == 100
    finally:
        assert sys.modules.pop("utils") is mine


def test_a_wrapper_may_share_the_name_of_an_installed_package(dataset):
    write("a/yaml.py", HEAD + "import yaml" + BODY.format("yaml.safe_load('1')"))
    assert sra1("a/yaml.py:predict", dataset) == 100


def test_variables_and_the_files_that_they_name(dataset, monkeypatch):
    sign = "int(os.getenv('SIGN', '1')) * " + number("os.environ['NET']")
    write("a/m.py", HEAD + BODY.format(sign))
    monkeypatch.setenv("NET", "secret-name")
    for weight, variable, expected in (("1", "1", 100), ("-1", "1", 0), ("-1", "-1", 100)):
        write("secret-name", weight)
        monkeypatch.setenv("SIGN", variable)
        assert sra1("a/m.py:predict", dataset) == expected
    assert "secret" not in repr(mdnb.model("a/m.py:predict#nearer").identity)


@pytest.mark.parametrize(
    "line",
    [
        "pass",
        "import cv2, mdnb, scipy.ndimage",
        "open('out.npy', mode='ab').close()",
        "name = 'out.npy'; np.save(name, pixels)",
        "Path('out.npy').open('w'); Path('out.json').write_text('')",
        "os.environ['A'] = '.'.join('a/b'.split('/')) + {}['rooms']",
        "open('/dev/null'); 'x' * 5000; '\\0'",
    ],
)
def test_a_wrapper_that_depends_on_nothing_keeps_its_first_identity(line, dataset, tmp_path):
    write("out.npy", "")
    write("out.json", "")
    function = Function(tmp_path / "m.py", first=line)
    sha256 = hashlib.sha256(function.path.read_bytes()).hexdigest()
    assert mdnb.model(function.spec).identity == {"source": "m:predict", "sha256": sha256}


@pytest.mark.parametrize("saves", ["np.save('best.npy', x)", "np.save(f'{x}.npy', x)"])
def test_weights_count_though_the_same_file_also_saves_some(saves, dataset):
    write("m.py", f"{HEAD}def train(x): {saves}" + BODY.format("np.load('best.npy')"))
    for sign, expected in ((1, 100), (-1, 0)):
        np.save("best.npy", sign)
        assert sra1("m.py:predict", dataset) == expected


def test_what_was_edited_after_it_was_identified_does_not_run(dataset):
    model = mdnb.model(lay_out("a", "module", 1), larger="nearer")
    lay_out("a", "module", -1)
    with pytest.raises(MdnbError, match=r"utils\.py has changed"):
        mdnb.evaluate(model, dataset)


def test_a_pickled_function_loads_in_another_process():
    function = UserFunction.read(lay_out("a", "package", -1))
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).load()(None).min())"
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
        "from mdnb.io.usercode import UserFunction\nfound = UserFunction.read('t.py:f').load()(0)\n"
        "import torch\nassert found == torch.rand(1, generator=torch.manual_seed(0)).item()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
