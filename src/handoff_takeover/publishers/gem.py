"""`gem build`. A gemspec is Ruby, so we search it, and leave editing to the person."""

import re
from collections.abc import Iterator

from handoff_takeover.publishers.patterns import is_match, on_the_way
from handoff_takeover.publishers.project import Leak, Project, relative
from handoff_takeover.text import toml_string

_ALL_THAT_GIT_TRACKS = re.compile(r"""git ls-files( -z)? *[]`"'})]""")  # as `bundle gem` writes it
_GLOB = re.compile(r"""[^\s"'\[\]()]*\*[^\s"'\[\]()]*""")


def leaks(project: Project) -> Iterator[Leak]:
    for folder, path in project.configs("*.gemspec"):
        gemspec = re.sub(r"(?m)^\s*#.*", "", project.read(path))
        taken_at = _where_taken(gemspec, project.logs_and_attachments(folder))
        if taken_at is None:
            continue
        handoffs = relative(project.handoffs, folder)
        if not any(_is_named(place, gemspec[taken_at:]) for place in on_the_way(handoffs)):
            reject = f"spec.files = spec.files.reject {{ |file| file.start_with?({toml_string(handoffs + '/')}) }}"
            yield Leak("RubyGems", path, f"{reject} # just above the last `end`")


def _where_taken(gemspec: str, logs: list[str]) -> int | None:
    """The end of the last expression that takes the logs in."""
    if not logs:
        return None
    found = list(_ALL_THAT_GIT_TRACKS.finditer(gemspec))
    found += [glob for glob in _GLOB.finditer(gemspec) if any(is_match(glob[0], log) for log in logs)]
    return max((each.end() for each in found), default=None)


def _is_named(folder: str, code: str) -> bool:
    """After the logs are taken in, a folder is named only to leave it out: `docs/` in a list, or `(test|docs)/`."""
    return bool(re.search(rf"""[\s"'[(|:]{re.escape(folder)}(/[\s"'\])|]|[|)])""", code))
