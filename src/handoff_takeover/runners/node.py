"""Node's own runner. It writes TAP to a file until version 22, and its spec format from then on.

Neither format says which file a passing test is in. A file that declares no test stands as one test, by its path.
"""

import re
from collections.abc import Iterator

from handoff_takeover.runners.report import Outcome, Report, Test, of_counts

_MAX_NAME = 1000  # characters. Each name repeats those of its suites
_SUMMARY = re.compile(
    r"^([#ℹ]) tests \d+\n(?:. suites \d+\n)?. pass (\d{1,9})\n. fail (\d{1,9})\n. cancelled (\d{1,9})\n"
    r". skipped (\d{1,9})\n. todo (\d{1,9})\n. duration_ms ([\d.]+)$",
    re.MULTILINE,
)
_TAP = re.compile(
    r"^( {0,80})(?:# Subtest: (.*)|(ok|not ok) \d+ - (.*)(\n +---\n +duration_ms: .*\n +type: 'suite')?)", re.MULTILINE
)
_SPEC = re.compile(r"^( {0,80})([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\)( # .*)?| # (?:SKIP|TODO))?$", re.MULTILINE)


def read_node(text: str) -> Iterator[Report]:
    start = 0
    seen = set()
    for summary in _SUMMARY.finditer(text):
        body = text[start : summary.start()]
        start = summary.end()
        mark, *figures = summary.groups()
        if tuple(figures) in seen:  # to the nanosecond, so it is a second reporter of the same run
            continue
        seen.add(tuple(figures))
        passed, failed, cancelled, skipped, todo = map(int, figures[:5])
        tests = list(_tap_tests(body)) if mark == "#" else _spec_tests(body, passed)
        yield of_counts("node", passed, failed + cancelled, skipped + todo, tests)


def _tap_tests(body: str) -> Iterator[Test]:
    path: list[str] = []
    for indent, heading, verdict, title, is_suite in _TAP.findall(body.rpartition("\nTAP version 13\n")[2]):
        path = path[: len(indent) // 4]
        if heading:
            path.append(heading)
        elif not is_suite:
            name, _, directive = title.partition(" # ")  # in a name, the sign is escaped
            yield _name(path, name).replace("\\#", "#"), _outcome(verdict == "ok", directive)


def _spec_tests(body: str, passed: int) -> list[Test]:
    """A suite looks like a test that has subtests, but does not count. Only the total tells which these are."""
    path: list[str] = []
    leaves: list[Test] = []
    parents: list[Test] = []
    for indent, mark, title, ending, directive in _SPEC.findall(body):
        depth = len(indent) // 2
        is_parent = path[depth : depth + 1] == [title]
        path = path[:depth]
        if not ending:
            if mark == "▶":
                path.append(title)
            continue
        test = (_name(path, title), _outcome(mark != "✖", directive or ending.partition("#")[2]))
        if is_parent:
            parents.append(test)
        else:
            leaves.append(test)
    if sum(outcome == "passed" for _, outcome in leaves) == passed:
        return leaves
    return leaves + parents


def _name(path: list[str], title: str) -> str:
    return " > ".join([*path, title])[-_MAX_NAME:]


def _outcome(is_ok: bool, directive: str) -> Outcome:
    if directive:
        return "skipped"
    return "passed" if is_ok else "failed"
