"""Which sections a report has."""

from helpers import compare_text
from msgspec.structs import replace

from reportgen.renderers.sections import SECTIONS


def sections_of(results):
    return [section.key for section in SECTIONS if section.applies(results)]


def test_sections_follow_from_the_figures_and_not_from_their_sentences(breast_cancer):
    labels_only = compare_text("y_true,y_pred\n1,1\n0,0\n1,0\n")
    assert sections_of(labels_only) == ["matrices", "metrics", "classes", "reading", "glossary"]
    absent = "slices", "label_matrices", "labels"
    wordless = replace(breast_cancer.results, findings={})
    assert sections_of(wordless) == [section.key for section in SECTIONS if section.key not in absent]
