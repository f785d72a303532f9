"""Predictions, and a scratch repository to hold them."""

import subprocess

FILE = "eval/my predictions.csv"
STRICT = {"gate": "--max-drop recall=0.05"}


def predictions(rows=400, misses=5, relabelled=()):
    """One case in four is positive. The model misses every `misses`th of those, and raises no false alarm."""
    cases = [(f"c{row}", int(row % 4 == 0), int(row % 4 == 0 and row // 4 % misses > 0)) for row in range(rows)]
    lines = (f"{case},{1 - truth if case in relabelled else truth},{answer}\n" for case, truth, answer in cases)
    return "id,y_true,y_pred\n" + "".join(lines)


USUAL, BETTER, DEAD, GROWN = predictions(), predictions(misses=100), predictions(misses=1), predictions(rows=480)
CORRECTED = predictions(relabelled=("c0", "c20", "c40"))
WITHOUT_MISTAKES = "".join(line for line in USUAL.splitlines(keepends=True) if not line.endswith(",1,0\n"))


def git(*arguments, folder="origin"):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    done = subprocess.run(["git", "-C", folder, *who, *arguments], text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def the_comment(forge):
    (comment,) = forge.comments
    return comment["body"]
