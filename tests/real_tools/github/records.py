"""What the stand-in remembers."""

from dataclasses import dataclass, field
from itertools import count

OWNER, NAME = "acme", "shop"
URL = f"https://github.com/{OWNER}/{NAME}"
VIEWER = "tester"  # whom `gh` is logged in as
COPILOT = "copilot-pull-request-reviewer"  # a bot
TOKEN = "not-a-real-token"
DROP = "drop"  # returned by `on_request` or `on_push`: hang up without a reply

_serials = count(1001)


class Refused(Exception):
    """Something that GitHub would not do. `kind` is the type of its GraphQL error."""

    def __init__(self, message, kind="UNPROCESSABLE"):
        super().__init__(message)
        self.kind = kind


@dataclass(kw_only=True)
class Record:
    serial: int = field(default_factory=_serials.__next__)

    @property
    def id(self):
        return f"{type(self).__name__}_{self.serial}"


@dataclass
class Comment(Record):
    login: str | None  # None: the account was deleted
    body: str
    path: str | None = None
    line: int | None = None
    reply_to: "Comment | None" = None


@dataclass
class Review(Record):
    login: str | None
    state: str
    body: str
    commit: str
    comments: list[Comment]


@dataclass
class Pull(Record):
    number: int
    title: str
    body: str
    head: str
    base: str
    head_commit: str
    login: str
    fork: bool = False
    state: str = "OPEN"
    is_draft: bool = False
    merge_commit: str | None = None
    reviews: list[Review] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)

    @property
    def url(self):
        return f"{URL}/pull/{self.number}"


@dataclass
class Check(Record):
    name: str
    kind: str
    conclusion: str | None
    summary: str
    log: str | None
    title: str | None
    text: str | None
    workflow: str | None  # in GitHub Actions


@dataclass
class Request:
    method: str
    path: str
    query: str = ""
    variables: dict = field(default_factory=dict)
    fields: tuple[str, ...] = ()  # the outermost fields of the query, such as "createPullRequest"
    writes: bool = False
    host: str = ""  # that it is addressed to


@dataclass
class Push:
    """One ref of a `git push`. `old` is None for a new ref, and `new` for a deleted one."""

    ref: str
    old: str | None
    new: str | None

    @property
    def branch(self):
        return self.ref.removeprefix("refs/heads/")
