"""The stage that decides which columns belong to which model, once the classes are known.

That includes which score columns belong together, one for each class, and which stand alone.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.errors import pairs_text
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import (
    add_up_to_one,
    chance_bound,
    cohen_kappa,
    first_numbers,
    list_width,
    sample_numbers,
)
from reportgen.reading.columns.loading import LoadedFile
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.columns.unconventional_names import likely_answers, no_predictions_error
from reportgen.reading.formats.sources import check_model_count
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.label_sets import position_labels
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import check_label_count, read_columns
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind
from reportgen.reading.vocabulary.spelling import natural_order

MIN_ROWS_TO_FOLLOW = 20


class ScoreColumns(Struct, frozen=True):
    """One model's scores: a single column, or one for each class.

    `codes` holds each column's class; None is a class outside the truth.
    """

    columns: list[Candidate]
    codes: list[int | None] = field(default_factory=list)

    @property
    def kind(self) -> OutputKind:
        """The kind of score that the first column is named for, such as probability or logit."""
        return self.columns[0].name.kind

    @property
    def are_lists(self) -> bool:
        """Whether each cell holds a list of scores."""
        return self.columns[0].holds == "lists"

    @property
    def preference(self) -> tuple[int, OutputKind]:
        """The sort key among one model's sets of scores. The lowest is the best, and per-class scores come first."""
        is_per_class = len(self.columns) > 1 or self.are_lists
        return 0 if is_per_class else 2 if self.codes else 1, self.kind


ByModel = dict[str, list[ScoreColumns]]


class ScoreGrouper(Struct, frozen=True):
    """Groups one table's score columns into sets that each belong to one model."""

    table: Table
    classes: Classes
    score_order: tuple[str, ...]

    def group_given(self, given: list[Candidate], may_be_one_set: bool) -> list[ScoreColumns]:
        """Group the columns of --score: as one model's classes, or as a model each."""
        if any(item.holds == "lists" for item in given):
            return [ScoreColumns([item]) for item in given]
        codes = [self._class_of(item.name.tag or item.column) for item in given]
        if len(given) == len(self.score_order) > 1:
            codes = [self._class_of(str(place)) for place in range(len(given))]
        elif not self.table.has_header:  # a column's name is only its place
            codes = [None] * len(given)
        elif None in codes and add_up_to_one(first_numbers(self.table, [item.column for item in given])):
            codes = [self._class_in(item) if code is None else code for item, code in zip(given, codes, strict=True)]
        is_named = None not in codes and len(set(codes)) == len(codes)
        if may_be_one_set and self._belong_together(given, is_named):
            return [ScoreColumns(given, codes)]
        return [ScoreColumns([item]) for item in given]

    def group_by_model(self, scores: list[Candidate], known_models: set[str]) -> dict[str, list[ScoreColumns]]:
        """Return the sets of scores for each model's tag; the tag "" is for those that name no model."""
        sets: dict[str, list[ScoreColumns]] = defaultdict(list)
        families: dict[tuple[str, OutputKind], list[tuple[Candidate, int | None]]] = defaultdict(list)
        for item in scores:
            tag = item.name.tag
            if tag and tag not in known_models and item.holds != "lists":
                model, code = next(self._parse_tag(tag), ("", None))
                if code is not None or _stands_alone(item):
                    families[model, item.name.kind].append((item, code))
            elif not item.name.needs_a_class:
                sets[tag].append(ScoreColumns([item]))

        for (model, _), members in families.items():
            family = ScoreColumns([item for item, _ in members], [code for _, code in members])
            is_named = self._names_the_classes(family.codes, may_lack_some=not model or model in known_models)
            if self._belong_together(family.columns, is_named):
                sets[model].append(family)
            else:
                for item in filter(_stands_alone, family.columns):
                    sets[item.name.tag].append(ScoreColumns([item]))
        return dict(sets)

    def _names_the_classes(self, codes: list[int | None], may_lack_some: bool) -> bool:
        named = [code for code in codes if code is not None]
        is_whole, is_part = len(named) == len(self.classes.names), may_lack_some and None not in codes
        return len(set(named)) == len(named) and (is_whole or is_part)

    def _belong_together(self, columns: list[Candidate], are_named: bool) -> bool:
        """Return whether the columns are one model's scores for its classes.

        Scores that add up to 1 are for classes, even where their names fit none; reading them then says so.
        """
        if len(columns) < 2:
            return are_named
        numbers = first_numbers(self.table, [item.column for item in columns])
        return add_up_to_one(numbers) or (are_named and not _are_two_models(numbers))

    def order_of(self, lists: Candidate) -> Sequence[str]:
        """Return the class at each position of a column of lists, as the models write it."""
        stated = self.score_order or self.table.known.score_orders.get(lists.column)
        return stated or [str(place) for place in range(list_width(self.table, lists.column))]

    def classes_without_cases(self, scores: ScoreColumns) -> list[str]:
        """Return the classes that have a score and no case, where every class of the truth has a score too."""
        classes, tags = self.classes, [item.name.tag or item.column for item in scores.columns]
        if scores.are_lists:
            tags = list(self.order_of(scores.columns[0]))
        codes = [*map(classes.find, tags)] if scores.are_lists else scores.codes
        if None not in codes or len(set(codes)) <= len(classes.names):
            return []
        if not (scores.are_lists or scores.kind >= OutputKind.LOGIT):
            numbers = first_numbers(self.table, [item.column for item in scores.columns])
            if not (add_up_to_one(numbers) or add_up_to_one(numbers / 100)):
                return []
        return [classes.name_in_header(tag) for tag, code in zip(tags, codes, strict=True) if code is None]

    def _class_of(self, tag: str) -> int | None:
        """Return the code of the class that a tag names, itself or as a position in --score-order."""
        is_position = tag.isdecimal() and int(tag) < len(self.score_order)
        return self.classes.find(self.score_order[int(tag)]) if is_position else self.classes.find_in_header(tag)

    def _class_in(self, item: Candidate) -> int | None:
        """Return the code of the class in a column's name, such as the `spam` of `cats.spam`."""
        return next((code for _, code in self._parse_tag(item.name.tag or item.column)), None)

    def _parse_tag(self, tag: str) -> Iterator[tuple[str, int]]:
        """Yield each way to read a tag as a model and a class."""
        splits = [(tag[: cut.start()], tag[cut.end() :]) for cut in re.finditer(r"[_.: ]", tag)]
        for model, label in [("", tag), *splits, *((model, label) for label, model in reversed(splits))]:
            if (code := self._class_of(label)) is not None:
                yield model, code


def _stands_alone(item: Candidate) -> bool:
    """Return whether a column is a score even if its tag is no class: `p3` is, and `p_value` is not."""
    return not item.name.needs_a_class or item.name.tag.isdecimal()


def _are_two_models(numbers: Floats) -> bool:
    """Return whether two columns are two models' probabilities, and not two classes'.

    They are if they correlate positively, as `pred_0` and `pred_1` may.
    """
    if len(numbers) != 2:
        return False
    first, second = numbers
    are_probabilities = len(first) > 2 and numbers.min() >= 0 and numbers.max() <= 1
    return bool(are_probabilities and ((first - first.mean()) * (second - second.mean())).sum() > 0)


class ModelColumns(Struct, frozen=True):
    """The columns of one model's predicted labels and scores."""

    name: str  # within its file
    labels: Candidate | None
    scores: ScoreColumns | None

    @property
    def columns(self) -> list[str]:
        """The names of all the model's columns."""
        return [item.column for item in [*filter(None, [self.labels]), *(self.scores.columns if self.scores else [])]]


class FilePlan(Struct, frozen=True):
    """A loaded file and the models that were found in it, ready to decode."""

    file: LoadedFile  # with every column that the models need
    models: list[ModelColumns]  # none in a truth file


def plan_file(file: LoadedFile, classes: Classes, options: ReadingOptions) -> FilePlan:
    """Return the file with its columns assigned to models, refusing one that has no model."""
    roles = file.roles
    has_scores = any(item.is_given or not _is_vague(item) for item in roles.scores)
    may_be_bare = not (has_scores or options.no_scores or options.no_header or options.multi_label)
    if may_be_bare and (bare := _named_after_classes(roles, classes)):
        roles = replace(roles, candidates=(*roles.candidates, *bare))
        more = read_columns(roles.table, {item.column: "numbers" for item in bare})
        file = LoadedFile(roles, {**file.columns, **more}, file.labels, file.blocks)
    models = _find_models(file, classes, ScoreGrouper(roles.table, classes, options.score_order))
    if not models:
        raise no_predictions_error(roles, classes.names)
    check_model_count(len(models))
    for scores in (model.scores for model in models if model.scores):
        first = scores.columns[0].column
        width = list_width(roles.table, first) if scores.are_lists else len(scores.columns)
        check_label_count(file.columns[first], width, options.multi_label, are_scores=True)
        _check_named_for_codes(file, scores, classes)
    return FilePlan(file, models)


def _check_named_for_codes(file: LoadedFile, scores: ScoreColumns, classes: Classes) -> None:
    """Refuse a score for each class's name beside a truth of codes, which likely number those columns."""
    tags = [item.name.tag for item in scores.columns]
    if set(scores.codes) == {None} and all(tags) and classes.names == position_labels(len(tags)):
        pairs = pairs_text(zip(classes.names, tags, strict=True))
        raise file.roles.table.error(
            f"its scores are for {quoted(tags)}, but the actual labels are {quoted(classes.names)}. Tie them together "
            "with --label-map.",
            remedies=[{"label_map": pairs}],
        )


def with_scored_classes(classes: Classes, plans: list[FilePlan], options: ReadingOptions) -> Classes:
    """Return a binary truth's classes together with any further ones that the models score.

    Models that choose among three classes are not binary, even if the test set holds only two of them.
    """
    if len(classes.names) > 2 or options.classes or options.positive is not None or options.multi_label:
        return classes
    more = scored_classes(classes, plans, options)
    return replace(classes, names=sorted([*classes.names, *more], key=natural_order)) if more else classes


def scored_classes(classes: Classes, plans: list[FilePlan], options: ReadingOptions) -> set[str]:
    """Return the classes that some model scores and no case has."""
    return {
        name
        for file_plan in plans
        for model in file_plan.models
        if model.scores
        for name in ScoreGrouper(file_plan.file.roles.table, classes, options.score_order).classes_without_cases(
            model.scores
        )
    }


def _is_vague(score: Candidate) -> bool:
    """Return whether columns named after the classes win over this score, as they do over `credit_score`."""
    is_feature = score.name.needs_a_class or (score.name.kind == OutputKind.SCORE and bool(score.name.tag))
    return is_feature or score.name.kind == OutputKind.CONFIDENCE


def _named_after_classes(roles: Roles, classes: Classes) -> list[Candidate]:
    """Return the free columns as probabilities, if one is named after each class and they hold scores.

    Some tools give each class's probability a column with the class's own name.
    """
    codes = {column: classes.find_in_header(column) for column in roles.free}
    columns = [column for column, code in codes.items() if code is not None]
    if len(set(codes.values()) - {None}) != len(classes.names) or len(columns) != len(classes.names):
        return []
    are_scores = _are_class_scores(roles, columns, [codes[column] for column in columns], classes)
    return [
        Candidate(column, ParsedName(OutputKind.PROBABILITY, column), "numbers") for column in columns if are_scores
    ]


def _are_class_scores(roles: Roles, columns: list[str], order: list[int | None], classes: Classes) -> bool:
    """Return whether columns named after the classes are their scores, and not the options of a question."""
    values = sample_numbers(roles.table, columns)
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
    fit = cohen_kappa([str(order[top]) for top in values.argmax(axis=0)], labels)
    return fit > (0.9 if is_small else 0.5) if roles.answers else has_fractions and fit > chance_bound(len(rows))


def _find_models(file: LoadedFile, classes: Classes, sets: ScoreGrouper) -> list[ModelColumns]:
    roles, labels = file.roles, file.roles.chosen_answers
    if len(labels) > 1 and not (labels[0].is_given or labels[0].name.tag):
        first, *others = (file.labels[item.column] for item in labels)
        if not all(map(first.agrees_with, others)):
            raise roles.ambiguity_error("the predicted labels", "predicted", [item.column for item in labels])
        labels = labels[:1]
    if given := [item for item in roles.scores if item.is_given]:
        given_sets = sets.group_given(given, may_be_one_set=len(labels) < 2)
        if any(item.is_given for item in labels):
            return _paired_in_order(roles.table, labels, given_sets)
        return _paired_by_tag(labels, given_sets)
    tags = {item.name.tag for item in labels}
    scores = [item for item in roles.scores if not (labels and _is_other_list(roles.table, item, tags, classes))]
    by_model, table = sets.group_by_model(scores, tags - {""}), roles.table
    if labels:
        return _models_with_predictions(roles, labels, by_model) + _score_only_models(table, labels, by_model)
    return [
        ModelColumns(tag, None, _best_scores(table, by_model[tag])) for tag in ([""] if "" in by_model else by_model)
    ]


def _is_other_list(table: Table, item: Candidate, models: set[str], classes: Classes) -> bool:
    """Return whether no model claims a column of lists, which cannot hold a score for each class either."""
    is_unclaimed = item.holds == "lists" and item.name.tag not in {"", *models}
    return is_unclaimed and list_width(table, item.column) < len(classes.names)


def _models_with_predictions(roles: Roles, labels: list[Candidate], by_model: ByModel) -> list[ModelColumns]:
    """Return a model for each column of predictions, with the scores that share its tag."""
    is_alone = len(labels) == 1 and not roles.of_other_tasks
    general = _scores_of_the_only_answer(roles, labels[0], by_model) if is_alone else []
    return [
        ModelColumns(
            item.column if item.is_given else item.name.tag,
            item,
            _best_scores(roles.table, (by_model.get(item.name.tag) if item.name.tag else None) or general),
        )
        for item in labels
    ]


def _scores_of_the_only_answer(roles: Roles, answer: Candidate, by_model: ByModel) -> list[ScoreColumns]:
    """Return the sets of scores that may belong to the one chosen column of predictions.

    A plain score belongs to the plain answer, or to the only answer in the file.
    """
    has_plain = any(item.name == ParsedName(OutputKind.PREDICTION) and not item.is_given for item in roles.answers)
    if "" in by_model and not (has_plain and answer.is_given):
        return by_model[""]
    if len(roles.answers) > 1:
        return []
    # As `prob_fraud` does, beside answers of 0 and 1.
    return [
        scores
        for sets in by_model.values()
        for scores in sets
        if scores.kind in (OutputKind.PROBABILITY, OutputKind.LOG_PROBABILITY)
    ]


def _score_only_models(table: Table, labels: list[Candidate], by_model: ByModel) -> list[ModelColumns]:
    """Return the models that have only scores beside others' labels, as `pred_nn` of fractions beside `pred_rf`."""
    tags = {item.name.tag for item in labels}
    if "" in tags or any(item.is_given for item in labels):
        return []
    return [
        ModelColumns(tag, None, _best_scores(table, sets))
        for tag, sets in by_model.items()
        if tag and tag not in tags and sets[0].kind == OutputKind.PREDICTION
    ]


def _paired_in_order(table: Table, labels: list[Candidate], sets: list[ScoreColumns]) -> list[ModelColumns]:
    """Return the models of --predicted and --score, paired in the order in which they were given."""
    if len(labels) == len(sets):
        return [ModelColumns(item.column, item, scores) for item, scores in zip(labels, sets, strict=True)]
    if any(item.name.kind != OutputKind.PREDICTION for scores in sets for item in scores.columns):
        raise table.error("give --predicted and --score equally often, so that they pair up in order.")
    return [ModelColumns(item.column, item, None) for item in labels] + [
        ModelColumns(scores.columns[0].column, None, scores) for scores in sets
    ]


def _paired_by_tag(labels: list[Candidate], sets: list[ScoreColumns]) -> list[ModelColumns]:
    """Return a model for each set of --score, with the predictions that share its tag, or the only ones."""
    by_tag = {item.name.tag: item for item in labels if item.name.tag}
    only = labels[0] if len(sets) == len(labels) == 1 else None
    return [
        ModelColumns(scores.columns[0].column, by_tag.get(scores.columns[0].name.tag, only), scores) for scores in sets
    ]


def _best_scores(table: Table, sets: list[ScoreColumns]) -> ScoreColumns | None:
    """Return the preferred set of scores, or None if there is none. A tie is refused."""
    if not sets:
        return None
    best = [scores for scores in sets if scores.preference == min(scores.preference for scores in sets)]
    if len(best) > 1:
        raise table.error(
            f"{quoted(tied.columns[0].column for tied in best)} could each hold the score. Name one with --score. "
            "If they are scores for each class, repeat that option for each, and list their classes with "
            "--score-order.",
            remedies=[{"score": [item.column for item in scores.columns]} for scores in best],
        )
    return best[0]
