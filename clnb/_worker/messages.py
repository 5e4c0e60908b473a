"""What a worker can be asked, and how it can fail. `backend.py` says what each answer is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Partition = tuple[tuple[int, ...], int]  # clCreateSubDevices' properties, and which result
Span = tuple[float, float]  # start and end, on the clock of time.perf_counter
Size = tuple[int, ...]
VARIABLE_READER = "clnb_read_variables"  # a kernel that clnb adds to a program that has some


# A kernel's arguments.


class InMemory(NamedTuple):
    """An image, or all or part of a buffer."""

    identifier: int
    offset: int
    nbytes: int
    written_itemsize: int = 0  # the bytes of one element if the kernel may write it, or else 0
    written_image: bool = False


class Staged(NamedTuple):
    """An array in a shared segment. It can also be one end of a copy."""

    segment: int
    nbytes: int
    written_itemsize: int = 0


class Scalar(NamedTuple):
    """A place for the next of the scalars that come with each run."""


class NullPointer(NamedTuple):
    pass


class LocalBytes(NamedTuple):
    nbytes: int


class SamplerCodes(NamedTuple):
    normalized: bool
    addressing: int
    filter: int


class SameAs(NamedTuple):
    """The memory of an earlier argument."""

    place: int


KernelArgument = InMemory | Staged | Scalar | NullPointer | LocalBytes | SamplerCodes | SameAs


# Work for a device. It travels pickled, and the worker keeps a `Template` for each recent pickle.


class KernelLaunch(NamedTuple):
    """All of a launch but its scalars."""

    program: int
    name: str
    arguments: Sequence[KernelArgument]
    global_size: Size
    local_size: Size
    global_offset: Size
    any_local_size: bool  # the caller gave none, and the kernel cannot tell one from another


class CopyEnd(NamedTuple):
    """A buffer or a segment has an offset and may have pitches. An image has an origin."""

    memory: int | Staged
    offset: int = 0
    pitches: Size = ()  # the bytes from row to row, and from slice to slice. Without, no gaps
    origin: Size = ()


class Copy(NamedTuple):
    target: CopyEnd
    source: CopyEnd
    region: Size  # x first. x counts pixels if one end is an image, and bytes if not
    timed: bool


class Fill(NamedTuple):
    """Repeat `pattern` in a buffer. It is only ever queued."""

    target: int
    pattern: bytes
    offset: int
    nbytes: int


# Requests.


class ListPlatforms(NamedTuple):
    pass


class ChosenByPyOpenCL(NamedTuple):
    pass


class OpenDevice(NamedTuple):
    platform: int
    device: int
    partitions: Sequence[Partition]


class ListProperties(NamedTuple):
    pass


class ListImageFormats(NamedTuple):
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
    is_for_progress: bool = False  # it holds the `QueueProgress`, and the backend never sees it


class NewBuffer(NamedTuple):
    identifier: int
    nbytes: int
    zeroed: bool


class NewImage(NamedTuple):
    identifier: int
    format: tuple[int, int]  # OpenCL's codes for the channel order and type
    size: Size
    nbytes: int


class Upload(NamedTuple):
    """Start to send a `Staged` argument to a device that does not work in host memory."""

    segment: int
    nbytes: int


class RunKernel(NamedTuple):
    pickled: bytes  # a `KernelLaunch`
    scalars: Sequence[bytes]
    timeout: float | None
    timed: bool


class QueuedCommand(NamedTuple):
    serial: int  # counts from 1, across all slots
    slot: int
    pickled: bytes  # a `KernelLaunch`, a `Copy` or a `Fill`. A marker has no bytes
    scalars: Sequence[bytes]
    timeout: float | None
    timed: bool
    python_line: int  # a number that stands for the line that queued it


class Enqueue(NamedTuple):
    # Each has the fields of a `QueuedCommand`. A plain tuple is several times faster to pickle.
    commands: list[tuple[Any, ...]]


class Await(NamedTuple):
    """Answered, with a list of `QueueFailure`, once a slot has finished a command."""

    slot: int | None  # None is all that any slot has
    serial: int


class Finish(NamedTuple):
    """Wait for all earlier work that was not queued."""


class Forget(NamedTuple):
    """Free programs, buffers, images and segments."""

    identifiers: list[int]


Request = (
    ListPlatforms | ChosenByPyOpenCL | OpenDevice | ListProperties | ListImageFormats | Divide
    | Compile | Evaluate | Binary | Attach | NewBuffer | NewImage | Copy | Upload | RunKernel
    | Finish | Forget | Enqueue | Await | ReadVariables
)  # fmt: skip
# A request travels as its place in this table and a plain tuple. Pickling its class by name would
# add a third to a tiny launch.
REQUEST_KINDS: tuple[Any, ...] = Request.__args__


# Failures. Each passes all its fields to `Exception`, because pickle builds it again from those.


class DriverFailure(Exception):
    """An OpenCL call failed. `running` means that a kernel had started, so nothing is trusted."""

    def __init__(self, routine: str, code: int, notices: list[str], running: bool) -> None:
        super().__init__(routine, code, notices, running)
        self.routine, self.code, self.notices, self.running = routine, code, notices, running


class DriverComplaint(Exception):
    """The driver logged a mistake in a kernel, and went on as if there had been none."""

    def __init__(self, what: str, log: str) -> None:
        super().__init__(what, log)
        self.what, self.log = what, log


class KernelFault(Exception):
    """The simulator met something undefined, or stopped the kernel. The worker is unharmed.

    `what` follows the kernel's name in a sentence. `line` is of the flat text, or 0.
    """

    def __init__(self, what: str, cure: str, line: int, who: str, timed_out: bool) -> None:
        super().__init__(what, cure, line, who, timed_out)
        self.what, self.cure, self.line, self.who, self.timed_out = what, cure, line, who, timed_out


class StrayWrite(Exception):
    """A kernel wrote just outside the array that is its argument number `argument`."""

    def __init__(
        self, argument: int, offset: int, undone: bool, contained: bool, maybe_earlier: bool
    ) -> None:
        super().__init__(argument, offset, undone, contained, maybe_earlier)
        self.argument = argument
        self.offset = offset  # in bytes, from the argument's start
        self.undone = undone  # False if the writes went on past what was watched
        self.contained = contained  # False if they may have reached other arrays
        self.maybe_earlier = maybe_earlier  # launches since the last look could have done it


class QueueFailure(NamedTuple):
    cause: Exception
    suspects: list[int]  # by serial number. A `StrayWrite` counts the first one's arguments
