"""Valid files of many kinds are read right with no option. benchmarks/ordinary_files.py runs thousands."""

from ordinary_files import outcome


def test_hardly_any_is_refused_and_none_is_misread():
    faults = {seed: result for seed in range(150) if (result := outcome(seed))[0] != "right"}
    assert [verdict for verdict, _ in faults.values()] in ([], ["refused"]), faults
