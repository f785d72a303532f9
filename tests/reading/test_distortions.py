"""Whatever befalls a file, alone or in pairs, it gives the clean result or a refusal whose advice leads there."""

import itertools
import json
import re
import shlex
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pytest
from helpers import ANIMALS, as_csv, assert_reads_as, one_model, write

import reportgen


@dataclass(frozen=True)
class Saved:
    """Columns hold codes until the file is written. `scores` has a row for each of the frame's."""

    frame: pd.DataFrame
    scores: np.ndarray
    names: tuple
    rng: np.random.Generator
    spell_answer: object = str
    spell_truth: object = None
    spell_scores: object = None
    store: object = None
    answers_for: dict = field(default_factory=dict)  # what the user knows, for an option that is named with no value

    def with_rows(self, frame, scores):
        both = pd.concat([self.frame, frame], ignore_index=True)
        return replace(self, frame=both, scores=np.vstack([self.scores, scores]))

    def other_rows(self, rows):
        """More cases, with whatever other columns the first ones have."""
        frame, scores = one_model(int(self.rng.integers(1e6)), len(self.names), rows)
        like = self.frame.sample(rows, replace=True, random_state=0).reset_index(drop=True)
        fresh = {"image": [f"more{len(self.frame) + row}.png" for row in range(rows)]} if "image" in like else {}
        return like.assign(**frame, **fresh), scores


def unlabelled_rows(saved):
    frame, scores = saved.other_rows(17)
    return saved.with_rows(frame.assign(y_true=-1), scores)


def training_rows(saved):
    frame, scores = saved.other_rows(200)
    saved = replace(saved, frame=saved.frame.assign(part="test"))
    return saved.with_rows(frame.assign(part="train", y_pred=frame.y_true), np.eye(scores.shape[1])[frame.y_true])


def padding(saved):
    return saved.with_rows(saved.frame[:5], saved.scores[:5])


def stacked_model(saved):
    scores = 0.4 * np.roll(saved.scores, 1, axis=1) ** 2 + saved.scores
    scores /= scores.sum(axis=1, keepdims=True)
    saved = replace(saved, frame=saved.frame.assign(flavour="a"))
    return saved.with_rows(saved.frame.assign(flavour="b", y_pred=scores.argmax(axis=1)), scores)


def another_coding(saved):
    frame = saved.frame.assign(y_pred=(saved.frame.y_pred + 1) % len(saved.names))
    return replace(saved, frame=frame, scores=np.roll(saved.scores, 1, axis=1))


def later_choices(saved):
    ranks = np.argsort(-saved.scores, axis=1, kind="stable")
    frame = saved.frame.drop(columns="y_pred").assign(pred_1=ranks[:, 0], pred_2=ranks[:, 1])
    return replace(saved, frame=frame)


def rival_truth(saved):
    rival = saved.frame.y_true.copy()
    rival.iloc[len(rival) // 2] = (rival.iloc[len(rival) // 2] + 1) % len(saved.names)
    return replace(saved, frame=saved.frame.assign(gold=rival), answers_for=saved.answers_for | {"--actual": "y_true"})


def numbered(saved):
    return tuple(map(str, range(len(saved.names))))


def punctuation(saved):
    return replace(saved, names=(",", *saved.names[1:]), store=saved.store or tab_separated)


def dressed_answers(saved):
    forms = ["{}", "**{}**", "({})", "{}.", "Answer: {}", '"{}"', "[{}]"]
    return replace(saved, spell_answer=lambda name: saved.rng.choice(forms).format(name) if name != "," else name)


def sentences(saved):
    forms = ["{}", "{}", "I would say {}, on balance"]
    return replace(saved, spell_answer=lambda name: saved.rng.choice(forms).format(name) if name != "," else name)


def printed_tensors(saved):
    return replace(saved, names=numbered(saved), spell_answer="tensor({})".format, spell_truth="tensor({})".format)


def one_hot_truth(saved):
    def spell(name):
        return str([int(name == own) for own in numbered(saved)]) if name.isdecimal() else ""

    return replace(saved, names=numbered(saved), spell_truth=spell)


def logits(saved):
    def spell(own):
        shifted = np.log(own.scores + 1e-30) + 4
        return {f"score_{name}": shifted[:, code] for code, name in enumerate(own.names)}

    return replace(saved, spell_scores=spell)


def ranked_with_labels(saved):
    def spell(own):
        order = np.argsort(-own.scores, axis=1)
        labels = [json.dumps([own.names[code] for code in row]) for row in order]
        return {"labels": labels, "scores": [str(row) for row in np.take_along_axis(own.scores, order, 1).tolist()]}

    return replace(saved, spell_scores=spell)


def ranked_without_labels(saved):
    return replace(saved, spell_scores=lambda own: {"scores": [str(row) for row in (-np.sort(-own.scores)).tolist()]})


def tab_separated(table):
    return write("".join("\t".join(map(str, row)) + "\n" for row in [table.columns, *table.to_numpy(object)]), "m.tsv")


def bare_quotes(saved):
    def store(table):
        return tab_separated(
            pd.concat([table.y_true.map(lambda y: '"' if len(y) % 2 else "x").rename("token"), table], axis=1)
        )

    return replace(saved, store=store)


def escaped_quotes(saved):
    return replace(
        saved,
        store=lambda table: write(
            as_csv(table.assign(text='a "b, c" d'), doublequote=False, escapechar="\\", quoting=2)
        ),
    )


def hidden_sheet(saved):
    def store(table):
        with pd.ExcelWriter("m.xlsx", engine="openpyxl") as book:
            table[:40].to_excel(book, sheet_name="old", index=False)
            table.to_excel(book, sheet_name="new", index=False)
            book.sheets["old"].sheet_state = "hidden"
        return "m.xlsx"

    return replace(saved, store=store)


def overwritten_parts(saved):
    def store(table):
        write(table[:40].to_parquet(), "m/old.parquet"), write(table.to_parquet(), "m/new.parquet")
        commits = (
            [{"add": {"path": "old.parquet"}}],
            [{"remove": {"path": "old.parquet"}}, {"add": {"path": "new.parquet"}}],
        )
        for version, actions in enumerate(commits):
            write("\n".join(map(json.dumps, actions)), f"m/_delta_log/{version:020}.json")
        return "m"

    return replace(saved, store=store)


def confusion_grid(saved):
    def store(table):
        answers = table["y_pred" if "y_pred" in table else "pred_1"]
        return write(pd.crosstab(table.y_true, answers, margins=True).rename_axis(index=None).to_csv())

    return replace(saved, store=store)


# In the order in which they befall a file: the rows, the columns, the spelling, the storage.
OF_ROWS = [unlabelled_rows, training_rows, padding, stacked_model]
DISTORTIONS = [
    *OF_ROWS,
    *(another_coding, later_choices, rival_truth),
    *(punctuation, dressed_answers, sentences, printed_tensors, one_hot_truth),
    *(logits, ranked_with_labels, ranked_without_labels),
    *(bare_quotes, escaped_quotes, hidden_sheet, overwritten_parts, confusion_grid),
]
# A grid has no rows to check, and adds up whatever it was made from.
PAIRS = [
    pair
    for pair in itertools.combinations(DISTORTIONS, 2)
    if not (pair[0] in [*OF_ROWS[1:], one_hot_truth] and pair[1] is confusion_grid)
]


def stored(saved):
    table = saved.frame.copy()
    for column in table.columns.intersection(["y_true", "gold", "y_pred", "pred_1", "pred_2"]):
        spell = (saved.spell_truth or str) if column in ("y_true", "gold") else saved.spell_answer
        table[column] = [spell([*saved.names, "-100"][code]) for code in table[column]]
    by_class = {f"proba_{name}": saved.scores[:, code] for code, name in enumerate(saved.names)}
    table = table.assign(**(saved.spell_scores(saved) if saved.spell_scores else by_class))
    return saved.store(table) if saved.store else write(as_csv(table))


def first_advice(message, answers_for):
    option = re.search(r"(--[a-z-]+)(.*)", message)
    assert option, message
    if option[1] in answers_for:
        return [option[1], answers_for[option[1]]]
    if option[1] in ("--drop-copies", "--no-scores"):
        return [option[1]]
    value = re.match(r"[ =]('(?:[^']|'\"'\"')*'|[^ ;]*[^ ;.,])", option[2])
    assert value, message
    return shlex.split(option[1] + value[0])


@pytest.mark.parametrize(
    "distortions",
    [*([own] for own in DISTORTIONS), *PAIRS],
    ids=lambda own: "+".join(distortion.__name__ for distortion in own),
)
def test_the_clean_result_or_a_refusal_that_leads_to_it(run, distortions, request):
    seed = sum(map(ord, request.node.name))
    rng = np.random.default_rng(seed)
    frame, scores = one_model(seed, int(rng.integers(2, 5)), int(rng.choice([150, 400, 1100])))
    ids = {"image": [f"{row}.png" for row in range(len(frame))]} if rng.random() < 0.5 else {}
    saved = Saved(frame.assign(**ids), scores, tuple(ANIMALS[: scores.shape[1]]), rng)
    for distort in distortions:
        saved = distort(saved)
    file, options = stored(saved), []
    for _ in range(5):
        result = run("compare -o r.json", file, *options)
        if result.exit_code == 0:
            break
        advice = first_advice(result.stderr, saved.answers_for)
        assert result.exit_code == 2 and advice[0] not in options, result.stderr
        options += advice
    assert result.exit_code == 0, result.stderr
    results = reportgen.load("r.json").results
    has_scores = results.models[0].metrics["auc"].value is not None
    assert has_scores or {ranked_without_labels, later_choices, confusion_grid} & set(distortions)
    assert len(results.models) == 1 + (stacked_model in distortions)
    assert_reads_as(results, frame, scores if has_scores else None)
