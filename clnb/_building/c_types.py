"""OpenCL C's types, as they lie in the device's memory."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.scalars import SCALARS, VECTOR_WIDTHS


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    type: "CType"
    dimensions: tuple[int, ...] = ()


@dataclass(frozen=True)
class Group:
    """The names of a struct's or a union's fields. An anonymous member is a group inside it."""

    is_union: bool = False
    members: tuple["str | Group", ...] = ()

    @property
    def has_anonymous(self) -> bool:
        return any(isinstance(member, Group) for member in self.members)

    def missing(self, given: Collection[str]) -> list[str]:
        """The fields that a whole value still needs. One member of a union is enough."""

        def missing_in(member: "str | Group") -> list[str]:
            if isinstance(member, Group):
                return member.missing(given)
            return [] if member in given else [member]

        lacks = list(map(missing_in, self.members))
        if self.is_union and lacks:
            return lacks[0] if all(lacks) else []
        return [name for names in lacks for name in names]


@dataclass(frozen=True)
class CType:
    """A scalar or a vector (with a `base`), a struct (with `fields`), or else mere bytes."""

    name: str
    size: int
    base: np.dtype | None = None
    components: int = 1
    fields: tuple[Field, ...] = ()
    group: Group = Group()

    @property
    def stored_components(self) -> int:
        """A vector of three takes the room of four."""
        assert self.base is not None
        return self.size // self.base.itemsize

    @cached_property
    def dtype(self) -> np.dtype:
        """An array of this dtype has the device's layout."""
        if self.base is not None:
            return np.dtype((self.base, () if self.components == 1 else (self.stored_components,)))
        if not self.fields:
            return np.dtype((np.void, self.size))
        return np.dtype(
            {
                "names": [f.name for f in self.fields],
                "formats": [
                    (f.type.dtype.base, f.dimensions + f.type.dtype.shape) for f in self.fields
                ],
                "offsets": [f.offset for f in self.fields],
                "itemsize": self.size,
            }
        )


VOID = CType("void", 1)
BUILT_IN = {
    name: CType(name, base.itemsize * (4 if components == 3 else components), base, components)
    for scalar, code in SCALARS.items()
    for components in (1, *VECTOR_WIDTHS)
    for name, base in [(f"{scalar}{components if components > 1 else ''}", np.dtype(code))]
}
