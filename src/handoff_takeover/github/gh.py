"""The only code that runs `gh`. Whatever goes wrong is a reason to wait, never a fault of the work."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from handoff_takeover import processes
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.phrases import phrase
from handoff_takeover.text import last_words

_URL = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^@/]+@)?(?P<host>[\w.-]+)(?::\d+/|[:/])(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_QUIET = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
    "GH_PAGER": "",
}
_TIMEOUT = 120  # seconds


class HostError(WaitingError):
    def __init__(self, output: str) -> None:
        self.is_limit = "rate limit" in output.lower()
        self.is_refusal = bool(re.search(r"HTTP 40[34]", output)) and not self.is_limit
        hint = phrase("check the network, then run again; nothing is lost")
        if self.is_limit:
            hint = phrase("run again when that limit has reset; nothing is lost")
        elif re.search(r"HTTP 40[13]|gh auth login", output):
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
    def __init__(self, folder: Path, url: str) -> None:
        if not shutil.which("gh"):
            hint = phrase('install it and log in, or set `how = "merge"` under [land]')
            raise UsageError(phrase("`gh` was not found on PATH"), hint)
        self.folder = folder
        self.url = url

    def __call__(self, *args: str, stdin: str = "") -> str:
        try:
            done = self._run("gh", *args, stdin=stdin, env=self._repository | _QUIET)
        except subprocess.TimeoutExpired:
            raise HostError("it timed out") from None
        if done.returncode:
            raise HostError(done.stderr or done.stdout)
        return done.stdout

    def json(self, *args: str) -> Any:
        try:
            return msgspec.json.decode(self(*args))
        except msgspec.DecodeError as error:
            raise HostError(str(error)) from None

    def graphql(self, query: str, **values: str | int) -> Any:
        options = []
        for name, value in values.items():
            flag = "-F" if isinstance(value, int) else "-f"  # with -F, `gh` would read a file for a text like `@name`
            options += [flag, f"{name}={value}"]
        if "$owner" in query:
            options += ["-F", "owner={owner}", "-F", "name={repo}"]
        return self.json("api", "graphql", "-f", f"query={query}", *options)["data"]

    def pages(self, query: str, path: str, **values: str | int) -> Iterator[dict[str, Any]]:
        """Every node of the connection at the dotted `path`. The query takes `$after`."""
        while True:
            found = self.graphql(query, **values)
            for key in path.split("."):
                found = found and found[key]
            if not found:
                return
            yield from filter(None, found["nodes"])
            if not found["pageInfo"]["hasNextPage"]:
                return
            values["after"] = found["pageInfo"]["endCursor"]

    @cached_property
    def _repository(self) -> dict[str, str]:
        """Left to itself, `gh` prefers a remote called `upstream` to the one that we push to."""
        found = _URL.fullmatch(self.url)
        is_folder = ":" not in self.url
        if not found or is_folder or processes.environment().get("GH_REPO"):
            return {}
        host = found["host"]
        if not self.url.startswith(("http://", "https://")):
            host = self._host_behind(host)
        return {"GH_REPO": f"{host}/{found['name']}", "GH_HOST": host}

    def _host_behind(self, alias: str) -> str:
        """The host in an SSH URL may be a name from the user's SSH config."""
        if alias == "github.com" or not shutil.which("ssh"):
            return alias
        found = re.search(r"(?m)^hostname (\S+)", self._run("ssh", "-G", "--", alias).stdout)
        return found[1].removeprefix("ssh.") if found else alias

    def _run(
        self, *argv: str, stdin: str = "", env: dict[str, str] | None = None
    ) -> "subprocess.CompletedProcess[str]":
        inherited = {name: value for name, value in processes.environment().items() if name != "GH_FORCE_TTY"}
        return subprocess.run(
            argv,
            cwd=self.folder,
            env=inherited | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT,
        )
