"""Sets up the interpreter for a short command. Starting would otherwise outlast a small suite."""

import gc
import sys
import warnings

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# Every system call waits this long to go on, while another thread is computing.
_SWITCH_SECONDS = 0.0002


def tune_interpreter() -> None:
    if not sys.warnoptions:  # A library's warnings are not the user's to act on.
        warnings.simplefilter("ignore")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx's own command line.
