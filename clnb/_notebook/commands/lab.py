"""`clnb lab`."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from ..._base.words import counted
from .working_copy import RECORD, Changes, is_lesson, update_working_copy

DEFAULT_FOLDER = "clnb-lessons"


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    summary = "copy the lessons to a working folder, and open JupyterLab there"
    parser = add_parser(
        "lab",
        help=summary,
        description=f"{summary}. A file that you have changed is never replaced.",
        epilog="Other options go to JupyterLab, such as --no-browser. Write a value after =.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "folder", metavar="DIR", nargs="?", type=Path, help=f"default: {DEFAULT_FOLDER}"
    )
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    # Named here so that the 8890 of `--port 8890` is not taken for DIR.
    for name in "--port", "--ip", "--browser":
        parser.add_argument(
            name,
            dest="passed_on",
            action="append",
            type=f"{name}={{}}".format,
            help=argparse.SUPPRESS,
        )
    parser.set_defaults(run=run, passed_on=[])


def run(arguments: argparse.Namespace) -> int:
    default = Path() if Path(RECORD).exists() else Path(DEFAULT_FOLDER)
    folder = Path(os.path.expanduser(arguments.folder or default)).resolve()
    try:
        changes = update_working_copy(folder)
    except OSError as error:
        print(f"The lessons could not be copied to {folder}: {error}", file=sys.stderr)
        print("Name a folder that you can write to: clnb lab DIR", file=sys.stderr)
        return 1
    print(describe(changes, folder), flush=True)
    if not arguments.copy_only:
        first = min(filter(is_lesson, changes.added)) if changes.is_first_copy else "index.ipynb"
        _serve(folder, first, arguments.passed_on)
    return 0


def describe(changes: Changes, folder: Path) -> str:
    added = list(filter(is_lesson, changes.added))
    updated = list(filter(is_lesson, changes.updated))
    kept = list(filter(is_lesson, changes.kept))
    if changes.is_first_copy:
        return f"Copied {counted(len(added), 'lesson')} and the manual to {folder}"
    lines = [f"Your lessons are in {folder}"]
    if added:
        lines.append(f"Added: {', '.join(added)}")
    if updated:
        lines.append(f"Updated, since you had not changed them: {', '.join(updated)}")
    if others := len(changes.added + changes.updated) - len(added + updated):
        lines.append(f"Added or updated {counted(others, 'other file')}, such as manual pages.")
    if kept:
        lines.append(
            f"Kept your work in {counted(len(kept), 'lesson')}. "
            "For a fresh copy of a lesson, rename yours and run this again."
        )
    return "\n".join(lines)


def _serve(folder: Path, notebook: str, options: list[str]) -> None:
    print("Starting JupyterLab. Keep this window open. To stop, press Ctrl+C twice.", flush=True)
    # Otherwise a "python3" kernel that the user once registered could run a Python without clnb.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.default_url=/lab/tree/{quote(notebook)}",
            *options,
        ]
    )
