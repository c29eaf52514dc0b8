"""Confining the user's filters and merge drivers. Git runs them in a lane, where a builder may have changed them.

`filter.notebook.clean = python scripts/strip.py` runs the lane's copy of that script at each `git add` of ours.
"""

import os
import re
import shlex

KEYS = r"filter\..*\.(clean|smudge|process)|merge\..*\.driver"
# Git's own extensions, such as `git-lfs smudge -- %f`, are installed programs, and must write the repository.
_NO_CODE_OF_THE_PROJECT = re.compile(r"""(["']?(/[^"';&|$]*/)?git-[\w-]+["']?|git lfs)( [\w%. -]*)?|cat|true|""")


def may_run_project_code(command: str) -> bool:
    return not _NO_CODE_OF_THE_PROJECT.fullmatch(command)


def is_failure(output: str) -> bool:
    return bool(re.search(r"^(error: external filter '|fatal: .* filter .* failed$)", output, re.MULTILINE))


def as_written(output: str) -> str:
    """Git's output, with each filter that it quotes as the user wrote it."""
    return re.sub(r"(?<=filter ')\{ .*\n|\nEND_[0-9a-f]{16}", "", output)


def confined(key: str, command: str, prefix: list[str]) -> str:
    """The setting that runs `command` after the words of `prefix`.

    Git puts quoted file names into the command, so we cannot quote it ourselves. A here-document keeps it as it is.
    """
    start = shlex.join(prefix)
    if not key.endswith(".process"):  # in the others, git gives `%` a meaning
        start = start.replace("%", "%%")
    end = f"END_{os.urandom(8).hex()}"  # no file's name may be taken for it
    return f"""{key}={{ {start} /bin/sh -c "$(cat <&3)" 3<&-; }} 3<<'{end}'\n{command}\n{end}"""
