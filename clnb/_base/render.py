"""Turn a result into a MIME bundle. Each view module registers the forms that it has."""

import sys
from functools import singledispatch
from typing import Any

WIDGET = "application/vnd.jupyter.widget-view+json"


@singledispatch
def text(result: Any) -> str:
    raise NotImplementedError(f"{type(result).__name__} has no text form")


@singledispatch
def html(result: Any) -> str | None:
    return None


@singledispatch
def png(result: Any) -> bytes | None:
    return None


@singledispatch
def widget(result: Any) -> Any:
    return None


def as_bundle(result: object) -> dict[str, Any]:
    bundle: dict[str, Any] = {"text/plain": text(result)}
    if (markup := html(result)) is not None:
        bundle["text/html"] = markup
    if (picture := png(result)) is not None:
        bundle["image/png"] = picture
    if in_notebook() and (live := widget(result)) is not None:
        bundle[WIDGET] = {"version_major": 2, "version_minor": 0, "model_id": live.model_id}
    return bundle


def shell() -> Any:
    ipython = sys.modules.get("IPython")  # a script that has not imported it is not in it
    return ipython.get_ipython() if ipython else None


def in_notebook() -> bool:
    return hasattr(shell(), "kernel")
