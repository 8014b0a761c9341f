"""Marks regions of Python code for perfrt, and reads its reports as tables."""

from ._regions import Region, begin, end, region
from ._tables import ReportError, load

__all__ = ["Region", "ReportError", "begin", "end", "load", "region"]
