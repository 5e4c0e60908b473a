"""`clnb.picture`, several panels and matplotlib figures."""

import io

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import PIL.Image
import pytest

import clnb
from clnb._base import render
from clnb._memory.images.panels import tick_labels

FIELD = np.tile(np.linspace(-40, 60, 201), (150, 1))
MARGIN = 10


def drawn(result):
    return np.asarray(PIL.Image.open(io.BytesIO(render.png(result))).convert("RGB"))


def colour(name, fraction):
    return matplotlib.colormaps[name](float(fraction), bytes=True)[:3]


def count(drawing, wanted):
    return (drawing == wanted).all(axis=-1).sum()


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [({}, -40, 60), ({"vmin": -100, "vmax": 100}, -100, 100), ({"vmin": 0}, 0, 60)],
)
def test_the_field_and_its_bar_have_matplotlibs_colours(options, low, high):
    view = clnb.live(lambda: clnb.picture(FIELD, cmap="viridis", **options))
    drawing = drawn(view)[MARGIN : MARGIN + 150, MARGIN:]
    expected = [colour("viridis", (value - low) / (high - low)) for value in FIELD[0]]
    np.testing.assert_allclose(drawing[75, :201], expected, atol=3)
    bar = [colour("viridis", fraction) for fraction in np.linspace(1, 0, 150)]
    np.testing.assert_allclose(drawing[:, 201 + MARGIN + 5], bar, atol=3)
    np.testing.assert_array_equal(view.frame, FIELD)


def test_the_bar_is_labelled_with_numbers_that_differ():
    assert tick_labels(-40, 60) == ["-40", "-15", "10", "35", "60"]
    assert tick_labels(-0.3, 0.1000001) == ["-0.3", "-0.2", "-0.1", "0", "0.1"]
    assert tick_labels(1000, 1000.4)[:2] == ["1000", "1000.1"]
    assert tick_labels(3, 3) == ["3"]
    small, large = (drawn(clnb.picture(FIELD * k, "magma")) for k in (1, 1e9))
    assert small.shape == large.shape and (small != large)[:, 240:].any()


def test_nan_and_clipped_pixels_are_counted():
    field = FIELD.copy()
    field[:2, :3] = np.nan
    picture = clnb.picture(field, "inferno", vmin=-40, vmax=59.7)
    field[:] = 0  # it took a copy
    assert count(drawn(picture), (255, 0, 255)) == 6
    assert "6 pixels are NaN" in repr(picture) and "150 pixels are outside" in repr(picture)


@pytest.mark.parametrize(
    "data",
    [np.zeros((1, 1)), np.full((3, 3), np.nan), np.eye(3, dtype=bool), np.eye(3, dtype="i8")],
)
def test_fields_with_no_range_to_speak_of_are_drawn(data):
    assert drawn(clnb.picture(data, "viridis")).shape[0] > 250


def test_several_panels_of_every_kind(cpu):
    plt.switch_backend("agg")

    def draw(level):
        figure = plt.figure(figsize=(2, 1), dpi=100, facecolor="#0000ff")
        grey = clnb.array(np.full((130, 140), level, np.uint8))
        return grey, clnb.picture(FIELD, "magma", vmax=0, title="heat"), figure

    view = clnb.live(draw, level=(0, 14))
    drawing = drawn(view)
    assert count(drawing, (7, 7, 7)) >= 130 * 140 and count(drawing, (0, 0, 255)) == 200 * 100
    assert [values.shape for values in view.frame] == [(130, 140), (150, 201), (100, 200, 4)]
    assert render.widget(view).children[0].still["notes"][0].startswith("heat: 18,000 pixels")
    assert not plt.get_fignums()


def test_one_figure_can_be_changed_and_returned_again():
    plt.switch_backend("agg")
    _, axes = plt.subplots()
    view = clnb.live(lambda shade: axes.set_facecolor(shade) or axes, shade=["red", "lime"])
    view.update(shade="lime")
    assert count(drawn(view), (0, 255, 0)) > 10_000 and not count(drawn(view), (255, 0, 0))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FIELD, {"cmap": "virdis"}, "no colour map 'virdis'.*viridis"),
        (FIELD, {"vmin": 2, "vmax": 1}, "not be above"),
        (FIELD, {"vmin": np.nan}, "finite"),
        (FIELD, {"vmax": "1"}, "finite"),
        (FIELD[0], {}, "reshape"),
        (np.zeros((2, 2, 3)), {"cmap": "magma"}, r"data\[\.\.\., 0\]"),
        (np.zeros((2, 2, 2, 4)), {}, "one slice"),
    ],
)
def test_bad_pictures(data, options, message):
    with pytest.raises(clnb.ArgumentError, match=message):
        clnb.picture(data, **options)
