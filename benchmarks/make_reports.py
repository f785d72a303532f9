"""Write seeded synthetic reports, for suites and trends."""

import os
from pathlib import Path
from unittest import mock

import numpy as np
from scipy import special

import reportgen

FIRST_DAY = 1_767_225_600  # 1 January 2026


def scored(rng, truth, skills, first_id=0):
    """A table for each model. They share part of their noise, as real ones do."""
    shared, ids = rng.normal(size=len(truth)), first_id + np.arange(len(truth))
    tables = {}
    for name, skill in skills.items():
        scores = special.expit(skill * (2 * truth - 1) + 0.8 * shared + 0.6 * rng.normal(size=len(truth)))
        tables[name] = {"id": ids, "y_true": truth, "y_score": scores.round(6)}
    return tables


def write_sets(folder: Path, sets: int, rows: int, seed: int) -> list[Path]:
    """Three models, of which the last is the best, except on the third set."""
    rng, paths = np.random.default_rng(seed), [folder / f"set{place + 1:02}.json" for place in range(sets)]
    folder.mkdir(parents=True, exist_ok=True)
    for place, path in enumerate(paths):
        level = rng.uniform(0.7, 1.3)
        skills = {"linear": level, "forest": level + 0.1, "network": level + (-0.3 if place == 2 else 0.5)}
        reportgen.compare(scored(rng, rng.integers(0, 2, rows), skills)).save(path)
    return paths


def write_history(folder: Path, points: int, rows: int, seed: int) -> list[Path]:
    """A report a day of three models: one is flat, one improves slowly, and one drops near the end."""
    rng, paths = np.random.default_rng(seed), [folder / f"{place:04}.json" for place in range(points)]
    folder.mkdir(parents=True, exist_ok=True)
    truth = rng.integers(0, 2, rows)
    for place, path in enumerate(paths):
        skills = {"linear": 0.7, "forest": 0.9 + 0.3 * place / points, "network": 1.3 if place >= 0.6 * points else 1.7}
        with mock.patch.dict(os.environ, SOURCE_DATE_EPOCH=str(FIRST_DAY + place * 86_400)):
            reportgen.compare(scored(rng, truth, skills), tag=rng.bytes(4).hex()[:7]).save(path)
    return paths
