"""Applies the model to a recording, instruction by instruction."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from .._worker.recorder import ACCESS, ATOMIC, Recording
from .lockstep import find_moments, label, seen_by_whole_warp
from .model import Model, bank_conflicts, contention, distinct_units
from .splits import Branch, measure_branches

KINDS = ("read", "write", "atomic")
_USUAL = 0.6  # the share of neighbours that must be equally far apart for that to be the stride


@dataclass(frozen=True)
class Buffer:
    """An array or an image, in elements of the kernel's own type."""

    name: str
    space: str  # "global", "constant", "local" or "image"
    shape: tuple[int, ...]
    itemsize: int
    type_name: str = "element"


@dataclass(frozen=True)
class Site:
    """One instruction's accesses to one buffer. Lines are those of the flat text."""

    line: int
    buffer: Buffer
    kind: str
    count: int
    size: int  # of one access, in bytes
    stride: int | None  # bytes from one work-item's address to the next one's, if that is regular
    used: int = 0
    fetched: int = 0
    needed: int = 0  # what would be fetched if the work-items used consecutive addresses
    bank_conflict: int = 1
    padded_conflict: int = 1  # what `bank_conflict` would be with each row one element longer
    contention: int = 1


@dataclass(frozen=True)
class Analysis:
    accesses: np.ndarray = field(default_factory=lambda: np.zeros(0, ACCESS))
    items: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # those traced
    sites: list[Site] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)


def analyse(
    recording: Recording, buffers: list[Buffer], local_size: tuple[int, ...], model: Model
) -> Analysis:
    """`buffers` describes each of the recording's variables."""
    visits = recording.visits
    group, place = np.divmod(np.arange(len(recording.stopped)), math.prod(local_size))
    warp_of = label(group, place // model.warp_size)
    together = label(warp_of[visits["item"]], find_moments(visits))
    kept = seen_by_whole_warp(visits, together, warp_of, recording.stopped)

    accesses = recording.accesses
    accesses = _one_access_a_pixel(accesses[kept[accesses["visit"]] | _copied(accesses)], buffers)
    accesses = accesses[np.argsort(accesses["item"], kind="stable")]
    accesses = accesses[np.argsort(accesses["phase"], kind="stable")]
    request = label(
        warp_of[accesses["item"]],
        np.where(_copied(accesses), -1 - accesses["turn"], together[accesses["visit"]]),
        accesses["phase"],
    )
    lane = place[accesses["item"]] % model.warp_size

    sites = []
    site = label(accesses["instruction"], accesses["kind"], accesses["variable"], accesses["size"])
    order = np.lexsort((lane, request, site))
    for rows in np.split(order, np.flatnonzero(np.diff(site[order])) + 1) if len(order) else []:
        sample = accesses[rows[0]]
        line, buffer = int(recording.lines[sample["instruction"]]), buffers[sample["variable"]]
        sites.append(_site(line, buffer, accesses[rows], label(request[rows]), lane[rows], model))

    row_of = label(group, place // local_size[0])
    branches = measure_branches(visits, recording.lines, together, kept, warp_of, row_of)
    return Analysis(accesses, np.unique(visits["item"][kept]), sites, branches)


def _copied(accesses: np.ndarray) -> np.ndarray:
    return accesses["visit"] < 0


def _one_access_a_pixel(accesses: np.ndarray, buffers: list[Buffer]) -> np.ndarray:
    """The simulator reads an image channel by channel."""
    pixel_sizes = np.array([b.itemsize if b.space == "image" else 0 for b in buffers], np.int64)
    rows = np.flatnonzero(pixel_sizes[accesses["variable"]])
    size = pixel_sizes[accesses["variable"][rows]]
    accesses["offset"][rows] -= accesses["offset"][rows] % size
    accesses["size"][rows] = size
    pixel = label(*(accesses[name][rows] for name in ("visit", "instruction", "offset")))
    _, once = np.unique(pixel, return_index=True)
    return np.delete(accesses, np.delete(rows, once))


def _site(
    line: int,
    buffer: Buffer,
    accesses: np.ndarray,
    request: np.ndarray,
    lane: np.ndarray,
    model: Model,
) -> Site:
    offset, size, kind = accesses["offset"], accesses["size"], accesses["kind"][0]
    costs: dict[str, int] = {}
    costly = np.ones(request[-1] + 1, bool)
    if buffer.space == "global":
        sectors = distinct_units(request, offset, size, model.sector_bytes)
        needed = -(-np.bincount(request) * size[0] // model.sector_bytes)
        costly = sectors > needed
        costs["used"] = int(distinct_units(request, offset, size, 1).sum())
        costs["fetched"] = int(sectors.sum()) * model.sector_bytes
        costs["needed"] = int(np.minimum(needed, sectors).sum()) * model.sector_bytes
    elif buffer.space == "local":
        conflicts = bank_conflicts(request, lane, offset, size, model)
        costly = conflicts == conflicts.max()
        costs["bank_conflict"] = int(conflicts.max())
        if len(buffer.shape) > 1:
            padded = offset + offset // (buffer.shape[-1] * buffer.itemsize) * buffer.itemsize
            costs["padded_conflict"] = int(bank_conflicts(request, lane, padded, size, model).max())
    if kind == ATOMIC:
        costs["contention"] = int(contention(request, offset).max())
    neighbours = (request[1:] == request[:-1]) & costly[request[1:]]
    stride = _usual(np.diff(offset)[neighbours])
    return Site(line, buffer, KINDS[kind], len(accesses), int(size[0]), stride, **costs)


def _usual(gaps: np.ndarray) -> int | None:
    values, counts = np.unique(gaps, return_counts=True)
    if not len(gaps) or counts.max() < _USUAL * len(gaps):
        return None
    return int(values[counts.argmax()])
