"""Breaking a project's sources on purpose. A `test` that still passes then tests some other copy, or nothing."""

import re

from handoff_takeover.logs.paths import SOURCE

BROKEN = "}) broken on purpose by `takeover` ('\n"  # a syntax error in any language
_NO_SOURCE = re.compile(r"(^|[/_.-])(tests?|specs?|e2e|conftest|setup|config|scripts|docs)([/_.-]|$)|(^|/)\.", re.I)


def sources_among(paths: list[str], test: str) -> list[str]:
    """A file that the command names is likely the test itself, so it is broken only if there is no other source."""
    candidates = [path for path in paths if not _NO_SOURCE.search(path)]
    unnamed = [path for path in candidates if path not in test]
    for choice in (unnamed, candidates):
        if sources := list(filter(SOURCE.search, choice)):
            return sources
    return unnamed  # the project is in a language that we do not know
