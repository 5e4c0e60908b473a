import numpy as np
import pytest

import clnb

VALUES = np.float32([[0, 1, 2], [3, 4, 5]])


@pytest.mark.parametrize("make", [clnb.array, clnb.image])
def test_comparisons_go_element_by_element(make):
    x = make(VALUES)
    assert (x == 0).tolist() == [[True, False, False], [False] * 3]
    assert (x != 0).sum() == 5
    assert [(x < 2).sum(), (x <= 2).sum(), (x > 2).sum(), (x >= 2).sum()] == [2, 3, 3, 4]
    assert (x == make(VALUES)).all()
    assert x not in (None, "auto")
    assert {x: 1}[x] == 1


def test_an_array_of_one_element_is_a_flag():
    assert [bool(clnb.array(values)) for values in ([0], [3], [[0]])] == [False, True, False]


def test_dlpack_takes_one_download():
    x = clnb.array(VALUES)
    with clnb.profile() as profile:
        taken = np.from_dlpack(x)
    assert [event.kind for event in profile.events] == ["download"]
    assert (taken == VALUES).all()
    with pytest.raises(BufferError):
        x.__dlpack__(copy=False)
