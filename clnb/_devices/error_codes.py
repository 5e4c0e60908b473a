"""OpenCL's error codes, by name and meaning."""

from .._worker.messages import DriverFailure

_CODES = {
    -1: "DEVICE_NOT_FOUND: the platform has no such device",
    -2: "DEVICE_NOT_AVAILABLE: the device is busy or switched off",
    -3: "COMPILER_NOT_AVAILABLE: the driver has no compiler",
    -4: "MEM_OBJECT_ALLOCATION_FAILURE: the device is out of memory",
    -5: "OUT_OF_RESOURCES: the kernel needs more registers or memory than there is, or faulted",
    -6: "OUT_OF_HOST_MEMORY: this computer is out of memory",
    -7: "PROFILING_INFO_NOT_AVAILABLE: the command was not timed",
    -8: "MEM_COPY_OVERLAP: the source and the target overlap",
    -9: "IMAGE_FORMAT_MISMATCH: the two images have different formats",
    -10: "IMAGE_FORMAT_NOT_SUPPORTED: the device lacks this image format",
    -11: "BUILD_PROGRAM_FAILURE: the source did not compile",
    -12: "MAP_FAILURE: the memory could not be mapped into the host",
    -13: "MISALIGNED_SUB_BUFFER_OFFSET: the slice does not start at an aligned address",
    -14: "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: a command that was waited for failed",
    -15: "COMPILE_PROGRAM_FAILURE: the source did not compile",
    -16: "LINKER_NOT_AVAILABLE: the driver has no linker",
    -17: "LINK_PROGRAM_FAILURE: the program did not link",
    -18: "DEVICE_PARTITION_FAILED: the device cannot be divided that way",
    -19: "KERNEL_ARG_INFO_NOT_AVAILABLE: the driver does not describe parameters",
    -30: "INVALID_VALUE: the driver does not accept one of the values",
    -31: "INVALID_DEVICE_TYPE: there is no such type of device",
    -32: "INVALID_PLATFORM: the platform is not valid",
    -33: "INVALID_DEVICE: the device is not valid here",
    -34: "INVALID_CONTEXT: the objects belong to different contexts",
    -35: "INVALID_QUEUE_PROPERTIES: the device lacks that kind of queue",
    -36: "INVALID_COMMAND_QUEUE: the queue is unusable, usually because a kernel faulted",
    -37: "INVALID_HOST_PTR: the host memory does not match the flags",
    -38: "INVALID_MEM_OBJECT: a buffer or an image is not valid here",
    -39: "INVALID_IMAGE_FORMAT_DESCRIPTOR: that channel order and type do not go together",
    -40: "INVALID_IMAGE_SIZE: the image is larger than the device allows",
    -41: "INVALID_SAMPLER: the sampler is not valid",
    -42: "INVALID_BINARY: the binary is not for this device",
    -43: "INVALID_BUILD_OPTIONS: the compiler does not know one of the options",
    -44: "INVALID_PROGRAM: the program is not valid",
    -45: "INVALID_PROGRAM_EXECUTABLE: the program has not been built for this device",
    -46: "INVALID_KERNEL_NAME: the program has no such kernel",
    -47: "INVALID_KERNEL_DEFINITION: the kernel differs between devices",
    -48: "INVALID_KERNEL: the kernel is not valid",
    -49: "INVALID_ARG_INDEX: the kernel has fewer parameters",
    -50: "INVALID_ARG_VALUE: an argument does not suit its parameter",
    -51: "INVALID_ARG_SIZE: an argument has another size than its parameter",
    -52: "INVALID_KERNEL_ARGS: an argument is missing",
    -53: "INVALID_WORK_DIMENSION: a launch has one, two or three dimensions",
    -54: "INVALID_WORK_GROUP_SIZE: the kernel cannot run with this local size",
    -55: "INVALID_WORK_ITEM_SIZE: the local size is too large in one dimension",
    -56: "INVALID_GLOBAL_OFFSET: the offset is out of range",
    -57: "INVALID_EVENT_WAIT_LIST: the wait list is not valid",
    -58: "INVALID_EVENT: the event is not valid",
    -59: "INVALID_OPERATION: the device cannot do that",
    -60: "INVALID_GL_OBJECT: the OpenGL object is not valid",
    -61: "INVALID_BUFFER_SIZE: the buffer is empty or larger than the device allows",
    -62: "INVALID_MIP_LEVEL: the mipmap level is not valid",
    -63: "INVALID_GLOBAL_WORK_SIZE: the global size is out of range",
    -64: "INVALID_PROPERTY: the driver does not know one of the properties",
    -65: "INVALID_IMAGE_DESCRIPTOR: the image's sizes are not valid",
    -66: "INVALID_COMPILER_OPTIONS: the compiler does not know one of the options",
    -67: "INVALID_LINKER_OPTIONS: the linker does not know one of the options",
    -68: "INVALID_DEVICE_PARTITION_COUNT: the device has too few compute units for that",
    -69: "INVALID_PIPE_SIZE: the pipe's size is not valid",
    -70: "INVALID_DEVICE_QUEUE: the device-side queue is not valid",
    -71: "INVALID_SPEC_ID: the program has no such specialisation constant",
    -72: "MAX_SIZE_RESTRICTION_EXCEEDED: an argument is larger than its declared limit",
    -1001: "PLATFORM_NOT_FOUND_KHR: no OpenCL driver is installed",
}
_NVIDIA_FAULT = -9999
OUT_OF_MEMORY = (-4, -6)


def explain_code(failure: DriverFailure) -> str:
    if failure.code in _CODES:
        name, _, meaning = _CODES[failure.code].partition(": ")
        answer = f"CL_{name} ({meaning})"
    elif failure.code == _NVIDIA_FAULT:
        answer = f"error {_NVIDIA_FAULT} (NVIDIA's code for a read or write at an illegal address)"
    else:
        answer = f"error {failure.code}, which is this vendor's own"
    notices = "".join(
        f"\nThe context's error callback said: {' '.join(notice.split())}"
        for notice in dict.fromkeys(failure.notices)
    )
    return f"{failure.routine} answered {answer}.{notices}"
