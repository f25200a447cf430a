"""pytest --cuguard: fails each test that has a finding."""

# Old releases of pluggy have no types.
# mypy: allow-untyped-decorators

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from importlib import metadata
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .checks import Checkpoint, FindingsError, Peak, is_active, keep_until_exit

RESTARTED = "CUGUARD_PYTEST_RESTARTED"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--cuguard", action="store_true", help="fail each test that has a GPU memory bug"
    )


# Outermost, so that no conftest.py has been loaded, and no output is being captured.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    if early_config.known_args_namespace.cuguard and not is_active():
        restart_under_cuguard(early_config)
    yield


def find_launcher() -> str | None:
    """The one that came in the wheel, even if its environment is not activated, or the PATH's."""
    for package in metadata.distributions(name="cuguard"):
        for file in package.files or []:
            if file.match("bin/cuguard"):
                return os.path.abspath(file.locate())
    return shutil.which("cuguard")


def restart_under_cuguard(config: pytest.Config) -> None:
    """Returns if that cannot be done, or would run a program again that only calls pytest."""
    launcher = find_launcher()
    is_the_command = tuple(sys.argv[1:]) == config.invocation_params.args
    if launcher and is_the_command and RESTARTED not in os.environ:
        # As sys.orig_argv, which is new in Python 3.10.
        arguments = os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[1:-1]
        command = [launcher, "--", sys.executable, *arguments]
        os.execve(launcher, command, {**os.environ, RESTARTED: "1"})


def pytest_configure(config: pytest.Config) -> None:
    for marker in (
        "cuguard_no_tensors_left: with --cuguard, fail if a tensor made by the test outlives it",
        "cuguard_max_peak(bytes): with --cuguard, fail if device memory in use rises by more",
    ):
        config.addinivalue_line("markers", marker)
    if not config.getoption("cuguard"):
        return
    if not is_active():
        raise pytest.UsageError(
            "--cuguard: this process is not being checked; put the program cuguard on the PATH, "
            "or start it as: cuguard -- COMMAND"
        )
    config.pluginmanager.register(Judge())


class Judge:
    def __init__(self) -> None:
        self.peak = Peak()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        with nullcontext() if fixturedef.scope == "function" else keep_until_exit():
            yield

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if marker := item.get_closest_marker("cuguard_max_peak"):
            limits = [*marker.args, *marker.kwargs.values()]
            if len(limits) != 1:
                raise ValueError("cuguard_max_peak takes one number of bytes")
            self.peak = Peak(limits[0])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with self.peak:
            yield

    # What a test has leaked is known only after its fixtures' teardown, so its reports wait.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self.peak = Peak()
        start = Checkpoint()
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        # The traceback of a failure keeps the test's variables alive.
        if all(report.passed for report in reports):
            start.claim_leaks()
            if item.get_closest_marker("cuguard_no_tensors_left"):
                start.claim_tensors()
        if findings := start.findings() + self.peak.findings():
            # That of the call, or of the setup if there was none.
            fail(reports[-2], str(FindingsError(findings)))
            start.mark_shown()
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True


def fail(report: pytest.TestReport, text: str) -> None:
    report.longrepr = f"{text}\n{report.longreprtext}" if report.failed else text
    report.outcome = "failed"
    vars(report).pop("wasxfail", None)
