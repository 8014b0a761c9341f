"""cases.py [NAME...]: each case marks regions in a process of its own, and checks its report.

Times are compared with clock readings inside and around the regions.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import gc
import importlib
import inspect
import itertools
import multiprocessing
import os
import pickle
import resource
import subprocess
import sys
import threading
import time
import warnings
import weakref
from typing import Any, AsyncGenerator, Callable, Generator, Iterator

import perfrt

NAP = 0.005


def rows() -> list[dict[str, Any]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return perfrt.load()["regions"]


def expect_calls(expected: dict[str, int]) -> None:
    calls: dict[str, int] = {}
    for row in rows():
        path = "/".join(row["path"])
        calls[path] = calls.get(path, 0) + row["unavailable.calls.at_least" if row["loss"] else "calls"]
    assert calls == expected, calls


def expect_time(name: str, least: float, most: float) -> None:
    seconds = sum(row["time"] for row in rows() if row["name"] == name)
    assert least * 0.98 <= seconds <= most * 1.02, (name, least, seconds, most)


def nap() -> float:
    start = time.perf_counter()
    time.sleep(NAP)
    return time.perf_counter() - start


@perfrt.region
def recurse(depth: int) -> None:
    if not depth:
        raise KeyError
    recurse(depth - 1)


def case_blocks() -> None:
    start = time.perf_counter()
    with perfrt.region("setup"):
        inside = nap()
    around = time.perf_counter() - start
    perfrt.begin("solve")
    try:
        pickle.loads(pickle.dumps(recurse))(1)
    except KeyError:
        perfrt.end("solve")
    expect_calls({"setup": 1, "solve": 1, "solve/recurse": 1, "solve/recurse/recurse": 1})
    expect_time("setup", inside, around)


def case_deep_recursion() -> None:
    sys.setrecursionlimit(1200)
    with contextlib.suppress(RecursionError):
        recurse(-1)
    with perfrt.region("after"):
        pass
    assert [row["path"] for row in rows() if row["name"] == "after"] == [("after",)]
    assert not any(row["open"] for row in rows())


def recursions() -> list[Callable[[int], object]]:
    """Of each kind that uses the C stack. A negative depth has no end."""

    def cached(depth: int) -> object:
        return depth and proxied(depth - 1)

    def generate(depth: int) -> Any:
        yield from generated(depth - 1) if depth else ()

    async def wait(depth: int) -> object:
        return depth and await awaited(depth - 1)

    deep: Callable[[Any], Any] = perfrt.region("deep")
    proxied, generated, awaited = map(deep, (functools.lru_cache(0)(cached), generate, wait))
    return [
        proxied,
        lambda depth: list(generated(depth)),
        lambda depth: list(awaited(depth).__await__()),
    ]


def case_full_stack() -> None:
    stopped = []

    def overflow() -> None:
        for run in recursions():
            run(50)
            try:
                run(-1)
            except RecursionError:
                stopped.append(run)

    warnings.filterwarnings("ignore", ".*was never awaited")
    sys.setrecursionlimit(100_000)
    threading.stack_size(512 << 10)
    thread = threading.Thread(target=overflow)
    thread.start()
    thread.join()
    limits = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, limits[1]))
    overflow()
    assert len(stopped) == 6
    if sys.version_info < (3, 14):  # which keeps to the size that it has first seen
        resource.setrlimit(resource.RLIMIT_STACK, limits)
        recursions()[0](600)
    assert not any(row["open"] for row in rows())


def case_exception_at_every_instruction() -> None:
    def room() -> int:
        try:
            return 1 + room()
        except RecursionError:
            return 0

    def trace(frame: Any, event: str, argument: object) -> Any:
        # With both, Python 3.9 would go on tracing after the exception.
        frame.f_trace_opcodes, frame.f_trace_lines = True, sys.version_info >= (3, 11)
        if next(events) == fatal:
            raise KeyboardInterrupt
        return trace

    warnings.filterwarnings("ignore", ".*was never awaited")
    before = room()
    for run in recursions():
        for fatal in itertools.count():
            events = itertools.count()
            try:
                sys.settrace(trace)
                run(1)
                sys.settrace(None)
                break
            except KeyboardInterrupt:
                with perfrt.region("after"):
                    pass
    assert room() == before
    assert {row["path"] for row in rows()} == {("deep",), ("deep", "deep"), ("after",)}
    assert not any(row["open"] or row["loss"] for row in rows())


def finish(awaitable: Any) -> None:
    for _ in awaitable.__await__():
        pass


def case_interrupted_wrappers() -> None:
    held: list[None] = []

    @perfrt.region
    def generate() -> Iterator[None]:
        held.append(None)
        try:
            yield from (None, None)
        finally:
            held.pop()

    @perfrt.region
    async def wait() -> None:
        held.append(None)
        try:
            await asyncio.sleep(0)
        finally:
            held.pop()

    @perfrt.region
    async def stream() -> AsyncGenerator[None, None]:
        held.append(None)
        try:
            await asyncio.sleep(0)
            yield None
            yield None
        finally:
            held.pop()

    async def consume() -> None:
        steps = stream()
        await steps.asend(None)
        await steps.asend(None)
        await steps.aclose()

    def trace(frame: Any, event: str, argument: object) -> Any:
        # These are places at which Python runs a signal's handler.
        is_ours = frame.f_globals["__name__"] == "perfrt._decorators"
        is_call = event == "c_return" or event == "call" and frame.f_code.co_flags & 0x2A0 == 0
        if is_ours and is_call and next(events) == fatal:
            raise KeyboardInterrupt

    warnings.filterwarnings("ignore", ".*was never awaited")
    runs: Any = (lambda: list(generate()), lambda: finish(consume()), lambda: finish(wait()))
    for run in runs:
        for fatal in itertools.count():
            events = itertools.count()
            try:
                sys.setprofile(trace)
                run()
                sys.setprofile(None)
                break
            except KeyboardInterrupt:
                assert not held, fatal
        assert 10 < fatal == next(events)


def case_streams_keep_nothing_alive() -> None:
    alive: weakref.WeakSet[threading.Event] = weakref.WeakSet()

    def large() -> object:
        alive.add(made := threading.Event())
        return made

    @perfrt.region
    async def stream(local: object) -> AsyncGenerator[None, object]:
        while True:
            yield None

    gc.disable()
    steps = stream(large())
    finish(steps.asend(None))
    finish(steps.asend(large()))
    assert len(alive) == 1
    finish(steps.aclose())
    del steps
    assert not alive


INTERPRETERS_WORK = """
import perfrt

@perfrt.region
def steps():
    with perfrt.region("block"):
        yield

for _ in range(200):
    exec("def fresh():\\n with perfrt.region('fresh'): yield from steps()\\nlist(fresh())")
"""


def case_interpreters() -> None:
    if sys.version_info < (3, 14):
        return
    interpreters = importlib.import_module("concurrent.interpreters")

    def work() -> None:
        for _ in range(2):
            with contextlib.closing(interpreters.create()) as other:
                other.exec(INTERPRETERS_WORK)
            exec(INTERPRETERS_WORK, {})

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    work()
    expect_calls({"fresh": 2400, "fresh/steps": 4800, "fresh/steps/block": 4800})


def case_names() -> None:
    for name in ("größe", "=1+1", "a\0b", "a\0c", "\udc80", "", "x" * 20000):
        with perfrt.region(name):
            pass
    expect_calls({"größe": 1, "=1+1": 1, "a\\x00b": 1, "a\\x00c": 1, "\\udc80": 1})
    assert all(row["loss"] for row in rows())
    wrong: Any
    call: Any
    for wrong in (b"bytes", None, []):
        for call in (perfrt.region, perfrt.begin, perfrt.end):
            try:
                call(wrong)
            except TypeError:
                continue
            raise AssertionError(wrong)
    for wrong in (functools.cached_property(repr), property(repr)):
        try:
            perfrt.region(wrong)
        except TypeError as error:
            assert f"below @{type(wrong).__name__}" in str(error)
        else:
            raise AssertionError(wrong)


def case_threads() -> None:
    def work() -> None:
        for index in range(5000):
            with perfrt.region("outer"), perfrt.region(f"inner{index % 2}"):
                pass

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    expect_calls({"outer": 20000, "outer/inner0": 10000, "outer/inner1": 10000})


def worker(name: str, done: Any) -> None:
    with perfrt.region(name):
        pass
    if not done:
        os._exit(0)
    done.send(None)
    time.sleep(60)


def case_workers() -> None:
    methods = ("fork", "spawn", "forkserver")
    with perfrt.region("parent"):
        for method in methods:
            context: Any = multiprocessing.get_context(method)
            receiver, sender = context.Pipe()
            workers = [context.Process(target=worker, args=(method, end)) for end in (None, sender)]
            for process in workers:
                process.start()
            receiver.recv()
            workers[1].terminate()
            for process in workers:
                process.join()
    expect_calls({"parent": 1, **dict.fromkeys(methods, 2)})


def case_generators() -> None:
    naps = []

    @perfrt.region("echo")
    def echo(value: object) -> Generator[object, object, str]:
        with perfrt.region("block"):
            try:
                while True:
                    naps.append(nap())
                    value = yield value
            except KeyError:
                return "thrown"

    assert inspect.isgeneratorfunction(echo)
    assert list(inspect.signature(echo).parameters) == ["value"]
    start = time.perf_counter()
    thrown, closed = echo(1), echo(2)
    assert (next(thrown), next(closed), thrown.send(3)) == (1, 2, 3)
    with perfrt.region("between"):
        suspended = nap()
    closed.close()
    try:
        thrown.throw(KeyError())
    except StopIteration as stop:
        assert stop.value == "thrown"
    running = time.perf_counter() - start - suspended
    expect_calls({"echo": 5, "echo/block": 5, "between": 1})
    expect_time("echo", sum(naps), running)
    expect_time("block", sum(naps), running)


def case_coroutines() -> None:
    naps, suspended, closed, errors = [], [], [], []

    async def helper() -> None:
        with perfrt.region("block"):
            await asyncio.sleep(0)
            naps.append(nap())

    @perfrt.region("task")
    async def task() -> int:
        await helper()
        return 7

    @perfrt.region("stream")
    async def stream() -> AsyncGenerator[object, object]:
        try:
            with perfrt.region("block"):
                yield (yield 1)
        finally:
            await asyncio.sleep(0)
            closed.append(True)

    async def other() -> None:
        suspended.append(nap())

    unfinished = stream()

    async def main() -> None:
        asyncio.get_running_loop().set_exception_handler(lambda _, error: errors.append(error))
        assert [await unfinished.asend(None), await unfinished.asend(2)] == [1, 2]
        assert list(await asyncio.gather(task(), task(), other()))[:2] == [7, 7]

    assert inspect.iscoroutinefunction(task) and inspect.isasyncgenfunction(stream)
    start = time.perf_counter()
    asyncio.run(main())
    running = time.perf_counter() - start - sum(suspended)
    assert closed and not errors, errors
    expect_calls({"task": 4, "task/block": 4, "stream": 4, "stream/block": 3})
    expect_time("task", sum(naps), running)


@contextlib.contextmanager
def lent(name: str) -> Iterator[None]:
    with perfrt.region(name):
        yield


def case_context_managers() -> None:
    @contextlib.asynccontextmanager
    async def awaited() -> AsyncGenerator[None, None]:
        with lent("awaited"):
            yield

    async def main() -> None:
        async with awaited():
            await asyncio.sleep(0)
            with perfrt.region("body"):
                pass

    with lent("lent"):
        asyncio.run(main())
    expect_calls({"lent": 1, "lent/awaited": 1, "lent/awaited/body": 1})
    assert not any(row["loss"] for row in rows())


def case_interrupted_blocks() -> None:
    async def task(block: Callable[[str], Any]) -> None:
        with block("task"):
            await asyncio.sleep(0)
            with perfrt.region("after"):
                pass

    async def main() -> None:
        await asyncio.gather(task(perfrt.region), task(lent), task(perfrt.region))

    with perfrt.region("task"):
        asyncio.run(main())
    expect_calls({"task": 1, "task/task": 0, "task/after": 3})
    with warnings.catch_warnings(record=True) as caught:
        process = perfrt.load()["processes"][0]
    assert "lower bounds: some calls were dropped" in str(caught[0].message)
    assert {row[name] for row in rows() for name in ("calls", "time", "self_time")} == {None}
    assert (process["dropped_calls"], process["unmatched_ends"]) == (3, 0), process
    assert "'task' was suspended" in str(process["warnings"]) and process["loss"]


def case_transparency() -> None:
    __import__("transparency")
    assert {"probe_other_callables", "probe_generator_exit"} <= {row["name"] for row in rows()}


def main() -> None:
    if len(sys.argv) == 2:
        globals()[f"case_{sys.argv[1]}"]()
        return
    for name in sys.argv[1:] or [name[5:] for name in globals() if name.startswith("case_")]:
        environment = {**os.environ, "PERFRT_OUT": os.path.abspath(name)}
        subprocess.run([sys.executable, "-Xdev", __file__, name], env=environment, check=True)


if __name__ == "__main__":
    main()
