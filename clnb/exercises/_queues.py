"""Lesson 18: queues and overlap. The kernels are given, and the answers are Python functions."""

import numpy as np

from ._data import floats
from ._setting import Arrays, Rng, exercise

_COOL = '''
        import clnb

        cool = clnb.build("""
        kernel void cool(global const float *before, global float *after) {
            int i = get_global_id(0), last = get_global_size(0) - 1;
            after[i] = 0.5f * before[i] + 0.2f * (before[max(i - 1, 0)] + before[min(i + 1, last)]);
        }""")["cool"]

'''


def _cooling(rod: np.ndarray, steps: int) -> np.ndarray:
    """A row for the start, and one for each step."""
    states = [rod.astype(float)]
    for _ in range(steps):
        padded = np.pad(states[-1], 1, "edge")
        states.append(0.5 * states[-1] + 0.2 * (padded[:-2] + padded[2:]))
    return np.array(states)


queue_the_steps = exercise(
    task="Return `cooled`: the temperatures of `rod` after `steps` launches of `cool`. `rod` is a "
    "device array, and must not change. The result is right already, but the data comes back to "
    "Python at every step. Keep it on the device, queue the launches, and return a device array.",
    starter=_COOL
    + """
        def queue_the_steps(rod, steps):
            now = rod.get()
            for _ in range(steps):
                after = now.copy()
                cool(now, after)
                now = after
            return now
    """,
    answer="function",
    inputs=lambda rng, n, steps: {"rod": floats(rng, n, low=20, high=90)},
    reference=lambda rod, steps: {"cooled": _cooling(rod, steps)[-1]},
    sizes=((3, 1), (7, 2), (300, 5)),  # 300 elements need several work-groups
    budget={"queued": True, "bytes_read_back": 0, "waits": 1},
    hints=[
        "A launch with a NumPy array always waits. Use two device arrays, and swap them.",
        "If `rod` is one of the two, the second step writes to it. Start from `rod.copy()`.",
        "Put the loop inside `with clnb.queue():`. Return the array that was written last, with "
        "no `.get()`.",
    ],
)

thermometer = exercise(
    task="Return `steps` readings: the temperature at index `place` after each launch of `cool`. "
    "`rod` is a device array, and must not change. The result is right already, and the launches "
    "are in a queue, but Python still waits at every step. Remove the wait, and return a device "
    "array.",
    starter=_COOL
    + """
        def thermometer(rod, steps, place):
            now, spare = rod.copy(), rod.copy()
            readings = clnb.zeros(steps)
            with clnb.queue():
                for step in range(steps):
                    cool(now, spare)
                    now, spare = spare, now
                    readings[step] = now[place]
            return readings
    """,
    answer="function",
    inputs=lambda rng, n, steps: {"rod": floats(rng, n, low=20, high=90), "place": n - steps},
    reference=lambda rod, steps, place: {"readings": _cooling(rod, steps)[1:, place]},
    sizes=((2, 1), (2, 2), (300, 5)),  # the place is the last, the first, and one between
    budget={"queued": True, "bytes_read_back": 0, "waits": 1},
    hints=[
        "Which expression gives Python a number that the device has worked out?",
        "`now[place]` is a number, so it is downloaded. A slice of one element is a view, which "
        "stays on the device.",
        "Assign a slice of `now` to a slice of `readings`: that is a copy on the device. Both "
        "sides must be slices, and `x[k : k + 1]` is the slice that holds only `x[k]`.",
    ],
)


def _street(rng: Rng, n: int) -> Arrays:
    """The longest street needs 10 steps. The others need n - 1, which can be above the budget."""
    if n < 300:
        stops = [0 if n % 2 else n - 1]
    else:
        stops = [10, *range(int(rng.integers(14, 22)), n, 9), n - 3]
    distance = np.full(n, 1000, np.int32)
    distance[stops] = 0
    return {"start": distance}


def _to_nearest_stop(start: np.ndarray) -> Arrays:
    houses = np.arange(start.size)
    return {"distance": np.abs(houses[:, None] - houses[start == 0]).min(axis=1)}


ask_less_often = exercise(
    task="A street is a row of houses. Return each house's `distance` to the nearest bus stop, as "
    "a device array. The device array `start` holds 0 at a stop and 1000 elsewhere, and must not "
    "change. Each launch of `walk` carries the distances one house further, and adds the number "
    "of changes to `changes[0]`. After a launch that changes nothing, more launches do no harm. "
    "The result is right already, but Python looks at `changes[0]` after every launch. Look less "
    "often. The budget's street needs about 10 launches, but others need more.",
    starter='''
        import clnb

        walk = clnb.build("""
        kernel void walk(global const int *before, global int *after, global int *changes) {
            int i = get_global_id(0), last = get_global_size(0) - 1;
            after[i] = min(before[i], 1 + min(before[max(i - 1, 0)], before[min(i + 1, last)]));
            if (after[i] != before[i])
                atomic_inc(changes);
        }""")["walk"]


        def ask_less_often(start):
            now, spare = start.copy(), start.copy()
            changes = clnb.zeros(1, "int32")
            with clnb.queue():
                while True:
                    changes[0] = 0
                    walk(now, spare, changes, global_size=now.size)
                    now, spare = spare, now
                    if changes[0] == 0:
                        return now
    ''',
    answer="function",
    inputs=_street,
    reference=_to_nearest_stop,
    sizes=(2, 27, 300),
    budget={"queued": True, "waits": 4, "bytes_read_back": 16, "launches": 24},
    hints=[
        "Each look at `changes[0]` is a download, and so a wait. The budget allows four looks.",
        "Make several launches between one look and the next. Four is enough.",
        "Put the launch and the swap in a `for` loop, inside the `while`.",
    ],
)

long_exposure = exercise(
    task="Return `total`, the sum of the light in all the `frames` of a video, as a device array. "
    "`frames` is a NumPy array with a row for each frame, and `add_light` adds one frame to "
    "`total`. The result is right already, but nothing overlaps. Let a GPU upload each frame "
    "while it adds the one before.",
    starter='''
        import clnb

        add_light = clnb.build("""
        kernel void add_light(global const float *frame, global float *total) {
            int i = get_global_id(0);
            total[i] += pow(frame[i], 2.2f);
        }""")["add_light"]


        def long_exposure(frames):
            total = clnb.zeros(frames.shape[1])
            on_device = clnb.zeros(frames.shape[1])
            with clnb.queue():
                for frame in frames:
                    on_device[:] = frame
                    add_light(on_device, total)
            return total
    ''',
    answer="function",
    on_host="frames",
    inputs=lambda rng, count, n: {"frames": floats(rng, count, n, low=0.2, high=1)},
    reference=lambda frames: {"total": (frames.astype(float) ** 2.2).sum(axis=0)},
    sizes=((1, 3), (2, 1), (5, 300)),
    budget={"queued": True, "bytes_read_back": 0, "overlaps": lambda count: count - 1},
    hints=[
        "The next upload waits for two things: its queue, and the array that it writes.",
        "Make two queues, and an array on the device for each. One `total` is enough: clnb keeps "
        "the launches that use it in order.",
        "Frame number `k` goes to queue `k % 2` and array `k % 2`. Its upload and its launch both "
        "go inside that queue's `with`.",
    ],
)
