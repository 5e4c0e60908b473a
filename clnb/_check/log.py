"""Oclgrind's messages as data."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._worker.checker import LAYOUT

Ids = tuple[int, ...]


class Site(NamedTuple):
    """An instruction, as the simulator prints it. Lines count in the flat source."""

    line: int
    column: int
    text: str


class Actor(NamedTuple):
    """Who ran an instruction, in the simulator's ids. A whole group has no `work_item`."""

    site: Site
    work_item: Ids | None
    group: Ids


@dataclass(slots=True)
class Message:
    kind: str  # a key of _HEADLINES, or "other"
    facts: dict[str, str]  # the named parts of the headline
    actors: list[Actor]
    text: str

    @property
    def site(self) -> Site:
        return self.actors[0].site

    @property
    def address(self) -> int:
        return int(self.facts["address"], 16)


@dataclass
class Log:
    messages: list[Message] = field(default_factory=list)
    layout: list[dict[str, Any]] = field(default_factory=list)  # one entry per parameter
    fatal: str | None = None  # why the simulator gave up


_ADDRESS = r"(?P<space>\w+) memory address 0x(?P<address>[0-9a-f]+)"
_HEADLINES = {
    kind: re.compile(pattern)
    for kind, pattern in {
        "invalid": rf"Invalid (?P<verb>read|write) of size (?P<size>\d+) at {_ADDRESS}",
        "unset-value": rf"Uninitialized value written to {_ADDRESS}",
        "race": rf"(?P<verbs>Read-write|Write-write) data race at {_ADDRESS}",
        "index": r"Index \((?P<index>-?\d+)\) exceeds static array size \((?P<length>\d+)\)",
        "unset-branch": r"Controlflow depends on uninitialized value",
        "unset-index": r"Uninitialized address used|Instruction depends on an uninitialized index",
        "divergence": r"Work-group divergence detected \((?P<what>[\w ]+)\)",
        "misaligned": r"Invalid memory (?P<verb>load|store) - source pointer is not aligned"
        r"|Unaligned address on atomic",
    }.items()
}
_IDS = r"\((\d+),(\d+),(\d+)\)"
_WORK_ITEM = re.compile("Global" + _IDS)
_GROUP = re.compile("(?:Group|Work-group: +)" + _IDS)
_PLACE = re.compile(r"\tAt line (\d+)(?: \(column (\d+)\))?")
_DECORATION = re.compile(r"(?: #\d+)?(?:, ![\w.]+ !\d+)*$")
_FATAL = re.compile(r"^OCLGRIND FATAL ERROR.*\n(.*)", re.MULTILINE)
# A message is a headline and the indented lines under it.
_MESSAGE = re.compile(r"^(\S.*)\n((?:\t.*\n)+)", re.MULTILINE)


def read_log(text: str) -> Log:
    log = Log()
    if layout := re.search(f"^{LAYOUT}(.*)$", text, re.MULTILINE):
        log.layout = json.loads(layout[1])
    if fatal := _FATAL.search(text):
        log.fatal, text = fatal[1].strip(), text[: fatal.start()]
    for block in _MESSAGE.finditer(text):
        actors = _actors(block[2])
        if not actors:  # the last message of a stopped run may be half written
            continue
        for kind, pattern in _HEADLINES.items():
            if headline := pattern.match(block[1]):
                if kind != "race" or len(actors) == 2:
                    log.messages.append(Message(kind, headline.groupdict(), actors, block[0]))
                break
        else:
            log.messages.append(Message("other", {}, actors, block[0]))
    return log


def plain(instruction: str) -> str:
    """An instruction without the metadata numbers, which differ from build to build."""
    return _DECORATION.sub("", instruction.strip(), count=1)


def _actors(body: str) -> list[Actor]:
    actors: list[Actor] = []
    work_item: Ids | None = None
    group: Ids = (0, 0, 0)
    instruction = ""
    for line in body.split("\n"):
        if line.startswith("\t  "):  # an instruction, or after its place the quoted source
            instruction = line
        elif place := _PLACE.match(line):
            site = Site(int(place[1]), int(place[2] or 0), plain(instruction))
            actors.append(Actor(site, work_item, group))
            work_item = None
        elif line.startswith(("\tDebugging information", "\t(location unknown)")):
            actors.append(Actor(Site(0, 0, ""), work_item, group))
            work_item = None
        elif ids := _GROUP.search(line):
            group = tuple(map(int, ids.groups()))
            if ids := _WORK_ITEM.search(line):
                work_item = tuple(map(int, ids.groups()))
    return actors
