"""Numbers as people read them."""

from reportgen import formatting


def test_rounding_shows_no_false_zero_hundred_or_tie():
    assert [formatting.percent(value) for value in (0.99996, 1, 0.00004, 0)] == ["99.996%", "100.0%", "0.004%", "0.0%"]
    style = formatting.percent.distinguishing([0.98484, 0.98543, 0.98543])
    assert (style(0.98484), style(0.98543)) == ("98.48%", "98.54%")
    assert formatting.p_value(0.04996) == "0.04996"


def test_the_ends_of_an_interval_near_one_have_the_same_digits():
    ends = [(0.9987, 0.9996), (0.95, 1), (0.95, 0.99), (0.9, 1.0002)]
    expected = ["0.9987–0.9996", "0.950–1.000", "0.950–0.990", "0.900–1.000"]
    assert [formatting.decimal.interval(*pair) for pair in ends] == expected
