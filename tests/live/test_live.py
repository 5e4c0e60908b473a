"""The Python side of a live view. What needs a browser is in tests/browser."""

import io

import ipywidgets
import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest

import clnb


def flat(level):
    return np.full((130, 200), level, np.float32)


def test_controls_are_abbreviated_as_in_interact():
    calls = []

    def draw(count, gain, invert, mode, name, held, own, start=3):
        calls.append(dict(locals()))
        return flat(0)

    own = ipywidgets.FloatLogSlider(10)
    view = clnb.live(
        draw,
        count=(0, 10),
        gain=(0.0, 0.05),
        invert=True,
        mode={"fast": 1, "slow": 2},
        name="a",
        held=ipywidgets.fixed(7),
        own=own,
        start=(0, 100),
    )
    expected = {"count": 5, "gain": 0.025, "invert": True, "mode": 1, "name": "a", "held": 7}
    assert calls[0].items() >= (expected | {"own": 10, "start": 3}).items()
    assert view.controls["gain"].step <= 0.05 / 100
    own.value = 100
    assert [call["own"] for call in calls] == [10, 100]


def test_update_draws_once_and_frames_are_copies():
    out, calls = flat(0), []

    def draw(time, a, b):
        calls.append(time)
        out[:] = time + a + b
        return out

    view = clnb.live(draw, time=(1, 9), a=(0, 4), b=(0, 4))
    first = view.frame
    view.pause()
    view.update(time=2.5, a=0, b=4)
    assert calls == [1, 2.5]
    assert (first == 5).all() and (view.frame == 6.5).all()
    with pytest.raises(clnb.ArgumentError, match=r"no control 'c'.*time, a, b"):
        view.update(a=1, c=1)
    assert view.controls["a"].value == 0


def test_without_a_front_end_it_is_a_picture_and_a_line():
    pixels = np.random.default_rng(0).integers(0, 256, (130, 200, 4), np.uint8)
    bundle = clnb.live(lambda time, zoom: clnb.image(pixels), zoom=(1, 4))._repr_mimebundle_()
    assert bundle["text/plain"] == "Live view of draw, 200×130. Controls: time, zoom."
    picture = PIL.Image.open(io.BytesIO(bundle["image/png"]))
    np.testing.assert_array_equal(picture, pixels[..., :3])


def test_a_gif_is_one_loop_of_time(tmp_path):
    view = clnb.live(lambda time: flat(time - 2), time=(2, 3))
    view.save_gif(tmp_path / "fade.gif", fps=5)
    with PIL.Image.open(tmp_path / "fade.gif") as gif:
        assert (gif.size, gif.info["duration"], gif.info["loop"]) == ((200, 130), 200, 0)
        levels = [frame.convert("L").getpixel((0, 0)) for frame in PIL.ImageSequence.Iterator(gif)]
    assert levels == [0, 51, 102, 153, 204]


def test_a_gif_that_fails_keeps_the_old_file(tmp_path):
    path = tmp_path / "kept.gif"
    path.write_bytes(b"old")
    view = clnb.live(lambda time: flat(1 / (time - 0.5)), time=(0, 1))
    with pytest.raises(clnb.ArgumentError, match="1,000 frames"):
        view.save_gif(path, seconds=1e6)
    with pytest.raises(ZeroDivisionError):
        view.save_gif(path)
    with pytest.raises(clnb.ArgumentError, match="needs a time control"):
        clnb.live(lambda: flat(0)).save_gif(path)
    assert path.read_bytes() == b"old"


def test_tools_never_record_its_launches():
    fill = clnb.build("kernel void fill(global float *a) { a[get_global_id(0)] = 1; }")["fill"]
    out = np.zeros(6, np.float32)

    def draw():
        fill(out)
        return out.reshape(2, 3)

    with clnb.profile() as profile:
        assert clnb.live(draw).frame.all()
        assert not profile.events
        draw()
    assert profile.events


def test_a_closed_view_no_longer_draws():
    view = clnb.live(flat, level=(0.0, 1.0))
    view.close()
    view.close()
    view.controls["level"].value = 1
    assert (view.frame == 0.5).all()


@pytest.mark.parametrize(
    ("draw", "controls", "message"),
    [
        (flat(0), {}, r"Pass draw, not draw\(\)"),
        (flat, {}, r"flat\(level\).*missing"),
        (flat, {"level": 1, "lvl": 1}, "lvl"),
        (flat, {"level": None}, "level=None is not a control"),
        (flat, {"level": (1, 2, 3, 4)}, "not a control"),
        (flat, {"level": (5, 1)}, r"level=\(5, 1\)"),
        (lambda time: flat(0), {"time": (3, 3)}, "span of seconds"),
        (lambda time: flat(0), {"time": [1, 2]}, "span of seconds"),
        (lambda: None, {}, "returned None"),
        (lambda: np.zeros(9), {}, "reshape"),
        (lambda: np.zeros((2, 2, 2, 4)), {}, "one slice"),
    ],
)
def test_bad_input(draw, controls, message):
    with pytest.raises(clnb.ArgumentError, match=message):
        clnb.live(draw, **controls)
