"""How timings, profiles and sweeps look: their text, their HTML and what their plots hold."""

import dataclasses
import io
import re

import numpy as np
import PIL.Image
import pytest
from matplotlib.figure import Figure

import clnb
from clnb._base.plots import draw
from clnb._memory.events import Event
from clnb._timing.benchmark import Timing
from clnb._timing.ceilings import Ceilings
from clnb._timing.trials import Trial
from clnb._timing.tune import Tuning
from clnb._timing.views import units

# docs/timing.md gives this pattern for nbval's sanitize file.
MEASURED = r" *[\d.,]+ ?(?:[nµm]?s\b|GB/s|GFLOP/s|%|×|runs?\b) *"
HOSTILE = r"<script>$\oops$"


def timing(name="k", seconds=1e-3, *, kernel=True, bytes=4e6, flops=8e6):
    devices, ceilings = ((clnb.current_device(),), Ceilings(4e10, 2e11)) if kernel else ((), None)
    times = (seconds, 2 * seconds, 1e-4, 3 * seconds) if kernel else (None, 0, seconds, seconds)
    return Timing(name, *times, seconds / 50, 7, bytes, flops, ceilings, devices)


def profile(scale=1.0, name="add"):
    device = clnb.current_device()
    with clnb.profile() as p:
        pass
    p._start, p._end = 100, 100 + 10 * scale
    for kind, label, start, end, size in [
        ("upload", "a", 1, 2, 2048),
        ("launch", name, 2, 5, 0),
        ("launch", name, 6, 7, 0),
    ]:
        p.events.append(Event(kind, label, device, 100 + start * scale, 100 + end * scale, size))
    return p


def sweep(space, times):
    device, trials = clnb.current_device(), {}
    for place, time in enumerate(times):
        indices = np.unravel_index(place, [len(values) for values in space.values()])
        params = {name: space[name][i] for name, i in zip(space, indices, strict=True)}
        outcome = ("ok", None, time, time / 50) if time else ("crashed", HOSTILE, None, None)
        trials[place] = Trial(params, *outcome, device)
    return Tuning(space, trials, stopped=False)


def axes_of(result):
    repr(result)  # loads its view
    figure = Figure()
    draw(result, figure)
    return figure.axes


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0 s"), (4e-8, "40 ns"), (9.9996e-4, "1.00 ms"), (0.01234, "12.3 ms"), (1234, "1,230 s")],
)
def test_durations(seconds, text):
    assert units.duration(seconds) == text


def test_a_timings_text():
    assert repr(timing()).splitlines() == [
        f"k on {clnb.current_device().name}: median of 7 runs",
        "  kernel      1.00 ms ± 20.0 µs",
        "  transfers   2.00 ms",
        "  Python      100 µs",
        "  total       3.00 ms",
        "  bandwidth   4.00 GB/s (10% of the ceiling, 40.0 GB/s)",
        "  arithmetic  8.00 GFLOP/s (4.0% of the ceiling, 200 GFLOP/s)",
    ]


@pytest.mark.parametrize("form", ["text/plain", "text/html"])
@pytest.mark.parametrize(
    "make",
    [
        lambda s: timing(seconds=s),
        lambda s: timing(seconds=s, kernel=False),
        lambda s: clnb.compare(timing("NumPy", 0.5, kernel=False), timing(seconds=s)),
        profile,
        lambda s: sweep({"n": [1, 2, 3]}, [s, 2, None]),
    ],
)
def test_one_pattern_hides_everything_that_was_measured(make, form):
    quick, slow = (make(seconds)._repr_mimebundle_()[form] for seconds in (3e-6, 1.5))
    assert quick != slow
    assert re.sub(MEASURED, "#", quick) == re.sub(MEASURED, "#", slow)


@pytest.mark.parametrize(
    "make",
    [
        lambda: timing(HOSTILE),
        lambda: clnb.compare([timing(HOSTILE, bytes=None, flops=None), timing("中")]),
        lambda: profile(name=HOSTILE),
        lambda: sweep({HOSTILE: [HOSTILE, 2]}, [1, None]),
    ],
)
def test_names_stay_text(make):
    bundle = make()._repr_mimebundle_()
    assert "<script>" not in bundle["text/html"] and "&lt;script&gt;" in bundle["text/html"]


def test_ladder_and_roofline():
    results = [timing("NumPy", 8e-3, kernel=False, flops=8e7), timing("tiled", 1e-3, flops=8e7)]
    assert re.search(r"tiled +1.00 ms +8.00× ", repr(clnb.compare(results)))
    ladder, roofline = axes_of(clnb.compare(*results))
    assert [bar.get_width() for bar in ladder.patches] == pytest.approx([10, 80])
    assert ladder.get_xlabel() == "GFLOP/s"
    roof, *points = (line.get_xydata() for line in roofline.lines)
    assert roof[1] == pytest.approx([5, 200]) and roof[0, 1] / roof[0, 0] == pytest.approx(40)
    np.testing.assert_allclose(np.vstack(points), [[20, 10], [20, 80]])


@pytest.mark.parametrize(
    ("work", "unit", "lengths"),
    [({"flops": None}, "GB/s", [1, 4]), ({"flops": None, "bytes": None}, "speed-up", [1, 4])],
)
def test_a_ladder_alone(work, unit, lengths):
    (ladder,) = axes_of(clnb.compare(timing("a", 4e-3, **work), timing("b", 1e-3, **work)))
    assert unit in ladder.get_xlabel()
    assert [bar.get_width() for bar in ladder.patches] == pytest.approx(lengths)


@pytest.mark.parametrize(
    ("results", "complaint"), [([], "at least one"), ([0.5], "not float"), (None, "at most 40")]
)
def test_what_compare_refuses(results, complaint):
    with pytest.raises(clnb.ArgumentError, match=complaint):
        clnb.compare([timing()] * 41 if results is None else results)


def test_timeline():
    assert [line.split() for line in repr(profile()).splitlines()[2:]] == [
        ["upload", "a", "1", "2", "KiB", "1.00", "s", "10%"],
        ["launch", "add", "2", "4.00", "s", "40%"],
        ["Python", "and", "compiling", "5.00", "s", "50%"],
    ]
    (axes,) = axes_of(profile())
    assert [label.get_text() for label in axes.get_yticklabels()] == ["uploads", "kernels"]
    kernels = [tuple(path.get_extents().intervalx) for path in axes.collections[1].get_paths()]
    assert kernels == [(2, 5), (6, 7)]


def test_heat_map():
    result = sweep({"tile": [8, 16], "fixed": [0], "group": [1, 2, 4]}, [4, 2, None, 8, 1, 3])
    axes, _ = axes_of(result)
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("tile", "group")
    np.testing.assert_array_equal(axes.images[0].get_array().filled(-1), [[4, 2, -1], [8, 1, 3]])
    assert [text.get_position() for text in axes.texts if text.get_text() == "crashed"] == [(2, 0)]
    assert axes.patches[0].get_xy() == (0.5, 0.5)  # the frame round the winner
    assert repr(result).startswith("Best: tile=16, fixed=0, group=2. 5 timed and 1 failed")


def test_the_largest_sweep_stays_small():
    result = sweep({name: list(range(10)) for name in "abcd"}, np.linspace(1, 9, 10_000))
    bundle = result._repr_mimebundle_()
    assert "9800 more" in bundle["text/plain"] and len(bundle["text/html"]) < 200_000
    assert max(PIL.Image.open(io.BytesIO(bundle["image/png"])).size) < 1400


def test_trials_on_different_devices_say_so():
    result = sweep({"n": [1, 2]}, [1, 2])
    other = dataclasses.replace(clnb.current_device(), name="Another")
    result.by_place[1] = dataclasses.replace(result.by_place[1], device=other)
    assert "different devices" in repr(result) and re.search(r"2 +Another +2.00 s", repr(result))


def test_a_table_and_a_picture_are_two_outputs(monkeypatch):
    shown = []
    monkeypatch.setattr("clnb._base.plots.announce", shown.append)
    profile()._ipython_display_()
    sweep({"n": [1, 2]}, [None, None])._ipython_display_()
    forms = [set(part._repr_mimebundle_()) - {"text/plain"} for part in shown]
    assert forms == [{"text/html"}, {"image/png"}, {"text/html"}]
