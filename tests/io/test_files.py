"""Drafts: a killed run's are removed, and a live run's never."""

import os
import subprocess
import sys
from pathlib import Path

from mdnb.io.files import drafted, write_atomically

WRITER = """
from pathlib import Path
from mdnb.io.files import drafted

with drafted(Path("out")) as draft:
    (draft / "half").touch()
    print(draft, flush=True)
    input()
"""


def write(name):
    with drafted(Path("out")) as draft:
        (draft / name).touch()


def test_the_next_run_removes_a_draft_only_once_its_writer_is_dead():
    Path("out/.mine.part").mkdir(parents=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER], text=True, **pipes) as writer:
        draft = Path(writer.stdout.readline().strip())
        write("first")
        assert (draft / "half").exists()
        writer.kill()
    write("second")
    assert sorted(os.listdir("out")) == [".mine.part", "first", "second"]


def test_only_an_old_draft_of_a_file_is_removed(tmp_path):
    old, fresh, mine = (tmp_path / f".{name}.part" for name in ("a" * 32, "b" * 32, "mine"))
    for file in (old, fresh, mine):
        file.touch()
    for file in (old, mine):
        os.utime(file, (0, 0))
    write_atomically(tmp_path / "result", b"")
    assert [file.exists() for file in (old, fresh, mine)] == [False, True, True]
