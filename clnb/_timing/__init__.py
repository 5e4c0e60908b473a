"""Benchmarks, profiles and sweeps."""
