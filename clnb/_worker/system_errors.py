"""Name the true cause when the operating system refuses something."""

import errno
import sys

from .._base.errors import DeviceError
from .._base.words import byte_size
from .shared_memory import address_space_limit

_WINDOWS_OUT_OF_MEMORY = {8, 14, 1450, 1455}  # the last is "the paging file is too small"


def explain(error: OSError | MemoryError) -> DeviceError:
    code = error.errno if isinstance(error, OSError) else errno.ENOMEM
    if getattr(error, "winerror", None) in _WINDOWS_OUT_OF_MEMORY:
        code = errno.ENOMEM
    if code in (errno.EMFILE, errno.ENFILE):
        cure = "" if sys.platform == "win32" else ', or raise the limit with "ulimit -n"'
        return DeviceError(f"Too many files are open. Close some{cure}.")
    if code != errno.ENOMEM:
        return DeviceError(f"The system refused what the driver needs: {error}.")
    if limit := address_space_limit():
        return DeviceError(
            f'There is too little memory: "ulimit -v" allows a process {byte_size(limit)}. '
            "Delete arrays that you no longer need, or raise the limit."
        )
    return DeviceError("This computer is out of memory. Delete arrays that you no longer need.")
