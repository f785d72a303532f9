"""--label-map, for the truth and for the answers."""

from collections.abc import Callable, Iterable

from reportgen.reading.words.spelling import strict_key, tidy

Rename = Callable[[str], str]


def renamers(pairs: Iterable[tuple[str, str]], truth: Iterable[str], answers: Iterable[str]) -> tuple[Rename, Rename]:
    """Both sides are renamed alike, except a side that already speaks the new names and not the old.

    Without that exception no map could undo a shift: 0=1,1=2,2=3 would move the truth's 1 and 2 along as well.
    """
    new_names = {strict_key(tidy(old)): tidy(new) for old, new in pairs}
    targets = set(map(strict_key, new_names.values()))

    def renamer(labels: Iterable[str]) -> Rename:
        keys = set(map(strict_key, labels)) if new_names else set()
        if not new_names or (keys <= targets and not keys <= new_names.keys()):
            return lambda label: label
        return lambda label: new_names.get(strict_key(label), label)

    return renamer(truth), renamer(answers)
