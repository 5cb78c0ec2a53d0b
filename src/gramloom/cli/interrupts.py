"""Makes Ctrl-C prompt and clean, wherever it lands."""

import _thread
import os
import signal
import sys
import threading
import time
import traceback
from types import FrameType

from gramloom.cli.console import INTERRUPTED

_GRACE_SECONDS = 0.5  # for the main thread to stop by itself, within the second that Ctrl-C may take
_SHOW_CURSOR = b"\x1b[?25h\n"

# Set while a command runs that answers Ctrl-C with its best result so far, which only a second one cuts off.
finishing_matters = threading.Event()
pressed = threading.Event()


def handle_interrupts() -> None:
    """For a process that is ours alone. A background job, which ignores Ctrl-C, goes on ignoring it."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _report_unraisable
    if os.name == "posix":
        heard, told = os.pipe()
        os.set_blocking(told, False)
        signal.set_wakeup_fd(told, warn_on_full_buffer=False)
        threading.Thread(target=_cut_off, args=[heard], daemon=True).start()


def _interrupt(_: int, frame: FrameType | None) -> None:
    compat = sys.modules.get("gramloom.runtime.numba_compat")  # importing it would take a third of a second
    is_callback = getattr(compat, "is_compiler_callback", None)
    if is_callback and any(is_callback(each) for each, _line in traceback.walk_stack(frame)):
        _send_again()
    else:
        raise KeyboardInterrupt


def _send_again() -> None:
    threading.Timer(0.002, _thread.interrupt_main).start()


def _report_unraisable(event: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser or in one of the compiler's callbacks, so send it again."""
    if event.exc_type is KeyboardInterrupt:
        _send_again()
    else:
        sys.__unraisablehook__(event)


def _cut_off(heard: int) -> None:
    """The main thread hears nothing during a kernel. Files are written atomically, so leaving now loses none."""
    presses = 0
    while presses < (2 if finishing_matters.is_set() else 1):
        presses += os.read(heard, 256).count(signal.SIGINT)
        if presses:
            pressed.set()
    time.sleep(_GRACE_SECONDS)
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR)
    os._exit(INTERRUPTED)
