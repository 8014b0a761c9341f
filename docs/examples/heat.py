"""Heat spreads along a rod. Try: perfrt run python3 heat.py"""

from typing import Iterator

import perfrt


@perfrt.region("solve")
def steps(rod: list[float], count: int) -> Iterator[list[float]]:
    for _ in range(count):
        rod = [rod[0], *((left + right) / 2 for left, right in zip(rod, rod[2:])), rod[-1]]
        yield rod


with perfrt.region("setup"):
    start = [100.0] + [0.0] * 9999

for state in steps(start, 200):
    with perfrt.region("measure"):
        heat = sum(state)
print(f"heat {heat:.1f}")
