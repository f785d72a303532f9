"""Time reportgen against the scripts that people write, and then every feature, through the command and the library.

    python benchmarks/run.py [--seed 0] [--repeats 5] [--only TEXT] [--keep FOLDER]

It prints the tables of docs/performance.md. It needs Linux or macOS, and about 4 GB of scratch space.
"""

import argparse
import compileall
import contextlib
import importlib.util
import multiprocessing
import os
import re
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
HERE = Path(__file__).absolute().parent
TARGETS = [  # rows, classes or labels, output, and the script to beat
    (10_000, 2, "html", "baseline"),
    (10_000, 2, "pdf", "baseline"),
    (1_000_000, 2, "json", "baseline"),
    (1_000_000, 2, "pdf", "baseline"),
    (10_000_000, 2, "json", "baseline"),
    (10_000_000, 2, "json", "fastest"),
    (1_000_000, 10, "json", "baseline"),
    (50_000, 100, "pdf", "baseline"),
    (100_000, 100, "json", "baseline_labels"),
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


def against_scripts(launcher, folder, seed, repeats, only):
    print("| Three models | Output | Script | Its time | reportgen | Ratio | Its memory | reportgen memory |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for rows, classes, suffix, script in TARGETS:
        noun = "labels" if script == "baseline_labels" else "classes"
        name = f"{rows:,} rows, {classes} {noun}" if classes > 2 else f"{rows:,} rows"
        if not re.search(only, f"script {script} {name} {suffix}"):
            continue
        inputs = Inputs(folder, rows, seed)
        files = inputs.labelled(classes) if noun == "labels" else inputs.made(f"{rows}-{classes}", classes=classes)
        job = Job(files, output=f"out.{suffix}")
        commands = [sys.executable, HERE / f"{script}.py", job.output, *job.files], command_line(job)
        pairs = [[*as_process(launcher, commands[0]), *as_process(launcher, commands[1])] for _ in range(repeats)]
        print(f"| {name} | {suffix.upper()} | {script}.py |", _compared(pairs), flush=True)
    if re.search(only, "script logits"):
        pairs = [
            [*_timed_inside(launcher, "scikit-learn", seed), *_timed_inside(launcher, "reportgen", seed)]
            for _ in range(repeats)
        ]
        print("| Two models, 50,000 × 1,000 logits in memory | None | logits.py |", _compared(pairs), flush=True)


def _timed_inside(launcher, side, seed):
    _, peak = as_process(launcher, [sys.executable, HERE / "logits.py", side, seed, "seconds.txt"])
    return float(Path("seconds.txt").read_text()), peak


def _compared(pairs):
    theirs, their_peak, ours, our_peak = map(statistics.median, zip(*pairs, strict=True))
    ratio = statistics.median(pair[0] / pair[2] for pair in pairs)
    return f"{theirs:.2f} s | {ours:.2f} s | {ratio:.1f} | {their_peak:.2f} GB | {our_peak:.2f} GB |"


def every_feature(launcher, folder, seed, repeats, only):
    sizes = [Inputs(folder / str(rows), rows, seed) for rows in (SMALL, LARGE)]
    print("\n| Feature |", *(f"{way}, {own.rows:,} rows |" for own in sizes for way in ("Command", "Library")))
    print("|---|--:|--:|--:|--:|")
    for name, make in FEATURES.items():
        if re.search(only, f"feature {name}"):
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
        against_scripts(launcher, keep or Path(scratch), seed, repeats, only)
        every_feature(launcher, keep or Path(scratch), seed, repeats, only)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="", help="run the rows that match this pattern: script, feature, PDF, ...")
    parser.add_argument("--keep", type=lambda text: Path(text).absolute(), help="keep the inputs in this folder")
    main(**vars(parser.parse_args()))
