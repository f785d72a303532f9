"""The words of a report for readers who never ran the command. Saved reports and the terminal keep the options."""

# Whole phrases are matched, since a user's own text may hold what looks like an option.
PLAIN = {
    "If they stand for the other class, say so with --score-means.": "They may stand for the other class.",
    " See --predicted and --score.": "",
    " To judge them so, give --ordinal.": "",
    " To judge other cut-offs, give them with --threshold.": "",
    "a --by column again": "the same as a column above",
}


def without_options(text: str) -> str:
    for phrase, plain in PLAIN.items():
        text = text.replace(phrase, plain)
    return text
