"""Slices in which the leader loses."""

from helpers import compare_text


def test_a_slice_where_the_leader_loses_is_called_out_after_correction():
    def upsets(lost, quiet_slices):
        rows = ["big,1,1,0,200", "big,0,0,0,300", f"small,1,0,1,{lost}", "small,0,0,0,50"]
        rows += [f"s{place},1,1,1,20" for place in range(quiet_slices)]
        results = compare_text("site,actual,a,b,n\n" + "\n".join(rows), predicted=["a", "b"], count="n", by="site")
        return [item.value for item in results.slices if item.leader_beaten_by == ["b"]], results.findings["slices"]

    found, sentence = upsets(7, 0)
    assert found == ["small"] and sentence.startswith(
        "a leads overall, but is clearly worse than b where site is small."
    )
    assert upsets(7, 10)[0] == []
