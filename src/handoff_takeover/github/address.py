"""Which host and repository a remote stands for."""

import re
import shutil
import subprocess
from typing import NamedTuple

from handoff_takeover import processes

_GITHUB = "github.com"
_URL = re.compile(
    r"(?P<scheme>[a-z+]+)://(?:[^/]+@)?(?P<host>[\w.-]+)(?::(?P<port>\d+))?/(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_LIKE_SCP = re.compile(r"(?:[^@/]+@)?(?P<host>[\w.-]+):/?(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?")


class Address(NamedTuple):
    host: str  # with its port, if the API has an unusual one
    name: str  # such as "acme/shop"


def of_remote(written: str, expanded: str) -> Address | None:
    """`insteadOf` may expand a shorthand into the true URL, or lead from the true URL to a mirror."""
    found = [address for address in map(_parse, dict.fromkeys([written, expanded])) if address]
    for address in found:
        if address.host == _GITHUB:
            return address
    for address in found:
        if "." in address.host:  # a shorthand seldom has a dot
            return address
    return _parse(expanded)


def _parse(url: str) -> Address | None:
    if found := _LIKE_SCP.fullmatch(url):
        return Address(_host_behind(found["host"]), found["name"])
    found = _URL.fullmatch(url)
    if not found:
        return None
    if found["scheme"] not in ("http", "https"):  # the port of SSH is not that of the API
        return Address(_host_behind(found["host"]), found["name"])
    host = found["host"].lower().removeprefix("www.")
    if found["scheme"] == "https" and found["port"] not in (None, "443"):
        host += f":{found['port']}"
    return Address(host, found["name"])


def _host_behind(alias: str) -> str:
    """The host in an SSH URL may be a name from the user's SSH config."""
    host = alias
    if alias != _GITHUB and shutil.which("ssh"):
        settings = subprocess.run(
            ["ssh", "-G", "--", alias],
            env=processes.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=120,
        )
        if found := re.search(r"(?m)^hostname (\S+)", settings.stdout):
            host = found[1]
    return host.lower().removeprefix("ssh.")
