"""`python -m clnb doctor`."""

import argparse


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m clnb")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("doctor", help="say what is installed, what works and how to mend the rest")
    parser.parse_args()

    from ._notebook.doctor.diagnosis import diagnose

    diagnosis = diagnose()
    print(diagnosis)
    return 0 if diagnosis.ok else 1


if __name__ == "__main__":
    raise SystemExit(main())
