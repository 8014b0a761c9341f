"""Wraps a function in a region, and leaves it as like the original as Python allows.

The wrapper is compiled with the function's own parameters. So wrong arguments fail at the call,
also for a generator, and it can let go of each argument as it passes it on.
"""

from __future__ import annotations

import functools
import sys
import types
from typing import Any, AsyncGenerator, Callable, Generator

from ._native import Marker

_HAS_ARGS, _HAS_KEYWORDS, _IS_AWAITABLE = 0x4, 0x8, 0x100
_PLAIN, _GENERATOR, _COROUTINE, _STREAM = 0, 0x20, 0x80, 0x200

# The levels that wrappers add to the depth of a recursion. With one too many, an endless recursion
# would overflow the stack. Before 3.12 a call into C is a level too, though not always a throw().
_INTO_C = int(sys.version_info < (3, 12))

# With these two words in its file's name, a frame is not counted in a warning's `stacklevel`.
_FILE = "<perfrt.region, skipped like importlib._bootstrap>"

# `ticket is call()` holds the ticket for just as long as the call runs; see python/module.c.
# `$` stands for a prefix that no parameter has. A generator cannot use `yield from`, which turns a
# GeneratorExit into close() and loses what the function then yields or returns.
# The loops are doubled because a signal's exception can come from a loop's jump, too.
_SOURCES = {
    _PLAIN: """
    def wrapper({parameters}):
        $marker._enter_call({levels}) is ($result := $function({arguments}))
        return $result
    """,
    _GENERATOR: """
    def wrapper({parameters}):
        $steps = $Steps($marker, $function({arguments}))
        while True:
            try:
                while $steps.advance(frames=2):
                    try:
                        $steps.send((yield $steps.take()))
                    except $BaseException as $error:
                        $steps.throw($error)
                return $steps.take()
            except $BaseException as $error:
                if not $steps.pass_on($error):
                    raise
    """,
    _COROUTINE: """
    async def wrapper({parameters}):
        return await $Steps($marker, $function({arguments}))
    """,
    _STREAM: """
    async def wrapper({parameters}):
        $steps = $Stream($marker, $function({arguments}))
        try:
            while True:
                try:
                    while True:
                        $steps.asend((yield $steps.rest(await $steps)))
                except $BaseException as $error:
                    if not $steps.pass_on($error):
                        raise
        except $StopAsyncIteration:
            return
        except $BaseException:
            if $steps.is_at_yield():
                await $steps.generator.aclose()
            raise
    """,
}


class _Steps:
    """Runs a generator or coroutine, with the region open only meanwhile.

    Values pass through a list, so that no variable here keeps a large array alive.
    """

    __slots__ = ("_marker", "_inner", "_paused", "_goes_on", "_next", "_levels", "_value")

    def __init__(self, marker: Marker, inner: Any, goes_on: bool = False) -> None:
        self._marker, self._inner, self._goes_on = marker, inner, goes_on
        self._paused: list[object] = []
        self._next, self._levels = inner.send, _INTO_C
        self._value: list[object] = [None]

    def send(self, value: object) -> None:
        self._next, self._levels, self._value = self._inner.send, _INTO_C, [value]

    def throw(self, error: BaseException) -> None:
        self._next, self._levels, self._value = self._inner.throw, 0, [error]

    def take(self) -> object:
        return self._value.pop()

    def is_unfinished(self) -> bool:
        return any(getattr(self._inner, name, None) for name in ("gi_frame", "cr_frame"))

    def pass_on(self, error: BaseException) -> bool:
        """Throws in what was raised outside the function, such as an interrupt in the wrapper.

        It declines if the like is still waiting, as a RecursionError would come up for ever.
        """
        if not self.is_unfinished() or type(error) in map(type, self._value):
            return False
        self.throw(error)
        return True

    def advance(self, frames: int) -> bool:
        """Whether take() then gives a yielded value, and not the result.

        `frames` are those from the wrapper's to this one.
        """
        resume, levels, value = self._marker._resume, frames + self._levels, self._value
        try:
            resume(levels, self._paused, self._goes_on) is (yielded := self._next(value.pop()))
            value.append(yielded)
            return True
        except StopIteration as result:
            value.append(result.value)
            return False

    def __await__(self) -> Generator[object, object, object]:
        while True:
            try:
                while self.advance(frames=3):
                    try:
                        self.send((yield self.take()))
                    except BaseException as error:
                        self.throw(error)
                return self.take()
            except BaseException as error:
                if not self.pass_on(error):
                    raise


class _Stream(_Steps):
    """Awaiting it runs an asynchronous generator up to its next yield."""

    __slots__ = ("generator",)

    def __init__(self, marker: Marker, generator: Any) -> None:
        self.generator = generator
        super().__init__(marker, _first_step(generator), goes_on=True)

    def asend(self, value: object) -> None:
        self._inner = self.generator.asend(value)
        self.send(None)

    def throw(self, error: BaseException) -> None:
        # athrow() would hold the error, whose traceback holds this object: a cycle.
        if self._inner is None or self.is_at_yield():
            self._inner = self.generator.asend(None)
        super().throw(error)

    def rest(self, yielded: object) -> object:
        """Lets go of the finished step, which holds the value that was sent."""
        self._inner = self._next = None
        return yielded

    def is_unfinished(self) -> bool:
        return self._inner is None or bool(getattr(self.generator, "ag_frame", None))

    def is_at_yield(self) -> bool:
        return self.is_unfinished() and getattr(self.generator, "ag_await", None) is None


for _method in (_Steps.advance, _Steps.__await__):
    _method.__code__ = _method.__code__.replace(co_filename=_FILE)


def _first_step(generator: AsyncGenerator[Any, Any]) -> Any:
    """Hides the generator from the event loop, which would close it and its wrapper at once."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _signature(code: types.CodeType) -> tuple[str, str]:
    """As source text: the parameters, and the arguments that pass them on and clear them."""

    def moved(name: str) -> str:
        return f"({name}, {name} := None)[0]"

    names = iter(code.co_varnames)
    parameters = [next(names) for _ in range(code.co_argcount)]
    keywords = [next(names) for _ in range(code.co_kwonlyargcount)]
    arguments = [moved(name) for name in parameters]
    if code.co_posonlyargcount:
        parameters.insert(code.co_posonlyargcount, "/")
    if code.co_flags & _HAS_ARGS:
        parameters.append(f"*{(name := next(names))}")
        arguments.append(f"*{moved(name)}")
    elif keywords:
        parameters.append("*")
    parameters += keywords
    arguments += [f"{name}={moved(name)}" for name in keywords]
    if code.co_flags & _HAS_KEYWORDS:
        parameters.append(f"**{(name := next(names))}")
        arguments.append(f"**{moved(name)}")
    return ", ".join(parameters), ", ".join(arguments)


@functools.lru_cache(maxsize=1024)
def _factory(
    kind: int, levels: int, parameters: str, arguments: str
) -> Callable[[Marker, object], Any]:
    prefix = "_perfrt_"
    while prefix in parameters:
        prefix += "_"
    scope: dict[str, Any] = {"__name__": __name__}
    used: Any
    for used in (_Steps, _Stream, BaseException, StopAsyncIteration):
        scope[prefix + used.__name__.lstrip("_")] = used
    source = f"def make($marker, $function):{_SOURCES[kind]}return wrapper".replace("$", prefix)
    source = source.format(levels=levels, parameters=parameters, arguments=arguments)
    exec(compile(source, _FILE, "exec", dont_inherit=True), scope)
    make: Callable[[Marker, object], Any] = scope["make"]
    return make


def _wrap(marker: Marker, function: object, code: object, signature: tuple[str, str]) -> Any:
    flags = getattr(code, "co_flags", 0)
    kind = flags & (_GENERATOR | _COROUTINE | _STREAM)
    levels = 1 if type(function) is types.FunctionType else 1 + _INTO_C
    wrapper = _factory(kind, levels, *signature)(marker, function)
    return types.coroutine(wrapper) if flags & _IS_AWAITABLE else wrapper


class _Proxy:
    """Stands for a callable that is no Python function, with its attributes and way of binding."""

    __slots__ = ("__wrapped__", "_perfrt_marker", "_perfrt_call", "__weakref__")

    def __init__(self, marker: Marker, inner: Any) -> None:
        code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
        call = _wrap(marker, inner, code, ("*args, **keywords", "*args, **keywords"))
        for name, value in zip(_Proxy.__slots__, (inner, marker, call)):
            object.__setattr__(self, name, value)

    # This leaves no frame of its own on the stack.
    __call__: Any = property(lambda self: object.__getattribute__(self, "_perfrt_call"))

    def __getattribute__(self, name: str) -> Any:
        is_own = name in _Proxy.__slots__ or name in ("__call__", "__get__", "__reduce_ex__")
        if is_own:
            return object.__getattribute__(self, name)
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __get__(self, instance: object, owner: type | None = None) -> object:
        inner = self.__wrapped__
        bind = getattr(type(inner), "__get__", None)
        bound = bind(inner, instance, owner) if bind else inner
        if isinstance(bound, types.MethodType) and bound.__func__ is inner:
            return types.MethodType(self, bound.__self__)
        return self if bound is inner else decorate(self._perfrt_marker, bound)

    def __reduce_ex__(self, protocol: object) -> Any:
        """By name if that leads here, as for a function."""
        name = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(getattr(self, "__module__", ""))
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (decorate, (self._perfrt_marker, self.__wrapped__))


def decorate(marker: Marker, function: Any) -> Any:
    kind = type(function)
    if kind is types.FunctionType:
        wrapper = _wrap(marker, function, function.__code__, _signature(function.__code__))
        wrapper.__code__ = wrapper.__code__.replace(co_name=function.__code__.co_name)
        wrapper.__defaults__ = function.__defaults__
        wrapper.__kwdefaults__ = function.__kwdefaults__
        return functools.update_wrapper(wrapper, function)
    if issubclass(kind, (staticmethod, classmethod)):
        return kind(decorate(marker, function.__func__))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"a region decorates a function, not {function!r}")
    if kind is types.MethodType and not isinstance(function.__func__, type):
        return kind(decorate(marker, function.__func__), function.__self__)
    if kind is functools.partial and not isinstance(function.func, type):
        wrapper = kind(decorate(marker, function.func), *function.args, **function.keywords)
        vars(wrapper).update(vars(function))
        return wrapper
    return _Proxy(marker, function)
