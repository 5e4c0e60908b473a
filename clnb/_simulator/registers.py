"""The values of a batch's registers, for whichever lanes are running.

A step reads and writes `values`, which has each register's value for its `owner` alone. So the
work of a few lanes costs little, and what they share stays a scalar. Only when other lanes need a
register does its value go `home`, to an array with a place for every lane.
"""

import numpy as np

from .lanes import Lanes
from .values import Unset, Value, all_set, compact, is_shared, join, split


class Registers:
    def __init__(self, values: list[Value]) -> None:
        self.values = values
        self._owner: list[Lanes | None] = [None] * len(values)
        self._unsaved = [False] * len(values)
        self._home = _Home()
        self._origins = _Home()

    def prepare(self, lanes: Lanes, read: tuple[int, ...], written: tuple[int, ...]) -> None:
        owners, unsaved = self._owner, self._unsaved
        for register in read:
            if owners[register] is not lanes:
                self._fetch(register, lanes)
        for register in written:
            owner = owners[register]
            if owner is not lanes:
                if unsaved[register] and owner and not lanes.covers(owner):
                    self._save(register, owner)
                owners[register] = lanes
            unsaved[register] = True

    def _fetch(self, register: int, lanes: Lanes) -> None:
        owner, value = self._owner[register], self.values[register]
        if owner:
            same = owner.count == lanes.count
            if (same or (type(value) is not Unset and is_shared(value))) and owner.covers(lanes):
                self._owner[register] = lanes if same else owner
                return
            if self._unsaved[register]:
                self._save(register, owner)
        value = self._home.read(register, lanes)
        if register in self._origins.values:
            value = join(value, self._origins.read(register, lanes))
        self.values[register], self._owner[register] = value, lanes

    def _save(self, register: int, owner: Lanes) -> None:
        value, origin = split(self.values[register])
        self._home.write(register, owner, value)
        if origin is not None or register in self._origins.values:
            nothing = all_set(value)
            self._origins.values.setdefault(register, nothing)
            self._origins.write(register, owner, nothing if origin is None else origin)
        self._unsaved[register] = False


class _Home:
    def __init__(self) -> None:
        self.values: dict[int, Value] = {}
        self._private: set[int] = set()  # arrays that nobody else holds, and so can be changed

    def read(self, register: int, lanes: Lanes) -> Value:
        value = self.values[register]
        if lanes.whole or is_shared(value):
            self._private.discard(register)
            return value
        return compact(value.take(lanes.index, axis=-1))

    def write(self, register: int, lanes: Lanes, value: Value) -> None:
        old = self.values.get(register)
        if lanes.whole or (old is None and is_shared(value)):
            self.values[register] = value
            self._private.discard(register)
        elif old is not value:
            if register not in self._private:
                whole = np.empty((*value.shape[:-1], lanes.batch.size), value.dtype)
                whole[...] = 0 if old is None else old
                self.values[register] = whole
                self._private.add(register)
            if value.ndim == 2:
                self.values[register][:, lanes.index] = value
            else:
                self.values[register][lanes.index] = value
