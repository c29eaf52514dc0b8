# mypy: ignore-errors
"""Records the runs of pytest and unittest, inside the user's Python, from 3.6 on. `records.py` reads what it writes.

Nothing here may raise into the runner.
"""

import functools
import os
import sys
from contextlib import contextmanager, suppress

FOLDER = globals()["FOLDER"]  # from startup.py
running = []  # holds the run that is under way. Any run inside it is a test's own business


def patch(module):
    if module.__name__ == "_pytest.main":
        module.wrap_session = watch_pytest(module.wrap_session)
    else:
        module.TextTestRunner.run = watch_unittest(module.TextTestRunner.run)
        module.result.TestResult.addSuccess = watch_successes(module.result.TestResult.addSuccess)


def output_position():
    with suppress(Exception):
        sys.stdout.flush()
        sys.stderr.flush()
    with suppress(Exception):
        stat = os.fstat(1)
        return [stat.st_ino, stat.st_size]
    return [0, 0]


@contextmanager
def recording(runner):
    """The record is saved only if the block has put "tests" in it."""
    process = os.getpid()
    record = {"runner": runner, "start": output_position()}
    running.append({"runner": runner, "successes": []})
    try:
        yield record
    finally:
        running.pop()
    if "tests" in record and os.getpid() == process:  # a test may have forked
        with suppress(Exception):
            save(record)


def save(record):
    import json

    record["end"] = output_position()
    with open(os.path.join(FOLDER, os.urandom(8).hex() + ".json"), "wb") as file:
        file.write(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace"))


class PytestPlugin:
    def __init__(self):
        self.tests = []
        self.open = {}  # the outcome so far of each test that has not been torn down

    def pytest_collectreport(self, report):
        if report.outcome in ("failed", "skipped"):
            self.tests.append((report.nodeid, report.outcome))

    def pytest_runtest_logreport(self, report):
        with suppress(Exception):
            self.note(report)

    def note(self, report):
        name = report.nodeid
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            self.open.pop(name, None)
        elif report.failed:
            self.open[name] = "failed"
        elif is_subtest:
            return
        elif report.skipped or hasattr(report, "wasxfail"):
            self.open.setdefault(name, "skipped")
        elif report.when == "call":
            self.open.setdefault(name, "passed")
        if report.when == "teardown" and name in self.open:
            self.tests.append((name, self.open.pop(name)))


def watch_pytest(wrap_session):
    @functools.wraps(wrap_session)
    def watched(config, *args, **kwargs):
        if running:
            return wrap_session(config, *args, **kwargs)
        with recording("pytest") as record:
            plugin = PytestPlugin()
            with suppress(Exception):
                record["root"] = str(getattr(config, "rootpath", None) or config.rootdir)
                config.pluginmanager.register(plugin)
                record["tests"] = plugin.tests
            status = wrap_session(config, *args, **kwargs)
            plugin.tests.extend(plugin.open.items())  # those whose worker crashed
            record["fails_if_empty"] = status != 0
        return status

    return watched


def watch_successes(add_success):
    """A result lists all tests but those that passed."""

    @functools.wraps(add_success)
    def watched(self, test):
        with suppress(Exception):
            if running and running[0]["runner"] == "unittest":
                running[0]["successes"].append((self, name_of(test)))
        return add_success(self, test)

    return watched


def watch_unittest(run):
    @functools.wraps(run)
    def watched(self, *args, **kwargs):
        if running:
            return run(self, *args, **kwargs)
        with recording("unittest") as record:
            with suppress(Exception):
                record["root"] = os.getcwd()
                is_main = sys._getframe(1).f_globals["__name__"] == "unittest.main"  # Django exits with 0
                record["fails_if_empty"] = is_main and sys.version_info >= (3, 12)
            result = run(self, *args, **kwargs)
            with suppress(Exception):
                record["tests"] = tests_of(result)
        return result

    return watched


def tests_of(result):
    others = {name_of(test): "skipped" for test, _ in result.skipped + result.expectedFailures}
    others.update({name_of(test): "failed" for test, _ in result.failures + result.errors})
    others.update({name_of(test): "failed" for test in result.unexpectedSuccesses})
    passing = [(name, "passed") for owner, name in running[0]["successes"] if owner is result]
    if not passing and result.testsRun > len(others):
        raise LookupError("this class of result keeps its successes to itself")
    return passing + list(others.items())


def name_of(test):
    if type(test).__name__ == "_SubTest":
        test = test.test_case
    name = test.id()
    if name.startswith("__main__."):
        return os.path.basename(sys.modules["__main__"].__file__) + name[len("__main__") :].replace(".", "::", 1)
    return name
