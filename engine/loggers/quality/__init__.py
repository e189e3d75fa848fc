"""Finds the readings that are not to be believed."""

from .checking import check_quality
from .flags import REASONS, Flag, Quality
from .jumps import Jumps, find_jumps

__all__ = ["REASONS", "Flag", "Jumps", "Quality", "check_quality", "find_jumps"]
