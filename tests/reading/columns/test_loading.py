"""Files of several blocks, whose columns are gathered, shared or narrowed, give what the same data gives in memory."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen

ROWS, LABELS = 20_000, ["fog", "hail", "rain"]


def labelled(seed):
    truth = np.random.default_rng(0).random((ROWS, len(LABELS))) < 0.3
    scores = (0.3 * truth + 0.7 * np.random.default_rng(seed).random(truth.shape)).round(6)
    sides = {"y_true": truth.astype(int), "y_score": scores}
    columns = {f"{side}_{label}": own[:, k] for side, own in sides.items() for k, label in enumerate(LABELS)}
    return pd.DataFrame({"id": np.arange(ROWS), **columns})


def compared(folder, **frames):
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return reportgen.compare([folder / f"{name}.csv" for name in frames]).to_dict()["models"]


def test_each_file_keeps_its_own_scores_and_its_own_order_of_ids(tmp_path):
    in_order = {"a": labelled(1), "b": labelled(2), "c": labelled(3)}
    late_rows_reversed = in_order["c"].iloc[np.r_[: ROWS - 500, ROWS - 1 : ROWS - 501 : -1]]
    for model in compared(tmp_path, **in_order | {"c": late_rows_reversed}):
        frame = in_order[model["name"]]
        expected = metrics.roc_auc_score(frame.filter(like="y_true"), frame.filter(like="y_score"), average=None)
        assert model["per_class"]["auc"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("one", ["1.0", "True", " 1"])
def test_a_late_flag_may_be_spelt_another_way(tmp_path, one):
    frame = labelled(1)
    respelt = frame.astype({"y_true_rain": str})
    respelt.loc[np.flatnonzero(frame["y_true_rain"])[-1], "y_true_rain"] = one
    assert compared(tmp_path, a=respelt) == compared(tmp_path, a=frame)


@pytest.mark.parametrize("value", ["2", "257", "0.5"])
def test_a_late_value_that_is_no_flag_is_refused_with_its_line(tmp_path, value):
    frame = labelled(1).astype({"y_true_rain": str})
    frame.loc[ROWS - 1, "y_true_rain"] = value
    with pytest.raises(reportgen.InputError, match=f"line 20,001.*y_true_rain.*{value}"):
        compared(tmp_path, a=frame)
