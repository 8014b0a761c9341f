"""Each probe must give the same with a region for its decorator as with none."""

from __future__ import annotations

import asyncio
import functools
import inspect
import pickle
import sys
import threading
import types
import warnings
import weakref
from typing import Any, Callable

import perfrt

Decorator = Callable[[Any], Any]


class Doubler:
    factor = 2

    def __call__(self, value: int) -> int:
        return self.factor * value

    def count(self) -> Any:
        yield self.factor


def outcome(function: Any, *arguments: object) -> object:
    try:
        return function(*arguments)
    except BaseException as error:
        return repr(error)


def of_each_kind() -> list[Any]:
    def plain(a: Any, /, b: Any = 1, *rest: Any, c: Any = 2, **more: Any) -> Any:
        return a, b, rest, c, more

    def generator(a: Any, *, _perfrt_steps: Any = 1) -> Any:
        yield a

    async def coroutine(a: Any, BaseException: Any = 1) -> Any:
        return a

    async def stream(a: Any, b: Any = 1) -> Any:
        yield a

    return [plain, generator, coroutine, stream]


def probe_signatures(decorate: Decorator) -> object:
    tests = inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction
    functions = [decorate(function) for function in of_each_kind()]
    return functions[0](1, 2, 3, a=4), [
        (outcome(f), inspect.getfullargspec(f), f.__defaults__, [test(f) for test in tests])
        for f in functions
    ]


def probe_other_callables(decorate: Decorator) -> object:
    class Holder:
        double = decorate(Doubler())
        length = decorate(len)
        cached = decorate(functools.lru_cache(lambda self, value: value))
        static = decorate(staticmethod(abs))

    holder: Any = Holder()
    holder.double.factor = 3
    counts = decorate(Doubler().count), decorate(functools.partial(Doubler.count, Doubler()))
    return (
        [holder.double(1), holder.length("ab"), holder.cached(1), holder.cached(1)],
        [holder.static(-1), holder.cached.cache_info(), isinstance(holder.double, Doubler)],
        pickle.loads(pickle.dumps(holder.double))(2),
        [(inspect.isgeneratorfunction(count), list(count())) for count in counts],
    )


def probe_generator_exit(decorate: Decorator) -> object:
    def stubborn() -> Any:
        try:
            yield 1
        except GeneratorExit:
            try:
                yield 2
            except GeneratorExit:
                return 7

    steps = decorate(stubborn)()
    return next(steps), steps.throw(GeneratorExit()), steps.close()


def probe_arguments_are_let_go(decorate: Decorator) -> object:
    def generator(large: Any, *rest: Any, **more: Any) -> Any:
        del large, rest, more
        yield

    large = Doubler()
    reference, steps = weakref.ref(large), decorate(generator)(large, large, more=large)
    del large
    next(steps)
    return reference()


def probe_awaitable_generator(decorate: Decorator) -> object:
    def pause() -> Any:
        yield
        return 3

    async def main() -> Any:
        return await decorate(types.coroutine(pause))()

    return asyncio.run(main())


def room() -> int:
    try:
        return 1 + room()
    except RecursionError:
        return 0


def probe_recursion(decorate: Decorator) -> object:
    """At the bottom of each kind: the limit, and how much of it the last 100 levels have taken."""

    def bottom() -> Any:
        seen.append((sys.getrecursionlimit(), room()))
        return 0

    def call(depth: int) -> Any:
        return 1 + called(depth - 1) if depth else bottom()

    def cached(depth: int) -> Any:
        return 1 + proxied(depth - 1) if depth else bottom()

    def generate(depth: int) -> Any:
        return 1 + (yield from generated(depth - 1)) if depth else bottom()

    async def wait(depth: int) -> Any:
        return 1 + await awaited(depth - 1) if depth else bottom()

    async def stream(depth: int) -> Any:
        yield 1 + await streamed(depth - 1).__anext__() if depth else bottom()

    called, proxied, generated, awaited, streamed = map(
        decorate, (call, functools.lru_cache(0)(cached), generate, wait, stream)
    )
    warnings.filterwarnings("ignore", ".*was never awaited")  # one that the error has met
    results: list[object] = []
    sys.setrecursionlimit(300)
    for run in (
        called,
        proxied,
        lambda depth: next(generated(depth)),
        lambda depth: awaited(depth).send(None),
        lambda depth: streamed(depth).__anext__().send(None),
    ):
        seen: list[tuple[int, int]] = []
        before = room()
        results += [outcome(run, 2), outcome(run, 102), str(outcome(run, -1)).partition("(")[0]]
        results += [seen[1][0], seen[0][1] - seen[1][1], sys.getrecursionlimit(), room() - before]
    sys.setrecursionlimit(1000)
    return results


def probe_recursion_to_the_very_limit(decorate: Decorator) -> object:
    def call(depth: int) -> Any:
        return depth and 1 + called(depth - 1)

    called = decorate(call)
    sys.setrecursionlimit(300)
    result = called(room()) == room()
    sys.setrecursionlimit(1000)
    return result


def probe_limit_lowered_meanwhile(decorate: Decorator) -> object:
    def wait(depth: int) -> Any:
        if depth:
            return waiting(depth - 1)
        bottom.release()
        return lowered.acquire()

    waiting, bottom, lowered = decorate(wait), threading.Lock(), threading.Lock()
    bottom.acquire()
    lowered.acquire()
    results = []
    thread = threading.Thread(target=lambda: results.append(waiting(300)))
    sys.setswitchinterval(60)  # so that the thread is inside acquire() by then
    thread.start()
    bottom.acquire()
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        sys.setrecursionlimit(100)
    lowered.release()
    thread.join()
    sys.setrecursionlimit(1000)
    return results


def probe_warnings_name_the_caller(decorate: Decorator) -> object:
    def plain() -> None:
        warnings.warn("old", stacklevel=2)

    def generator() -> Any:
        yield warnings.warn("old", stacklevel=2)

    async def coroutine() -> None:
        warnings.warn("old", stacklevel=2)

    async def main() -> None:
        await decorate(coroutine)()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        decorate(plain)()
        next(decorate(generator)())
        outcome(main().send, None)
    return [(warning.filename, warning.lineno) for warning in caught]


for name, probe in list(globals().items()):
    if name.startswith("probe_"):
        bare, decorated = probe(lambda function: function), probe(perfrt.region(name))
        assert bare == decorated, (name, bare, decorated)
