"""One test set gives one result, however it is stored, laid out or saved."""

import gzip
import json
import os
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import assert_alike, compare_text, figures, random_models, refusal, values, write
from pyarrow import parquet

import reportgen

NAMES = np.array(["café", "grün", "thé", "weiß"])


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def as_percent(frame):
    scores = frame.select_dtypes(float)
    return frame.assign(**{name: [f"{value * 100:.2f}%" for value in scores[name]] for name in scores})


def parquet_folder(frame, name):
    write("", f"{name}/_SUCCESS")
    for part, rows in enumerate((frame[:25], frame[25:])):
        rows.to_parquet(f"{name}/part-{part}.snappy.parquet", index=False)
    return name


def workbook(frame, name):
    with pd.ExcelWriter(f"{name}.xlsx") as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    return f"{name}.xlsx"


def pipe(frame, name):
    if not hasattr(os, "mkfifo"):
        pytest.skip("there are no named pipes")
    os.mkfifo(name)
    threading.Thread(target=write, args=(csv(frame), name), daemon=True).start()
    return name


FORMS = {
    "csv": lambda f, n: write(csv(f), n),
    "tsv": lambda f, n: write(csv(f, sep="\t"), n),
    "bars": lambda f, n: write(csv(f, sep="|"), n),
    "spaces": lambda f, n: write(csv(f, sep=" "), n),
    "gzip": lambda f, n: write(gzip.compress(csv(f).encode()), n),
    "decimal commas": lambda f, n: write(csv(f, sep=";", decimal=","), n, "cp1252"),
    "bom": lambda f, n: write(csv(f, lineterminator="\r\n"), n, "utf-8-sig"),
    "utf-16": lambda f, n: write(csv(f, sep="\t"), n, "utf-16"),
    "old mac": lambda f, n: write(csv(f, lineterminator="\r"), n),
    "all quoted": lambda f, n: write(csv(f, quoting=1), n),
    "title": lambda f, n: write("Predictions\nModel,forest\n\n" + csv(f) + ",,,\n  \n", n),
    "stray spaces": lambda f, n: write(csv(f).replace(",", " , "), n),
    "header case": lambda f, n: write(csv(f.rename(columns=lambda c: c.upper().replace("Y_", "Y "))), n),
    "percent": lambda f, n: write(csv(as_percent(f)), n),
    "index": lambda f, n: write(csv(f, index=True), n),
    "free text": lambda f, n: write(csv(f.assign(text='a, "b"\nc')), n),
    "parquet": lambda f, n: write(f.to_parquet(), n),
    "parquet folder": parquet_folder,
    "json lines": lambda f, n: write(f.to_json(orient="records", lines=True), n),
    "json lines, pasted": lambda f, n: write(
        f"```json\r{f.to_json(orient='records', lines=True)}```".replace("\n", "\r"), n
    ),
    "json records": lambda f, n: write(f.to_json(orient="records", indent=1), n),
    "json with braces in it": lambda f, n: write(
        f.assign(text="},{", more=[[{"a": 1}] * 2] * 60).to_json(orient="records"), n
    ),
    "json columns": lambda f, n: write(f.to_json(), n),
    "xlsx": workbook,
    "pipe": pipe,
    "categories": lambda f, n: f.astype({"y_true": "category", "y_pred": "category"}).set_index("id"),
    "arrow": lambda f, n: pa.table(f),
    "arrays": lambda f, n: {column: f[column].to_numpy() for column in f},
}


def score_columns(frame):
    return list(frame.select_dtypes(float))


def wide(frames):
    own = [frame.set_index(["id", "y_true"]).add_prefix(f"{name}_") for name, frame in frames.items()]
    return pd.concat(own, axis=1).reset_index(), {}


def stacked(frames):
    return pd.concat([frame.assign(system=name) for name, frame in frames.items()]), {"model_column": "system"}


def truth_file(frames):
    truth = frames["m0"][["id", "y_true"]].rename(columns={"y_true": "Species"})
    answers = {
        name: frame.drop(columns="y_true").rename(columns={"y_pred": "Species"}) for name, frame in frames.items()
    }
    return answers, {"truth": truth.sample(frac=1, random_state=0)}


def list_valued(frames):
    def listed(frame):
        scores = frame[score_columns(frame)].to_numpy()
        scores = np.hstack([(1 - scores).round(9), scores]) if scores.shape[1] == 1 else scores
        return frame[["id", "y_true", "y_pred"]].assign(probabilities=[row[::-1].tolist() for row in scores])

    order = sorted(set(frames["m0"].y_true), reverse=True)
    return {name: listed(frame) for name, frame in frames.items()}, {"score_order": order}


def shuffled_text_ids(frames):
    return {
        n: f.assign(id="r" + f.id.astype(str)).sample(frac=1, random_state=i) for i, (n, f) in enumerate(frames.items())
    }, {}


LAYOUTS = [wide, stacked, truth_file, list_valued, shuffled_text_ids]


@pytest.fixture(params=[2, 4])
def frames(request):
    def named(frame):
        frame = frame.assign(y_true=NAMES[frame.y_true], y_pred=NAMES[frame.y_pred])
        return frame.rename(columns={f"proba_{code}": f"proba_{name}" for code, name in enumerate(NAMES)})

    return {name: named(frame) for name, frame in random_models(request.param, request.param, digits=3).items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_form(frames, form):
    stored = {name: FORMS[form](frame, name) for name, frame in frames.items()}
    assert_alike(figures(reportgen.compare(stored)), figures(reportgen.compare(frames)))


@pytest.mark.parametrize("form", ["csv", "decimal commas", "parquet", "json lines", "xlsx", "arrow"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(frames, layout, form):
    sources, options = layout(frames)
    if isinstance(sources, dict):
        sources = {name: FORMS[form](frame, name) for name, frame in sources.items()}
    else:
        sources = FORMS[form](sources, "all")
    if "truth" in options:
        options["truth"] = FORMS[form](options["truth"], "truth")
    wanted = reportgen.compare(frames)
    assert_alike(figures(reportgen.compare(sources, positive=wanted.results.positive, **options)), figures(wanted))


def test_text_ids_in_several_chunks(frames):
    sources, _ = shuffled_text_ids(frames)
    chunked = {name: pa.Table.from_batches(pa.table(frame).to_batches(7)) for name, frame in sources.items()}
    assert_alike(figures(reportgen.compare(chunked)), figures(reportgen.compare(frames)))


def test_no_header(frames):
    files = {name: write(csv(frame.iloc[:, :3], header=False, sep="\t"), name) for name, frame in frames.items()}
    found = reportgen.compare(files, no_header=True, id=1, actual=2, predicted=3)
    assert_alike(figures(found), figures(reportgen.compare(frames, no_scores=True)))


def test_spark_vectors():
    vectors = [{"type": 1, "size": None, "indices": None, "values": [1 - p, p]} for p in (0.9, 0.6, 0.7, 0.1)]
    table = pa.table(
        {"label": [1.0, 0, 1, 0], "probability": vectors, "prediction": [1.0, 1, 1, 0], "features": vectors}
    )
    parquet.write_table(table, "m.parquet")
    found = values(reportgen.compare("m.parquet").results)
    assert (found["accuracy"], found["auc"], found["brier"]) == pytest.approx((0.75, 1, 0.1175))


def test_bare_arrays():
    probabilities = np.array([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.5, 0.1, 0.4]])
    results = reportgen.compare({"labels": [0, 1, 2], "scores": probabilities}, truth=np.arange(3)).results
    assert [values(results, model)["accuracy"] for model in (0, 1)] == pytest.approx([1, 2 / 3])


def test_json_fields_that_change_type():
    lines = [{"gold": 1, "pred": "1"}, {"gold": "0", "pred": 0}, {"gold": 1.0, "pred": False}]
    assert values(compare_text("\n".join(map(json.dumps, lines))))["accuracy"] == pytest.approx(2 / 3)


def test_another_encoding():
    file = write("y_true,y_pred\nкот,кот\nпёс,кот\n", encoding="cp1251")
    assert reportgen.compare(file, encoding="cp1251").results.classes == ["кот", "пёс"]


LONG = "id,y_true,y_pred,y_score\n" + "".join(
    f"{row},{row % 2},{row % 2},0.{2 + row % 2 * 6}\n" for row in range(60_000)
)


@pytest.mark.parametrize("last", ["x7,1,0,0.3", "60000,1.0,0, 30%", "60000,TRUE,0,3e-1", "é,1,0,0.3"])
def test_an_odd_last_line_is_read_right(last):
    results = reportgen.compare(write(LONG + last, encoding="cp1252")).results
    assert results.models[0].matrix.counts == [[30_000, 0], [1, 30_000]]
    assert values(results)["brier"] == pytest.approx((60_000 * 0.04 + 0.49) / 60_001)


@pytest.mark.parametrize(
    "last", ["60000,1,0,high", "60000,1,0", "60000,1,0,0,3", "60000,,0,0.3", "60000,1,0,inf", "5,1,0,0.3"]
)
def test_or_is_refused_with_its_line(last):
    with refusal(r"m\.csv, line 60,002"):
        compare_text(LONG + last)


@pytest.mark.parametrize("form", ["gzip", "parquet", "json lines", "json records", "xlsx"])
def test_truncated_files_are_refused(frames, form, run):
    path = Path(FORMS[form](frames["m0"], "m"))
    whole = path.read_bytes()
    for size in (3, len(whole) // 3 + 1, len(whole) - 9):
        path.write_bytes(whole[:size])
        result = run(f"compare {path} -o r.json")
        assert result.exit_code == 2 and path.name in result.stderr


@pytest.mark.parametrize("seed", range(12))
def test_binary_files_are_refused(seed, run):
    start = [b"", b"\x89PNG\r\n", b"PK\x03\x04", b"\xff\xfe", b"PAR1", b'{"'][seed % 6]
    result = run("compare -o r.json", write(start + np.random.default_rng(seed).bytes(30 + 2000 * (seed // 6))))
    assert result.exit_code == 2 and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("y_true,y_pred\n,\n", "no rows"),
        ('y_true,y_pred,text\n1,1,"open\n0,0,b\n1,0,"c, d"\n', "line 2.*quote"),
        ("y_true,y_pred,y_pred\n1,1,0\n0,0,0\n", "more than one column"),
        ("name,y_true,y_pred\na,1,1\nb,1,0\nc,0,0\nTotal,2,1\n", "totals"),
        ("y_true,y_pred\n1,1\ny_true,y_pred\n0,0\n", "repeats its header"),
        ("y_true;y_score\n1;1,234\n0;2,345\n", "decimals or thousands"),
    ],
)
def test_files_that_would_be_misread_are_refused(text, words):
    with refusal(words):
        compare_text(text)


def test_a_row_longer_than_a_quick_block_is_read():
    rows = [f"{n},{n % 2},{n % 2},{'word ' * (200_000 if n == 700 else 1)}{n}" for n in range(900)]
    assert compare_text("id,y_true,y_pred,text\n" + "\n".join(rows)).rows == 900
