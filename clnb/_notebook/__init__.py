"""The magics, the picker, `show`, the doctor and the `clnb` command."""
