"""The person's language, for all that is said before the config is loaded: help, wrong usage, and a broken config.

It runs before every command, so it starts no git and parses no TOML. `config.load` has the last word.
"""

import re
from contextlib import suppress
from pathlib import Path

from handoff_takeover.language import speak

_CONFIG = "handoff.toml"  # as `config.FILE`, which is slow to import
_TABLE = rb"(?m)^[ \t]*\["
_CHINESE = rb"""(?m)^(?:\xef\xbb\xbf)?[ \t]*["']?language["']?[ \t]*=[ \t]*["']zh-TW["']"""


def choose() -> None:
    """Outside a repository, or without a config, it stays English."""
    with suppress(OSError):
        above_the_tables = re.split(_TABLE, _config_here(), maxsplit=1)[0]
        if re.search(_CHINESE, above_the_tables):
            speak("zh-TW")


def _config_here() -> bytes:
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / ".git").exists():
            return (folder / _CONFIG).read_bytes()
    return b""
