"""The navigation, and links from terms to their meanings. Both are read off the finished page, so no link is dead."""

import hashlib
import re
from html import unescape

from markupsafe import Markup, escape

from reportgen.results.records import Results
from reportgen.tasks import metrics_of, task_of

NAVIGATION, MEANINGS = '<nav aria-label="Sections"></nav>', '<dl class="meanings"></dl>'

# Headings that are no metric. Each meaning completes "<term> is ...".
TERMS = {
    "95% interval": "the likely range: the cases are only a sample, and such a range holds the true figure 95 times "
    "in 100",
    "p": "how often equally good models would differ this much by luck",
    "Adjusted p": "p after allowing for the number of comparisons. Under 0.05, a difference counts as real",
    "Cut-off": "the score from which a model says yes",
    "Rule": "a condition that was set for accepting a model. Together the rules are the gate",
    "Share called positive": "the share of all cases to which a model says yes",
}
OTHER_NAMES = {
    "Figure (likely range)": "95% interval",
    "Probability level": "Cut-off",
    "Score level": "Cut-off",
    "Percent correct": "Accuracy",
    "False discovery": "False discovery rate",
    "False omission": "False omission rate",
}

# Users' text is escaped, so it can match none of these.
_HEADING = re.compile(r'(<th [^<>]*scope="col"[^<>]*>)((?:[^<>]|<wbr>)+)(?=</th>)')
_TERM = re.compile(r"<a data-term>(.*?)</a>")
_PLACE = re.compile(r'<section id="([\w-]+)"[^<>]*>\s*<h2>([^<>]*)</h2>|<[^<>]* id="gate"')


def term_id(label: str) -> str:
    """A label may hold the name of a class, in any script."""
    digest = hashlib.sha256(label.encode(errors="replace")).hexdigest()[:6]
    return "-".join(["term", *re.findall(r"[a-z0-9]+", label.lower())[:4], digest])


def term(label: str) -> Markup:
    """Marks a term that is not the whole heading of a column."""
    return Markup("<a data-term>{}</a>").format(label)


def without_gate(html: str) -> str:
    """Of a report inside a suite or a trend, whose own gate is the one to link to."""
    return re.sub(r'(<[^<>]*) id="gate"', r"\1", html)


def with_navigation(html: str) -> str:
    places = {found[1] or "gate": found[2] or "Gate" for found in _PLACE.finditer(html)}
    links = "".join(f'<a href="#{key}">{title}</a>' for key, title in {"top": "Summary", **places}.items())
    return html.replace(NAVIGATION, NAVIGATION.replace("><", f">{links}<"), 1)


def with_terms_linked(html: str, reports: list[Results]) -> str:
    """Terms that the page's glossary lacks are explained after it."""
    meanings, names = _glossary(reports)
    unexplained: dict[str, str] = {}

    def link(text: str) -> str:
        if (label := names.get(unescape(text.replace("<wbr>", "")).lower())) is None:
            return text
        if (key := term_id(label)) not in explained:
            if MEANINGS not in html:
                return text
            unexplained[key] = label
        return f'<a class="term" href="#{key}">{text}</a>'

    explained = set(re.findall(r'<tr id="(term-[\w-]+)"', html))
    linked = _HEADING.sub(lambda found: found[1] + link(found[2]), html)
    linked = _TERM.sub(lambda found: link(found[1]), linked)
    entries = "".join(
        f'<div id="{key}"><dt>{escape(label)}</dt> <dd>is {escape(meanings[label])}.</dd></div>'
        for key, label in unexplained.items()
    )
    return linked.replace(MEANINGS, entries and MEANINGS.replace("><", f">{entries}<"), 1)


def _glossary(reports: list[Results]) -> tuple[dict[str, str], dict[str, str]]:
    """Each label's meaning, and the label that each name in lower case stands for."""
    metrics = [metric for report in reports for metric in task_of(report).class_metrics().values()]
    metrics += [metric for report in reports for metric in metrics_of(report).values()]
    meanings = TERMS | {metric.label: metric.meaning for metric in metrics}
    names = {name: metric.label for metric in metrics for name in metric.also} | OTHER_NAMES
    names |= {label: label for label in meanings}
    return meanings, {name.lower(): label for name, label in names.items() if label in meanings}
