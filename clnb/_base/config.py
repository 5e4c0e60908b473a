"""The few settings."""

from dataclasses import dataclass


@dataclass(slots=True)  # so that a misspelt setting is an error
class Config:
    auto_check: bool = True
    build_seconds: float = 120.0
    check_work_items: int = 1 << 24
    check_seconds: float = 10.0
    trace_work_items: int = 16384
    trace_groups: int = 4
    trace_accesses: int = 2_000_000
    debug_seconds: float = 10.0
    printf_bytes: int = 65536


config = Config()
