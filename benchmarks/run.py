"""Time reportgen against the baseline script, and then every feature, through the command and the library.

    python benchmarks/run.py [--seed 0] [--repeats 5] [--only TEXT] [--keep FOLDER]

It prints the tables of docs/performance.md. It needs Linux or macOS, and about 4 GB of scratch space.
"""

import argparse
import compileall
import contextlib
import importlib.util
import multiprocessing
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from features import FEATURES, Inputs, Job

import reportgen

COMMAND = [sys.executable, "-m", "reportgen"]
BASELINE = [sys.executable, str(Path(__file__).absolute().with_name("baseline.py"))]
TARGETS = [  # rows, classes, output
    (10_000, 2, "html"),
    (10_000, 2, "pdf"),
    (1_000_000, 2, "json"),
    (1_000_000, 2, "pdf"),
    (10_000_000, 2, "json"),
    (1_000_000, 10, "json"),
    (50_000, 100, "pdf"),
]
SMALL, LARGE = 10_000, 1_000_000


def _measure(arguments):
    start = time.perf_counter()
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def as_process(launcher, arguments):
    """Seconds and peak gigabytes. A child's peak starts from its parent's, so a small launcher starts it."""
    return launcher.apply(_measure, [list(map(str, arguments))])


def command_line(job):
    arguments = [*COMMAND, job.command, *job.files]
    if job.command in ("compare", "render", "combine", "trend"):
        arguments += ["-o", job.output]
    for name, value in job.options.items():
        for item in value if isinstance(value, list) else [value]:
            arguments.append("--" + name.replace("_", "-"))
            if item is not True:
                arguments.append(item)
    return arguments


def as_call(job):
    start = time.perf_counter()
    if job.command in ("compare", "combine", "trend"):
        getattr(reportgen, job.command)(job.files, **job.options).save(job.output)
    elif job.command == "render":
        reportgen.load(job.files[0]).save(job.output)
    else:
        getattr(reportgen.load(job.files[0]), job.command)(**job.options)
    return time.perf_counter() - start


def against_baseline(launcher, folder, seed, repeats, only):
    print("| Three models | Output | Baseline | reportgen | Ratio | Baseline memory | reportgen memory |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for rows, classes, suffix in TARGETS:
        name = f"{rows:,} rows, {classes} classes" if classes > 2 else f"{rows:,} rows"
        if only in f"baseline {name} {suffix}":
            job = Job(Inputs(folder, rows, seed).made(f"{rows}-{classes}", classes=classes), output=f"out.{suffix}")
            commands = [*BASELINE, job.output, *job.files], command_line(job)
            pairs = [[*as_process(launcher, commands[0]), *as_process(launcher, commands[1])] for _ in range(repeats)]
            theirs, their_peak, ours, our_peak = map(statistics.median, zip(*pairs, strict=True))
            ratio = statistics.median(pair[0] / pair[2] for pair in pairs)
            times = f"{theirs:.2f} s | {ours:.2f} s | {ratio:.1f}"
            print(f"| {name} | {suffix.upper()} | {times} | {their_peak:.2f} GB | {our_peak:.2f} GB |", flush=True)


def every_feature(launcher, folder, seed, repeats, only):
    sizes = [Inputs(folder / str(rows), rows, seed) for rows in (SMALL, LARGE)]
    print("\n| Feature |", *(f"{way}, {own.rows:,} rows |" for own in sizes for way in ("Command", "Library")))
    print("|---|--:|--:|--:|--:|")
    for name, make in FEATURES.items():
        if only in f"feature {name}":
            times = []
            for job in map(make, sizes):
                times.append(statistics.median(as_process(launcher, command_line(job))[0] for _ in range(repeats)))
                times.append(statistics.median(as_call(job) for _ in range(repeats)))
            print(f"| {name} |", *(f"{seconds:.2f} s |" for seconds in times), flush=True)
    seconds = statistics.median(as_process(launcher, [*COMMAND, "compare", "--help"])[0] for _ in range(repeats))
    print(f"| --help | {seconds:.2f} s | | | |")


def main(seed, repeats, only, keep):
    for code in (sysconfig.get_path("purelib"), Path(importlib.util.find_spec("reportgen").origin).parent):
        compileall.compile_dir(code, quiet=2, workers=0)
    spawning = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), spawning.Pool(1) as launcher:
        against_baseline(launcher, keep or Path(scratch), seed, repeats, only)
        every_feature(launcher, keep or Path(scratch), seed, repeats, only)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--only", default="", help="run the rows whose name holds this text: baseline, feature, PDF, ..."
    )
    parser.add_argument("--keep", type=lambda text: Path(text).absolute(), help="keep the inputs in this folder")
    main(**vars(parser.parse_args()))
