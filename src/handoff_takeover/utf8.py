"""Git, the logs and agents write file names in UTF-8, whatever the locale. So Python must read them so too.

Only the terminal keeps the locale's encoding, such as Big5. The hook loads this, so it stays light.
"""

import codecs
import io
import os
import sys

_TERMINAL = "terminal_encoding"  # an `-X` option of our own
_PLAIN_MARKS = {"✓": "v", "✗": "x"}


def restart_if_needed() -> None:
    """Python chooses the encoding of file names when it starts, and cannot change it later."""
    if sys.getfilesystemencoding() == "utf-8":
        return
    python, *rest = sys.orig_argv
    program = rest[: len(rest) - len(sys.argv[1:])]
    options = ["-X", "utf8", "-X", f"{_TERMINAL}={sys.stdout.encoding}"]
    os.execv(sys.executable, [*map(os.fsencode, [python, *options, *program]), *map(_in_utf8, sys.argv[1:])])


def set_up_terminal() -> None:
    codecs.register_error(_TERMINAL, _spell_missing)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=sys._xoptions.get(_TERMINAL), errors=_TERMINAL)


def _spell_missing(error: UnicodeError) -> tuple[str, int]:
    """For a character that the terminal's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _PLAIN_MARKS.get(character) or ascii(character)[1:-1], error.start + 1


def _in_utf8(argument: str) -> bytes:
    """The person types in the locale's encoding. An agent writes UTF-8, and a file's name is what it is."""
    given = os.fsencode(argument)
    is_utf8 = given.decode(errors="replace").encode() == given
    return given if is_utf8 or os.path.lexists(given) else argument.encode(errors="surrogateescape")
