"""The script that a worker starts with: `start.py MODULE` runs that module of this very clnb.

It is given its parent's `sys.path`, so that both find each module in the same place.
"""

import importlib.machinery
import importlib.util
import json
import os
import runpy
import sys

if __name__ == "__main__":
    home, *sys.path[:] = json.loads(os.environ.pop("CLNB_WORKER_PATH"))
    spec = importlib.machinery.PathFinder.find_spec("clnb", [home])
    assert spec and spec.loader
    sys.modules["clnb"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["clnb"])
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
