"""What leads from a wrong result to its cause: fields, conditions, and a work-item's lines."""

import numpy as np
import pytest
from debugging import debugged

import clnb

MOVE = """typedef struct { float2 at; int hits; int age; } Ball;
kernel void move(global Ball *balls) {
    int i = get_global_id(0);
    balls[i].at += (float2)(1, i == 2 ? 5 : 1);
}"""


def test_compare_takes_some_fields_of_a_struct():
    balls = np.zeros(4, [("at", "f4", 2), ("hits", "i4"), ("age", "i4")])
    recorded = debugged(MOVE, balls)
    found = recorded.compare(balls={"at": np.ones((4, 2))})
    assert found.wrong["balls"].tolist() == [False, False, True, False]
    assert "at is (1.0, 5.0), but should be (1.0, 1.0)" in repr(found)
    assert found._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")
    for right in (balls, balls[["hits", "at"]], {"hits": 0}):
        assert recorded.compare(balls=right).ok
    for unclear in (np.ones((4, 2)), {"place": 1}, {}):
        with pytest.raises(clnb.Error, match=r'balls=\{"at": expected\}'):
            recorded.compare(balls=unclear)
    with pytest.raises(clnb.Error, match=r"\(4, 2\).*\(4,\)"):
        recorded.compare(balls={"at": np.ones(4)})


@pytest.mark.parametrize(
    ("statement", "holds"),
    [
        ("if (i > 1) n++;", [2, 3]),
        ("if (!(i > 1)) n++; else n--;", [0, 1]),
        ("if (i > 0 && i != 2) n++;", [1, 3]),
        ("if (!i || i == 2) n++;", [0, 2]),
        ("if (i < 2 ? i : i - 3) n++;", [1, 2]),
        ("while (!(i > 0)) break;", [0]),
        ("for (int j = 2; j < i; j++) break;", [3]),
    ],
)
def test_a_condition_is_recorded_as_the_source_means_it(statement, holds):
    source = f"kernel void k() {{\nint i = get_global_id(0), n = 0;\n{statement}\n}}"
    steps = debugged(source, global_size=4).launches[0]._recording.steps
    found = [(row, one.holds) for step in steps for one in step.conditions for row in one.rows]
    assert sorted(found) == [(row, row in holds) for row in range(4)]


def test_steps_are_listed_with_their_source_and_what_changed():
    source = """kernel void k(global int *out, int n) {
        int sum = 0;
        for (int j = 0; j < n; j++)
            sum += 7;
        out[0] = sum;
    }"""
    out = np.zeros(1, np.int32)
    rows = [" ".join(row.split()) for row in repr(debugged(source, out, 1).steps(0)).split("\n")]
    assert rows[0] == "2 int sum = 0; → n = 1, sum = 0"
    assert (rows[2], rows[-1]) == ("4 sum += 7; → sum = 7", "5 out[0] = sum;")
    assert repr(debugged(source, out, 150).steps(0)).count("\n") == 200
