"""Makes one run of a program and its workers where no preload does.

Each works out the run's id for itself, from the process that they all descend from. That one may
not have used a marker yet, and a variable would also reach programs that are runs of their own.
"""

from __future__ import annotations

import atexit
import binascii
import os
import time

from ._native import Marker, join_run

# In /proc/PID/stat, counted from the field after the name.
_PARENT, _FLAGS, _START = 1, 6, 19
_FORKED_WITHOUT_EXEC = 0x40

_WORKER_COMMANDS = (
    b"\0--multiprocessing-fork",
    b"from multiprocessing.forkserver import main",
    b".popen_loky_posix\0",
)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _status(pid: int) -> list[bytes]:
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _is_worker(pid: int) -> bool:
    status, command = _status(pid), _read(f"/proc/{pid}/cmdline")
    if not int(status[_FLAGS]) & _FORKED_WITHOUT_EXEC and not any(
        part in command for part in _WORKER_COMMANDS
    ):
        return False
    try:  # An orphan has a stranger for its parent.
        return os.path.samefile(f"/proc/{pid}/exe", f"/proc/{int(status[_PARENT])}/exe")
    except OSError:
        return False


def _record_end(directory: str, pid: int, marker: Marker) -> None:
    """If only workers have marked regions, nothing else would tell how the program has ended."""
    if os.getpid() == pid and os.path.isdir(directory):
        marker._start()


def join(marker: Marker) -> None:
    if "PERFRT_LINEAGE" in os.environ:
        return
    try:
        pid = os.getpid()
        while _is_worker(pid):
            pid = int(_status(pid)[_PARENT])
        ticks = int(_status(pid)[_START])
        boot = int(_read("/proc/stat").partition(b"\nbtime ")[2].partition(b"\n")[0])
        out = os.path.abspath(os.environ.get("PERFRT_OUT") or "perfrt.out")
    except (OSError, ValueError, IndexError):
        return
    start = time.gmtime(boot + ticks // os.sysconf("SC_CLK_TCK"))
    mark = binascii.crc32(ascii((os.uname().nodename, pid, ticks)).encode())
    run = "%04d%02d%02d-%02d%02d%02d-%08x" % (*start[:6], mark)
    join_run(run.encode(), pid)
    atexit.register(_record_end, os.path.join(out, run), pid, marker)
