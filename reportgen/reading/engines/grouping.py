"""Has the engine group a frame's rows, and builds one table of counts from its answers.

A table of every model's fine bins together would grow as their number to the power of the models. So the engine makes
one joint table with coarse bins, and for each model a marginal table with fine ones. The joint table's rows are then
split so that each model has exactly its fine counts. Only the pairing of the scores within coarse bins is not known.
"""

from collections.abc import Sequence

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.arrays import Codes, Floats
from reportgen.formatting import quoted
from reportgen.reading.engines.binning import (
    FINE_BINS,
    Scale,
    coarse_resolutions,
    pooled_means,
    side_of_thresholds,
    summarize_bins,
)
from reportgen.reading.engines.frames import COUNT, EngineFrame
from reportgen.reading.engines.layout import SIDE_BY_SIDE, Layout
from reportgen.testset import ScoreBins

MAX_JOINT_ROWS = 1_000_000
MAX_MARGINAL_ROWS = 4_000_000  # of all the models together


class GroupedTable(Struct, frozen=True):
    """A table of counts with the frame's column names, and how its scores were binned."""

    table: pa.Table
    bins: list[ScoreBins]
    bins_per_logit: float
    is_lossless: bool  # no bin holds two different scores

    @property
    def cases(self) -> int:
        """The number of the frame's rows."""
        return int(pc.sum(self.table[COUNT]).as_py())


class _Query(Struct, frozen=True):
    """The expressions for a layout, under names that every engine takes."""

    source: EngineFrame
    layout: Layout
    thresholds: Sequence[float]

    def score(self, name: str) -> nw.Expr:
        """Return a score as a double, with null for NaN, which the engines would rank above every number."""
        return self.source.column(name).cast(nw.Float64).fill_nan(None)

    def exact_keys(self) -> dict[str, nw.Expr]:
        """Return the keys of every table: the layout's, whether each score is missing, and which class is on top."""
        keys = {f"key{place}": key for place, key in enumerate(self.layout.keys.values())}
        for model, names in enumerate(self.layout.binned):
            keys |= {f"missing{model}_{place}": self.score(name).is_null() for place, name in enumerate(names)}
        for model, names in enumerate(self.layout.ranked):
            highest = nw.max_horizontal(*map(self.score, names))
            keys |= {f"top{model}_{place}": self.score(name) == highest for place, name in enumerate(names)}
        return keys

    def bin_keys(self, model: int, bins_per_logit: float) -> dict[str, nw.Expr]:
        """Return the keys of one model's bins."""
        names = self.layout.binned[model]
        scores = [*map(self.score, names)]
        return {
            f"bin{model}": Scale.of(self.layout.numbers(names[0])).bin(scores[0], bins_per_logit),
            f"side{model}": side_of_thresholds(scores, self.thresholds),
        }

    def joint(self) -> tuple[pa.Table, float]:
        """Return the joint table with the first resolution that keeps it small, and that resolution."""
        samples = [self.layout.numbers(names[0]) for names in self.layout.binned]
        for bins_per_logit in coarse_resolutions(samples, MAX_JOINT_ROWS):
            keys = self.exact_keys()
            for model in range(len(samples)):
                keys |= self.bin_keys(model, bins_per_logit)
            if (table := self.source.group(keys, keys, MAX_JOINT_ROWS)) is not None:
                return table, bins_per_logit
        varied = sorted(self.layout.keys, key=lambda name: -len(set(self.layout.roles.table.sample(name))))
        raise self.source.refusal(
            f"they make over {MAX_JOINT_ROWS:,} groups. Of the columns to group by, '{varied[0]}' varies most. Round "
            "weights, cut numbers into ranges and turn times into dates in the engine, or take fewer slices or models."
        )

    def marginal(self, model: int, bins_per_logit: float, limit: int) -> pa.Table:
        """Return one model's marginal table, with the sum and the extremes of each group's scores."""
        keys = self.exact_keys() | self.bin_keys(model, bins_per_logit)
        scores = {f"score{place}": self.score(name) for place, name in enumerate(self.layout.binned[model])}
        extremes = nw.col("score0").min().alias("low"), nw.col("score0").max().alias("high")
        table = self.source.group(keys | scores, keys, limit, [*(nw.col(name).sum() for name in scores), *extremes])
        if table is None:
            raise self.source.unstable_error()
        return table


def group_rows(source: EngineFrame, layout: Layout, thresholds: Sequence[float]) -> GroupedTable:
    """Return the frame as a table of counts, in which no bin of scores straddles a threshold."""
    query = _Query(source, layout, thresholds)
    joint, coarse = query.joint()
    exact = list(query.exact_keys())
    columns = {name: joint[f"key{place}"] for place, name in enumerate(layout.keys)}
    _refuse_stacks(source, layout, columns, joint[COUNT].to_numpy())
    # A fixed order makes the result repeatable, and a shuffled one keeps the pairing within bins free of any trend.
    in_order = np.argsort(_codes([joint[name] for name in joint.column_names if name != COUNT]))
    rows = np.random.default_rng(0).permutation(in_order)
    counts = joint[COUNT].to_numpy().astype(np.int64)[rows]
    parts = _parts_of_coarse_bin(joint, exact, len(layout.binned), int(FINE_BINS / coarse))
    scores, all_bins = dict[str, Floats](), []
    for model, names in enumerate(layout.binned):
        marginal = query.marginal(model, coarse * parts, MAX_MARGINAL_ROWS + len(joint))
        values, bins = _bin_values(marginal, model, names)
        strata, fine_strata = _strata(joint, marginal, exact, model, parts)
        fine_counts = marginal[COUNT].to_numpy().astype(np.int64)
        if not np.array_equal(np.bincount(strata[rows], counts), np.bincount(fine_strata, fine_counts)):
            raise source.unstable_error()
        order = np.lexsort((values[names[0]], fine_strata))
        pieces, fine_rows, counts = split_counts(strata[rows], counts, fine_counts[order])
        rows, scores = rows[pieces], {name: column[pieces] for name, column in scores.items()}
        scores |= {name: column[order[fine_rows]] for name, column in values.items()}
        all_bins.append(bins)
    for model, names in enumerate(layout.ranked):
        scores |= dict(zip(names, _top_as_probabilities(joint, model, len(names))[:, rows], strict=True))
    # The usual rules look at the first rows, which must not all be of one kind.
    mixed = np.random.default_rng(0).permutation(len(rows))
    only_checked = {*layout.constants, *layout.settings} - {*layout.roles.case_columns.columns}
    kept = {name: column.take(rows[mixed]) for name, column in columns.items() if name not in only_checked}
    kept |= {name: column[mixed] for name, column in scores.items()}
    in_frame_order = {name: kept[name] for name in layout.roles.table.columns if name in kept}
    is_lossless = all(bins.is_lossless for bins in all_bins) and all(len(names) == 1 for names in layout.binned)
    return GroupedTable(pa.table(in_frame_order | {COUNT: counts[mixed]}), all_bins, coarse * parts, is_lossless)


def split_counts(strata: Codes, counts: Codes, fine_counts: Codes) -> tuple[Codes, Codes, Codes]:
    """Split rows of counts so that each piece lies in one fine bin, and return each piece's row, bin and count.

    The fine bins are in the order of their strata, and have the same total in each as the rows have. This is the
    north-west corner rule, which makes no more pieces than there are rows and bins. Pieces keep the order of the rows.
    """
    order = np.argsort(strata, kind="stable")
    row_ends, bin_ends = np.cumsum(counts[order]), np.cumsum(fine_counts)
    ends = np.union1d(row_ends, bin_ends)
    rows = order[np.searchsorted(row_ends, ends)]
    back = np.argsort(rows, kind="stable")
    return rows[back], np.searchsorted(bin_ends, ends)[back], np.diff(ends, prepend=0)[back]


def _codes(columns: list[pa.ChunkedArray]) -> Codes:
    """Return the rank of each row among the distinct rows of these columns."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        plain = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        if pa.types.is_floating(plain.type):  # an engine may give either zero for the group of both
            plain = pa.chunked_array([plain.to_numpy() + 0.0])
        if not pa.types.is_null(plain.type):
            encoded = plain.combine_chunks().dictionary_encode(null_encoding="encode")
            ranks = np.argsort(pc.sort_indices(encoded.dictionary).to_numpy())
            if (int(codes.max()) + 1) * len(ranks) >= 2**62:
                codes = np.unique(codes, return_inverse=True)[1]
            codes = codes * len(ranks) + ranks[encoded.indices.to_numpy()]
    return np.unique(codes, return_inverse=True)[1]


def _parts_of_coarse_bin(joint: pa.Table, exact: list[str], models: int, parts: int) -> int:
    """Return into how many fine bins, up to `parts`, a coarse one can be cut with the marginal tables still small."""
    strata = (_codes([joint[name] for name in (*exact, f"bin{model}", f"side{model}")]) for model in range(models))
    sizes = [np.bincount(codes, joint[COUNT].to_numpy()) for codes in strata]
    while parts > 1 and sum(np.minimum(size, parts).sum() for size in sizes) > MAX_MARGINAL_ROWS:
        parts //= 2
    return parts


def _strata(joint: pa.Table, marginal: pa.Table, exact: list[str], model: int, parts: int) -> tuple[Codes, Codes]:
    """Code the rows of both tables alike, by the exact keys and by one model's coarse bin."""
    names = [*exact, f"side{model}"]
    columns = [pa.chunked_array([*joint[name].chunks, *marginal[name].chunks]) for name in names]
    coarse, fine = (table[f"bin{model}"].fill_null(0).to_numpy() for table in (joint, marginal))
    codes = _codes([*columns, pa.chunked_array([coarse, fine // parts])])
    return codes[: len(joint)], codes[len(joint) :]


def _bin_values(marginal: pa.Table, model: int, names: list[str]) -> tuple[dict[str, Floats], ScoreBins]:
    """Return the scores that stand for each row of a marginal table, and the record of its bins."""
    bins = _codes([marginal[f"bin{model}"], marginal[f"side{model}"]])
    counts = marginal[COUNT].to_numpy()
    means = [pooled_means(bins, counts, marginal[f"score{place}"].to_numpy()) for place in range(len(names))]
    first, record = summarize_bins(bins, means[0], marginal["low"].to_numpy(), marginal["high"].to_numpy())
    values = {names[0]: first[bins]}
    for name in names[1:]:  # the sum of a group that lacks it is null or 0, by the engine
        values[name] = np.where(marginal[f"missing{model}_1"].to_numpy(), np.nan, means[1][bins])
    return values, record


def _top_as_probabilities(joint: pa.Table, model: int, classes: int) -> Floats:
    """Return stand-in probabilities whose highest are where the model's own were, so that they give its labels."""
    flags = np.stack([joint[f"top{model}_{place}"].cast(pa.float64()).to_numpy() for place in range(classes)]) + 0.01
    shares: Floats = flags / flags.sum(axis=0)
    return shares


def _refuse_stacks(source: EngineFrame, layout: Layout, columns: dict[str, pa.ChunkedArray], counts: Codes) -> None:
    """Refuse a column that is named for runs, folds, models or their settings, and divides the rows as they would."""
    for name in (*layout.constants, *layout.settings):
        sizes = np.bincount(_codes([columns[name]]), counts)
        if len(sizes) > 1 and (name in layout.constants or not np.ptp(sizes)):
            values = columns[name].unique()
            raise source.refusal(
                f"'{name}' holds {quoted(sorted(map(str, values.to_pylist())), 4)}, as if runs, folds or models were "
                f"stacked, which needs single rows. Keep one with --where. {SIDE_BY_SIDE} If the column only "
                "describes the cases, pass --pool."
            )
