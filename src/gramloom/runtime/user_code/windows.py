"""Job objects, which are to Windows what process groups are to POSIX."""

import ctypes
import struct
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMIT_INFORMATION = 9
# The second keeps a crash from opening a dialog.
_KILL_ON_JOB_CLOSE, _DIE_ON_UNHANDLED_EXCEPTION = 0x2000, 0x400
_LIMITS = struct.pack("16xI124x", _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)  # the 64-bit layout

_kernel, _native = ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")
_kernel.CreateJobObjectW.restype = ctypes.c_void_p


def start_in_job(
    words: Sequence[str], options: dict[str, Any]
) -> tuple["subprocess.Popen[bytes]", Callable[[], object]]:
    """A new process, and a function that kills it with all its descendants. So does the end of this process."""
    # It starts suspended, or it could start a child before it is in the job.
    flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
    process = subprocess.Popen(words, creationflags=flags, **options)
    job, handle = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None)), ctypes.c_void_p(process._handle)
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, _LIMITS, len(_LIMITS))
    _kernel.AssignProcessToJobObject(job, handle)
    _native.NtResumeProcess(handle)

    def kill() -> None:
        _kernel.TerminateJobObject(job, 1)
        _kernel.CloseHandle(job)
        process.kill()

    return process, kill
