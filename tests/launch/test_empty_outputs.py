"""An output from np.empty is taken whatever it holds, and no number is ever wrapped in silence."""

import numpy as np
import pytest
from kernels import kernel

import clnb

LEFTOVERS = {"int": 2**46, "uint": -5, "short": 2**46, "float": 1e300}
pytestmark = pytest.mark.filterwarnings("error")


def empty(ctype, shape=8):
    return np.full(shape, LEFTOVERS[ctype])


@pytest.mark.parametrize("ctype", LEFTOVERS)
def test_an_output_that_is_only_written(device, ctype, capsys):
    out = empty(ctype)
    kernel(f"global {ctype} *out", "out[i] = i;")(out)  # 2**46 would wrap to 0, which is written
    assert out.tolist() == list(range(8))
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "body",
    [
        "out[i] = 0; for (int k = 0; k < n; k++) out[i] += x[k];",
        "out[i] = -x[i] * n; if (out[i] < 0) out[i] = -out[i];",
        "if (i < 2) vstore4(vload4(i, x) * n, i, out);",
    ],
)
def test_an_output_that_is_read_only_after_it_is_written(body):
    out = empty("float")
    kernel("global float *x, global float *out, int n", body)(np.ones(8), out, 3)
    assert (out == 3).all()


@pytest.mark.parametrize("ctype", ["int", "float"])
def test_what_the_kernel_leaves_alone_keeps_its_number(ctype):
    out = empty(ctype)
    out[1] = 5
    kernel(f"global {ctype} *out", "if (i > 1) out[i] = 0;")(out)
    assert out.tolist() == [LEFTOVERS[ctype], 5, *[0] * 6]


@pytest.mark.parametrize(
    ("ctype", "body"),
    [
        ("int", "out[i] += 1;"),
        ("int", "atomic_inc(out);"),
        ("int", "out[i] = again[i];"),
        ("float", "vstore2((float2)(0, out[i]), 0, out);"),
        ("short", "if (i) out[i] = 1;"),
    ],
)
def test_a_number_that_may_matter_is_refused(ctype, body):
    out = empty(ctype)
    k = kernel(f"global {ctype} *out, global const {ctype} *again", body)
    with pytest.raises(clnb.ArgumentError, match=r"out\[0\] is .*use np.zeros"):
        k(out, out if "again" in body else None)
    assert (out == LEFTOVERS[ctype]).all()


def test_an_image(hardware):
    out = empty("float", (1, 8, 4))
    kernel("write_only image2d_t out", "if (i) write_imagef(out, (int2)(i, 0), 2);")(out)
    assert (out[0, 0] == 1e300).all() and (out[0, 1:] == 2).all()
