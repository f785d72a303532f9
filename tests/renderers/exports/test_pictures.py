"""Charts as figures and as files."""

import io
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pypdfium2
import pytest
from helpers import pdf_text, refusal, write
from kinds import MAKERS, made
from matplotlib.figure import Figure
from PIL import Image
from series import report_on, saved_set

import reportgen
from reportgen.renderers.exports import pictures

ROWS = "y_true,y_pred\n1,1\n0,0\n1,0\n"


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr(pictures, "DPI", 40)


def as_bytes(figure, **options):
    figure.savefig(output := io.BytesIO(), **options)
    return output.getvalue()


def coarse(image):
    return np.asarray(image.convert("RGB").resize((24, 24), Image.Resampling.BOX), float)


def files(folder="slides"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("kind", MAKERS)
def test_every_kind_of_report_has_figures(kind):
    report = made(kind)
    names = report.figure_names()
    figure = report.figure(names[-1])
    assert any(name.endswith("estimates") for name in names) and isinstance(figure, Figure)
    assert coarse(Image.open(io.BytesIO(figure._repr_png_()))).std() > 1


@pytest.mark.parametrize(("kind", "name"), [("binary", "matrix/knn"), ("format-1-many-classes", "matrix/model")])
def test_a_figure_looks_the_same_in_any_format_and_at_any_dpi(kind, name):
    figure = made(kind).figure(name)
    small, large = (Image.open(io.BytesIO(as_bytes(figure, dpi=dpi))) for dpi in (150, 600))
    assert large.width == pytest.approx(4 * small.width, abs=4) and small.getpixel((0, 0)) == (255, 255, 255, 255)
    printed = pypdfium2.PdfDocument(as_bytes(figure, format="pdf"))[0].render(4).to_pil()
    # A notebook trims the figure, which must move all that is on it alike.
    trimmed = Image.open(io.BytesIO(as_bytes(figure, dpi=150, bbox_inches=figure.bbox_inches.padded(1))))
    for other in (small, printed, trimmed.crop((150, 150, 150 + small.width, 150 + small.height))):
        assert np.abs(coarse(other) - coarse(large)).mean() < 3
    assert ElementTree.fromstring(as_bytes(figure, format="svg")).tag.endswith("svg")


def test_a_figure_holds_the_reports_counts_and_every_model_has_a_matrix():
    report = report_on("t", {f"m{place}": 7 * place for place in range(14)}, 1000)
    counts = report.results.model("m13").matrix.counts
    text = pdf_text(as_bytes(report.figure("matrix/m13"), format="pdf"))
    assert "m13" in text and all(str(cases) in text for row in counts for cases in row)


def test_names_say_which_label_and_which_set():
    assert "label_matrix/bug/logistic" in made("multilabel").figure_names()
    assert {"by_set", "binary:matrix/knn", "multilabel:label_matrix/bug/logistic"} <= {*made("suite").figure_names()}
    assert {"history", "latest:matrix/m"} <= {*made("trend").figure_names()}
    with refusal("no figure 'matrix/kn'. Did you mean 'matrix/knn'.* It has .*'estimates'.*'matrix/logistic'"):
        made("binary").figure("matrix/kn")


def test_every_command_writes_charts(run):
    sets = saved_set("a", {"m": 5}), saved_set("b", {"m": 9})
    lines = {"compare": [write(ROWS)], "combine": sets, "trend": sets}
    for command, given in lines.items():
        result = run(f"{command} -o out.json --charts {command}", *given)
        assert result.exit_code == 0 and f"{len(files(command)) // 2} charts in {command}." in result.stderr
        assert run(f"render out.json --charts again-{command}").exit_code == 0
        with matplotlib.rc_context({"savefig.transparent": True, "savefig.bbox": "tight", "svg.fonttype": "none"}):
            getattr(reportgen, command)(list(given), charts=f"own-{command}")
        assert files(command) == files(f"again-{command}") == files(f"own-{command}")
    assert {"matrix-m.png", "matrix-m.svg"} <= {*files("compare")} and not Path("report.html").exists()


def test_file_names_are_safe_and_apart():
    names = ["../../up", "a/b", "a b", "A:B", "a-b-2", "$5_to_$10", "é" * 200, "é" * 201, "..."]
    report = report_on("t", dict.fromkeys(names, 5), 40)
    report.save(charts="slides")
    found = {name.removesuffix(".png") for name in files() if name.startswith("matrix") and name.endswith(".png")}
    assert {"matrix-up", "matrix-a-b", "matrix-a-b-2", "matrix-A-B-3", "matrix-5_to_-10", "matrix"} < found
    assert len({name.lower() for name in found}) == len(names) and max(len(name.encode()) for name in found) < 130
    assert [path.name for path in Path().iterdir()] == ["slides"]


def test_our_charts_are_replaced_and_nothing_else_is(run):
    write(ROWS), write("mine", "slides/photo.png")
    assert "Warning" not in run("compare m.csv -o r.json --charts slides").stderr
    result = run("compare new=m.csv -o r.json --charts slides")
    assert result.exit_code == 0 and "earlier report: 'matrix-m.png' and 'matrix-m.svg'" in result.stderr
    result = run("compare new=m.csv -o r.json --charts slides --logo slides/estimates.png")
    assert result.exit_code == 2 and "would be overwritten" in result.stderr
    write("mine", "slides/matrix-new.svg")
    before = files()
    result = run("compare new=m.csv -o other.json --charts slides")
    assert result.exit_code == 3 and "matrix-new.svg was not written by reportgen" in result.stderr
    assert files() == before and before["photo.png"] == b"mine" and not Path("other.json").exists()


def test_a_link_in_the_folder_is_not_followed(run):
    Path("slides").mkdir(), Path("slides/estimates.png").symlink_to("../elsewhere.png")
    assert run("compare -o r.json --charts slides", write(ROWS)).exit_code == 3 and not Path("elsewhere.png").exists()


@pytest.mark.parametrize(
    ("folder", "code", "words"),
    [("m.csv", 3, "not a folder"), ("no/such", 3, "no folder no"), ("r.json", 2, "both"), ("", 2, "name of a folder")],
)
def test_a_bad_folder_is_refused_before_the_files_are_read(run, folder, code, words):
    result = run("compare -o r.json", write("nonsense"), "--charts", folder)
    assert result.exit_code == code and words in result.stderr


def test_a_failure_leaves_no_folder_and_no_report(monkeypatch):
    report, replace = report_on("t", {"m": 5}), Path.replace

    def full_disk(path, target):
        if len(list(Path().glob("slides/*.png"))) == 2:
            raise OSError(28, "No space left on device")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", full_disk)
    with pytest.raises(reportgen.OutputError, match="No space"):
        report.save("r.json", charts="slides")
    assert not list(Path().iterdir())


def test_letters_that_no_font_has_get_one_warning():
    with pytest.warns(UserWarning, match="No installed font has \U00016a40") as caught:
        report_on("t", {"\U00016a40": 5}).save(charts="slides")
    assert len(caught) == 1
