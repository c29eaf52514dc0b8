"""The checks that the host has run on a commit."""

import re
from typing import Literal, NamedTuple

from handoff_takeover.github import queries
from handoff_takeover.github.gh import Gh, Node, if_possible
from handoff_takeover.text import without_colours

_WORDS = ("title", "summary", "text", "description", "detailsUrl", "targetUrl")
_LONGEST_LOG = 4000  # characters

State = Literal["passed", "failed", "needs_a_person", "pending", "cancelled", "other"]
# Any other result is "other": a check that was skipped says nothing of the code.
_STATES: dict[str, State] = {
    "SUCCESS": "passed",
    "FAILURE": "failed",
    "TIMED_OUT": "failed",
    "ERROR": "failed",
    "ACTION_REQUIRED": "needs_a_person",
    "STARTUP_FAILURE": "needs_a_person",
    "PENDING": "pending",
    "EXPECTED": "pending",
    "CANCELLED": "cancelled",
}


class Check(NamedTuple):
    name: str
    state: State
    words: str
    job: int | None  # its number in GitHub Actions


class Checks(NamedTuple):
    latest: list[Check]
    has_hidden: bool  # a fine-grained token may read commit statuses, but no check runs

    def state_of(self, name: str) -> State | None:
        """Workflows may have checks of the same name. The worst of those counts."""
        states = {check.state for check in self.latest if check.name == name}
        worst_first: tuple[State, ...] = ("failed", "needs_a_person", "pending", "passed", "cancelled", "other")
        return next((state for state in worst_first if state in states), None)


def of_commit(gh: Gh, commit: str) -> Checks:
    """The host lists a check's earlier runs too, in any order. A later run has a higher number."""
    nodes = list(gh.pages_with_gaps(queries.CHECKS, "repository.object.statusCheckRollup.contexts", oid=commit))
    oldest_first = sorted(filter(None, nodes), key=lambda node: node.get("databaseId") or 0)
    latest = {_identity(node): _check(node) for node in oldest_first}
    return Checks(list(latest.values()), has_hidden=None in nodes)


def _identity(node: Node) -> tuple[str, ...]:
    """What all runs of one check share. GitHub has two kinds: a commit status has a context, and a check run a name."""
    if "context" in node:
        return (node["context"],)
    run = (node.get("checkSuite") or {}).get("workflowRun")
    if not run:
        return node["name"], ""
    return node["name"], run["workflow"]["name"], run["event"]


def _check(node: Node) -> Check:
    name = node.get("name") or node["context"]
    result = node.get("conclusion") or node.get("state") or "PENDING"
    words = "\n".join(filter(None, map(node.get, _WORDS)))
    return Check(name, _STATES.get(result, "other"), words, node.get("databaseId"))


def log_of(gh: Gh, check: Check) -> str:
    """The end of the check's output, if it is a job of GitHub Actions."""
    if not check.job:
        return ""
    # A newer `gh` prints a log with colours only if it is told to, and an older one does not know that flag.
    for flags in ([], ["--allow-escape-sequences"]):
        with if_possible():
            return _end_of_log(gh("api", f"repos/{{owner}}/{{repo}}/actions/jobs/{check.job}/logs", *flags))
    return ""


def _end_of_log(log: str) -> str:
    log = re.sub(r"(?m)^\ufeff?\d{4}-\S+Z ", "", without_colours(log))  # each line begins with its time
    last_error = log.rfind("##[error]")
    if last_error >= 0:
        log = log[: last_error + 500]  # what follows is the job's clean-up
    return log[-_LONGEST_LOG:]
