"""Writes the synthetic weekly sample: python samples/make_weekly.py FOLDER

No real order or model is behind it. A live model and its shadow say which orders will arrive late, for 14 weeks. In the
last two, an input of the live model is stuck for one region, so it calls nearly all of those orders on time. The labels
are a table of their own, which so far has only about half of the last week.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy import special

FIRST_DAY, WEEKS, ORDERS_A_WEEK = np.datetime64("2026-09-28"), 14, 800
REGIONS, SHARES, LATE_RATES = np.array(["north", "south", "west"]), [0.35, 0.4, 0.25], np.array([0.26, 0.3, 0.22])
CLARITY = {"live": 2.3, "shadow": 2.5}  # how many standard deviations a late order stands out
SHARED_NOISE, WEEKLY_SWAY = 0.75, 0.06
BROKEN_REGION, BROKEN_WEEKS, STUCK_BY = "south", 2, 2.5
MEAN_DAYS_TO_A_LABEL, MAX_DAYS_TO_A_LABEL = 4, 7


def tables(rng):
    day = np.sort(rng.integers(7 * WEEKS, size=WEEKS * ORDERS_A_WEEK))
    week, size = day // 7, len(day)
    region = rng.choice(len(REGIONS), size, p=SHARES)
    is_late, shared = rng.random(size) < LATE_RATES[region], rng.normal(size=size)
    sway = rng.normal(0, WEEKLY_SWAY, WEEKS)[week]  # real weeks differ by more than their cases explain
    is_broken = (REGIONS[region] == BROKEN_REGION) & (week >= WEEKS - BROKEN_WEEKS)
    log = {"id": 1 + np.arange(size), "date": FIRST_DAY + day, "region": REGIONS[region]}
    for name, clarity in CLARITY.items():
        noise = SHARED_NOISE**0.5 * shared + (1 - SHARED_NOISE) ** 0.5 * rng.normal(size=size)
        sign = (clarity + sway) * is_late + noise - STUCK_BY * (is_broken & (name == "live"))
        probability = special.expit(special.logit(LATE_RATES[region]) + clarity * sign - clarity**2 / 2)
        log[f"score_{name}"] = [f"{score:.3f}" for score in probability.clip(0.001, 0.999)]
    wait = rng.poisson(MEAN_DAYS_TO_A_LABEL, size).clip(max=MAX_DAYS_TO_A_LABEL)
    has_come = day + wait < 7 * WEEKS
    labels = {"id": log["id"][has_come], "actual": np.where(is_late, "late", "on time")[has_come]}
    return {"log": log, "labels": labels}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in tables(np.random.default_rng(1)).items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
