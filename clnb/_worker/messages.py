"""What a worker can be asked, and what it answers. `Backend` has a method for each request."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

Partition = tuple[tuple[int, ...], int]  # clCreateSubDevices' properties, and which result
Span = tuple[float, float]  # start and end, on the clock of time.perf_counter
Size = tuple[int, ...]
VARIABLE_READER = "clnb_read_variables"  # a kernel that clnb adds to a program that has some


class InMemory(NamedTuple):
    """An argument: an image, or all or part of a buffer."""

    identifier: int
    offset: int
    nbytes: int
    written_itemsize: int = 0  # the bytes of one element if the kernel may write it, or else 0
    written_image: bool = False


class Staged(NamedTuple):
    """An argument, or one end of a copy: an array in a shared segment."""

    segment: int
    nbytes: int
    written_itemsize: int = 0


class Value(NamedTuple):
    packed: bytes | None  # None is a null pointer


class LocalBytes(NamedTuple):
    nbytes: int


class SamplerCodes(NamedTuple):
    normalized: bool
    addressing: int
    filter: int


class SameAs(NamedTuple):
    """The memory of an earlier argument."""

    place: int


KernelArgument = InMemory | Staged | Value | LocalBytes | SamplerCodes | SameAs


class ListPlatforms(NamedTuple):
    pass


class ChosenByPyOpenCL(NamedTuple):
    pass


# A platform's name, its version, its devices' names, and how many alike are listed before it.
Identity = tuple[str, str, tuple[str, ...], int]


class Open(NamedTuple):
    platform: int
    device: int
    partitions: Sequence[Partition]


class Properties(NamedTuple):
    pass


class ImageFormats(NamedTuple):
    pass


class Divide(NamedTuple):
    properties: tuple[int, ...]


class Compile(NamedTuple):
    identifier: int
    text: str
    options: str


class Evaluate(NamedTuple):
    """Build `text`, and run one work-item of its `clnb_probe(global ulong *)`."""

    text: str
    options: str
    numbers: int


class Binary(NamedTuple):
    """Build `text`, and give the program as the driver would save it."""

    text: str
    options: str


class ReadVariables(NamedTuple):
    """The bytes of a program's variables, as a launch of `kernel` would find them."""

    program: int
    sizes: dict[str, int]  # of those that the program was built to give, in order
    mark: int | None  # what their table begins with, in a program that has no `VARIABLE_READER`
    kernel: str
    global_size: Size
    local_size: Size
    global_offset: Size


class Attach(NamedTuple):
    """Map a shared segment. Without a name, its descriptor has been sent."""

    identifier: int
    capacity: int
    name: str | None
    is_board: bool = False  # it is for the queues' `Board`, and the backend never sees it


class NewBuffer(NamedTuple):
    identifier: int
    nbytes: int
    zeroed: bool


class NewImage(NamedTuple):
    identifier: int
    format: tuple[int, int]  # OpenCL's codes for the channel order and type
    size: Size
    nbytes: int


class Copy(NamedTuple):
    """`where` has the keywords of `pyopencl.enqueue_copy`: offsets, origins, region, pitches."""

    target: int | Staged
    source: int | Staged
    where: dict[str, Any]
    timed: bool


class Upload(NamedTuple):
    """Start to send a `Staged` argument to a device that does not work in host memory."""

    segment: int
    nbytes: int


class RunKernel(NamedTuple):
    arguments: Sequence[KernelArgument]
    program: int
    name: str
    global_size: Size
    local_size: Size
    global_offset: Size | None
    downloads: list[tuple[int, int]]  # segments to fill afterwards, and how many bytes
    timed: bool
    seconds: float | None = None  # for the simulator, which stops a kernel itself


class Fill(NamedTuple):
    """Repeat `pattern` in a buffer. It is only ever queued."""

    target: int
    pattern: bytes
    offset: int
    nbytes: int


class Enqueue(NamedTuple):
    """Commands for the scheduler, as plain tuples because there are many.

    Each has its serial number; its slot; a pickled `RunKernel`, `Copy` or `Fill`, or no bytes for a
    marker; the scalars to put into it; a number for its Python line; its time limit; and whether
    to time it.
    """

    commands: list[tuple[int, int, bytes, Sequence[bytes], int, float | None, bool]]


class Await(NamedTuple):
    """Answered, with a `QueueFailure` or None, once a slot has finished a command."""

    slot: int | None  # None is all that any slot has
    serial: int


class Finish(NamedTuple):
    """Wait for all earlier work that was not queued."""


class Forget(NamedTuple):
    """Free programs, buffers, images and segments."""

    identifiers: list[int]


Request = (
    ListPlatforms | ChosenByPyOpenCL | Open | Properties | ImageFormats | Divide | Compile
    | Evaluate | Binary | Attach | NewBuffer | NewImage | Copy | Upload | RunKernel | Finish
    | Forget | Enqueue | Await | ReadVariables
)  # fmt: skip


class StrayWrite(NamedTuple):
    argument: int
    offset: int  # in bytes, from the argument's start
    undone: bool  # False if the writes went on past what was watched
    contained: bool  # False if they may have reached other arrays
    maybe_earlier: bool  # True if launches since the last look could have made it


class Ran(NamedTuple):
    stray: StrayWrite | None
    timings: list[Span]


class QueueFailure(NamedTuple):
    cause: StrayWrite | Exception
    suspects: list[int]  # by serial number. A `StrayWrite` counts the first one's arguments


class DriverFailure(Exception):
    """An OpenCL call failed. `running` means that a kernel had started, so nothing is trusted."""

    def __init__(self, routine: str, code: int, notices: list[str], running: bool) -> None:
        super().__init__(routine, code, notices, running)
        self.routine, self.code, self.notices, self.running = routine, code, notices, running


class KernelFault(Exception):
    """The simulator met something undefined, or stopped the kernel. The worker is unharmed.

    `what` follows the kernel's name in a sentence. `line` is of the flat text, or 0.
    """

    def __init__(self, what: str, cure: str, line: int, who: str, timed_out: bool) -> None:
        super().__init__(what, cure, line, who, timed_out)
        self.what, self.cure, self.line, self.who, self.timed_out = what, cure, line, who, timed_out


class Reply(NamedTuple):
    number: int  # of the request that it answers
    marked: bool
    # The request that failed, and how. It may be an earlier one that wanted no reply: all between
    # them were skipped.
    failure: tuple[int, Exception] | None
    result: Any


def is_scalar(argument: KernelArgument) -> bool:
    return type(argument) is Value and argument.packed is not None


def without_scalars(request: RunKernel) -> tuple[Hashable, list[bytes]]:
    """What the launches of a loop have in common, and this one's scalars."""
    common: list[Any] = [request[1:6]]
    scalars = []
    for argument in request.arguments:
        if type(argument) is Value and argument.packed is not None:
            scalars.append(argument.packed)
        else:
            common.append(argument)
    return tuple(common), scalars


# Pickling classes by name would add a third to a tiny launch, so they travel as numbered tuples.
_KINDS: tuple[Any, ...] = (*Request.__args__, *KernelArgument.__args__)
_CODES = {kind: code for code, kind in enumerate(_KINDS)}
_AGAIN = -1  # the code for the last launch once more
_make: Callable[..., Any] = tuple.__new__


class Packer:
    """Each end of a channel has one, as a launch that equals the last travels as just that.

    It comes out as the very same object, so that a backend can see a repeat with `is`.
    """

    _launch: Any = None

    def pack(self, number: int, wants_reply: bool, marked: bool, request: Request) -> Any:
        fields: tuple[Any, ...] = request[:]
        if type(request) is RunKernel:
            if request == self._launch:
                return number, wants_reply, marked, _AGAIN, None
            self._launch = request
            fields = [(_CODES[type(a)], a[:]) for a in request.arguments], *fields[1:]
        return number, wants_reply, marked, _CODES[type(request)], fields

    def unpack(self, packed: Any) -> tuple[int, bool, bool, Request]:
        """The request's number, whether it wants a reply and its output marked, and itself."""
        number, wants_reply, marked, code, fields = packed
        if code == _AGAIN:
            request = self._launch
        elif _KINDS[code] is RunKernel:
            arguments = [_make(_KINDS[kind], parts) for kind, parts in fields[0]]
            request = self._launch = _make(RunKernel, (arguments, *fields[1:]))
        else:
            request = _make(_KINDS[code], fields)
        return number, wants_reply, marked, request


def pack_reply(
    number: int, marked: bool, failure: tuple[int, Exception] | None, result: Any
) -> Any:
    ran = type(result) is Ran
    return number, marked, failure, result[:] if ran else result, ran


def unpack_reply(packed: Any) -> Reply:
    number, marked, failure, result, ran = packed
    return _make(Reply, (number, marked, failure, _make(Ran, result) if ran else result))
