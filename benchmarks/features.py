"""The inputs and options that time each feature."""

import gzip
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from make_inputs import write_labels, write_models
from make_reports import write_history, write_sets


@dataclass(frozen=True)
class Job:
    files: list[Path]
    options: dict = field(default_factory=dict)
    output: str = "out.json"
    command: str = "compare"


@dataclass
class Inputs:
    """Each method writes what its feature needs, and returns the job."""

    folder: Path
    rows: int
    seed: int

    def made(self, name, rows=None, models=3, classes=2, shuffle=False):
        if not (self.folder / name).exists():
            write_models(self.folder / name, rows or self.rows, models, classes, self.seed, shuffle)
        return sorted((self.folder / name).glob("*.csv"))

    def labelled(self, labels, rows=None):
        folder = self.folder / f"labels-{rows or self.rows}-{labels}"
        if not folder.exists():
            write_labels(folder, rows or self.rows, 3, labels, self.seed)
        return sorted(folder.glob("*.csv"))

    @cached_property
    def settings(self):
        (path := self.folder / "settings.toml").write_text('metric = "f1"\nrequire = ["recall>=0.1"]\n')
        return path

    def graded(self):
        def write(frame, path):
            noise = np.random.default_rng(self.seed).normal(0, 0.7, len(frame))
            truth = (self.frames[0].y_score * 5 + noise).clip(0, 4.9).astype(int)
            frame[["id"]].assign(y_true=truth, y_pred=(frame.y_score * 4.99).astype(int)).to_csv(path, index=False)

        return Job(self.rewritten(".grades.csv", write), {"ordinal": True})

    @cached_property
    def frames(self):
        return [pd.read_csv(path, engine="pyarrow") for path in self.made("plain")]

    def rewritten(self, suffix, write, most=None):
        paths = [self.folder / f"model{place}{suffix}" for place in range(len(self.frames))]
        for frame, path in zip(self.frames, paths, strict=True):
            write(frame[:most], path)
        return paths

    @cached_property
    def described(self):
        rng = np.random.default_rng(self.seed)
        extra = {
            "region": rng.choice(["north", "south", "east", "west"], self.rows),
            "age": rng.integers(18, 90, self.rows),
            "patient": rng.integers(0, self.rows // 5, self.rows),
            "weight": rng.lognormal(0, 0.5, self.rows).round(6),
        }
        self.frames[0].assign(**extra).to_csv(self.folder / "described.csv", index=False)
        return [self.folder / "described.csv", *self.made("plain")[1:]]

    @cached_property
    def logged(self):
        """The first model's file dates the cases over a year, and names each one's region."""
        rng = np.random.default_rng([self.seed, 2])
        dates = np.datetime64("2026-01-05") + np.sort(rng.integers(0, 364, self.rows))
        regions = rng.choice(["north", "south", "east", "west"], self.rows)
        self.frames[0].assign(date=dates, region=regions).to_csv(self.folder / "logged.csv", index=False)
        return [self.folder / "logged.csv", *self.made("plain")[1:]]

    @cached_property
    def wide(self):
        """Twenty more columns in the first model's file: words, whole numbers, measures, dates and times."""
        rng, extra = np.random.default_rng([self.seed, 1]), {}
        for values in (2, 3, 5, 8, 12, 20, 50, 100):
            extra[f"kind{values}"] = rng.choice([f"value {value}" for value in range(values)], self.rows)
        extra |= {f"whole{most}": rng.integers(0, most, self.rows) for most in (4, 10, 90, 1000, 100_000)}
        extra |= {f"measure{digits}": rng.lognormal(3, 1, self.rows).round(digits) for digits in (1, 2, 3, 4, 6)}
        times = np.datetime64("2026-01-01T00:00:00") + rng.integers(0, 365 * 86_400, (2, self.rows))
        extra |= {"day": times[0].astype("M8[D]").astype(str), "time": times[1].astype(str)}
        self.frames[0].assign(**extra).to_csv(self.folder / "wide.csv", index=False)
        return [self.folder / "wide.csv", *self.made("plain")[1:]]

    @cached_property
    def saved(self):
        import reportgen

        reportgen.compare(self.made("plain")).save(self.folder / "saved.json")
        return [self.folder / "saved.json"]

    def repeated(self, name, times, folds=0, most=None):
        """Each model's rows divided into runs or repeats, so that the files keep their size."""
        rng, size = np.random.default_rng(self.seed), min(self.rows, most or self.rows) // times
        splits = np.concatenate([rng.permutation(size) % min(folds or 1, size) for _ in range(times)])

        def write(frame, path):
            cases = pd.concat([frame] * times)
            scores = (cases.y_score + rng.normal(0, 0.05, len(cases))).clip(0, 1).round(6)
            parts = {"repeat" if folds else "run": np.repeat(range(times), size)} | ({"fold": splits} if folds else {})
            cases.assign(y_score=scores, y_pred=np.where(scores >= 0.5, "yes", "no"), **parts).to_csv(path, index=False)

        return Job(self.rewritten(f".{name}.csv", write, size))

    def overview(self, command, number, output):
        """A saved report's size does not grow with its rows, so these have at most 10,000."""
        folder = self.folder / f"{command}{number}"
        if not folder.exists():
            (write_sets if command == "combine" else write_history)(folder, number, min(self.rows, 10_000), self.seed)
        return Job(sorted(folder.glob("*.json")), output=output, command=command)

    def tuned(self):
        write_models(self.folder / "validation", self.rows, 3, 2, self.seed + 1, False)
        files = [str(path) for path in sorted((self.folder / "validation").glob("*.csv"))]
        return Job(self.made("plain"), {"tune_on": files, "tune_for": "recall:0.9"})

    def stacked(self):
        frames = [frame.assign(model=f"model{place}") for place, frame in enumerate(self.frames)]
        pd.concat(frames).to_csv(self.folder / "stacked.csv", index=False)
        return Job([self.folder / "stacked.csv"], {"model_column": "model"})


def _text_ids(frame, path):
    frame.assign(id="case-" + frame.id.astype(str)).sample(frac=1, random_state=int(path.name[5])).to_csv(
        path, index=False
    )


def _gzipped(frame, path):
    path.write_bytes(gzip.compress(frame.to_csv(index=False).encode(), 1))


def _logits(frame, path):
    scores = frame.y_score.to_numpy().clip(1e-6, 1 - 1e-6)
    np.savez(path, labels=(frame.y_true == "yes").to_numpy(int), logits=np.log(np.stack([1 - scores, scores], 1)) + 1)


def _european(frame, path):
    frame.to_csv(path, index=False, sep=";", decimal=",")


FEATURES = {
    "CSV": lambda i: Job(i.made("plain")),
    "CSV, gzipped": lambda i: Job(i.rewritten(".csv.gz", _gzipped)),
    "CSV, decimal commas": lambda i: Job(i.rewritten(".eu.csv", _european)),
    "Parquet": lambda i: Job(i.rewritten(".parquet", pd.DataFrame.to_parquet)),
    "JSON Lines": lambda i: Job(i.rewritten(".jsonl", lambda f, path: f.to_json(path, orient="records", lines=True))),
    "JSON records": lambda i: Job(i.rewritten(".json", lambda f, path: f.to_json(path, orient="records"))),
    "xlsx (at most 100,000 rows)": lambda i: Job(
        i.rewritten(".xlsx", lambda f, path: f.to_excel(path, index=False), 100_000)
    ),
    "NumPy archive of logits": lambda i: Job(i.rewritten(".npz", _logits)),
    "Shuffled ids": lambda i: Job(i.made("shuffled", shuffle=True)),
    "Shuffled text ids": lambda i: Job(i.rewritten(".ids.csv", _text_ids)),
    "Stacked models": Inputs.stacked,
    "Slices, crossed (20)": lambda i: Job(i.described, {"by": "region*age"}),
    "Slices (9)": lambda i: Job(i.described, {"by": ["region", "age"]}),
    "20 more columns, unused": lambda i: Job(i.wide, {"baseline": "wide"}),
    "20 more columns, --find-slices": lambda i: Job(i.wide, {"baseline": "wide", "find_slices": True}),
    "Groups": lambda i: Job(i.described, {"group": "patient"}),
    "Weights": lambda i: Job(i.described, {"weight": "weight"}),
    "A fact from a column": lambda i: Job(i.described, {"fact": ["weight"]}),
    "5 runs": lambda i: i.repeated("runs5", 5),
    "20 runs": lambda i: i.repeated("runs20", 20),
    "10 folds": lambda i: i.repeated("folds", 1, folds=10),
    "10 folds, 10 repeats": lambda i: i.repeated("repeats", 10, folds=10),
    "Leave-one-out (at most 20,000 rows)": lambda i: i.repeated("loo", 1, folds=20_000, most=20_000),
    "--fail-if-worse, 9 slices": lambda i: Job(
        i.described, {"by": ["region", "age"], "baseline": "described", "fail_if_worse": True}
    ),
    "--metric recall@fpr:0.01": lambda i: Job(i.made("plain"), {"metric": "recall@fpr:0.01"}),
    "--metric recall@fpr:0.01, 9 slices": lambda i: Job(
        i.described, {"metric": "recall@fpr:0.01", "by": ["region", "age"]}
    ),
    "--metric net_benefit@0.3": lambda i: Job(i.made("plain"), {"metric": "net_benefit@0.3"}),
    "--tune-on, as many rows again": Inputs.tuned,
    "--tune-for, 10 folds": lambda i: Job(i.repeated("folds", 1, folds=10).files, {"tune_for": "f2"}),
    "--metric f2, precision@recall:0.8.low": lambda i: Job(
        i.made("plain"), {"metric": "f2", "require": "precision@recall:0.8.low>=0.1"}
    ),
    "--ordinal": Inputs.graded,
    "10 labels": lambda i: Job(i.labelled(10)),
    "1,000 labels, PDF (at most 10,000 rows)": lambda i: Job(
        i.labelled(1000, min(i.rows // 10, 10_000)), output="out.pdf"
    ),
    "--examples": lambda i: Job(i.made("plain"), {"examples": "id"}),
    "--errors": lambda i: Job(i.made("plain"), {"errors": "errors.csv"}),
    "--config": lambda i: Job(i.made("plain"), {"config": i.settings}),
    "HTML": lambda i: Job(i.made("plain"), output="out.html"),
    "PDF": lambda i: Job(i.made("plain"), output="out.pdf"),
    "Workbook": lambda i: Job(i.made("plain"), output="out.xlsx"),
    "Workbook, 9 slices": lambda i: Job(i.described, {"by": ["region", "age"]}, "out.xlsx"),
    "--charts": lambda i: Job(i.made("plain"), {"charts": "slides"}),
    "12 models, PDF": lambda i: Job(i.made("twelve", models=12), output="out.pdf"),
    "1,000 classes, PDF (at most 20,000 rows)": lambda i: Job(
        i.made("thousand", min(i.rows // 2, 20_000), classes=1000), output="out.pdf"
    ),
    "1,000 classes, workbook (at most 20,000 rows)": lambda i: Job(
        i.made("thousand", min(i.rows // 2, 20_000), classes=1000), output="out.xlsx"
    ),
    "render to PDF": lambda i: Job(i.saved, output="out.pdf", command="render"),
    "combine 3 sets, HTML": lambda i: i.overview("combine", 3, "out.html"),
    "combine 20 sets, HTML": lambda i: i.overview("combine", 20, "out.html"),
    "combine 20 sets, PDF": lambda i: i.overview("combine", 20, "out.pdf"),
    "combine 20 sets, workbook": lambda i: i.overview("combine", 20, "out.xlsx"),
    "trend of 5 reports, HTML": lambda i: i.overview("trend", 5, "out.html"),
    "trend of 200 reports, HTML": lambda i: i.overview("trend", 200, "out.html"),
    "trend of 200 reports, workbook": lambda i: i.overview("trend", 200, "out.xlsx"),
    "trend of 3 versions": lambda i: Job(i.made("plain"), command="trend"),
    "trend of a log of 52 weeks": lambda i: Job(i.logged, {"over": "date"}, command="trend"),
    "trend of a log of 52 weeks, 4 slices": lambda i: Job(i.logged, {"over": "date", "by": "region"}, command="trend"),
    "trend of a log of 364 days": lambda i: Job(i.logged, {"over": "date", "every": "day"}, command="trend"),
    "trend of a log of 52 weeks, PDF": lambda i: Job(i.logged, {"over": "date"}, "out.pdf", "trend"),
    "comment --dry-run": lambda i: Job(i.saved, {"dry_run": True}, command="comment"),
    "email --save": lambda i: Job(i.saved, {"save": "draft.eml"}, command="email"),
}
