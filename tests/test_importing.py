"""What a plain `import clnb` reaches, in a Python that has imported nothing else."""

import subprocess
import sys


def test_the_exercises_and_the_ladders_need_no_import_of_their_own():
    code = "import clnb; print(clnb.exercises.double_it.name, clnb.ladders.sgemm['tiled'].name)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "double_it tiled\n"
