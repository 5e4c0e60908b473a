"""Marks a generated class twice with `clnb mark`, and checks that both CSV files are the same.

    python benchmarks/marking.py [--notebooks 200] [--jobs 2]

Each notebook is lesson 10 with its saved outputs and four answers. No two answers have the same
text, so no cache can serve one for another.
"""

import argparse
import copy
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from clnb import exercises

ROOT = Path(__file__).resolve().parent.parent
KEY, LESSON = "10-reduction", "10-reduction-and-scan.ipynb"
MOST_SECONDS_EACH = 300 / 200
MIX = {"right": 60, "wrong": 15, "starter": 8, "not building": 9, "endless": 3, "empty": 5}


def answer(exercise, kind: str, number: int) -> str:
    solution = (ROOT / "solutions" / KEY / f"{exercise.name}.cl").read_text(encoding="utf-8")
    above, _, kernel = (exercise.starter if kind == "starter" else solution).rpartition(
        "kernel void"
    )
    head, _, body = kernel.partition("{")
    own = f"int student_{number} = {number};"
    added = {
        "wrong": "if (get_group_id(0) == 1) return;",
        "not building": "int late = 1",
        "endless": f"for (uint i = 0; i != 7; i += 2) student_{number} ^= i;",
    }.get(kind, "")
    return "" if kind == "empty" else f"%%cl\n{above}kernel void{head}{{\n    {own} {added}{body}"


def write_class(folder: Path, count: int) -> dict[tuple[str, str], str]:
    """Gives the kind of each answer, by file and exercise."""
    lesson = json.loads((ROOT / "notebooks" / LESSON).read_text(encoding="utf-8"))
    kinds, rng = {}, random.Random(0)
    for number in range(count):
        notebook, path = copy.deepcopy(lesson), folder / f"student-{number:03}" / LESSON
        for exercise in exercises.by_lesson[KEY]:
            (kind,) = rng.choices(list(MIX), list(MIX.values()))
            kinds[path.as_posix(), exercise.name] = kind
            starts = f"kernel void {exercise.name}("
            cell = [c for c in notebook["cells"] if starts in "".join(c["source"])][-1]
            cell["source"] = answer(exercise, kind, number)
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(notebook), encoding="utf-8")
    return kinds


def mark(folder: Path, table: Path, jobs: int, answers: int) -> float:
    command = [sys.executable, "-m", "clnb", "mark", KEY, folder, "--csv", table, f"--jobs={jobs}"]
    before, start = os.times(), time.perf_counter()
    subprocess.run([*command, "--feedback", table.with_suffix("")], check=True)
    seconds, after = time.perf_counter() - start, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])  # Windows does not count a child's time
    print(f"{seconds:.1f} s" + f", and {cpu / answers:.2f} s of CPU for each answer" * (cpu > 0))
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--notebooks", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, tables = Path(scratch, "class"), [Path(scratch, f"{n}.csv") for n in (1, 2)]
        kinds = write_class(folder, arguments.notebooks)
        print(", ".join(f"{n} {kind}" for kind, n in Counter(kinds.values()).most_common()))
        slowest = max(mark(folder, table, arguments.jobs, len(kinds)) for table in tables)
        same = tables[0].read_bytes() == tables[1].read_bytes()
        with tables[0].open(encoding="utf-8-sig", newline="") as file:
            rows = {row["file"]: row for row in csv.DictReader(file)}
    fair = all((float(rows[f][name]) == 1) == (k == "right") for (f, name), k in kinds.items())
    limit = MOST_SECONDS_EACH * arguments.notebooks
    checks = {
        "The same CSV twice": same,
        "Full marks for the right answers, and for no others": fair,
        f"Under {limit:g} s": slowest < limit,
    }
    for check, holds in checks.items():
        print(f"{check}: {'yes' if holds else 'NO'}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    raise SystemExit(main())
