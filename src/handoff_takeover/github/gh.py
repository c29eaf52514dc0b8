"""The only code that runs `gh`. Whatever goes wrong is a reason to wait, never a fault of the work."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import msgspec

from handoff_takeover import processes
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.git.remotes import Remote
from handoff_takeover.github import address
from handoff_takeover.phrases import phrase
from handoff_takeover.text import last_words

_QUIET = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
    "GH_PAGER": "",
}
_TIMEOUT = 120  # seconds
_NOT_ALLOWED = re.compile(r"HTTP 40[34]|Resource (not accessible|protected)|Could not resolve to a Repository")

Node = dict[str, Any]  # an object in the host's reply


class HostError(WaitingError):
    def __init__(self, output: str, reply: str = "") -> None:
        self.reply = reply
        self.is_limit = "rate limit" in output.lower()
        self.is_refusal = bool(_NOT_ALLOWED.search(output)) and not self.is_limit
        hint = phrase("check the network, then run again; nothing is lost")
        if self.is_limit:
            hint = phrase("run again when that limit has reset; nothing is lost")
        elif self.is_refusal:
            hint = phrase("run `gh auth login` with an account or a token that may do this, then run again")
        elif re.search(r"HTTP 401|gh auth login", output):
            hint = phrase("run `gh auth login`, then run again; nothing is lost")
        super().__init__(phrase("`gh` failed: {output}", output=last_words(output, 300)), hint)


@contextmanager
def if_possible() -> Iterator[None]:
    """For what we can do without. A rate limit is sure to end, so that alone is waited for."""
    try:
        yield
    except HostError as error:
        if error.is_limit:
            raise


class Gh:
    def __init__(self, remote: Remote) -> None:
        if not shutil.which("gh"):
            hint = phrase('install it and log in, or set `how = "merge"` under [land]')
            raise UsageError(phrase("`gh` was not found on PATH"), hint)
        self.remote = remote

    def __call__(self, *args: str, stdin: str = "") -> str:
        inherited = {name: value for name, value in processes.environment().items() if name != "GH_FORCE_TTY"}
        try:
            done = subprocess.run(
                ["gh", *args],
                cwd=self.remote.git.folder,
                env=inherited | self._repository | _QUIET,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT,
            )
        except subprocess.TimeoutExpired:
            raise HostError("it timed out") from None
        if done.returncode:
            raise HostError(done.stderr or done.stdout, done.stdout)
        return done.stdout

    def json(self, *args: str, stdin: str = "") -> Any:
        try:
            return msgspec.json.decode(self(*args, stdin=stdin))
        except msgspec.DecodeError as error:
            raise HostError(str(error)) from None

    def graphql(self, query: str, **values: str | int) -> Any:
        options = []
        body = str(values.pop("body", ""))
        if "$body" in query:  # it may be too long for an argument
            options += ["-F", "body=@-"]
        for name, value in values.items():
            flag = "-F" if isinstance(value, int) else "-f"  # with -F, `gh` would read a file for a text like `@name`
            options += [flag, f"{name}={value}"]
        if "$owner" in query:
            options += ["-F", "owner={owner}", "-F", "name={repo}"]
        return self.json("api", "graphql", "-f", f"query={query}", *options, stdin=body)["data"]

    def pages(self, query: str, path: str, **values: str | int) -> Iterator[Node]:
        """Every node of the connection at the dotted `path`. The query takes `$after`."""
        return filter(None, _pages(self.graphql, query, path, values))

    def pages_with_gaps(self, query: str, path: str, **values: str | int) -> Iterator[Node | None]:
        """As `pages`, with a None for what the token may not read."""
        try:
            yield from _pages(self._what_is_allowed, query, path, values)
        except HostError as error:
            if not error.is_refusal:
                raise
            yield None

    def _what_is_allowed(self, query: str, **values: str | int) -> Any:
        """If the host refuses only some nodes, `gh` fails, but prints the others."""
        try:
            return self.graphql(query, **values)
        except HostError as error:
            if error.is_refusal and '"pageInfo"' in error.reply:
                with suppress(msgspec.DecodeError):
                    return msgspec.json.decode(error.reply)["data"]
            raise

    @cached_property
    def _repository(self) -> dict[str, str]:
        """Left to itself, `gh` prefers a remote called `upstream` to the one that we push to."""
        if processes.environment().get("GH_REPO"):
            return {}
        found = address.of_remote(self.remote.url(), self.remote.expanded_url())
        return {"GH_REPO": f"{found.host}/{found.name}", "GH_HOST": found.host} if found else {}


def _pages(ask: Callable[..., Any], query: str, path: str, values: dict[str, str | int]) -> Iterator[Node | None]:
    while True:
        found = ask(query, **values)
        for key in path.split("."):
            found = found and found[key]
        if not found:
            return
        yield from found["nodes"]
        if not found["pageInfo"]["hasNextPage"]:
            return
        values["after"] = found["pageInfo"]["endCursor"]
