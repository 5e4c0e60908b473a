"""Build a driver with Apple silicon's limits and clock. Name it in OCL_ICD_VENDORS to use it.

`python tests/apple_stand_in.py FOLDER` builds it there, and prints its path.
"""

import importlib.util
import subprocess
import sys
from pathlib import Path

import clnb
from clnb._devices.device import address_of


def build_apple_stand_in(folder):
    pocl = address_of(clnb.devices(platform="pocl")[0]).driver.library
    in_wheel = Path(importlib.util.find_spec("pyopencl").origin).parent / ".libs" / pocl
    library = Path(folder, "libapple-stand-in.so").absolute()
    macro = f'-DPOCL="{in_wheel if in_wheel.exists() else pocl}"'
    # -Bsymbolic, or the loader's own clGetPlatformInfo would take the place of ours.
    command = ["cc", "-shared", "-fPIC", "-Wall", "-Wl,-Bsymbolic", macro, "-o", library]
    subprocess.run([*command, Path(__file__).with_suffix(".c"), "-ldl"], check=True)
    return str(library)


if __name__ == "__main__":
    print(build_apple_stand_in(sys.argv[1]))
