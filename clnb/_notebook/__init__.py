"""The magics, the picker, `show` and the doctor."""
