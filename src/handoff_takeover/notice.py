"""The one way to tell the person something: what is so, and what to do about it."""

from typing import Literal

from msgspec import Struct

from handoff_takeover.phrases import Words

Level = Literal["ok", "warning", "error"]


class Notice(Struct, frozen=True, omit_defaults=True):
    """The journal stores these, so a new field needs a default."""

    message: Words
    hint: Words = ""  # the next step
    topic: str = ""  # empty if it is about no single topic
    level: Level = "warning"
    path: str = ""  # of the file that it is about, if any
    line: int = 0

    @property
    def is_error(self) -> bool:
        return self.level == "error"
