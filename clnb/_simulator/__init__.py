"""The lockstep simulator."""
