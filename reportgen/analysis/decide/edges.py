"""What the metrics beside the deciding one say: trade-offs, a model to take in a close call, a better ranking."""

from collections.abc import Collection

from msgspec import Struct

from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.decide.skill import has_skill
from reportgen.results.records import SIGNIFICANCE

# One metric for each way of being better, in the order that a reader cares about them.
TRADE_OFFS = (
    *("cost", "quadratic_kappa", "mae", "micro_recall", "micro_precision"),
    *("recall", "precision", "specificity", "accuracy", "subset_accuracy", "auc", "average_precision", "brier"),
)
MOST_TRADE_OFFS = 2
OF_RANKING = ("average_precision", "auc")


class Edge(Struct, frozen=True):
    """A model is better than some others on one metric."""

    model: str
    key: str
    over: list[str]


def edges_among(comparisons: Comparisons, names: Collection[str], over: Collection[str]) -> list[Edge]:
    """The clear ones, by the reader's order of metrics and then best first.

    A model that only guesses has none: never saying yes gives a perfect specificity, which is no reason to take it.
    Cost is the exception, since doing nothing may really be cheaper.
    """
    measurements, edges = comparisons.measurements, []
    for key in dict.fromkeys([*TRADE_OFFS, *measurements.metrics]):
        if key in measurements.metrics and key != comparisons.deciding.key:
            for name in measurements.values(key):
                beaten = [other for other in over if name in names and comparisons.beats(key, name, other)]
                if beaten and (key == "cost" or has_skill(measurements, name, measurements.metrics[key])):
                    edges.append(Edge(name, key, beaten))
    return edges


def trade_offs(comparisons: Comparisons, leader: str, rivals: list[str], said: Collection[str]) -> list[Edge]:
    """Metrics on which the leader clearly loses, other than those `said`, each with the best rival that beats it."""
    found: dict[str, Edge] = {}
    task = comparisons.measurements.task
    worth_saying = TRADE_OFFS if task.has_equal_mistakes else set(TRADE_OFFS) & set(task.key_metrics)
    for edge in edges_among(comparisons, rivals, [leader]):
        if edge.key in worth_saying and edge.key not in said:
            found.setdefault(edge.key, edge)
    return list(found.values())[:MOST_TRADE_OFFS]


def grounds_to_choose(comparisons: Comparisons, contenders: list[str]) -> list[Edge]:
    """One edge, of a contender that is clearly worse on nothing; two that pull opposite ways; or none at all."""
    edges = edges_among(comparisons, contenders, contenders)
    beaten = {name for edge in edges for name in edge.over}
    if unopposed := [edge for edge in edges if edge.model not in beaten]:
        return [min(unopposed, key=lambda edge: (-len(edge.over), contenders.index(edge.model)))]
    return [edges[0], next(edge for edge in edges if edges[0].model in edge.over)] if edges else []


def better_ranking(comparisons: Comparisons, winner: str, rivals: list[str]) -> Edge | None:
    """A rival whose scores order the cases better, so that the winner's labels lead only through the cut-offs.

    This one question is asked of every winner, so it allows for its own two metrics and not for all.
    """
    if not (comparisons.measurements.task.has_cut_offs and comparisons.deciding.is_of_labels):
        return None
    for rival in rivals:
        found = (comparisons.between(key, rival, winner) for key in OF_RANKING)
        real = [item for item in found if item and item.p_adjusted * len(OF_RANKING) < SIGNIFICANCE]
        if real and all(item.difference > 0 for item in real):
            return Edge(rival, real[0].metric, [winner])
    return None
