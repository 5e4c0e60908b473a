"""Turn Python values into a kernel's arguments, and take the results back."""
