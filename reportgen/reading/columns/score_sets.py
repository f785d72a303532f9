"""Which score columns belong together, one for each class, and which stand alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from reportgen.arrays import Floats
from reportgen.reading.columns.contents import add_up_to_one, first_numbers, list_width
from reportgen.reading.columns.roles import Candidate
from reportgen.reading.labels.classes import Classes
from reportgen.reading.tables.table import Table
from reportgen.reading.words.conventions import Kind


class ScoreColumns(Struct, frozen=True):
    """One column, or one for each class. `codes` holds each column's class; None is a class outside the truth."""

    columns: list[Candidate]
    codes: list[int | None] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        return self.columns[0].name.kind

    @property
    def are_lists(self) -> bool:
        return self.columns[0].holds == "lists"

    @property
    def preference(self) -> tuple[int, Kind]:
        is_per_class = len(self.columns) > 1 or self.are_lists
        return 0 if is_per_class else 2 if self.codes else 1, self.kind


class ScoreSets(Struct, frozen=True):
    table: Table
    classes: Classes
    score_order: tuple[str, ...]

    def of_given(self, given: list[Candidate], may_be_one_set: bool) -> list[ScoreColumns]:
        """The columns of --score: one model's classes, or a model each."""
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

    def by_model(self, scores: list[Candidate], known_models: set[str]) -> dict[str, list[ScoreColumns]]:
        """The sets of scores for each model's tag; the tag "" is for those that name no model."""
        found: dict[str, list[ScoreColumns]] = defaultdict(list)
        families: dict[tuple[str, Kind], list[tuple[Candidate, int | None]]] = defaultdict(list)
        for item in scores:
            tag = item.name.tag
            if tag and tag not in known_models and item.holds != "lists":
                model, code = next(self._readings(tag), ("", None))
                if code is not None or _stands_alone(item):
                    families[model, item.name.kind].append((item, code))
            elif not item.name.needs_a_class:
                found[tag].append(ScoreColumns([item]))

        for (model, _), members in families.items():
            family = ScoreColumns([item for item, _ in members], [code for _, code in members])
            is_named = self._names_the_classes(family.codes, may_lack_some=not model or model in known_models)
            if self._belong_together(family.columns, is_named):
                found[model].append(family)
            else:
                for item in filter(_stands_alone, family.columns):
                    found[item.name.tag].append(ScoreColumns([item]))
        return dict(found)

    def _names_the_classes(self, codes: list[int | None], may_lack_some: bool) -> bool:
        named = [code for code in codes if code is not None]
        is_whole, is_part = len(named) == len(self.classes.names), may_lack_some and None not in codes
        return len(set(named)) == len(named) and (is_whole or is_part)

    def _belong_together(self, columns: list[Candidate], are_named: bool) -> bool:
        """Scores that add up to 1 are for classes, even where their names fit none; reading them then says so."""
        if len(columns) < 2:
            return are_named
        numbers = first_numbers(self.table, [item.column for item in columns])
        return add_up_to_one(numbers) or (are_named and not _are_rivals(numbers))

    def order_of(self, lists: Candidate) -> Sequence[str]:
        """The class at each place, as the models write it."""
        stated = self.score_order or self.table.known.score_orders.get(lists.column)
        return stated or [str(place) for place in range(list_width(self.table, lists.column))]

    def beyond_the_truth(self, scores: ScoreColumns) -> list[str]:
        """The classes that have a score and no case, where every class of the truth has a score too."""
        classes, tags = self.classes, [item.name.tag or item.column for item in scores.columns]
        if scores.are_lists:
            tags = list(self.order_of(scores.columns[0]))
        codes = [*map(classes.find, tags)] if scores.are_lists else scores.codes
        if None not in codes or len(set(codes)) <= len(classes.names):
            return []
        if not (scores.are_lists or scores.kind >= Kind.LOGIT):
            numbers = first_numbers(self.table, [item.column for item in scores.columns])
            if not (add_up_to_one(numbers) or add_up_to_one(numbers / 100)):
                return []
        return [classes.name_in_header(tag) for tag, code in zip(tags, codes, strict=True) if code is None]

    def _class_of(self, tag: str) -> int | None:
        is_position = tag.isdecimal() and int(tag) < len(self.score_order)
        return self.classes.find(self.score_order[int(tag)]) if is_position else self.classes.find_in_header(tag)

    def _class_in(self, item: Candidate) -> int | None:
        """The `spam` of `cats.spam`."""
        return next((code for _, code in self._readings(item.name.tag or item.column)), None)

    def _readings(self, tag: str) -> Iterator[tuple[str, int]]:
        """The ways to read a tag as a model and a class."""
        splits = [(tag[: cut.start()], tag[cut.end() :]) for cut in re.finditer(r"[_.: ]", tag)]
        for model, label in [("", tag), *splits, *((model, label) for label, model in reversed(splits))]:
            if (code := self._class_of(label)) is not None:
                yield model, code


def _stands_alone(item: Candidate) -> bool:
    """Whether it is a score even if its tag is no class: `p3` is, and `p_value` is not."""
    return not item.name.needs_a_class or item.name.tag.isdecimal()


def _are_rivals(numbers: Floats) -> bool:
    """`pred_0` and `pred_1` that rise and fall together are two models' probabilities, not two classes'."""
    if len(numbers) != 2:
        return False
    first, second = numbers
    are_probabilities = len(first) > 2 and numbers.min() >= 0 and numbers.max() <= 1
    return bool(are_probabilities and ((first - first.mean()) * (second - second.mean())).sum() > 0)
