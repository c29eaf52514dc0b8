"""Reading git's own settings."""

from handoff_takeover.git.runner import Git


def is_on(git: Git, key: str) -> bool:
    return git.attempt("config", "--type=bool", key).out == "true"


def matching(git: Git, pattern: str, file: str = "") -> list[tuple[str, str]]:
    """Each key that the regular expression matches, with its value, in git's order. A key may come more than once."""
    source = ["--file", file] if file else []
    found = []
    for setting in git.attempt("config", "-z", *source, "--get-regexp", pattern).out.split("\0"):
        if setting:
            key, _, value = setting.partition("\n")
            found.append((key, value))
    return found
