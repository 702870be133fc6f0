"""Runs test files in an exported world: with pytest if it is installed, and else with unittest."""

from __future__ import annotations

import asyncio
import inspect
import json
import os
import sys
import unittest
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TextIO

from . import set_path
from .recorder import Recorder

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


class Results:
    """Written line by line, so that a run that is cut short still tells what it found."""

    def __init__(self, file: TextIO) -> None:
        self.file = file

    def write(self, **entry: object) -> None:
        print(json.dumps(entry), file=self.file, flush=True)

    def add(self, file: str, name: str, status: str, message: str = "") -> None:
        self.write(file=file, name=name, status=status, message=message)

    def add_error(self, file: str, name: str, error: BaseException) -> None:
        if isinstance(error, unittest.SkipTest):
            return self.add(file, name, "skipped")
        status = "failed" if isinstance(error, AssertionError) else "errored"
        return self.add(file, name, status, f"{type(error).__name__}: {str(error) or failing_line(error)}")


def failing_line(error: BaseException) -> str:
    import traceback

    return traceback.extract_tb(error.__traceback__)[-1].line or ""


class PytestPlugin:
    def __init__(self, results: Results) -> None:
        self.results, self.root, self.count = results, "", 0

    def pytest_configure(self, config: Any) -> None:
        self.root = str(config.rootpath)

    def add(self, report: Any, status: str, message: str = "") -> None:
        file, _, name = report.nodeid.partition("::")
        self.results.add(os.path.relpath(os.path.join(self.root, file)), name, status, message)
        self.count += 1

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            lines = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
            self.add(report, "errored", "\n".join(lines) or report.longreprtext)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else report.longreprtext
            is_assertion = report.when == "call" and message.startswith(("assert", "AssertionError", "Failed"))
            self.add(report, "failed" if is_assertion else "errored", message)
        elif report.skipped or report.when == "call":
            self.add(report, report.outcome)


def run_pytest(files: list[str], results: Results) -> None:
    plugin = PytestPlugin(results)
    options = ["-q", "-p", "no:cacheprovider", "-p", "no:randomly", "--maxfail=0", "--continue-on-collection-errors"]
    status = import_module("pytest").main([*options, *files], plugins=[plugin])
    nothing_collected = 5
    if plugin.count == 0 and status != nothing_collected:
        sys.exit(status)


def tests_in(module: Any) -> Iterator[tuple[str, Callable[[], object] | None]]:
    """Each test by its name. One that needs pytest's fixtures has nothing to call."""
    for name, value in list(vars(module).items()):
        if getattr(value, "__module__", None) != module.__name__:
            continue
        if inspect.isclass(value) and issubclass(value, unittest.TestCase):
            continue
        if inspect.isclass(value) and name.startswith("Test"):
            for method in (method for method in dir(value) if method.startswith("test")):
                yield f"{name}::{method}", None if hasattr(value, "setup_method") else plain(getattr(value(), method))
        elif inspect.isfunction(value) and name.startswith("test"):
            yield name, plain(value)


def plain(test: Callable[..., object]) -> Callable[[], object] | None:
    needed = [it for it in inspect.signature(test).parameters.values() if it.default is it.empty]
    return test if len(needed) <= len(getattr(test, "patchings", ())) else None


class UnittestResult(unittest.TestResult):
    def __init__(self, file: str, results: Results) -> None:
        super().__init__()
        self.file, self.results = file, results

    def addSuccess(self, test: unittest.TestCase) -> None:  # noqa: N802
        self.results.add(self.file, self.name(test), "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:  # noqa: N802
        self.results.add_error(self.file, self.name(test), err[1])

    addFailure = addError  # noqa: N815

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:  # noqa: N802
        if err:
            self.addError(test, err)

    def name(self, test: unittest.TestCase) -> str:
        return "::".join(test.id().split(".")[-2:])


def run_unittest(file: str, name: str, results: Results) -> None:
    try:
        module = import_module(name)
    except BaseException as error:
        return results.add_error(file, "", error)
    suite, functions = unittest.defaultTestLoader.loadTestsFromModule(module), list(tests_in(module))
    if not functions and not suite.countTestCases():
        results.add(file, "", "passed")
    suite.run(UnittestResult(file, results))
    for title, test in functions:
        if test is None:
            results.write(trouble=f"{file} needs pytest, which is not installed")
            continue
        try:
            outcome = test()
            if inspect.iscoroutine(outcome):
                asyncio.run(outcome)
            results.add(file, title, "passed")
        except BaseException as error:
            results.add_error(file, title, error)
    return None


def main() -> None:
    plan = json.loads(sys.argv.pop())
    set_path(plan["roots"], plan["sites"], use_system=plan["system"])
    # The tests' own subprocesses must find the world too.
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    with open(plan["report"], "w") as report:
        results, recorder = Results(report), Recorder(plan["watched"])
        has_pytest = find_spec("pytest") is not None
        results.write(framework="pytest" if has_pytest else "unittest")
        collected = [test["file"] for test in plan["tests"] if has_pytest and not test["isScript"]]
        with recorder:
            for test in plan["tests"]:
                if test["file"] not in collected:
                    run_unittest(test["file"], test["module"], results)
            if collected:
                run_pytest(collected, results)
        for entry in recorder.passes():
            results.write(recorded=entry)
        results.write(finished=True)
