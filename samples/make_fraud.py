"""Writes the synthetic fraud sample: python samples/make_fraud.py FOLDER

No real payment or model is behind it. Each model sees a noisy sign of fraud, and states the probability that follows
from it. The candidate sees more clearly than the current model in two channels, and just as well in the third.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy import special

CHANNELS = np.array(["web", "app", "store"])
SHARES, FRAUD_RATES = [0.45, 0.3, 0.25], np.array([0.032, 0.022, 0.016])
# How many standard deviations a fraud stands out, in each channel.
CLARITY = {"current": np.array([2.3, 2.2, 2.6]), "candidate": np.array([2.8, 2.9, 2.6])}
SHARED_NOISE = 0.75
SIZES = {"validation": 4000, "test": 8000}


def payments(rng, size, first_id):
    channel = rng.choice(len(CHANNELS), size, p=SHARES)
    is_fraud, shared = rng.random(size) < FRAUD_RATES[channel], rng.normal(size=size)
    columns = {
        "id": first_id + np.arange(size),
        "channel": CHANNELS[channel],
        "actual": np.where(is_fraud, "fraud", "genuine"),
    }
    for name, by_channel in CLARITY.items():
        clarity = by_channel[channel]
        sign = clarity * is_fraud + SHARED_NOISE**0.5 * shared + (1 - SHARED_NOISE) ** 0.5 * rng.normal(size=size)
        probability = special.expit(special.logit(FRAUD_RATES[channel]) + clarity * sign - clarity**2 / 2)
        columns[f"score_{name}"] = [f"{own:.4f}" for own in probability.clip(0.0001, 0.9999)]
    return columns


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    rng, first_id = np.random.default_rng(2), 1
    for name, size in SIZES.items():
        columns = payments(rng, size, first_id)
        first_id += size
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
