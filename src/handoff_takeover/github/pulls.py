"""Pull requests, their checks, and what people say on them. Nothing here merges or approves one."""

import re
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from handoff_takeover.github import queries
from handoff_takeover.github.gh import Gh, HostError, if_possible
from handoff_takeover.text import without_colours

_FIELDS = "id,number,url,state,headRefOid,mergeCommit,mergeable,isCrossRepository"
_WORDS_OF_A_CHECK = ("title", "summary", "text", "description", "detailsUrl", "targetUrl")
_MAY_WRITE = ("admin", "maintain", "write")
_LONGEST_LOG = 4000  # characters

CheckState = Literal["failed", "pending", "other"]
# Any other result is "other": a check that was cancelled, or never started, says nothing of the code.
_STATES: dict[str, CheckState] = {
    "FAILURE": "failed",
    "TIMED_OUT": "failed",
    "ERROR": "failed",
    "PENDING": "pending",
    "EXPECTED": "pending",
}
Node = dict[str, Any]  # an object in the host's reply


class Pull(NamedTuple):
    id: str
    number: int
    url: str
    state: Literal["OPEN", "CLOSED", "MERGED"]
    head: str
    merge: str  # the commit that it became on its target
    conflicts: bool


class Check(NamedTuple):
    name: str
    state: CheckState
    words: str
    job: int | None  # its number in GitHub Actions


class Remark(NamedTuple):
    id: str
    author: str
    words: str
    asks_for_changes: bool = False


def of_branch(gh: Gh, branch: str) -> list[Pull]:
    """Newest first. A fork's branch may have the same name, and is not ours."""
    found = gh.json("pr", "list", "--head", branch, "--state", "all", "--limit", "500", "--json", _FIELDS)
    found.sort(key=lambda node: -node["number"])
    return [_pull(node) for node in found if not node["isCrossRepository"]]


def _pull(node: Node) -> Pull:
    return Pull(
        id=node["id"],
        number=node["number"],
        url=node["url"],
        state=node["state"],
        head=node["headRefOid"],
        merge=(node["mergeCommit"] or {}).get("oid", ""),
        conflicts=node["mergeable"] == "CONFLICTING",
    )


def create(gh: Gh, branch: str, target: str, title: str, body: str) -> None:
    gh("pr", "create", "--head", branch, "--base", target, f"--title={title}", "--body-file", "-", stdin=body)


def set_body(gh: Gh, pull: Pull, body: str) -> None:
    gh.graphql(queries.SET_BODY, id=pull.id, body=body)


def checks(gh: Gh, commit: str) -> list[Check]:
    return list(map(_check, gh.pages(queries.CHECKS, "repository.object.statusCheckRollup.contexts", oid=commit)))


def _check(node: Node) -> Check:
    """GitHub has two kinds: a check run has a name and a conclusion, and a commit status a context and a state."""
    name = node.get("name") or node["context"]
    result = node.get("conclusion") or node.get("state") or "PENDING"
    words = "\n".join(filter(None, map(node.get, _WORDS_OF_A_CHECK)))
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


def remarks(gh: Gh, pull: Pull, heard: Collection[str]) -> list[Remark]:
    """What is new from people who may write to the repository. Empty unless one of them asks for changes."""
    every = gh.pages(queries.REVIEWS, "repository.pullRequest.reviews", number=pull.number)
    reviews = [review for review in every if review["authorCanPushToRepository"] and review["state"] != "PENDING"]
    asking = _standing_requests(reviews).difference(heard)
    if not asking:
        return []
    found = []
    for review in reviews:
        if review["id"] not in heard and review["state"] != "DISMISSED":
            found.append(Remark(review["id"], _author(review), _words_of_review(gh, review), review["id"] in asking))
    may_write = dict.fromkeys(map(_author, reviews), True)
    return [*found, *_comments(gh, pull, heard, may_write)]


def _standing_requests(reviews: list[Node]) -> set[str]:
    """The ids of the reviews that ask for changes. Only each person's latest verdict counts."""
    latest = {_author(review): review for review in reviews if review["state"] != "COMMENTED"}
    return {review["id"] for review in latest.values() if review["state"] == "CHANGES_REQUESTED"}


def _words_of_review(gh: Gh, review: Node) -> str:
    words = [review["body"]]
    for comment in gh.pages(queries.LINE_COMMENTS, "node.comments", id=review["id"]):
        words.append(f"{comment['path']}:{comment['line'] or ''}: {comment['body']}")
    return "\n".join(filter(None, words))


def _comments(gh: Gh, pull: Pull, heard: Collection[str], may_write: dict[str, bool]) -> Iterator[Remark]:
    """A member of an organisation, or a collaborator, may be allowed only to read. So the host is asked."""
    for comment in gh.pages(queries.COMMENTS, "repository.pullRequest.comments", number=pull.number):
        author = _author(comment)
        if comment["id"] in heard or not author:
            continue
        if author not in may_write:
            may_write[author] = comment["authorAssociation"] == "OWNER" or _may_write(gh, author)
        if may_write[author]:
            yield Remark(comment["id"], author, comment["body"])


def _may_write(gh: Gh, login: str) -> bool:
    try:
        reply = gh.json("api", f"repos/{{owner}}/{{repo}}/collaborators/{login}/permission")
    except HostError as error:
        if error.is_refusal:
            return False
        raise
    return reply["permission"] in _MAY_WRITE


def _author(node: Node) -> str:
    return str((node["author"] or {}).get("login", ""))  # an account may have been deleted
