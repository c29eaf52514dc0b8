"""Finding, opening and editing pull requests. Nothing here merges or approves one."""

from typing import Literal, NamedTuple

from handoff_takeover.github import queries
from handoff_takeover.github.gh import Gh, Node

_FIELDS = "id,number,url,state,headRefOid,mergeCommit,mergeable,isCrossRepository,isDraft,body"


class Pull(NamedTuple):
    id: str
    number: int
    url: str
    state: Literal["OPEN", "CLOSED", "MERGED"]
    head: str
    merge: str  # the commit that it became on its target
    conflicts: bool
    is_draft: bool
    body: str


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
        is_draft=node["isDraft"],
        body=node["body"],
    )


def create(gh: Gh, branch: str, target: str, title: str, body: str) -> None:
    """`gh pr create` refuses to work unless it finds the host among the remotes, which a port or a mirror prevents."""
    repository = gh.graphql(queries.REPOSITORY)["repository"]["id"]
    gh.graphql(queries.CREATE, repository=repository, head=branch, base=target, title=title, body=body)


def set_body(gh: Gh, pull: Pull, body: str) -> None:
    gh.graphql(queries.SET_BODY, id=pull.id, body=body)


def set_draft(gh: Gh, pull: Pull, *, is_draft: bool) -> None:
    gh.graphql(queries.MAKE_DRAFT if is_draft else queries.MAKE_READY, id=pull.id)
