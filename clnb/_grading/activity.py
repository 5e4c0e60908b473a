"""What one call of a function did, and what of it a GPU could run at the same time."""

from collections import defaultdict
from collections.abc import Collection, Hashable


class Activity:
    """A command comes after its queue, its arrays, and all that Python has waited for.

    A set of commands is an integer, with a bit for each. Queue 0 is no queue.
    """

    def __init__(self) -> None:
        self.waits = 0  # that left the device with no launch to go on with
        self.bytes_read_back = 0
        self.launches: dict[int, int] = {}  # each one's queue, by its number among the commands
        self._pasts: list[int] = []  # each command, with all that it comes after
        self._uploads: list[int] = []
        self._waited_for = 0
        self._queues: dict[int, int] = defaultdict(int)
        self._writers: dict[Hashable, int] = defaultdict(int)
        self._users: dict[Hashable, int] = defaultdict(int)

    def add(
        self, kind: str, queue: int, reads: Collection[Hashable], writes: Collection[Hashable]
    ) -> None:
        number = len(self._pasts)
        past = 1 << number | self._waited_for | self._queues[queue]
        # An event names only one of a copy's two arrays, so it may need anything.
        if not queue and kind in ("launch", "copy"):
            past |= (1 << number) - 1
        for array in reads:
            past |= self._writers[array]
        for array in writes:
            past |= self._users[array]
        self._pasts.append(past)
        self._queues[queue] = past
        self._writers.update(dict.fromkeys(writes, past))
        for array in (*reads, *writes):
            self._users[array] |= past
        if kind == "launch":
            self.launches[number] = queue
        elif kind == "upload":
            self._uploads.append(number)
        if not queue or kind == "download":
            self.wait_for(past)

    def work_in(self, queue: int) -> int:
        return self._queues[queue]

    def wait_for(self, commands: int) -> None:
        was_busy = self._is_busy()
        self._waited_for |= commands
        if was_busy and not self._is_busy():
            self.waits += 1

    @property
    def overlaps(self) -> int:
        """The uploads that some launch comes neither before nor after."""
        return sum(
            any(
                not self._pasts[max(upload, launch)] >> min(upload, launch) & 1
                for launch in self.launches
            )
            for upload in self._uploads
        )

    def _is_busy(self) -> bool:
        return any(not self._waited_for >> launch & 1 for launch in reversed(self.launches))
