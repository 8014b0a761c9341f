"""Loads the compiled part, python/module.c."""

import ctypes
import os

_library = ctypes.PyDLL(
    os.path.join(os.path.dirname(os.path.abspath(__file__)), "libperfrt-python.so")
)
_object = ctypes.py_object
_thread_state = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int))(
    ("PyThreadState_Get", ctypes.pythonapi)
)


def _state_at(depth: int) -> list[int]:
    return _state_at(depth - 1) if depth else _thread_state()[:32]


def _find_depth() -> tuple[int, int]:
    """The int of the thread's state that follows the depth, and its step; see python/depth.h."""
    found = [
        (index, step)
        for index, (first, second, third) in enumerate(zip(*map(_state_at, (0, 1, 4))))
        for step in (1, -1)
        if (second - first, third - first) == (step, 4 * step)
    ]
    return found[0] if len(found) == 1 else (0, 0)


Marker, Marker._import = ctypes.PYFUNCTYPE(
    _object, _object, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int
)(("perfrt_python_type", _library))(None, object.__basicsize__, *_find_depth())
make_functions = ctypes.PYFUNCTYPE(_object, _object, _object)(("perfrt_python_functions", _library))
join_run = ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int)(("perfrt_python_join", _library))
