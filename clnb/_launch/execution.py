"""Run a launch in a worker, and bring back its results and its printf."""

from .._base import stop
from .._base.config import config
from .._base.words import counted, printable
from .._building import builds
from .._devices.device import is_own_simulator
from .._memory.transfers import Job
from .._worker.capture import Captured
from .._worker.client import Stopped, WorkerEnded
from .._worker.messages import DriverFailure, KernelArgument, KernelFault, RunKernel
from . import failures
from .launch import Launch

_SIMULATOR_SLACK = 5.0  # it keeps a timeout itself, so that it can name the loop


def execute(launch: Launch) -> None:
    """Stop takes effect before the kernel starts, by ending it, or once its results are stored."""
    build, prints = launch.kernel.build, launch.kernel.prints
    allocations = [
        allocation for argument in launch.arguments for allocation in argument.allocations
    ]
    with Job(launch.device, allocations) as job:
        identifier = builds.loaded(
            job.device, job.session, build.driver_source, build.options.strip()
        )
        messages = [argument.send(job) for argument in launch.arguments]
        if job.timed:
            job.command("launch", launch.kernel.name)
        if stop.held.kept:
            stop.raise_if_requested(f"Stopped before {launch.kernel.name} ran, so nothing changed.")
        results = [a for a in launch.arguments if a.written]
        for argument in results:
            argument.expect_result(job)
        _run(launch, job, identifier, messages, prints)
        for argument in results:
            argument.check_result()
        for argument in results:
            argument.collect(job)
        if stop.held.kept:
            stop.raise_if_requested(f"Stopped after {launch.kernel.name} had finished its work.")


def _run(
    launch: Launch, job: Job, program: int, messages: list[KernelArgument], prints: bool
) -> None:
    worker, geometry = job.worker, launch.geometry
    is_own, timeout = is_own_simulator(job.device), launch.timeout
    simulated = job.device.type == "simulator" and not is_own
    marked, said = prints or simulated, ""
    worker.process.stdout.limit = config.printf_bytes
    sizes = geometry.global_size, geometry.local_size, geometry.global_offset
    request = RunKernel(
        messages, program, launch.kernel.name, *sizes, job.downloads, job.timed, timeout
    )
    if timeout and is_own:
        timeout += _SIMULATOR_SLACK
    try:
        stray, timings = job.session.run_kernel(request, timeout, marked)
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
        stop.raise_if_requested(failures.stopped(launch, worker))
        raise
    if job.timed:
        job.finished(timings)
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
