"""Headings, and the rows under them that are no cases."""

import pytest
from helpers import ANIMALS, as_csv, assert_reads_as, compare_text, one_model, refusal, write

import reportgen

FRAME, SCORES = one_model()
NAMED = FRAME.replace(dict(enumerate(ANIMALS))).assign(weight_kg=SCORES[:, 0].round(2))


@pytest.mark.parametrize("heading", ["note; optional", "size, cm", "a|b", "one; two; three; four"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("value", ["x", "this; that"])
def test_another_delimiter_in_one_heading(heading, delimiter, value):
    assert_reads_as(compare_text(as_csv(FRAME.assign(**{heading: value}), sep=delimiter)), FRAME)


@pytest.mark.parametrize(
    "rows",
    [
        "ant cat dog,ant cat dog,continuous\nclass,meta,\n",
        "discrete,discrete,continuous\n,,\n",
        "d,d,c\nclass,meta,ignore\n",
        "string,string,float64\n",
        "<chr>,<chr>,<dbl>\n",
    ],
)
@pytest.mark.parametrize("delimiter", ",\t")
def test_rows_of_types_and_roles_are_no_cases(rows, delimiter):
    header, body = as_csv(NAMED).split("\n", 1)
    results = compare_text(f"{header}\n{rows}{body}".replace(",", delimiter))
    assert_reads_as(results, FRAME)
    assert any("types under its header" in fact.text for fact in results.reading)


def test_classes_may_be_named_like_types():
    assert compare_text("y_true,y_pred\ndate,date\ntext,text\nnumber,text\nnumber,number\n").rows == 4


def test_a_short_row_is_not_said_to_be_cut_short():
    with refusal("line 3: it has 1 field") as caught:
        compare_text("y_true,y_pred\n1,1\nAccuracy 0.5\n0,1\n")
    assert "cut short" not in str(caught.value)


def test_a_repeated_heading_matters_only_where_it_is_used_and_the_columns_differ():
    frame = FRAME.assign(a=[f"case {row}" for row in range(150)], b="x")
    files = [write(as_csv(frame.rename(columns={"a": "note", "b": "note"})), name) for name in "ab"]
    assert_reads_as(reportgen.compare(files).results, FRAME)
    with refusal("more than one column is named 'note'"):
        reportgen.compare(files, by="note")
    for name, values in {"id": range(150), "split": "test", "seed": 7}.items():
        twice = FRAME.assign(a=values, b=values).rename(columns={"a": name, "b": name})
        assert_reads_as(compare_text(as_csv(twice)), FRAME)


@pytest.mark.parametrize(
    "types", ["VARCHAR(20),VARCHAR(20),DECIMAL(3)", "Utf8,Utf8,f64", "object,object,datetime64[ns]"]
)
def test_types_as_databases_and_frames_name_them(types):
    assert compare_text(f"y_true,y_pred,x\n{types}\ncat,cat,1\ndog,cat,2\ndog,dog,3\n").classes == ["cat", "dog"]


def test_a_repeated_heading_that_might_have_named_models():
    assert compare_text("y_true,y_pred,model,model\n1,1,a,x\n0,1,b,x\n0,0,c,y\n").rows == 3


def test_a_pointer_of_git_lfs():
    with refusal("git lfs pull"):
        compare_text("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n")
