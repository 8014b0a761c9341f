"""Regions by name, and as decorators."""

from __future__ import annotations

import functools
import sys
import types
from typing import Any, AsyncGenerator, Callable, Generator, TypeVar, cast

from ._native import Marker, make_functions

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Steps = Generator[Any, Any, Any]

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
        return cast(_Function, _decorate(self, function))


def _decorate(marker: Region, function: Any) -> Any:
    import inspect  # slow to import, and only decorators need it

    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(_decorate(marker, function.__func__))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"a region decorates a function, not {function!r}")

    def call(*args: Any, **kwargs: Any) -> Any:
        with marker:
            return function(*args, **kwargs)

    def generate(*args: Any, **kwargs: Any) -> _Steps:
        return (yield from _drive(marker, function(*args, **kwargs), []))

    async def wait(*args: Any, **kwargs: Any) -> Any:
        return await _drive(marker, function(*args, **kwargs), [])

    async def stream(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        inner = function(*args, **kwargs)
        paused: list[object] = []
        step = _first_step(inner)
        while True:
            try:
                value = [await _drive(marker, step, paused, goes_on=True)]
            except StopAsyncIteration:
                return
            try:
                step = inner.asend((yield value.pop()))
            except BaseException as error:
                step = inner.athrow(error)

    wrapper: Any = call
    if inspect.isasyncgenfunction(function):
        wrapper = stream
    elif inspect.iscoroutinefunction(function):
        wrapper = wait
    elif inspect.isgeneratorfunction(function):
        code = getattr(function, "__code__", None)
        is_awaitable = code and code.co_flags & inspect.CO_ITERABLE_COROUTINE
        wrapper = types.coroutine(generate) if is_awaitable else generate
    return functools.wraps(function)(wrapper)


def _first_step(generator: AsyncGenerator[Any, Any]) -> Any:
    """Hides the generator from the event loop, which would close it and its wrapper at once."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


@types.coroutine
def _drive(marker: Region, steps: Any, paused: list[object], goes_on: bool = False) -> Any:
    """Like `yield from steps`, with the region open only while they run.

    With `goes_on`, their end is an asynchronous generator's yield. Values pass through lists, so
    that no variable here keeps a large array alive.
    """
    advance, given = steps.send, [None]
    while True:
        stop = marker._finish
        try:
            marker._resume(paused)
            paused.clear()
            yielded = [advance(given.pop())]
            stop = marker._suspend
        except StopIteration as result:
            if goes_on:
                stop = marker._suspend
            return result.value
        finally:
            stop(paused)
        try:
            advance, given = steps.send, [(yield yielded.pop())]
        except BaseException as error:
            advance, given = steps.throw, [cast(Any, error)]


class _Regions(dict[str, Region]):
    def __missing__(self, name: str) -> Region:
        made = Region(name)
        return self.setdefault(name, made) if len(self) < _MAX_KEPT_NAMES else made


def _name_or_function(given: Any) -> object:
    if callable(given) or isinstance(given, (staticmethod, classmethod)):
        function = getattr(given, "__func__", given)
        return _regions[getattr(function, "__qualname__", type(function).__qualname__)](given)
    return _regions[given]


_regions = _Regions()
region, begin, end = make_functions(_regions, _name_or_function)
