"""Each probe must give the same with a region for its decorator as with none."""

from __future__ import annotations

import asyncio
import functools
import inspect
import pickle
import sys
import types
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


def probe_recursion(decorate: Decorator) -> object:
    def call(depth: int) -> Any:
        return depth and 1 + decorated[0](depth - 1)

    def generate(depth: int) -> Any:
        return depth and 1 + (yield from decorated[1](depth - 1))

    async def wait(depth: int) -> Any:
        return depth and 1 + await decorated[2](depth - 1)

    decorated = [decorate(function) for function in (call, generate, wait)]
    runs = decorated[0], lambda n: next(decorated[1](n)), lambda n: decorated[2](n).send(None)
    results = []
    for run in runs:
        sys.setrecursionlimit(150)
        results += [outcome(run, 130), str(outcome(run, -1)).partition("(")[0]]
    sys.setrecursionlimit(1000)
    return results


for name, probe in list(globals().items()):
    if name.startswith("probe_"):
        bare, decorated = probe(lambda function: function), probe(perfrt.region(name))
        assert bare == decorated, (name, bare, decorated)
