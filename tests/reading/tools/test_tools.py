"""Each tool's layout, written as the tool writes it."""

import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import ANIMALS, as_csv, assert_reads_as, compare_text, one_model, refusal, values, write
from pyarrow import parquet

import reportgen

FRAME, SCORES = one_model()
RANKS = np.argsort(-SCORES, axis=1)
RANKED = np.take_along_axis(SCORES, RANKS, axis=1)
TRUTH = ANIMALS[FRAME.y_true]


def json_lines(**columns):
    return pd.DataFrame({name: list(own) for name, own in columns.items()}).to_json(orient="records", lines=True)


def weka_rows(spread):
    for row, (truth, answer) in enumerate(FRAME.to_numpy()):
        stars = ",".join("*" * int(code == answer) + f"{p:.6f}" for code, p in enumerate(SCORES[row]))
        labels = [f"{code + 1}:{ANIMALS[code]}" for code in (truth, answer)]
        yield str(row + 1), *labels, "+" * int(truth != answer), stars if spread else f"{SCORES[row].max():.3f}"


@pytest.mark.parametrize("spread", [True, False])
def test_weka(spread):
    last = "distribution" if spread else "prediction"
    csv = f"inst#,actual,predicted,error,{last}{',,' * spread}\n" + "".join(
        ",".join(r) + "\n" for r in weka_rows(spread)
    )
    plain = f"\n\n=== Predictions on test data ===\n\n    inst#     actual  predicted error {last}\n" + "".join(
        "{:>9} {:>10} {:>10} {:^5} {} \n".format(*row) for row in weka_rows(spread)
    )
    for text in (csv, plain + "\n"):
        results = compare_text(text)
        assert results.classes == ["ant", "cat", "dog"] and results.models[0].calibration
        assert_reads_as(results, FRAME, SCORES if spread else None)


def test_wekas_folds_are_paired_only_on_the_users_word():
    rows = "".join(",".join([str(place % 50 + 1), *row[1:]]) + "\n" for place, row in enumerate(weka_rows(False)))
    files = [write("inst#,actual,predicted,error,prediction\n" + rows, name) for name in ("a.csv", "b.csv")]
    with refusal("inst#.*--no-id"):
        reportgen.compare(files)
    assert any(subject == "Folds" for subject, _, _ in reportgen.inspect(files, no_id=True))


def spark_vector(row):
    places = np.flatnonzero(row).tolist()
    if len(places) == len(row):
        return {"type": 1, "size": None, "indices": None, "values": list(row)}
    return {"type": 0, "size": len(row), "indices": places, "values": list(row[places])}


@pytest.mark.parametrize("index", ["indexedLabel", "label_index", "label"])
def test_sparks_labels_by_frequency(index):
    order, scores = [2, 0, 1], SCORES.copy()
    scores[::3, 1] *= FRAME.y_true[::3].eq(1) | FRAME.y_pred[::3].eq(1)
    scores /= scores.sum(axis=1, keepdims=True)
    coded = {name: np.argsort(order)[FRAME[name]] * 1.0 for name in FRAME}
    columns = {"sex_index": [0.0, 1, 1] * 50, "label": TRUTH, index: coded["y_true"], "prediction": coded["y_pred"]}
    stated = {"sex_index": ["m", "f"], index: ANIMALS[order].tolist()}
    fields = [{"name": name, "metadata": {"ml_attr": {"vals": labels}}} for name, labels in stated.items()]
    table = pa.table(columns | {"probability": [spark_vector(row[order]) for row in scores]})
    metadata = {"org.apache.spark.sql.parquet.row.metadata": json.dumps({"fields": fields})}
    parquet.write_table(table.replace_schema_metadata(metadata), "m.parquet")
    sources = ["m.parquet"]
    if index != "label":
        lists = [str(row[order].tolist()) for row in scores]
        sources.append(write(as_csv(pd.DataFrame(columns).assign(rawPrediction=lists, probability=lists))))
    for source in sources:
        results = reportgen.compare(source).results
        assert results.classes == ["ant", "cat", "dog"]
        assert_reads_as(results, FRAME, scores)


def test_ml_nets_ranks():
    ranks = {f"#{r + 1} Score": RANKED[:, r] for r in range(3)} | {f"#{r + 1} Class": RANKS[:, r] for r in range(3)}
    table = pd.DataFrame({"Instance": range(150), "Label": FRAME.y_true, "Assigned": FRAME.y_pred} | ranks)
    assert_reads_as(compare_text(as_csv(table, sep="\t")), FRAME, SCORES)
    numbered = table.rename(columns=lambda name: re.sub("#(.) (.*)", r"\2_\1", name).replace("Class", "pred"))
    assert_reads_as(compare_text(as_csv(numbered.drop(columns="Assigned"))), FRAME, SCORES)
    top_two = compare_text(as_csv(table.drop(columns=["#3 Score", "#3 Class"]), sep="\t"))
    assert values(top_two)["auc"] is None and top_two.models[0].calibration


@pytest.mark.parametrize("store", [lambda t: write(json_lines(**t)), lambda t: write(as_csv(pd.DataFrame(t))), dict])
def test_a_pipelines_labels_with_their_scores(store):
    labels, scores = ANIMALS[RANKS].tolist(), RANKED.tolist()
    pairs = [[{"label": a, "score": p} for a, p in zip(*row, strict=True)] for row in zip(labels, scores, strict=True)]
    for table in ({"label": TRUTH, "output": pairs}, {"gold": TRUTH, "labels": labels, "scores": scores}):
        assert_reads_as(reportgen.compare(store(table)).results, FRAME, SCORES)
    assert_reads_as(reportgen.compare(store({"gold": TRUTH, "out": [row[:1] for row in pairs]})).results, FRAME)
    assert_reads_as(reportgen.compare({"m": pairs}, truth=TRUTH).results, FRAME, SCORES)
    assert_reads_as(reportgen.compare([row[0] for row in pairs], truth=TRUTH).results, FRAME)


def test_scores_as_printed_dicts_and_choices_with_no_scores():
    dicts = [str(dict(zip(*row, strict=True))) for row in zip(ANIMALS[RANKS].tolist(), RANKED.tolist(), strict=True)]
    assert_reads_as(compare_text(as_csv(pd.DataFrame({"label": TRUTH, "probs": dicts}))), FRAME, SCORES)
    for table in ({"y_true": FRAME.y_true, "y_pred": RANKS}, {"y_true": TRUTH, "top_k": ANIMALS[RANKS[:, :2]]}):
        assert_reads_as(compare_text(json_lines(**table)), FRAME)


@pytest.mark.parametrize("kind", [str, lambda value: value], ids=["as text", "as numbers"])
@pytest.mark.parametrize("targets", [["0", "1", "2"], ["A", "B", "C"], ["2", "0", "1"]])
def test_the_harnesses_multiple_choice(kind, targets):
    """The last targets are the choices' own text, which only `acc` tells from their places."""
    responses = [[[kind(p), kind(False)] for p in row] for row in (np.log(SCORES) - 3).tolist()]
    arguments = {f"gen_args_{place}": {"arg_0": "Q:", "arg_1": f" {text}"} for place, text in enumerate(targets)}
    columns = {"doc_id": range(150), "doc": [{"answer": "x"}] * 150, "target": np.take(targets, FRAME.y_true)}
    columns |= {"filtered_resps": responses, "acc": (FRAME.y_true == FRAME.y_pred) * 1.0}
    assert_reads_as(compare_text(json_lines(**columns, arguments=[arguments] * 150)), FRAME, SCORES)
    with refusal("agrees with 'acc'"):
        compare_text(json_lines(**columns | {"acc": [1.0] * 150}))


def test_the_harnesses_generated_answers_and_questions_with_fewer_choices():
    answers = [[name] for name in ANIMALS[FRAME.y_pred]]
    assert_reads_as(compare_text(json_lines(doc_id=range(150), target=TRUTH, filtered_resps=answers)), FRAME)
    responses = [[["-1", "False"], ["-2", "False"]], [["-3", "False"], ["-2", "False"], ["-1", "True"]]] * 2
    results = compare_text(json_lines(doc_id=range(4), target=[0, 2, 1, 2], filtered_resps=responses))
    assert values(results)["accuracy"] == 0.75


HOT = np.eye(3)[FRAME.y_true]


@pytest.mark.parametrize(
    "sources",
    [
        lambda: ({"y_true": HOT, "y_pred": SCORES}, None),
        lambda: (write(as_csv(pd.DataFrame({"y_true": map(str, HOT), "y_prob": map(str, SCORES)}))), None),
        lambda: (write(json_lines(labels=HOT.astype(int), scores=SCORES)), None),
        lambda: ({f"true_{c}": HOT[:, c] for c in range(3)} | {f"pred_{c}": SCORES[:, c] for c in range(3)}, None),
        lambda: (SCORES, HOT),
        lambda: (
            pd.DataFrame(SCORES, columns=ANIMALS[:3]).assign(image=range(150))[::-1],
            pd.get_dummies(TRUTH).assign(image=range(150)),
        ),
    ],
)
def test_one_hot_truth(sources):
    source, truth = sources()
    assert_reads_as(reportgen.compare(source, truth=truth).results, FRAME, SCORES)


def test_a_row_with_two_ones_is_multi_label():
    facts = reportgen.inspect({"y_true": np.vstack([HOT[:-1], [1, 1, 0]]), "y_pred": SCORES})
    assert "Why multi-label" in [subject for subject, _, _ in facts]


def test_yardsticks_example_and_a_tree_that_is_always_sure_of_one_class():
    results = compare_text("truth,.pred_Class1,.pred_Class2\nClass1,.9,.1\nClass1,.4,.6\nClass2,.2,.8\nClass2,.3,.7\n")
    assert (values(results)["accuracy"], values(results)["auc"]) == (0.75, 1)
    assert any("first level as positive" in fact.text for fact in results.reading)
    results = compare_text("target,prediction_a,prediction_b,prediction_c\na,1,0,0\nb,0,.8,.2\nc,0,.1,.9\n")
    assert values(results)["log_loss"] == pytest.approx(-np.log(0.8 * 0.9) / 3)
