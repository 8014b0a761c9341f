"""Regions by name, and as decorators."""

from __future__ import annotations

from typing import Any, Callable, TypeVar, cast

from . import _family
from ._decorators import decorate
from ._native import Marker, make_functions

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Names beyond these are looked up at each use, so that a counter in a name cannot fill the memory.
_MAX_KEPT_NAMES = 16384


class Region(Marker):
    """What region() gives. It may be kept, nested in itself and shared by threads."""

    __slots__ = ("_name", "_encoded")

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a region's name must be a str, not {type(name).__name__}")
        self._name = name
        self._encoded = name.encode("utf-8", "backslashreplace").replace(b"\0", b"\\x00")

    def __repr__(self) -> str:
        return f"perfrt.region({self._name!r})"

    def __reduce__(self) -> tuple[type[Region], tuple[str]]:
        return Region, (self._name,)

    def __call__(self, function: _Function) -> _Function:
        return cast(_Function, decorate(self, function))


class _Regions(dict[str, Region]):
    def __missing__(self, name: str) -> Region:
        made = Region(name)
        return self.setdefault(name, made) if len(self) < _MAX_KEPT_NAMES else made


def _name_or_function(given: Any) -> object:
    if callable(given) or isinstance(given, (staticmethod, classmethod)):
        function = getattr(given, "__func__", given)
        return _regions[getattr(function, "__qualname__", type(function).__qualname__)](given)
    if hasattr(type(given), "__get__"):
        raise TypeError(f"a region decorates a function: put it below @{type(given).__name__}")
    return _regions[given]


_regions = _Regions()
region, begin, end = make_functions(_regions, _name_or_function)
_family.join(Region("perfrt"))
