"""The launch on the device that follows a tool's run on the simulator."""

from collections.abc import Callable

from .._base.errors import KernelError
from .._launch.launch import Launch
from .auto_check import explain_crash


def launch_for_real(
    launch: Launch, proceed: Callable[..., None], tool: str, seconds: float | None
) -> None:
    """Give `seconds` if the simulator did not finish, so that a loop cannot hang the device."""
    limit = seconds if launch.timeout is None else None
    try:
        proceed(timeout=limit)
    except KernelError as error:
        explain_crash(launch, error)
        if error.timed_out and limit is not None:
            error.add_detail(
                f"{tool}() set that limit, because the kernel did not finish on the simulator. "
                "If it only needs longer, pass timeout=."
            )
        raise
