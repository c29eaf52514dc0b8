"""`gem build`. A gemspec is Ruby, so we search it, and leave editing to the person."""

import re
from collections.abc import Iterator

from handoff_takeover.publishers.patterns import on_the_way
from handoff_takeover.publishers.project import Leak, Project, relative
from handoff_takeover.text import toml_string

# `git ls-files` with no path after it, as `bundle gem` writes it, or a glob for every file.
_TAKES_ALL = re.compile(r"""git ls-files( -z)? *[]`"'})]|["']\*\*/\*["']""")


def leaks(project: Project) -> Iterator[Leak]:
    for folder, path in project.configs("*.gemspec"):
        gemspec = re.sub(r"(?m)^\s*#.*", "", project.read(path))
        if not project.logs(folder) or not _TAKES_ALL.search(gemspec):
            continue
        handoffs = relative(project.handoffs, folder)
        if not any(_is_named(place, gemspec) for place in on_the_way(handoffs)):
            prefix = toml_string(f"{handoffs}/")
            yield Leak("RubyGems", path, f"spec.files = spec.files.reject {{ |file| file.start_with?({prefix}) }}")


def _is_named(folder: str, gemspec: str) -> bool:
    """A gemspec that takes every file names a folder only to leave it out: `docs/` in a list, or `(test|docs)/`."""
    return bool(re.search(rf"""[\s"'[(|:]{re.escape(folder)}(/[\s"'\])|]|[|)])""", gemspec))
