"""How often a report is wrong, in situations where the truth is known.

    python benchmarks/error_rates.py [NAME...] [--trials 1000] [--seed 0]

It prints the tables of docs/simulations.md. Every trial goes through
`reportgen.compare`. A row with over 5% false claims, or under 93% coverage, goes on to four times the trials.
"""

import argparse

import numpy as np
import overview_situations  # noqa: F401 - it adds its own
import task_situations  # noqa: F401
from situations import SITUATIONS

COLUMNS = {"false": "False claim", "covers": "Interval holds the truth", "finds": "Real one found"}
MAX_FALSE, LEAST_COVERED = 0.06, 0.92
NEAR_FALSE, NEAR_COVERED, GROWTH = 0.05, 0.93, 4


def rates(situation, trials, seed, growth=GROWTH):
    rng = np.random.default_rng([seed, *situation.__name__.encode()])
    return repeated(lambda: situation(rng), trials, growth)


def repeated(trial, trials, growth=GROWTH):
    """Return the rates over these trials, or over `growth` times as many where chance could decide if one is weak."""
    outcomes = [trial() for _ in range(trials)]
    first = shares(outcomes)
    if first.get("false", 0) > NEAR_FALSE or first.get("covers", 1) < NEAR_COVERED:
        outcomes += [trial() for _ in range((growth - 1) * trials)]
    return shares(outcomes)


def shares(outcomes):
    """Of each kind, among the trials that have it."""
    kinds = dict.fromkeys(kind for outcome in outcomes for kind in outcome)
    return {kind: float(np.mean([own[kind] for own in outcomes if kind in own])) for kind in kinds}


def cell(kind, rate):
    if rate is None:
        return ""
    is_weak = {"false": rate > MAX_FALSE, "covers": rate < LEAST_COVERED, "finds": False}[kind]
    return f"**{rate:.1%}**" if is_weak else f"{rate:.1%}"


def main(names, trials, seed):
    print("| Situation |", " | ".join(COLUMNS.values()), "|\n|---|--:|--:|--:|")
    for heading, situations in SITUATIONS.items():
        chosen = [situation for name, situation in situations.items() if not names or {name, heading} & {*names}]
        if chosen:
            print(f"| *{heading}* | | | |")
        for situation in chosen:
            found = rates(situation, trials, seed)
            print(f"| {situation.__doc__} |", *(f"{cell(kind, found.get(kind))} |" for kind in COLUMNS), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="situations, by function or heading; by default all")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
