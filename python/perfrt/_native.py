"""Loads the compiled part, python/module.c."""

import ctypes
import os

_library = ctypes.PyDLL(
    os.path.join(os.path.dirname(os.path.abspath(__file__)), "libperfrt-python.so")
)
_object = ctypes.py_object

Marker = ctypes.PYFUNCTYPE(_object, _object, ctypes.c_size_t)(("perfrt_python_type", _library))(
    None, object.__basicsize__
)
make_functions = ctypes.PYFUNCTYPE(_object, _object, _object)(("perfrt_python_functions", _library))
join_run = ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int)(("perfrt_python_join", _library))
