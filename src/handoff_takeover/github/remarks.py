"""What is said on a pull request: which of it sends the work back, and which of it a builder may read.

Work goes back when somebody who may write to the repository requests changes. GitHub does not let an author do that,
so any review by the person counts, and a line comment is a review too. A plain comment never does: that is how people
call a reviewer, sign a CLA or command a bot, and how programs write under the person's account.
"""

import re
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from handoff_takeover.github import queries
from handoff_takeover.github.gh import Gh, HostError, Node
from handoff_takeover.github.pulls import Pull

_MAY_WRITE = ("admin", "maintain", "write")
_SHORTEST_NAME = 5  # letters by which somebody can name a bot, such as "Copilot" for copilot-pull-request-reviewer

Voice = Literal["person", "writer", "bot", "stranger"]


class Remark(NamedTuple):
    id: str
    author: str
    voice: Voice
    words: str
    asks_for_changes: bool = False


class Talk(NamedTuple):
    """What no builder has heard yet. The lists are empty unless somebody asks for changes."""

    for_builder: list[Remark]
    left_out: list[Remark]
    has_comment_by_person: bool = False  # a plain one, which starts nothing


def unheard(gh: Gh, pull: Pull, heard: Collection[str]) -> Talk:
    every = gh.pages(queries.REVIEWS, "repository.pullRequest.reviews", number=pull.number)
    reviews = [review for review in every if review["state"] != "PENDING"]
    every = gh.pages(queries.COMMENTS, "repository.pullRequest.comments", number=pull.number)
    comments = [comment for comment in every if comment["id"] not in heard]
    asking = _asking(gh, reviews, heard)
    if not asking:
        return Talk([], [], any(map(_is_by_the_person, comments)))
    voices = _Voices(gh, reviews)
    found = []
    for review in reviews:
        if review["id"] not in heard and review["state"] != "DISMISSED":
            words = "\n".join(_words_of_review(gh, review, voices))
            found.append(Remark(review["id"], _author(review), voices.of(review), words, review["id"] in asking))
    found += [Remark(comment["id"], _author(comment), voices.of(comment), comment["body"]) for comment in comments]
    return _sift(found)


def _asking(gh: Gh, reviews: list[Node], heard: Collection[str]) -> set[str]:
    """The ids of the new reviews that ask for changes. Of a teammate's, only the latest verdict counts."""
    verdicts = [review for review in reviews if review["authorCanPushToRepository"] and review["state"] != "COMMENTED"]
    latest = {_author(review): review for review in verdicts}
    found = {review["id"] for review in latest.values() if review["state"] == "CHANGES_REQUESTED"}
    for review in reviews:
        is_new = review["id"] not in heard and review["state"] == "COMMENTED"
        if is_new and _is_by_the_person(review) and (review["body"].strip() or _line_comments(gh, review)):
            found.add(review["id"])
    return found.difference(heard)


def _sift(remarks: list[Remark]) -> Talk:
    """A stranger can make a bot repeat their words. So a bot is heard only when somebody who may write names it.

    A reply names the author of the comment that it answers.
    """
    trusted = [remark for remark in remarks if remark.voice in ("person", "writer")]
    words = set(re.findall(r"\w+", " ".join(remark.words for remark in trusted).lower()))
    named = [remark for remark in remarks if remark.voice == "bot" and _is_named(remark.author.lower(), words)]
    for_builder = [*trusted, *named]
    return Talk(for_builder, [remark for remark in remarks if remark.words and remark not in for_builder])


def _is_named(login: str, words: set[str]) -> bool:
    if login.partition("-")[0] in words:
        return True
    return any(len(word) >= _SHORTEST_NAME and login.startswith(word) for word in words)


class _Voices:
    """A member of an organisation, or a collaborator, may be allowed only to read. So the host is asked."""

    def __init__(self, gh: Gh, reviews: list[Node]) -> None:
        self._gh = gh
        self._may_write = {_author(review): review["authorCanPushToRepository"] for review in reviews}

    def of(self, node: Node) -> Voice:
        login = _author(node)
        if not login:
            return "stranger"
        if _is_by_the_person(node):
            return "person"
        if login not in self._may_write and not _is_by_a_bot(node):
            self._may_write[login] = node["authorAssociation"] == "OWNER" or self._ask(login)
        if self._may_write.get(login):
            return "writer"
        return "bot" if _is_by_a_bot(node) else "stranger"

    def _ask(self, login: str) -> bool:
        try:
            reply = self._gh.json("api", f"repos/{{owner}}/{{repo}}/collaborators/{login}/permission")
        except HostError as error:
            if error.is_refusal:
                return False
            raise
        return reply["permission"] in _MAY_WRITE


def _words_of_review(gh: Gh, review: Node, voices: _Voices) -> Iterator[str]:
    if review["body"]:
        yield review["body"]
    for comment in _line_comments(gh, review):
        yield f"{comment['path']}:{comment['line'] or ''}: {comment['body']}"
        earlier = comment["replyTo"]
        if earlier and voices.of(earlier) != "stranger":  # "yes, do that" says nothing by itself
            yield f"That replies to {_author(earlier)}: {earlier['body']}"


def _line_comments(gh: Gh, review: Node) -> list[Node]:
    return list(gh.pages(queries.LINE_COMMENTS, "node.comments", id=review["id"]))


def _is_by_the_person(node: Node) -> bool:
    """In CI, `gh` may be logged in as a bot, under whose name other programs write too."""
    return node["viewerDidAuthor"] and not _is_by_a_bot(node)


def _is_by_a_bot(node: Node) -> bool:
    return bool(node["author"]) and node["author"]["__typename"] == "Bot"


def _author(node: Node) -> str:
    return str((node["author"] or {}).get("login", ""))  # an account may have been deleted
