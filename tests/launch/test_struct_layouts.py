"""Records reach a struct's fields by name, however the struct is written."""

import itertools
import random

import numpy as np
import pytest
from kernels import kernel

import clnb

SCALARS = {"char": "i1", "uchar": "u1", "short": "i2", "uint": "u4", "long": "i8", "float": "f4"}
MACROS = """
#define FIELD(type, name) type name;
#define ALIGNED(n) __attribute__((aligned(n)))
#define TWO 2
"""


class Inventor:
    """Writes random structs. Each comes with a dtype and the C paths of its numbers."""

    def __init__(self, seed):
        self.random, self.above, self._numbers = random.Random(seed), [MACROS], itertools.count()

    def named(self, depth=0):
        """A struct or union that is defined above, as (its spelling, dtype fields, paths)."""
        name, keyword = f"T{next(self._numbers)}", self._keyword(depth)
        body, fields, paths = self._body(keyword, depth)
        packed = self.random.choice(["", "", "__attribute__((packed))", "ALIGNED(32)"])
        if self.random.random() < 0.5:
            text, spelling = f"{keyword} {packed} {name} {body};", f"{keyword} {name}"
        else:
            text, spelling = f"typedef {keyword} {packed} {body} {name};", name
        self.above.append(self._beside_dead(text, f"typedef struct {{ int dead; }} {name};"))
        return spelling, fields, paths

    def _keyword(self, depth):
        return "union" if depth and self.random.random() < 0.3 else "struct"

    def _body(self, keyword, depth):
        members = [self._member(depth) for _ in range(self.random.randint(2, 5 - depth))]
        used = [self.random.choice(members)] if keyword == "union" else members
        fields = [field for _, some, _ in used for field in some]
        self.random.shuffle(fields)
        text = "\n".join(self._beside_dead(text, "double dead[3];") for text, _, _ in members)
        return f"{{\n{text}\n}}", fields, [path for _, _, some in used for path in some]

    def _member(self, depth):
        name, roll = f"m{next(self._numbers)}", self.random.random() if depth < 2 else 1
        if roll < 0.15:
            keyword = self.random.choice(["struct", "union"])
            body, fields, paths = self._body(keyword, depth + 1)
            return f"{keyword} {body};", fields, paths
        shape = self.random.choice([(), (), (), (3,), (2, 2)])
        lanes = ()
        if roll < 0.35:
            spelling, dtype, inner = self.named(depth + 1)
        else:
            spelling, dtype = self.random.choice(list(SCALARS.items()))
            inner = [("", ())]
            if width := self.random.choice([0, 0, 2, 3, 4]):
                spelling, lanes = f"{spelling}{width}", (width,)
                inner = [(f".s{n}", (n,)) for n in range(width)]
        declarator = name + "".join(f"[{'TWO' if n == 2 else n}]" for n in shape)
        forms = ["{} {};", "FIELD({}, {})", "{} {} ALIGNED(16);", "volatile {} {};"]
        paths = [
            (f".{name}{''.join(f'[{n}]' for n in at)}{c}", (name, *at, *keys))
            for at in np.ndindex(shape)
            for c, keys in inner
        ]
        text = self.random.choice(forms).format(spelling, declarator)
        return text, [(name, dtype, shape + lanes)], paths

    def _beside_dead(self, live, dead):
        forms = ["{0}", "{0}", "#if MODE == 1\n{1}\n#else\n{0}\n#endif", "#if MODE\n{0}\n#endif"]
        return self.random.choice(forms).format(live, dead)


def number_at(records, keys):
    """A view of one number in every record."""
    for key in keys:
        records = records[key] if isinstance(key, str) else records[:, key]
    return records


@pytest.mark.parametrize("seed", range(8))
def test_random_structs_round_trip_by_name(hardware, seed):
    inventor = Inventor(seed)
    spelling, fields, paths = inventor.named()
    records = np.zeros(3, fields)
    given = np.random.default_rng(seed).integers(1, 100, (len(paths), 3))
    for (_, keys), numbers in zip(paths, given, strict=True):
        number_at(records, keys)[:] = numbers
    body = "".join(
        f"seen[{n} * 4 + i] = r[i]{c}; seen[{n} * 4 + 3] = one{c}; r[i]{c} += {n % 20};\n"
        for n, (c, _) in enumerate(paths)
    )
    parameters = f"global {spelling} *r, {spelling} one, global int *seen"
    k = kernel(parameters, body, "\n".join(inventor.above), defines={"MODE": 2})
    seen = np.zeros((len(paths), 4), np.int32)
    k(records, records[1].copy(), seen, global_size=3)
    assert seen.tolist() == given[:, [0, 1, 2, 1]].tolist()
    after = [number_at(records, keys).tolist() for _, keys in paths]
    assert after == (given + np.arange(len(paths))[:, None] % 20).tolist()


TAGGED = "typedef struct { int tag; union { int whole; float real; }; } V;"


def test_one_member_of_a_union_is_enough_and_two_must_agree():
    k = kernel("global const V *v, V w, global float *o", "*o = v->real + w.real;", TAGGED)
    out, real = np.zeros(1, np.float32), np.array([(2, 0)], [("real", "f8"), ("tag", "i1")])
    k(real, {"tag": 0, "real": 0.5}, out)
    assert out[0] == 2.5
    both = np.array([(0, 1, 2)], [("tag", "i4"), ("whole", "i4"), ("real", "f4")])
    for wrong in (both, (0, 0)), (real, {"tag": 0, "whole": 1, "real": 2}):
        with pytest.raises(clnb.ArgumentError, match="different values in whole and real"):
            k(*wrong, out)
    with pytest.raises(clnb.ArgumentError, match=r"\[\('tag', 'int32'\), \('whole', 'int32'\)\]"):
        k(np.zeros(1, [("tag", "i4")]), (0, 0), out)


@pytest.mark.parametrize(
    ("before", "names"),
    [
        (TAGGED, ("tag", "u")),
        ("#define F(t, n) t n;\ntypedef struct { F(int, tag) F(float, real) } V;", "ab"),
    ],
)
def test_records_with_the_devices_layout_need_not_have_its_names(before, names):
    k = kernel("global const V *v, V w, global float *o", "*o = v->real + w.tag;", before)
    records, out = (
        np.array([(1, 2)], list(zip(names, ["i4", "f4"], strict=True))),
        np.zeros(1, "f4"),
    )
    for given in records, records.view("V8"), clnb.array(records):
        out[0] = 0
        k(given, records[0], out)
        assert out[0] == 3
    with pytest.raises(clnb.ArgumentError, match="has no field"):
        k(np.zeros(1, [("tag", "f4"), ("other", "f4")]), records[0], out)


def test_complex_numbers_suit_pyopencls_struct_for_them():
    body = "z[i] = cfloat_mul(z[i], by);"
    k = kernel("global cfloat_t *z, cfloat_t by", body, "#include <pyopencl-complex.h>")
    for by in np.complex64(1j), {"real": 0, "imag": 1}:
        k(z := np.complex64([1 + 2j, 3]), by)
        assert z.tolist() == [-2 + 1j, 3j]
    k(on_device := clnb.array(z), (0, 1))
    assert on_device.get().tolist() == [-1 - 2j, -3]
    with pytest.raises(clnb.ArgumentError, match="holds plain float64"):
        k(np.zeros(2), (0, 1))


def test_a_later_macro_may_take_a_fields_name():
    before = "typedef struct { int size; signed char n; float rest[]; } S;\n"
    before += "int get(global S *s) { return s->size + s->n; }\n#define size 64"
    k = kernel("global S *s, global int *o", "*o = get(s) + size;", before)
    k(np.array([(-1, 3)], [("n", "i8"), ("size", "i8")]), out := np.zeros(1, np.int32))
    assert out[0] == 66
