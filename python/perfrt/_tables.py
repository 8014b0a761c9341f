"""The report's JSON as flat tables. What only load() needs is imported there: it is slow."""

from __future__ import annotations

import os
import warnings
from typing import Any, Iterable

Row = dict[str, Any]

# These are there even when they have no rows.
_TABLES = ("runs", "processes", "threads", "regions", "functions", "findings")


class ReportError(Exception):
    """There are no such results, or no tool to read them."""


def load(
    directory: str | os.PathLike[str] | None = None, run: str | Iterable[str] | None = None
) -> dict[str, list[Row]]:
    """Gives the report's tables by name, each a list of rows for pandas.DataFrame().

    `directory` is $PERFRT_OUT or perfrt.out by default. `run` is a name, an id, a shell pattern or
    "all", or several of those; without it the latest run is read. What was not measured, or only
    in part, is None; a RuntimeWarning says if that leaves sums over regions short.
    """
    place = [] if directory is None else [os.path.abspath(directory)]
    choices: list[list[str]] = [[]]
    if run is not None:
        wanted = [f"--run={name}" for name in ([run] if isinstance(run, str) else run)]
        if not wanted:
            raise ReportError("the list of runs is empty")
        choices = [[f"--run={row['id']}"] for row in _report([*place, "--list", *wanted])["runs"]]

    tables: dict[str, list[Row]] = {name: [] for name in _TABLES}
    for choice in choices:
        _add_run(tables, _report(place + choice))
    for name, rows in tables.items():
        columns = dict.fromkeys(column for row in rows for column in row)
        tables[name] = [{**columns, **row} for row in rows]
    causes = {row.get("unavailable.time.reason") or row["loss"] for row in tables["regions"]}
    causes.update(row["loss"] for row in tables["processes"])
    if causes - {None}:
        warnings.warn(
            f"sums over regions are lower bounds: {'; '.join(sorted(causes - {None}))}. The columns "
            "unavailable.NAME.at_least hold what is known",
            RuntimeWarning,
            stacklevel=2,
        )
    return tables


def _tool() -> str:
    import shutil

    beside = os.path.normpath(os.path.join(os.path.realpath(__file__), "../../../../../bin"))
    tool = shutil.which("perfrt-report", path=beside) or shutil.which("perfrt-report")
    if not tool:
        raise ReportError(
            "perfrt-report is not on PATH, and pip does not install it; run `make install` in "
            "perfrt's sources, and add the prefix's bin to PATH"
        )
    return tool


def _report(arguments: list[str]) -> Any:
    import json
    import subprocess

    # Under `perfrt run`, the tool would otherwise add itself to the results that it reads.
    done = subprocess.run(
        [_tool(), "--format=json", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**os.environ, "PERFRT_DISABLE": "1"},
    )
    message = done.stderr.decode(errors="replace").strip()
    try:
        report = json.loads(done.stdout)
    except ValueError:
        raise ReportError(message or f"perfrt-report ended with status {done.returncode}") from None
    if done.returncode:
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return report


def _columns(members: Row, prefix: str = "") -> Row:
    row: Row = {}
    for name, value in members.items():
        if isinstance(value, dict):
            row.update(_columns(value, f"{prefix}{name}."))
        else:
            row[prefix + name] = tuple(value) if name == "path" and type(value) is list else value
    return row


def _region_columns(region: Row, loss: str | None) -> Row:
    """The JSON tells only once, for the process, that calls may be missing."""
    if loss:
        sums = [(region, name) for name in ("calls", "time", "self_time")]
        for members, name in sums + [(region["counts"], name) for name in region["counts"]]:
            if members[name] is not None:
                bound = {"reason": loss, "remedy": None, "at_least": members[name]}
                region.setdefault("unavailable", {})[name] = bound
                members[name] = None
    return _columns(region)


def _add_run(tables: dict[str, list[Row]], report: Row) -> None:
    run = report.pop("run")
    of_run = {"run": run["name"], "run_id": run["id"]}
    for process in report.pop("processes"):
        of_process = {**of_run, **{name: process[name] for name in ("host", "pid", "rank")}}
        of_process.update(process=len(tables["processes"]), loss=process.get("loss"))
        for thread in process.pop("threads"):
            of_thread = {**of_process, "thread": thread.pop("index"), "tid": thread["tid"]}
            for region in thread.pop("regions"):
                tables["regions"].append({**of_thread, **_region_columns(region, process.get("loss"))})
            tables["threads"].append({**of_thread, **_columns(thread)})
        tables["processes"].append({**of_process, **_columns(process)})
    for name, value in report.items():
        if isinstance(value, list):
            tables.setdefault(name, []).extend({**of_run, **_columns(row)} for row in value)
        elif name != "schema":
            run[name] = value
    tables["runs"].append({**of_run, **_columns(run)})
