import pytest

import clnb
from clnb._base import render
from clnb._devices.platforms import Platform, platforms
from clnb._notebook import picker as picker_module


@pytest.fixture(autouse=True)
def on_the_cpu():
    before = clnb.current_device()
    clnb.use("cpu")
    yield
    clnb.use(before)


def parts():
    return render.widget(clnb.picker()).children


def test_picking_switches_the_device_and_every_other_picker():
    (platform, _, card), (other_platform, other_device, _) = parts(), parts()
    assert len(set(platform.options)) == len(platforms())
    platform.label = "clnb"
    assert clnb.current_device().type == "simulator"
    assert (other_platform.label, other_device.value) == ("clnb", clnb.current_device())
    assert all(limit in card.value for limit in clnb.current_device().limits().values())


def test_a_sub_device_is_listed_while_it_is_in_use():
    _, device, _ = parts()
    whole = clnb.current_device()
    part = clnb.use(whole.partition(equally=1)[0])
    assert device.value == part
    device.value = whole
    assert clnb.current_device() == whole


def test_a_broken_platform_says_why_and_changes_nothing(monkeypatch):
    listing = (*platforms(), Platform("libbroken.so", problem="It <b>crashed</b>."))
    monkeypatch.setattr(picker_module, "platforms", lambda: listing)
    before = clnb.current_device()
    platform, device, card = parts()
    platform.label = "libbroken.so (unusable)"
    assert "It &lt;b&gt;crashed&lt;/b&gt;." in card.value
    assert device.disabled and clnb.current_device() == before
    platform.label = before.platform
    assert device.value == before and "crashed" not in card.value


def test_without_widgets_it_is_the_card():
    bundle = clnb.picker()._repr_mimebundle_()
    for form in bundle["text/plain"], bundle["text/html"]:
        assert clnb.current_device().name in form and "Local memory" in form
