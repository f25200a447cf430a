"""cuguard's checkpoints for Python. In a process that is not being checked, they find nothing."""

from .checks import (
    Checkpoint,
    Finding,
    FindingsError,
    Peak,
    checked,
    expected,
    is_active,
    keep_until_exit,
)

__all__ = [
    "Checkpoint",
    "Finding",
    "FindingsError",
    "Peak",
    "checked",
    "expected",
    "is_active",
    "keep_until_exit",
]
