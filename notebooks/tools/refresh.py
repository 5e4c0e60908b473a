"""Run lessons on the CPU and save their outputs. With no names, it refreshes them all."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from saved_outputs import LESSONS, error_name, kernel_environment, lasting, machine_paths
from standalone import make_standalone

CELL_SECONDS = 300
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


class UnfitError(Exception):
    """The run is not one to save."""


def refresh(path: Path) -> None:
    """Rewrites the notebook, or raises and leaves it as it was."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata = nbformat.from_dict(METADATA)
    make_standalone(notebook)
    client = NotebookClient(notebook, timeout=CELL_SECONDS, record_timing=False)
    client.execute(cwd=path.parent, env=kernel_environment("cpu"), stderr=subprocess.DEVNULL)
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags", [])
        cell.id = f"cell-{number}"
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "code":
            cell.outputs = lasting(cell.outputs)
            if "raises-exception" in tags and not error_name(cell.outputs):
                raise UnfitError(f"This cell is tagged to raise, but did not:\n{cell.source}")
        if paths := machine_paths(cell):
            raise UnfitError(f"This cell shows the path {paths[0]}:\n{cell.source}")
    nbformat.write(notebook, path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path)
    failed = False
    for path in parser.parse_args().notebooks or sorted(LESSONS.glob("*.ipynb")):
        started = time.monotonic()
        try:
            refresh(path)
        except (CellExecutionError, UnfitError, OSError) as error:
            failed = True
            print(f"{path.name} is unchanged. {error}", file=sys.stderr)
        else:
            kilobytes = path.stat().st_size / 1000
            print(f"{path.name}: {time.monotonic() - started:.0f} s, {kilobytes:.0f} kB")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
