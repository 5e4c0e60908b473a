"""Record a driver's logs for the parser's tests: `python record.py DEVICE`."""

import json
import re
import sys
from pathlib import Path

import clnb

KERNEL = "kernel void k(global float *x) {\n    int i = get_global_id(0);\n    %s\n}"
SOURCES = {
    "clean": KERNEL % "x[i] = 1;",
    "typo": KERNEL % "x[j] = 1;",
    "warning": KERNEL % "int n = 1.5f; x[i] = n;",
    "note": KERNEL % "int i = 2;",
    "macro": "#define AT(n) y[n]\n" + KERNEL % "AT(i) = 1;",
    "overload": KERNEL % "x[i] = get_local_id();",
    "link": "float f(float);\n" + KERNEL % "x[i] = f(1);",
    "sqrtf": KERNEL % "x[i] = sqrtf(x[i]);",
    "local": KERNEL % "local float t[100000]; t[i] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[i] = t[3];",
    "spill": KERNEL % "float a[999]; for (int n = 0; n < 999; n++) a[n] = x[n]; x[i] = a[(int)*x];",
}


def main():
    device, logs = clnb.use(sys.argv[1]), {}
    for name, source in SOURCES.items():
        try:
            log, built = clnb.build(source).log, True
        except clnb.BuildError as error:
            log, built = error.log, False
        log = re.sub(r"(?<![\w.])/[\w./-]+/", "/cache/", log)
        logs[name] = {"source": source, "built": built, "log": log}
    name = re.split(r"\W", device.platform)[0].lower().replace("portable", "pocl")
    Path(__file__).with_name(f"{name}.json").write_text(json.dumps(logs, indent=1) + "\n")


if __name__ == "__main__":
    main()
