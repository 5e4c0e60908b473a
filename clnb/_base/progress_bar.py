"""A bar of seconds that leaves nothing behind."""

import contextlib
from collections.abc import Callable, Iterator

from . import render

Bar = Iterator[Callable[[float], object]]


@contextlib.contextmanager
def bar(description: str, limit: float) -> Bar:
    """Gives a function that moves the bar to a number of seconds."""
    yield from (_widget if render.in_notebook() else _terminal)(description, limit)


def _widget(description: str, limit: float) -> Bar:
    import ipywidgets
    from IPython.display import display

    meter, label = ipywidgets.FloatProgress(max=limit), ipywidgets.Label()
    box = ipywidgets.HBox([meter, label])

    def move_to(seconds: float) -> None:
        meter.value, label.value = seconds, f"{description}: {seconds:.0f} s of at most {limit:g} s"

    # Whether it appears depends on the machine's speed, so it has no text for a notebook to save.
    view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
    output = display({render.WIDGET: view}, raw=True, display_id=True)
    try:
        yield move_to
    finally:
        output.update({}, raw=True)
        for widget in box, meter, label:
            widget.close()


def _terminal(description: str, limit: float) -> Bar:
    from tqdm import tqdm

    form = "{desc} {bar} {n:.0f} s of at most {total:g} s"
    with tqdm(desc=description, total=limit, leave=False, bar_format=form, disable=None) as meter:
        yield lambda seconds: meter.update(seconds - meter.n)
