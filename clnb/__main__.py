"""The `clnb` command, which is also `python -m clnb`."""

import argparse
import io
import sys

from ._marking import command as mark
from ._notebook.commands import doctor, lab


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows code page lacks most letters
    parser = argparse.ArgumentParser(prog="clnb", description="Learn GPU programming in Jupyter.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in lab, doctor, mark:
        command.add_command(commands.add_parser)
    arguments, others = parser.parse_known_args()
    if "passed_on" in arguments and all(other.startswith("-") for other in others):
        arguments.passed_on += others
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    return arguments.run(arguments)


if __name__ == "__main__":
    raise SystemExit(main())
