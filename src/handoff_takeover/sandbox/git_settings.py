"""The settings that keep a confined command's git from pushing. They are given in variables, which outrank all files.

Not every push is stopped, since a project's tests may push to a temporary repository of their own.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from handoff_takeover.git import config
from handoff_takeover.git.runner import Git

Setting = tuple[str, str]

_NOWHERE = "url./only-the-takeover-may-push/"  # git's error names this folder, which does not exist
_OVER_THE_NETWORK = ("https://", "ssh://", "git@")
_HOLDS_A_LOGIN = re.compile(r"^credential\.|\.extraheader$", re.I)


def remote_urls(git: Git) -> list[Setting]:
    return [(key, url) for key, url in config.matching(git, r"^remote\..*\.(url|pushurl)$") if url]


def against_pushing(remotes: list[Setting]) -> list[Setting]:
    settings = [("credential.helper", "")]
    settings += [(f"{_NOWHERE}.pushInsteadOf", beginning) for beginning in _OVER_THE_NETWORK]
    for key, url in remotes:
        rule = "insteadOf" if key.endswith(".pushurl") else "pushInsteadOf"  # git applies only the first to a pushurl
        settings.append((f"{_NOWHERE}.{rule}", url))
    return settings


def local_remotes(checkout: Path, remotes: list[Setting]) -> list[Path]:
    """The folders that these URLs would be. Most are none, and do not exist."""
    return [checkout / url.removeprefix("file://") for _, url in remotes]


def as_variables(env: Mapping[str, str], settings: list[Setting]) -> dict[str, str]:
    """The settings that the user has in `env` come first."""
    settings = [*_given_in(env), *settings]
    variables = {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_TERMINAL_PROMPT": "0"}
    for number, (key, value) in enumerate(settings):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    return variables


def _given_in(env: Mapping[str, str]) -> list[Setting]:
    count = env.get("GIT_CONFIG_COUNT", "")
    settings = []
    for number in range(int(count) if count.isdecimal() else 0):
        key = env.get(f"GIT_CONFIG_KEY_{number}", "")
        if not _HOLDS_A_LOGIN.search(key):
            settings.append((key, env.get(f"GIT_CONFIG_VALUE_{number}", "")))
    return settings
