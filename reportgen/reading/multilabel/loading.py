"""Each file's truth, answers and scores, loaded in one pass and still under the file's own names."""

from collections.abc import Mapping

from msgspec import Struct

from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.loading import describing_uses
from reportgen.reading.columns.planning import ModelColumns
from reportgen.reading.columns.roles import Roles
from reportgen.reading.multilabel import cells, sheets
from reportgen.reading.multilabel.sheets import Grid, Marks
from reportgen.reading.tables.values import Column, read_columns
from reportgen.reading.words.spelling import loose_key, tidy

Members = Mapping[str, Mapping[str, str]]  # for each family's title, the label of each of its columns


class File(Struct, frozen=True):
    roles: Roles
    models: list[ModelColumns]
    families: Members
    columns: dict[str, Column]

    @property
    def marked(self) -> list[str]:
        """The columns and families that hold labels."""
        answers = [model.labels.column for model in self.models if model.labels]
        return [*filter(None, [self.roles.actual]), *self.roles.rivals, *answers]

    def members(self, title: str) -> tuple[str, dict[str, Column], list[str]]:
        family = self.families[title]
        return title, {column: self.columns[column] for column in family}, list(family.values())


class Sheets(Struct, frozen=True):
    roles: Roles
    models: list[ModelColumns]
    columns: dict[str, Column]  # those that describe the cases
    marks: dict[str, Marks]
    grids: dict[str, Grid]

    @property
    def truth(self) -> Marks | None:
        return self.marks[self.roles.actual] if self.roles.actual else None

    @property
    def of_models(self) -> list[Marks | Grid]:
        return [*(own for own in self.marks.values() if own is not self.truth), *self.grids.values()]


def load(roles: Roles, models: list[ModelColumns], families: Members) -> File:
    uses = describing_uses(roles)
    if roles.model:
        uses[roles.model] = "labels"
    file = File(roles, models, families, {})
    for title in [*file.marked, *(column for model in models for column in model.columns)]:
        if title not in families:
            uses[title] = "text"
        else:
            has_words = any(text[:1].isalpha() for text in roles.table.sample(next(iter(families[title]))))
            uses = dict.fromkeys(families[title], "labels" if has_words and title in file.marked else "numbers") | uses
    return File(roles, models, families, read_columns(roles.table, uses))


def sheets_of(files: list[File], options: ReadingOptions) -> list[Sheets]:
    """Cells that only commas or spaces may part come last, when most is known of the labels."""
    named = [name for pair in (*options.label_map, *options.answer_map) for name in pair]
    named += [label for file in files for own in file.families.values() for label in own.values()]
    known = {loose_key(tidy(name)) for name in {*named, *options.classes, *options.class_names, *options.score_order}}
    marks: list[dict[str, Marks]] = [{} for _ in files]

    def turn(item: tuple[int, str]) -> tuple[bool, bool]:
        file, title = files[item[0]], item[1]
        is_sure = title in file.families or cells.is_sure_of_its_separator(file.columns[title])
        return not is_sure, title != file.roles.actual

    for place, title in sorted(((i, title) for i, file in enumerate(files) for title in file.marked), key=turn):
        file = files[place]
        if title in file.families:
            marks[place][title] = sheets.from_flag_columns(*file.members(title), options.missing is not None)
        else:
            marks[place][title] = found = cells.marks_in(file.columns[title], known)
            known |= {loose_key(tidy(name)) for name in found.names if found.named_by == "cells" and name}
    return [_sheets(file, own) for file, own in zip(files, marks, strict=True)]


def _sheets(file: File, marks: dict[str, Marks]) -> Sheets:
    roles, grids = file.roles, {}
    for rival in roles.rivals:
        first, own = marks[roles.actual or ""], marks.pop(rival)
        if first.names != own.names or (first.matrix != own.matrix).nnz:
            names = quoted([first.title, rival])
            raise roles.table.error(f"{names} could each hold the actual labels, and differ. Name one with --actual.")
    for model in file.models:
        for title in [item.column for item in model.scores.columns] if model.scores else []:
            if title in file.families:
                grids[title] = sheets.from_score_columns(*file.members(title))
            else:
                beside = file.columns.get(model.labels.column) if model.labels else None
                grids[title] = cells.scores_in(file.columns[title], beside)
    kept = [roles.id_column, roles.model, *roles.described]
    return Sheets(roles, file.models, {name: file.columns[name] for name in kept if name is not None}, marks, grids)
