"""What a lesson keeps of a run. Refreshing and validating share this, so that they agree."""

import os
import re
import sys
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

from nbformat import NotebookNode

LESSONS = Path(__file__).resolve().parent.parent
WIDGET = "application/vnd.jupyter.widget-view+json"
WIDGET_OR_STILL = "application/vnd.clnb.widget-or-still+json"

_PATH = re.compile(r"(?<![\w.:/<-])/(?:home|root|tmp|usr|opt|var|Users)/\S+|\b[A-Z]:\\\w\S+")


def kernel_environment(device: str | None) -> dict[str, str]:
    """The environment for a lesson's Python. CLNB_DEVICE, if it is set, wins over `device`."""
    # Importing this builds the font cache, which would otherwise announce itself in a lesson.
    import matplotlib.font_manager  # noqa: F401

    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    return ({"CLNB_DEVICE": device} if device else {}) | environment


def lasting(outputs: Iterable[NotebookNode]) -> list[NotebookNode]:
    """The outputs without widgets, which mean nothing once their Python has gone."""
    kept: list[NotebookNode] = []
    for output in map(deepcopy, outputs):
        data = output.get("data", {})
        data.pop(WIDGET_OR_STILL, None)
        if data.pop(WIDGET, None) and set(data) <= {"text/plain"}:
            continue  # a progress bar, which only a slow machine shows
        if kept and output.output_type == "stream" and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept


def error_name(outputs: Iterable[NotebookNode]) -> str | None:
    return next((output.ename for output in outputs if output.output_type == "error"), None)


def machine_paths(cell: NotebookNode) -> list[str]:
    """Paths in a cell or its outputs that belong to the machine that ran it."""
    texts = [cell.source]
    for output in cell.get("outputs", []):
        texts += [output.get("text", ""), output.get("evalue", ""), *output.get("traceback", [])]
        texts += [text for kind, text in output.get("data", {}).items() if kind.startswith("text/")]
    text = re.sub(r"\x1b\[[\d;]*m", " ", "\n".join(texts))
    folders = str(LESSONS.parent) + os.sep, sys.prefix + os.sep
    return _PATH.findall(text) + [folder for folder in folders if folder in text]
