import io
import itertools
import re
import shlex
import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from helpers import ROOT, Function, row, section

import mdnb
import mdnb.notebook as nb
from mdnb import MdnbError
from mdnb_tools.cli import COMMANDS
from mdnb_tools.site import publishing
from mdnb_tools.site.execution import execute, own_kernel, with_values
from mdnb_tools.site.rendering import listed_notebooks, shorten_empty_sections

RENDERS = {"GlassRooms": "glassrooms", "GlassRooms 2": "glassrooms2"}
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set=grid_limt=3"], "'grid_limt'. Did you mean 'grid_limit'"),
        (["--set=generate=maybe"], "generate must be a bool"),
        (["--chapter=twins"], "Unknown chapter 'twins'"),
        (["--set=full=true"], "with --full"),
        (["--dataset=glassrooms", "--dataset=glassrooms2"], "overview takes one dataset"),
        (["--model=dtp"], "Unknown model 'dtp'"),
        (["--chapter=preference", "--dataset=middlebury"], "It lacks: pairs labelled in two"),
    ],
)
def test_a_mistake_stops_the_build_by_name(cli, flags, message):
    with pytest.raises(MdnbError, match=message):
        cli("build", *flags)


@pytest.mark.parametrize(
    ("name", "text", "message"), [("limt", "3", "'limt'"), ("options", "fast", "must be a dict")]
)
def test_plain_papermill_stops_on_a_bad_parameter(name, text, message):
    notebook = nbformat.read(ROOT / "notebooks/benchmark.ipynb", 4)
    notebook.cells.insert(2, nbformat.v4.new_code_cell("added_above_the_check = 1"))
    nbformat.write(notebook, "edited.ipynb")
    command = [sys.executable, "-m", "papermill", "edited.ipynb", "out.ipynb", "-p", name, text]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode
    assert re.search(f"MdnbError: .*{message}", done.stderr)


def test_a_failing_chapter_is_named_and_the_book_stays(cli, tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html/index.html").write_text("previous")
    publishing.publish(tmp_path / "html", tmp_path / "book")
    cli("notebooks", "--out=mine")
    notebook = nbformat.read("mine/benchmark.ipynb", 4)
    notebook.cells[3].source = "1 / 0"
    nbformat.write(notebook, "mine/benchmark.ipynb")
    cli("notebooks", "--out=mine")  # must not undo the edit
    with pytest.raises(MdnbError, match=r"(?s)benchmark failed in cell \d:.*1 / 0.*ZeroDivision"):
        cli("build", "--notebooks=mine", "--chapter=benchmark", "--out=book")
    assert (tmp_path / "book/index.html").read_text() == "previous"


def test_a_released_notebook_builds_and_its_dead_links_are_warnings(cli, brightness, tmp_path):
    (tmp_path / "mine").mkdir()
    shutil.copy(ROOT / "tests/fixtures/notebooks/controls.ipynb", "mine")
    flags = "--model", brightness.spec, "--limit=2", "--notebooks=mine", "--chapter=controls"
    with pytest.warns(mdnb.MdnbWarning, match=r"controls.*not found.*reproduction\.ipynb"):
        cli("build", *flags, "--out=book")
    assert "brightness" in section(tmp_path / "book", "controls").select(".tag_answer")[-1].text
    assert "Your notebooks" in (tmp_path / "book/notebooks/controls.html").read_text()
    assert "did not ask for this chapter" in section(tmp_path / "book", "glass").text
    assert "Measured on GlassRooms" in section(tmp_path / "book", "glass").text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a = 1  # why\nb = 2", "a = ['é']  # why\nb = 2"),
        ("b = 'ü'\na = [\n    1,\n]  # why\nc = 3", "b = 'ü'\na = ['é']  # why\nc = 3"),
        ("b = 'ü'; a = 0; c = 3", "b = 'ü'; a = ['é']; c = 3"),
    ],
)
def test_a_parameter_is_set_in_its_own_cell(source, expected):
    assert with_values(source, {"a": ["é"]}) == expected


def test_a_cell_that_papermill_injected_earlier_overrides_no_parameter(tmp_path):
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    notebook.cells = [
        nbformat.v4.new_code_cell(source, metadata={"tags": [tag]})
        for source, tag in {"a = 1": "parameters", "a = 2": "injected-parameters", "a": "x"}.items()
    ]
    nbformat.write(notebook, "again.ipynb")
    with own_kernel():
        cells = execute(tmp_path / "again.ipynb", {"a": 3}).cells
    assert cells[-1].outputs[0].data["text/plain"] == "3"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_chapter_uses_the_documented_module_alone(path):
    code = "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code")
    assert re.findall(r"^(?:from|import) mdnb.*", code, re.MULTILINE) == [
        "import mdnb.notebook as nb"
    ]
    assert set(re.findall(r"\bnb\.(\w+)", code)) <= set(nb.__all__)


def test_a_chapter_imports_nothing_that_only_the_builder_needs():
    """Each kernel would pay for it, and nbformat alone takes seconds beside JupyterLab."""
    slow = {"nbformat", "jsonschema", "papermill", "sphinx", "jupyter_book"}
    script = f"import sys, mdnb.notebook; print({slow} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_slow_machine_adds_nothing_to_a_chapters_output(monkeypatch, capsys):
    minutes = itertools.count(step=60)
    monkeypatch.setattr("tqdm.std.time", lambda: next(minutes))
    assert nb.Study({"models": ["dpt"], "limit": 3}).measure().models == ["dpt"]
    assert not capsys.readouterr().err


def test_publishing_touches_only_its_own_files(tmp_path):
    html, out = tmp_path / "html", tmp_path / "out"
    for path in (html / "old.html", out / "thesis.tex"):
        path.parent.mkdir()
        path.write_text(path.name)
    publishing.publish(html, out)
    (html / "old.html").rename(html / "new.html")
    publishing.publish(html, out)
    assert sorted(path.name for path in out.glob("[!.]*")) == ["new.html", "thesis.tex"]
    (html / "thesis.tex").write_text("ours")
    with pytest.raises(MdnbError, match=r"overwrite thesis\.tex"):
        publishing.publish(html, out)
    assert (out / "thesis.tex").read_text() == "thesis.tex"


def test_kernels_use_this_interpreter(tmp_path, monkeypatch):
    (tmp_path / "kernels/python3").mkdir(parents=True)
    decoy = '{"argv": ["false"], "language": "python", "display_name": "decoy"}'
    (tmp_path / "kernels/python3/kernel.json").write_text(decoy)
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    notebook.cells = [nbformat.v4.new_code_cell("import sys; print(sys.executable)")]
    nbformat.write(notebook, "which.ipynb")
    with own_kernel():
        (cell,) = execute(tmp_path / "which.ipynb", {}).cells
    assert cell.outputs[0].text.strip() == sys.executable


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_committed_notebooks_were_executed_and_are_clean(path):
    """nbval passes a notebook that was never executed."""
    assert path.stem in listed_notebooks()
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert [cell.metadata.get("tags", []).count("parameters") for cell in cells[:2]] == [1, 0]
    for cell in cells:
        assert "remove-input" not in cell.metadata.get("tags", [])
        for output in cell.outputs:
            assert output.get("name") != "stderr"
            if {"image/png", "image/jpeg"} & output.get("data", {}).keys():
                assert len(cell.outputs) == 1  # the page would repeat the caption for each
                assert cell.metadata.mystnb.figure.caption
                assert cell.metadata.mystnb.image.alt


def test_a_section_without_results_is_its_heading_and_one_line():
    def cell(kind, source, *forms):
        outputs = {"outputs": [nbformat.v4.new_output("display_data", each) for each in forms]}
        make = getattr(nbformat.v4, f"new_{kind}_cell")
        return make(source, metadata={"tags": ["optional"]}, **(outputs if forms else {}))

    empty = [cell("markdown", "## A\n\nHow."), cell("code", "1", {"text/markdown": "Not run."})]
    empty.append(cell("markdown", "What it shows."))
    full = [cell("markdown", "## B\n\nHow."), cell("code", "2", {"text/html": "<table>"})]
    notebook = nbformat.v4.new_notebook(cells=empty + full)
    shorten_empty_sections(notebook)
    assert [(each.source, *each.metadata.tags) for each in notebook.cells] == [
        ("## A", "optional"),
        ("1", "remove-input"),
        ("What it shows.", "remove-cell"),
        ("## B\n\nHow.", "optional"),
        ("2", "optional"),
    ]


def test_the_manuals_recipe_for_nbval(brightness, dataset, home, tmp_path):
    """A notebook that holds its progress bars passes with a full store and an empty one."""
    study = f"nb.Study({{'models': [{brightness.spec!r}], 'dataset': {str(dataset)!r}}})"
    code = f"import mdnb.notebook as nb\nnb.show({study}.measure().table[:1], ['model'])"
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    notebook.cells = [nbformat.v4.new_code_cell(code)]
    nbformat.write(notebook, "draft.ipynb")
    subprocess.run([sys.executable, "-m", "papermill", "draft.ipynb", "mine.ipynb"], check=True)
    assert '"stderr"' in (tmp_path / "mine.ipynb").read_text()
    shutil.copy(ROOT / "book/examples/conftest.py", tmp_path)

    def nbval():
        command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "mine.ipynb"]
        return subprocess.run(command, capture_output=True).returncode

    assert nbval() == 0
    shutil.rmtree(home)
    assert nbval() == 0
    Function(brightness.path, "-pixels.mean(axis=2)")
    assert nbval() == 1


def test_each_cell_of_the_readme_is_the_score_that_its_row_and_column_name(cli):
    lines = [line for line in (ROOT / "README.md").read_text().splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    (command,) = re.findall(r"`mdnb (eval [^`]*)`", (ROOT / "README.md").read_text())
    printed = pd.read_csv(io.StringIO(cli(*command.split(), "--format=csv")))
    assert "passes to run" not in cli.stderr
    tables = {
        "Photographs": nb.stored("gdd-pairs").table,
        **{name: printed[printed["dataset"] == spec] for name, spec in RENDERS.items()},
        "The paper": nb.published(),
    }
    columns = {
        "RGB follows the pane": ("sra1", "rgb", "reverse"),
        "LVP follows the pane": ("sra1", "lvp", "reverse"),
        "ML-SRA": ("ml_sra", "lvp", "overall"),
    }
    scored = [dict(zip(header, cells, strict=True)) for cells in rows if cells[0] in tables]
    assert len(scored) == 8
    for cells in scored:
        table = tables[cells["Data"]]
        table = table[table["model"] == cells["Model"].lower()]
        for column, keys in columns.items():
            score = row(table, *keys)
            mark = " (derived)" * (getattr(score, "table", "") == "derived")
            assert cells[column] == nb.with_interval(score) + mark
        blind = getattr(row(table, *columns["ML-SRA"]), "blind", None)
        assert cells["Best blind ML-SRA"] == ("" if blind is None else f"{blind:.1f}")


def test_the_readmes_dense_errors_are_the_stored_ones():
    table = nb.stored("nyu-sample").table.query("model == 'dpt'")
    rgb, lvp, auto = (row(table, "absrel", method) for method in ("rgb", "lvp", "auto"))
    scores = f"{rgb.value:.3f} from RGB, {lvp.value:.3f} from LVP and {auto.value:.3f} from `auto`"
    assert f"{rgb.n} test frames, DPT's AbsRel is {scores}" in (ROOT / "README.md").read_text()


def test_every_command_that_the_manual_shows_parses():
    """Each line of a `bash` block, but for its own values, with the real parser."""
    shown = []
    for file in (ROOT / "README.md", *ROOT.glob("book/*.md")):
        for block in re.findall(r"```bash\n(.*?)```", file.read_text(), re.DOTALL):
            lines = (
                shlex.split(line, comments=True) for line in block.replace("\\\n", "").split("\n")
            )
            shown += [words[1:] for words in lines if words and words[0].endswith("mdnb")]
    assert len(shown) > 25
    for words in shown:
        command = COMMANDS
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        command.make_context("mdnb", words)


def test_the_manual_covers_exactly_the_python_interface():
    page = (ROOT / "book/api.md").read_text()
    assert sorted(re.findall(r":: mdnb\.(\w+)$", page, re.MULTILINE)) == sorted(
        [*mdnb.__all__, "notebook"]
    )
