"""The stage that decides which columns belong to which model, once the classes are known."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import pairs_text
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import agreement, as_numbers, by_chance, list_width
from reportgen.reading.columns.loading import Loaded
from reportgen.reading.columns.plain_names import likely_answers, no_predictions
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.columns.score_sets import ScoreColumns, ScoreSets
from reportgen.reading.formats.sources import check_model_count
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.sets import positions
from reportgen.reading.tables.limits import check_label_count
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import read_columns
from reportgen.reading.words.conventions import Kind
from reportgen.reading.words.names import Name
from reportgen.reading.words.spelling import natural_order

ByModel = dict[str, list[ScoreColumns]]
MIN_ROWS_TO_FOLLOW = 20


class ModelColumns(Struct, frozen=True):
    name: str  # within its file
    labels: Candidate | None
    scores: ScoreColumns | None

    @property
    def columns(self) -> list[str]:
        return [item.column for item in [*filter(None, [self.labels]), *(self.scores.columns if self.scores else [])]]


class FilePlan(Struct, frozen=True):
    file: Loaded  # with every column that the models need
    models: list[ModelColumns]  # none in a truth file


def plan(file: Loaded, classes: Classes, options: ReadingOptions) -> FilePlan:
    roles = file.roles
    has_scores = any(item.is_given or not _is_vague(item) for item in roles.scores)
    may_be_bare = not (has_scores or options.no_scores or options.no_header or options.multi_label)
    if may_be_bare and (bare := _named_after_classes(roles, classes)):
        roles = replace(roles, candidates=(*roles.candidates, *bare))
        more = read_columns(roles.table, {item.column: "numbers" for item in bare})
        file = Loaded(roles, {**file.columns, **more}, file.labels, file.block)
    models = _find_models(file, classes, ScoreSets(roles.table, classes, options.score_order))
    if not models:
        raise no_predictions(roles, classes.names)
    check_model_count(len(models))
    for scores in (model.scores for model in models if model.scores):
        first = scores.columns[0].column
        width = list_width(roles.table, first) if scores.are_lists else len(scores.columns)
        check_label_count(file.columns[first], width, options.multi_label, are_scores=True)
        _check_named_for_codes(file, scores, classes)
    return FilePlan(file, models)


def _check_named_for_codes(file: Loaded, scores: ScoreColumns, classes: Classes) -> None:
    """Refuse a score for each class's name beside a truth of codes, which likely number those columns."""
    tags = [item.name.tag for item in scores.columns]
    if set(scores.codes) == {None} and all(tags) and classes.names == positions(len(tags)):
        pairs = pairs_text(zip(classes.names, tags, strict=True))
        raise file.roles.table.error(
            f"its scores are for {quoted(tags)}, but the actual labels are {quoted(classes.names)}. Tie them together "
            "with --label-map.",
            remedies=[{"label_map": pairs}],
        )


def with_scored_classes(classes: Classes, plans: list[FilePlan], options: ReadingOptions) -> Classes:
    """Models that choose among three classes are not binary, even if the test set holds only two of them."""
    if len(classes.names) > 2 or options.classes or options.positive is not None or options.multi_label:
        return classes
    more = scored_classes(classes, plans, options)
    return replace(classes, names=sorted([*classes.names, *more], key=natural_order)) if more else classes


def scored_classes(classes: Classes, plans: list[FilePlan], options: ReadingOptions) -> set[str]:
    """Those with a score and no case."""
    return {
        name
        for own in plans
        for model in own.models
        if model.scores
        for name in ScoreSets(own.file.roles.table, classes, options.score_order).beyond_the_truth(model.scores)
    }


def _is_vague(score: Candidate) -> bool:
    """Whether columns named after the classes come before this one, as they do before `credit_score`."""
    is_feature = score.name.needs_a_class or (score.name.kind == Kind.SCORE and bool(score.name.tag))
    return is_feature or score.name.kind == Kind.CONFIDENCE


def _named_after_classes(roles: Roles, classes: Classes) -> list[Candidate]:
    """Some tools give each class's probability a column with the class's own name."""
    codes = {column: classes.find_in_header(column) for column in roles.free}
    columns = [column for column, code in codes.items() if code is not None]
    if len(set(codes.values()) - {None}) != len(classes.names) or len(columns) != len(classes.names):
        return []
    are_scores = _are_class_scores(roles, columns, [codes[column] for column in columns], classes)
    return [Candidate(column, Name(Kind.PROBABILITY, column), "numbers") for column in columns if are_scores]


def _are_class_scores(roles: Roles, columns: list[str], order: list[int | None], classes: Classes) -> bool:
    """Return whether columns named after the classes are their scores, and not the options of a question."""
    values = as_numbers(roles.table, columns)
    rows = np.flatnonzero(~np.isnan(values).any(axis=0))
    if 2 * len(rows) <= values.shape[1]:
        return False
    totals, has_fractions = values[:, rows].sum(axis=0), bool((values[:, rows] % 1).any())
    if np.ptp(totals) < 0.05 * totals.min() and values[:, rows].min() >= 0 and (has_fractions or not roles.answers):
        return True
    leader = roles.chosen_answers[0].column if roles.answers else roles.actual
    is_small = len(rows) < MIN_ROWS_TO_FOLLOW
    if leader is None or (is_small and not roles.answers):
        return has_fractions and not likely_answers(roles, classes.names)
    codes = {text: classes.find(text) for text in set(roles.table.sample(leader))}
    labels = [str(codes[text]) for text in roles.table.sample(leader)]
    fit = agreement([str(order[top]) for top in values.argmax(axis=0)], labels)
    return fit > (0.9 if is_small else 0.5) if roles.answers else has_fractions and fit > by_chance(len(rows))


def _find_models(file: Loaded, classes: Classes, sets: ScoreSets) -> list[ModelColumns]:
    roles, labels = file.roles, file.roles.chosen_answers
    if len(labels) > 1 and not (labels[0].is_given or labels[0].name.tag):
        first, *others = (file.labels[item.column] for item in labels)
        if not all(map(first.agrees_with, others)):
            raise roles.could_each_be("the predicted labels", "predicted", [item.column for item in labels])
        labels = labels[:1]
    if given := [item for item in roles.scores if item.is_given]:
        given_sets = sets.of_given(given, may_be_one_set=len(labels) < 2)
        if any(item.is_given for item in labels):
            return _paired_in_order(roles.table, labels, given_sets)
        return _paired_by_tag(labels, given_sets)
    tags = {item.name.tag for item in labels}
    scores = [item for item in roles.scores if not (labels and _is_other_list(roles.table, item, tags, classes))]
    by_model, table = sets.by_model(scores, tags - {""}), roles.table
    if labels:
        return _answering(roles, labels, by_model) + _only_scoring(table, labels, by_model)
    return [ModelColumns(tag, None, _best(table, by_model[tag])) for tag in ([""] if "" in by_model else by_model)]


def _is_other_list(table: Table, item: Candidate, models: set[str], classes: Classes) -> bool:
    """Return whether no model claims a column of lists, which cannot hold a score for each class either."""
    is_unclaimed = item.holds == "lists" and item.name.tag not in {"", *models}
    return is_unclaimed and list_width(table, item.column) < len(classes.names)


def _answering(roles: Roles, labels: list[Candidate], by_model: ByModel) -> list[ModelColumns]:
    """A model for each column of answers, with the scores that share its tag."""
    is_alone = len(labels) == 1 and not roles.of_other_tasks
    general = _scores_of_the_only_answer(roles, labels[0], by_model) if is_alone else []
    return [
        ModelColumns(
            item.column if item.is_given else item.name.tag,
            item,
            _best(roles.table, (by_model.get(item.name.tag) if item.name.tag else None) or general),
        )
        for item in labels
    ]


def _scores_of_the_only_answer(roles: Roles, answer: Candidate, by_model: ByModel) -> list[ScoreColumns]:
    """A plain score belongs to the plain answer, or to the only answer in the file."""
    has_plain = any(item.name == Name(Kind.PREDICTION) and not item.is_given for item in roles.answers)
    if "" in by_model and not (has_plain and answer.is_given):
        return by_model[""]
    if len(roles.answers) > 1:
        return []
    # As `prob_fraud` does, beside answers of 0 and 1.
    return [own for found in by_model.values() for own in found if own.kind in (Kind.PROBABILITY, Kind.LOG_PROBABILITY)]


def _only_scoring(table: Table, labels: list[Candidate], by_model: ByModel) -> list[ModelColumns]:
    """`pred_nn` of fractions, beside `pred_rf` of labels."""
    tags = {item.name.tag for item in labels}
    if "" in tags or any(item.is_given for item in labels):
        return []
    return [
        ModelColumns(tag, None, _best(table, found))
        for tag, found in by_model.items()
        if tag and tag not in tags and found[0].kind == Kind.PREDICTION
    ]


def _paired_in_order(table: Table, labels: list[Candidate], sets: list[ScoreColumns]) -> list[ModelColumns]:
    if len(labels) == len(sets):
        return [ModelColumns(item.column, item, own) for item, own in zip(labels, sets, strict=True)]
    if any(item.name.kind != Kind.PREDICTION for own in sets for item in own.columns):
        raise table.error("give --predicted and --score equally often, so that they pair up in order.")
    return [ModelColumns(item.column, item, None) for item in labels] + [
        ModelColumns(own.columns[0].column, None, own) for own in sets
    ]


def _paired_by_tag(labels: list[Candidate], sets: list[ScoreColumns]) -> list[ModelColumns]:
    by_tag = {item.name.tag: item for item in labels if item.name.tag}
    only = labels[0] if len(sets) == len(labels) == 1 else None
    return [ModelColumns(own.columns[0].column, by_tag.get(own.columns[0].name.tag, only), own) for own in sets]


def _best(table: Table, sets: list[ScoreColumns]) -> ScoreColumns | None:
    if not sets:
        return None
    best = [own for own in sets if own.preference == min(own.preference for own in sets)]
    if len(best) > 1:
        raise table.error(
            f"{quoted(own.columns[0].column for own in best)} could each hold the score. Name one with --score. If "
            "they are scores for each class, repeat that option for each, and list their classes with --score-order.",
            remedies=[{"score": [item.column for item in scores.columns]} for scores in best],
        )
    return best[0]
