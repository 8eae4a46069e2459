import errno
import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    MDNB,
    PROBE,
    ROOT,
    Function,
    annotate,
    annotations_of,
    assert_same_scores,
    heed_ctrl_c,
    pair,
    save,
    texture,
    value,
    write_dataset,
)

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.core.depthmap import Prediction
from mdnb.methods.base import Method


def test_no_pass_is_repeated(cli, brightness, dataset):
    for limit, message in ((2, "4 passes to run, 0 stored"), (6, "8 passes to run, 4 stored")):
        cli("eval", "--model", brightness.spec, "--dataset", dataset, "--limit", limit)
        assert message in cli.stderr
    shutil.move(dataset, "moved")
    cli("eval", "--model", f"renamed={brightness.spec}", "--dataset=moved", "--controls")
    assert brightness.passes == 12


@pytest.mark.parametrize(
    ("change", "repeated"), [("source", 12), ("image", 2), ("points", 2), ("resize", 12)]
)
def test_a_change_is_recomputed(evaluate, brightness, dataset, change, repeated, monkeypatch):
    monkeypatch.setattr("mdnb.io.fingerprints._SETTLED_NS", 0)  # so that digests are remembered
    evaluate(brightness.spec, dataset)
    if change == "source":
        Function(brightness.path, "-pixels.mean(axis=2)")
    elif change == "image":
        save(dataset / "images/0.png", texture(99))
    elif change == "points":
        annotate(dataset, annotations_of(dataset) | {"images/0.png": [pair(1, (1, 1))]})
    evaluate(brightness.spec, dataset, resize="native" if change == "resize" else "640x480")
    assert brightness.passes == 12 + repeated


def test_a_callable_is_stored_only_under_a_version(dataset):
    calls = []

    def predict(image):
        calls.append(image)
        return texture()[..., 0]

    for version, total in ((None, 12), (None, 24), ("1", 38), ("1", 40), ("2", 54)):
        mdnb.evaluate(mdnb.model(predict, larger="nearer", version=version), dataset)
        assert len(calls) == total


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: "",
        lambda text: "[]",
        lambda text: text.replace(": [[", ": [[1"),
    ],
)
def test_a_damaged_record_is_named_and_recomputed(evaluate, brightness, dataset, home, damage):
    before = evaluate(brightness.spec, dataset)
    record = next(home.glob("results/*/rgb*/*.json"))
    record.write_text(damage(record.read_text()))
    with pytest.warns(MdnbWarning, match=record.name):
        assert_same_scores(evaluate(brightness.spec, dataset), before)
    assert brightness.passes == 13


def test_a_damaged_small_copy_is_recomputed(brightness, dataset, home):
    before = mdnb.evaluate(brightness.spec, dataset, controls=True)
    shutil.rmtree(next(home.glob("results/*/methods-*")))  # so the maps are opened again
    next(home.glob("results/*/rgb*/*.png")).write_bytes(b"")
    with pytest.warns(MdnbWarning, match="or is damaged"):
        assert_same_scores(mdnb.evaluate(brightness.spec, dataset, controls=True), before)


def test_a_read_only_store_with_every_pass_is_enough(brightness, dataset, home, monkeypatch):
    mdnb.evaluate(brightness.spec, dataset)

    def refuse(path, content):
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", refuse)
        table = mdnb.evaluate(brightness.spec, dataset, controls=True)
        with pytest.raises(MdnbError, match="Read-only file system"):
            mdnb.evaluate(brightness.spec, dataset, prompts="sobel")
    assert_same_scores(table, mdnb.evaluate(brightness.spec, dataset, controls=True))


def test_a_newer_format_is_refused_and_untouched(evaluate, brightness, dataset, home):
    evaluate(brightness.spec, dataset)
    record = next(home.glob("results/*/*/*.json"))
    record.write_text('{"format": 2}')
    with pytest.raises(MdnbError, match="has format 2"):
        evaluate(brightness.spec, dataset)
    assert record.read_text() == '{"format": 2}'


def test_a_full_disk_loses_nothing_finished(evaluate, brightness, dataset, monkeypatch):
    room, write = iter(range(10)), Path.write_bytes

    def filling(path, content):
        if next(room, None) is None:
            write(path, content[:9])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        with pytest.raises(MdnbError, match="No space left"):
            evaluate(brightness.spec, dataset)
    before = brightness.passes
    resumed = evaluate(brightness.spec, dataset)
    assert brightness.passes - before <= 8
    monkeypatch.setenv("MDNB_HOME", "other")
    assert_same_scores(resumed, evaluate(brightness.spec, dataset))


@pytest.fixture
def slow_run(tmp_path, monkeypatch):
    """A command of 120 passes, its model, and what it prints when nothing disturbs it."""
    model = Function(tmp_path / "slow.py", first="time.sleep(0.02)")
    dataset = write_dataset(tmp_path / "many", 60)
    command = [*MDNB, "eval", "--model", model.spec, "--dataset", dataset, "--format=csv"]
    with monkeypatch.context() as patch:
        patch.setenv("MDNB_HOME", "undisturbed")
        expected = subprocess.check_output(command)
    model.log.write_text("")
    return command, model, expected


def test_ten_kills_and_an_interrupt_change_nothing(slow_run):
    command, model, expected = slow_run
    rng = random.Random(0)
    for stop in [signal.SIGINT] + [signal.SIGKILL] * 10:
        goal = model.passes + rng.randint(1, 6)
        with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
            while model.passes < goal and process.poll() is None:
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.03))
            process.send_signal(stop)
            assert b"Traceback" not in process.communicate()[1]
            assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    done = subprocess.run(command, capture_output=True, check=True)
    assert done.stdout == expected
    assert b"damaged" not in done.stderr
    assert model.passes <= 120 + 2 * 11  # the pass in the model, and the one being written


def test_two_runs_share_a_store(slow_run, home):
    command, _, expected = slow_run
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [run.communicate()[0] for run in runs] == [expected] * 2
    assert len([json.loads(f.read_text()) for f in home.glob("results/*/[rl]*/*.json")]) == 120


def test_stored_results_need_neither_torch_nor_the_hub():
    script = (
        "import sys, mdnb; mdnb.evaluate(['dpt', 'zoedepth'], controls=True);"
        "print({'torch', 'transformers', 'huggingface_hub'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_help_imports_nothing_heavy():
    done = subprocess.run([MDNB[0], "-Ximporttime", *MDNB[1:], "--help"], capture_output=True)
    assert b"Usage: mdnb" in done.stdout
    assert b"numpy" not in done.stderr


def test_a_reuse_is_said_with_its_date_and_force_runs_again(cli, dataset, tmp_path, home):
    # A change that neither a file nor the fixed pictures show.
    sign = "(1 if check else getattr(np, 'hidden_sign', 1))"
    model = Function(tmp_path / "m.py", f"{sign} * np.tile(np.arange(64.0), (48, 1))")

    def scores(*flags):
        out = cli("eval", "--model", model.spec, "--dataset", dataset, "--format=csv", *flags)
        table = pd.read_csv(io.StringIO(out))
        return value(table, "sra1"), value(table, "sra1", "control-plane")

    assert scores("--controls") == (100, 100)
    assert "reusing" not in cli.stderr
    for record in home.rglob("*.json"):
        os.utime(record, (0, datetime(2020, 2, 3, 12).timestamp()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np, "hidden_sign", -1, raising=False)
        assert scores("--controls") == (100, 100)
        assert "reusing 12 passes stored on 2020-02-03; --force" in cli.stderr
        assert scores("--method=control-plane", "--force") == (0, 0)
    assert scores("--controls") == (0, 0)


def test_eval_repeats_no_pass_of_probe(cli, brightness, dataset, monkeypatch):
    cli(*PROBE, dataset / "images", "--model", brightness.spec, "--out=out")
    after_probe = mdnb.evaluate(brightness.spec, dataset)
    assert brightness.passes == 12
    monkeypatch.setenv("MDNB_HOME", "other")
    assert_same_scores(after_probe, mdnb.evaluate(brightness.spec, dataset))


def test_a_method_may_ask_for_one_pass_after_another(brightness, dataset):
    def predict(passes):
        sigma = 1 + (passes.map().values.mean() > 0)  # known only once the first pass is done
        return Prediction((passes.map(f"gaussian:sigma={sigma}"), passes.map()))

    table = mdnb.evaluate(brightness.spec, dataset, prompts="rgb", methods=Method("late", predict))
    planned = mdnb.evaluate(brightness.spec, dataset, prompts="gaussian:sigma=2")
    assert value(table, "sra1", "late") == value(planned, "sra1", "gaussian:sigma=2")
    assert brightness.passes == 12


def test_the_bundled_readouts_of_methods_are_what_the_code_gives(home, monkeypatch):
    """Fails when a method or a score has changed and its version has not."""
    options = {"limit": 2, "methods": "all"}
    stored = mdnb.evaluate("dpt", **options)
    assert not (home / "results").exists()
    without = shutil.ignore_patterns("methods-*", "*zoedepth*", "canny*")
    shutil.copytree(ROOT / "data/results", home / "results", ignore=without)
    monkeypatch.setenv("MDNB_REFERENCE", "off")
    pd.testing.assert_frame_equal(mdnb.evaluate("dpt", **options), stored, atol=0.02)
