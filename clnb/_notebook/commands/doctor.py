"""`clnb doctor`."""

import argparse
from collections.abc import Callable


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    summary = "say what is installed, what works and how to fix the rest"
    add_parser("doctor", help=summary, description=summary).set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from ..doctor.diagnosis import diagnose  # the other commands need not wait for NumPy

    diagnosis = diagnose()
    print(diagnosis)
    return 0 if diagnosis.ok else 1
