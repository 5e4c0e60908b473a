"""The types of LLVM's IR, with the sizes and alignments that OpenCL gives them, in bytes."""

from dataclasses import dataclass
from functools import cached_property

PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC = range(5)  # SPIR's address spaces
SPACE_NAMES = ("private", "global", "constant", "local", "generic")


class Type:
    @property
    def size(self) -> int:
        """The distance between two of these in an array."""
        return 8

    @property
    def align(self) -> int:
        return self.size

    @property
    def scalar(self) -> "Type":
        """A vector's element, and otherwise the type itself."""
        return self.element if isinstance(self, VectorType) else self


@dataclass(frozen=True)
class VoidType(Type):
    pass


@dataclass(frozen=True)
class IntType(Type):
    """Neither signed nor unsigned: each instruction says which it means."""

    bits: int

    @property
    def size(self) -> int:
        return _power_of_two((self.bits + 7) // 8)


@dataclass(frozen=True)
class FloatType(Type):
    bits: int

    @property
    def size(self) -> int:
        return self.bits // 8


@dataclass(frozen=True)
class PointerType(Type):
    space: int = PRIVATE


@dataclass(frozen=True)
class OpaqueType(Type):
    """An image, a sampler or an event, such as "spirv.Image"."""

    name: str


@dataclass(frozen=True)
class VectorType(Type):
    element: Type
    count: int

    @property
    def size(self) -> int:
        return _power_of_two(self.element.size * self.count)


@dataclass(frozen=True)
class ArrayType(Type):
    element: Type
    count: int

    @property
    def size(self) -> int:
        return self.element.size * self.count

    @property
    def align(self) -> int:
        return self.element.align


@dataclass(frozen=True)
class StructType(Type):
    """A union appears as a struct that holds its largest member."""

    fields: tuple[Type, ...]
    packed: bool = False
    name: str = ""

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        offsets, end = [], 0
        for field in self.fields:
            offsets.append(end if self.packed else _round_up(end, field.align))
            end = offsets[-1] + field.size
        return tuple(offsets)

    @cached_property
    def size(self) -> int:
        return _round_up(self.offsets[-1] + self.fields[-1].size, self.align) if self.fields else 0

    @cached_property
    def align(self) -> int:
        return 1 if self.packed else max((field.align for field in self.fields), default=1)


VOID = VoidType()


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _round_up(size: int, align: int) -> int:
    return -(-size // align) * align
