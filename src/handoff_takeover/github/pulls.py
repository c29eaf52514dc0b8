"""Pull requests, their checks, and what people say on them. Nothing here merges or approves one."""

import re
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from handoff_takeover.github import queries
from handoff_takeover.github.gh import Gh, HostError, if_possible
from handoff_takeover.text import without_colours

_FIELDS = "id,number,url,state,headRefOid,mergeCommit,mergeable,isCrossRepository"
_FAILED = ("FAILURE", "TIMED_OUT", "ERROR")  # a check that was cancelled, or never started, says nothing of the code
_LONGEST_LOG = 4000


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
    state: Literal["failed", "pending", "other"]
    words: str
    job: int | None


class Remark(NamedTuple):
    id: str
    author: str
    words: str
    asks_for_changes: bool = False


def of_branch(gh: Gh, branch: str) -> list[Pull]:
    """Newest first. A fork's branch may have the same name, and is not ours."""
    found = gh.json("pr", "list", "--head", branch, "--state", "all", "--limit", "500", "--json", _FIELDS)
    return [
        Pull(
            each["id"],
            each["number"],
            each["url"],
            each["state"],
            each["headRefOid"],
            (each["mergeCommit"] or {}).get("oid", ""),
            each["mergeable"] == "CONFLICTING",
        )
        for each in sorted(found, key=lambda each: -each["number"])
        if not each["isCrossRepository"]
    ]


def create(gh: Gh, branch: str, target: str, title: str, body: str) -> None:
    gh("pr", "create", "--head", branch, "--base", target, f"--title={title}", "--body-file", "-", stdin=body)


def set_body(gh: Gh, pull: Pull, body: str) -> None:
    gh.graphql(queries.SET_BODY, id=pull.id, body=body)


def checks(gh: Gh, commit: str) -> list[Check]:
    found = []
    for node in gh.pages(queries.CHECKS, "repository.object.statusCheckRollup.contexts", oid=commit):
        result = node.get("conclusion") or node.get("state") or "PENDING"
        said = (node.get(key) for key in ("title", "summary", "text", "description", "detailsUrl", "targetUrl"))
        found.append(
            Check(
                node.get("name") or node["context"],
                "failed" if result in _FAILED else "pending" if result in ("PENDING", "EXPECTED") else "other",
                "\n".join(filter(None, said)),
                node.get("databaseId"),
            )
        )
    return found


def log_of(gh: Gh, check: Check) -> str:
    """The end of its output, if it is a job of GitHub Actions."""
    # A newer `gh` prints a log with colours only if it is told to, and an older one does not know that flag.
    for flags in ([], ["--allow-escape-sequences"]) if check.job else ():
        with if_possible():
            log = gh("api", f"repos/{{owner}}/{{repo}}/actions/jobs/{check.job}/logs", *flags)
            log = re.sub(r"(?m)^\ufeff?\d{4}-\S+Z ", "", without_colours(log))  # each line begins with its time
            failed = log.rfind("##[error]")  # what follows is the job's clean-up
            return log[: failed + 500 if failed >= 0 else None][-_LONGEST_LOG:]
    return ""


def remarks(gh: Gh, pull: Pull, heard: Collection[str]) -> list[Remark]:
    """What is new from people who may write to the repository. Empty unless one of them asks for changes."""
    every = gh.pages(queries.REVIEWS, "repository.pullRequest.reviews", number=pull.number)
    reviews = [each for each in every if each["authorCanPushToRepository"] and each["state"] != "PENDING"]
    verdicts = {_author(each): each for each in reviews if each["state"] != "COMMENTED"}  # each person's latest
    asking = {each["id"] for each in verdicts.values() if each["state"] == "CHANGES_REQUESTED"}.difference(heard)
    if not asking:
        return []
    found = []
    for review in (each for each in reviews if each["id"] not in heard and each["state"] != "DISMISSED"):
        lines = gh.pages(queries.LINE_COMMENTS, "node.comments", id=review["id"])
        words = [review["body"], *(f"{each['path']}:{each['line'] or ''}: {each['body']}" for each in lines)]
        found.append(Remark(review["id"], _author(review), "\n".join(filter(None, words)), review["id"] in asking))
    return [*found, *_comments(gh, pull, heard, dict.fromkeys(map(_author, reviews), True))]


def _comments(gh: Gh, pull: Pull, heard: Collection[str], may_write: dict[str, bool]) -> Iterator[Remark]:
    """A member of an organisation, or a collaborator, may be allowed only to read. So the host is asked."""
    for comment in gh.pages(queries.COMMENTS, "repository.pullRequest.comments", number=pull.number):
        if comment["id"] in heard or not (author := _author(comment)):
            continue
        if author not in may_write:
            may_write[author] = comment["authorAssociation"] == "OWNER" or _may_write(gh, author)
        if may_write[author]:
            yield Remark(comment["id"], author, comment["body"])


def _may_write(gh: Gh, login: str) -> bool:
    try:
        return gh.json("api", f"repos/{{owner}}/{{repo}}/collaborators/{login}/permission")["permission"] in (
            "admin",
            "maintain",
            "write",
        )
    except HostError as error:
        if error.is_refusal:
            return False
        raise


def _author(node: dict[str, Any]) -> str:
    return str((node["author"] or {}).get("login", ""))  # an account may have been deleted
