import contextlib
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pypdfium2
import pytest
from scipy import special
from sklearn import metrics

import reportgen

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
BREAST_CANCER = sorted((SAMPLES / "breast_cancer").glob("*.csv"))
DIGITS = sorted((SAMPLES / "digits").glob("*.csv"))


def write(text, name="m.csv", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_bytes(text.encode(encoding) if isinstance(text, str) else text)
    return name


@contextlib.contextmanager
def refusal(words):
    """Bad input, whose message holds these words as the command would print it."""
    with pytest.raises(reportgen.InputError) as caught:
        yield caught
    assert re.search(words, caught.value.for_shell), caught.value.for_shell


def compare_text(text, **options):
    return reportgen.compare(write(text), **options).results


def values(results, model=0):
    return {key: estimate.value for key, estimate in results.models[model].metrics.items()}


def random_models(seed, classes=2, rows=60, models=2, digits=1, imbalance=1.0):
    """Frames with tied scores; a high `imbalance` makes some classes rare."""
    rng = np.random.default_rng(seed)
    prior = rng.dirichlet(np.full(classes, 4 / imbalance))
    truth = rng.permutation(
        np.concatenate([np.tile(np.arange(classes), 2), rng.choice(classes, rows - 2 * classes, p=prior)])
    )
    frames = {}
    for model in range(models):
        logits = rng.standard_normal((rows, classes)) + 1.3 * np.eye(classes)[truth]
        shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
        scores = np.array([rng.multinomial(10**digits, row) for row in shares]) / 10**digits
        frame = pd.DataFrame({"id": np.arange(rows) * 3 + 7, "y_true": truth, "y_pred": scores.argmax(axis=1)})
        columns = {"y_score": scores[:, 1]} if classes == 2 else {f"proba_{k}": scores[:, k] for k in range(classes)}
        frames[f"m{model}"] = frame.assign(**columns)
    return frames


def assert_alike(found, wanted, tolerance=1e-9, path=""):
    """Nested JSON values agree, numbers to a tolerance."""
    if isinstance(wanted, dict):
        assert found.keys() == wanted.keys(), path
        for key in wanted:
            assert_alike(found[key], wanted[key], tolerance, f"{path}/{key}")
    elif isinstance(wanted, list):
        assert len(found) == len(wanted), path
        for place, pair in enumerate(zip(found, wanted, strict=True)):
            assert_alike(*pair, tolerance, f"{path}/{place}")
    elif isinstance(wanted, float):
        assert found == pytest.approx(wanted, rel=tolerance, abs=tolerance), path
    else:
        assert found == wanted, path


def figures(report):
    """What must not depend on how the data were given."""
    stored = report.to_dict()
    return {key: stored[key] for key in ("rows", "classes", "positive", "models", "comparisons", "verdict")}


def open_pdf(source):
    return pypdf.PdfReader(io.BytesIO(source) if isinstance(source, bytes) else source)


def pdf_text(source):
    """By Chrome's engine: pypdf garbles every letter once the fonts lack one."""
    pages = pypdfium2.PdfDocument(source)
    return "\n".join(page.get_textpage().get_text_range().replace("\r\n", "\n") for page in pages)


def side_by_side(*patterns, models=("a", "b"), **options):
    """Each pattern is a count, the truth, and each model's answer."""
    text = f"n,actual,{','.join(models)}\n" + "\n".join(",".join(map(str, row)) for row in patterns)
    return compare_text(text, count="n", predicted=list(models), **options)


LONG = "a long name that goes on and on without any sign of stopping until it has eighty"


ODD = ["<script>", "$5-$10", "_base", "a|b", "猫", LONG]


def odd_report(classes):
    def named(frame):
        frame = frame.replace({column: dict(enumerate(classes)) for column in ("y_true", "y_pred")})
        return frame.rename(columns={f"proba_{code}": f"proba_{name}" for code, name in enumerate(classes)})

    frames = random_models(0, len(classes), rows=200, models=4, digits=3)
    return reportgen.compare(
        dict(zip(ODD[-4:] if len(classes) == 2 else ODD[:4], map(named, frames.values()), strict=True))
    )


ANIMALS = np.array(["ant", "cat", "dog", "eel"])


def one_model(seed=0, classes=3, rows=150):
    """A frame of the truth and a fair model's answers, and the model's probabilities."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 20)))
    scores = special.softmax(rng.standard_normal((rows, classes)) + 1.8 * np.eye(classes)[truth], axis=1)
    return pd.DataFrame({"y_true": truth, "y_pred": scores.argmax(axis=1)}), scores


def assert_reads_as(results, frame, scores=None, model=0):
    """The figures are scikit-learn's for these answers and probabilities, whatever the classes are called."""
    found = values(results, model)
    assert results.rows == len(frame)
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(frame.y_true, frame.y_pred))
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(frame.y_true, frame.y_pred))
    if scores is not None:
        aucs = [metrics.roc_auc_score(frame.y_true == code, scores[:, code]) for code in frame.y_true.unique()]
        assert found["auc"] == pytest.approx(np.mean(aucs), abs=1e-4)
        assert found["log_loss"] == pytest.approx(-np.log(scores[range(len(frame)), frame.y_true]).mean(), abs=1e-4)


def as_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def said(results):
    return " ".join([results.verdict.headline, *results.verdict.sentences])


def states(results, *facts):
    """Whether one sentence of the verdict gives these names and figures in this order, whatever its words."""
    return any(in_order(line, *facts) for line in [results.verdict.headline, *results.verdict.sentences])


def in_order(text, *facts):
    return bool(re.search(".*".join(rf"(?<!\w){re.escape(str(fact))}(?!\w)" for fact in facts), text))


def decided(results):
    return results.decision.action, results.decision.model, results.decision.reason


def caveat_kinds(results):
    return [caveat.__struct_config__.tag for caveat in results.decision.caveats]


def gate_findings(results):
    """The worst finding of each check of the gate. The baseline's own checks are not among them."""
    return [own.findings[0] for own in results.decision.checks if own.findings and own.model != results.baseline]


def trained(seed, times, classes=2, rows=60, folds=0):
    """For each model, a frame for each of its runs, or with `folds` for each repeat, all on the same cases."""
    rng = np.random.default_rng(seed)
    frames = iter(random_models(seed, classes, rows, models=sum(times), digits=2, imbalance=0.1).values())
    models = {f"m{place}": [next(frames) for _ in range(number)] for place, number in enumerate(times)}
    if not folds:
        return {name: [frame.assign(run=run) for run, frame in enumerate(own)] for name, own in models.items()}
    truth = models["m0"][0].y_true
    splits = [np.argsort(np.lexsort((rng.random(rows), truth))) % folds for _ in range(times[0])]
    return {
        name: [frame.assign(repeat=repeat, fold=splits[repeat]) for repeat, frame in enumerate(own)]
        for name, own in models.items()
    }


def stacked(models, **columns):
    return {
        name: pd.concat([own.assign(**columns) for own in parts], ignore_index=True) for name, parts in models.items()
    }
