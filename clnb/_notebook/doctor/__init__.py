"""`%cl_doctor` and `python -m clnb doctor`."""
