"""A bar that leaves nothing behind."""

import contextlib
from collections.abc import Callable, Iterator

from . import render

Bar = Iterator[Callable[[float], object]]


@contextlib.contextmanager
def bar(description: str, total: float, caption: str) -> Bar:
    """Gives a function that moves the bar to a number, which is `n` in `caption`."""
    draw = _widget if render.in_notebook() else _terminal
    yield from draw(description, total, caption)


def _widget(description: str, total: float, caption: str) -> Bar:
    import ipywidgets
    from IPython.display import display

    meter, label = ipywidgets.FloatProgress(max=total), ipywidgets.Label()
    box = ipywidgets.HBox([meter, label])

    def move_to(n: float) -> None:
        meter.value = n
        label.value = f"{description}: {caption.format(n=n, total=total)}"

    move_to(0)
    # A notebook may be saved meanwhile. VS Code shows an error for a widget with no other form.
    output = display({"text/plain": "", **render.widget_forms(box)}, raw=True, display_id=True)
    try:
        yield move_to
    finally:
        output.update({}, raw=True)
        for widget in box, meter, label:
            widget.close()


def _terminal(description: str, total: float, caption: str) -> Bar:
    from tqdm import tqdm

    form = "{desc} {bar} " + caption
    with tqdm(desc=description, total=total, leave=False, bar_format=form, disable=None) as meter:
        yield lambda n: meter.update(n - meter.n)
