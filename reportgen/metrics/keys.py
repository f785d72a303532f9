"""Every key that a user can write: plain, with a class as in recall[cat], or with a parameter as in recall@fpr:0.05."""

from collections.abc import Iterable

from reportgen.metrics import one_class
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import TaskName

MOST_METRICS = 100  # with a class or a parameter, in one report


def has_parameter(key: str) -> bool:
    return "@" in key.partition("[")[0]  # a class may be called a@b


def key_for(name: str, option: str) -> str:
    """The key of the metric that a user means by any of its names. A parameter stays as it was written."""
    if not has_parameter(name):
        return one_class.key_for(name, option)
    from reportgen.metrics.operating import families

    return families.parse(name, option).key


def first_spellings(keys: list[str]) -> dict[str, str]:
    """For each key, the first of them that means the same, as recall@fpr:5% and recall@fpr:0.05 do."""
    if not any(map(has_parameter, keys)):
        return {key: key for key in keys}
    from reportgen.metrics.operating import families

    meanings = {key: families.parse(key, "").meaning if has_parameter(key) else key for key in keys}
    first = {meanings[key]: key for key in reversed(keys)}
    return {key: first[meanings[key]] for key in keys}


def metrics_among(keys: Iterable[str], task: TaskName, classes: list[str]) -> dict[str, Metric]:
    """Those of the keys that have a class or a parameter, and apply to this task and these classes."""
    keys = list(keys)
    metrics = one_class.metrics_among(keys, classes)
    if with_parameter := list(filter(has_parameter, keys)):
        from reportgen.metrics.operating import families

        metrics |= {metric.key: metric for metric in families.metrics_among(with_parameter) if task in metric.tasks}
    return metrics
