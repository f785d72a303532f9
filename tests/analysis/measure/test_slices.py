"""Which rows a slice holds, and its figures."""

import numpy as np
import pytest
from helpers import assert_alike, random_models, refusal

import reportgen


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"group": "g"}])
def test_a_slice_gives_the_values_of_its_rows_alone(classes, options):
    rng = np.random.default_rng(classes)
    extra = {"site": rng.choice(["north", "south", ""], 200), "w": rng.random(200), "g": rng.integers(0, 60, 200)}
    frames = {name: frame.assign(**extra) for name, frame in random_models(0, classes, rows=200).items()}
    slices = reportgen.compare(frames | {"m1": frames["m1"].drop(columns="site")}, by="site", **options).to_dict()[
        "slices"
    ]
    assert [item["value"] for item in slices] == ["north", "south", "(empty)"]
    for item, value in zip(slices, ["north", "south", ""], strict=True):
        alone = reportgen.compare(
            {name: frame[frame.site == value] for name, frame in frames.items()}, **options
        ).to_dict()
        assert item["rows"] == alone["rows"]
        assert_alike([model["metrics"] for model in item["models"]], [model["metrics"] for model in alone["models"]])


def test_numbers_with_many_values_are_binned():
    frame = random_models(0, rows=101)["m0"].assign(age=[*range(100), None], grade=np.arange(101) % 2 * 8 + 2.0)
    slices = reportgen.compare(frame, by=["age", "grade"]).results.slices
    assert [(item.value, item.rows) for item in slices] == [
        *((f"{start} to {start + 19}", 20) for start in range(0, 100, 20)),
        *[("(empty)", 1), ("2", 51), ("10", 50)],
    ]


def test_a_column_may_have_as_many_values_as_the_limit_states():
    def sliced(values):
        frame = random_models(0, rows=400)["m0"].assign(site=[f"s{row % values}" for row in range(400)])
        return reportgen.compare(frame[["y_true", "y_pred", "site"]], by="site").results.slices

    assert len(sliced(200)) == 200
    with refusal("201 different values, and the limit is 200"):
        sliced(201)
