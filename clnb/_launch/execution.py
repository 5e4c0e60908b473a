"""Run a launch in a worker, and bring back its results and its printf."""

import time

from .._base import stop
from .._base.config import config
from .._base.errors import KernelError
from .._base.words import counted, printable
from .._building import builds
from .._devices.device import is_oclgrind, is_own_simulator
from .._devices.session import stopped
from .._memory.device_array import DeviceArray, OtherDeviceMemory
from .._memory.queues import entered
from .._memory.transfers import Command, Job
from .._worker.capture import Captured
from .._worker.client import Stopped, WorkerEnded
from .._worker.messages import (
    DriverFailure,
    KernelArgument,
    KernelFault,
    RunKernel,
    without_scalars,
)
from . import failures
from .arguments.argument import Plain
from .launch import Launch
from .repeats import Repeat

_SIMULATOR_SLACK = 5.0  # it keeps a timeout itself, so that it can name the loop


def execute(launch: Launch, may_queue: bool) -> None:
    """Stop takes effect before the kernel starts, by ending it, or once its results are stored."""
    build, prints = launch.kernel.build, launch.kernel.prints
    allocations = [
        allocation for argument in launch.arguments for allocation in argument.allocations
    ]
    queued = may_queue and bool(queue_of(launch)) and not is_oclgrind(launch.device)
    with Job(launch.device, allocations, waits=not queued) as job:
        identifier = builds.loaded(
            job.device, job.session, build.driver_source, build.options.strip()
        )
        messages = [argument.send(job) for argument in launch.arguments]
        command = job.command("launch", launch.kernel.name) if job.timed else None
        if stop.held.kept:
            stop.raise_if_requested(f"Stopped before {launch.kernel.name} ran, so nothing changed.")
        results = [a for a in launch.arguments if a.written]
        for argument in results:
            argument.expect_result(job)
        if queued:
            _queue(launch, job, identifier, messages, command)
        else:
            start = time.perf_counter()
            try:
                _run(launch, job, identifier, messages, prints)
            except (KernelError, KeyboardInterrupt):
                if command:
                    command.crashed, command.on_host = True, (start, time.perf_counter())
                    command.on_host = None if command.on_device else command.on_host
                raise
        for argument in results:
            argument.check_result()
        for argument in results:
            argument.collect(job)
        if stop.held.kept:
            done = "been queued" if queued else "finished its work"
            stop.raise_if_requested(f"Stopped after {launch.kernel.name} had {done}.")


def queue_of(launch: Launch) -> int:
    """Its queue's number, or 0. What Python or the cell's output gets is due at once, so 0 too."""
    queue = entered.get()
    if queue is None or launch.kernel.prints:
        return 0
    return queue[2] * all(
        isinstance(argument, Plain) or isinstance(argument.value, DeviceArray | OtherDeviceMemory)
        for argument in launch.arguments
    )


def _request(launch: Launch, job: Job, program: int, messages: list[KernelArgument]) -> RunKernel:
    geometry = launch.geometry
    sizes = geometry.global_size, geometry.local_size, geometry.global_offset
    return RunKernel(
        messages, program, launch.kernel.name, *sizes, job.downloads, job.timed, launch.timeout
    )


def _limit(launch: Launch) -> float | None:
    return launch.timeout and launch.timeout + _SIMULATOR_SLACK * is_own_simulator(launch.device)


def _queue(
    launch: Launch, job: Job, program: int, messages: list[KernelArgument], command: Command | None
) -> None:
    request = _request(launch, job, program, messages)
    launch.repeat = Repeat(launch, job, request, _limit(launch))
    job.enqueue(launch.repeat, command, without_scalars(request)[1])


def _run(
    launch: Launch, job: Job, program: int, messages: list[KernelArgument], prints: bool
) -> None:
    worker, simulated = job.worker, is_oclgrind(launch.device)
    marked, said = prints or simulated, ""
    worker.process.stdout.limit = config.printf_bytes
    request = _request(launch, job, program, messages)
    try:
        stray, timings = job.session.run_kernel(request, _limit(launch), marked)
    except WorkerEnded as ended:
        _print(ended.printed)
        raise failures.ended(launch, worker, ended) from None
    except DriverFailure as failure:
        if marked:
            _print(worker.output[0])
        raise failures.refused(launch, worker, failure) from None
    except KernelFault as fault:
        if marked:
            _print(worker.output[0])
        raise failures.faulted(launch, fault) from None
    except Stopped:
        stop.raise_if_requested(stopped(launch.kernel.name, worker))
        raise
    if job.timed:
        job.finished(timings)
    if launch.remembered and not marked:
        launch.repeat = Repeat(launch, job, request, _limit(launch))
    if marked:
        printed, said = worker.output
        _print(printed)
    if stray:
        raise failures.stray_write(launch, worker, stray)
    if simulated and (error := failures.simulated(launch, worker, said)):
        raise error


def _print(printed: Captured) -> None:
    text = printed.text
    if printed.lines_cut:
        text += (
            f"{'' if text.endswith(chr(10)) else chr(10)}[{counted(printed.lines_cut, 'more line')}"
            f" cut: printf shows {config.printf_bytes} bytes of a launch (config.printf_bytes)]\n"
        )
    if text:
        print(printable(text), end="", flush=True)
