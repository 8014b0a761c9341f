"""pair.py class|region|calls|generator|decorated: nanoseconds for an empty block."""

import sys
import time
from typing import Iterator

import perfrt

COUNT = 100_000


class Empty:
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        pass


def of_class() -> None:
    empty = Empty()
    for _ in range(COUNT):
        with empty:
            pass


def of_region() -> None:
    for _ in range(COUNT):
        with perfrt.region("x"):
            pass


def of_calls() -> None:
    for _ in range(COUNT):
        perfrt.begin("x")
        perfrt.end("x")


def of_generator() -> None:
    def generator() -> Iterator[None]:
        for _ in range(COUNT):
            with perfrt.region("x"):
                pass
        yield

    next(generator())


@perfrt.region
def decorated(value: int) -> None:
    pass


def of_decorated() -> None:
    for index in range(COUNT):
        decorated(index)


def measure() -> float:
    start = time.perf_counter_ns()
    globals()[f"of_{sys.argv[1]}"]()
    return (time.perf_counter_ns() - start) / COUNT


print(f"{min(measure() for _ in range(3)):.1f}")
