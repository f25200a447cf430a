"""Judges a stretch of a program: its findings, what it leaves behind, and its peak."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .library import Handler, table


@dataclass(frozen=True)
class Finding:
    kind: str
    file: str
    line: int
    text: str
    """The finding as the report prints it."""


class FindingsError(AssertionError):
    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(finding.text for finding in self.findings)


def is_active() -> bool:
    """Whether this process is being checked."""
    return table is not None


class Checkpoint:
    """A moment in the run. Its methods are about all that has happened since, in any thread."""

    def __init__(self) -> None:
        self._moment = table.checkpoint() if table else None

    def claim_leaks(self) -> None:
        """Makes findings of the blocks and handles that are still alive. Tensors are neither."""
        if table and table.growth_since(self._moment).resources:
            gc.collect()
            table.claim_leaks_since(self._moment)

    def claim_tensors(self) -> None:
        """Makes findings of the tensors that are still alive."""
        if table and table.tensors_since(self._moment).resources:
            gc.collect()
            table.claim_tensors_since(self._moment)

    def findings(self) -> list[Finding]:
        """Waits for the kernels, and returns what fails the run and is not suppressed."""
        found: list[Finding] = []

        def add(pointer: Any, _data: Any) -> None:
            raw = pointer.contents
            text = raw.text.decode(errors="backslashreplace")
            found.append(Finding(raw.kind.decode(), os.fsdecode(raw.file), raw.line, text))

        if table:
            table.errors_since(self._moment, Handler(add), None)
        return found

    def expect(self, kind: str) -> int:
        """Takes the findings of one kind out of the report, and counts them."""
        return int(table.expect_since(self._moment, kind.encode())) if table else 0

    def mark_shown(self) -> None:
        """The report at exit then only counts the findings."""
        if table:
            table.mark_shown_since(self._moment)


class Peak:
    """Measures how far the device memory in use rises above what it is at the start."""

    def __init__(self, limit: int | None = None) -> None:
        if limit is not None and (not isinstance(limit, (int, float)) or limit < 0):
            raise ValueError(f"a peak is a number of bytes, such as 64 << 20, not {limit!r}")
        self.limit = limit
        self.bytes = 0

    def __enter__(self) -> Peak:
        if table:
            self._start = table.bytes_in_use()
            self._outer_peak = table.exchange_peak_in_use(self._start)
        return self

    def __exit__(self, *_exception: object) -> None:
        if table:
            peak = table.exchange_peak_in_use(0)
            table.exchange_peak_in_use(max(peak, self._outer_peak))
            self.bytes = peak - self._start

    def findings(self) -> list[Finding]:
        if self.limit is None or self.bytes <= self.limit:
            return []
        text = (
            f"error: over-budget: device memory in use rose by {self.bytes:,} B, "
            f"and {self.limit:,.0f} B are allowed\n"
            "  fix: run this alone under cuguard --html FILE, which shows the holders at the peak\n"
        )
        return [Finding("over-budget", "", 0, text)]


@contextmanager
def checked(*, no_tensors_left: bool = False, max_peak: int | None = None) -> Iterator[Peak]:
    """Raises FindingsError at its end if the code inside had a finding, or leaked."""
    start = Checkpoint()
    with Peak(max_peak) as peak:
        yield peak
    start.claim_leaks()
    if no_tensors_left:
        start.claim_tensors()
    if findings := start.findings() + peak.findings():
        raise FindingsError(findings)


@contextmanager
def expected(kind: str) -> Iterator[None]:
    """The code inside must have a finding of this kind, which then fails nothing."""
    start = Checkpoint()
    yield
    if kind == "leak":
        start.claim_leaks()
    if is_active() and start.expect(kind) == 0:
        raise AssertionError(f"cuguard has no finding of the kind {kind!r}")


@contextmanager
def keep_until_exit() -> Iterator[None]:
    """What this thread makes inside is left behind by no test."""
    if table:
        table.keep_until_exit(1)
    try:
        yield
    finally:
        if table:
            table.keep_until_exit(-1)
