"""The gaps and the search of one report."""

from msgspec import Struct

from reportgen.analysis.measure.trials import Trial
from reportgen.results.records import Gap, Search

MOST_MODELS = 4  # whose gaps are tested; each one more makes every gap harder to show


class Subgroups(Struct, frozen=True):
    gaps: list[Gap]  # the best model's first
    search: Search | None


def study_subgroups(trial: Trial, models: list[str], baseline: str | None) -> Subgroups:
    """Test the gaps between slices, and search for weak ones. `models` has those of most interest first."""
    measurements, gaps, search = trial.measurements, [], None
    names = [name for name in models if measurements.models[name].entrant.labels]
    if trial.parts and measurements.task.has_positive_class:
        from reportgen.analysis.subgroups.gaps import find_gaps

        chosen = sorted(names, key=lambda name: name != baseline)[:MOST_MODELS]
        gaps = find_gaps(trial, [name for name in names if name in chosen])
    if trial.test_set.samples[0].searchable:
        from reportgen.analysis.subgroups.search import search_slices

        search = search_slices(trial, names, baseline)
    return Subgroups(gaps, search)
