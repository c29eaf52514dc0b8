"""`docker build`, with the Dockerfile's own folder for its context."""

import posixpath
import re
from collections.abc import Iterator

from handoff_takeover.publishers.patterns import anchored, covers
from handoff_takeover.publishers.project import Leak, Project, join, relative
from handoff_takeover.publishers.settings import add_lines, parse_json, strings

_NAME = re.compile(r"(.+\.)?(Docker|Container)file(\.[^.]+)?")  # also Dockerfile.prod and web.Dockerfile
_COPY = re.compile(r"^[ \t]*(?:COPY|ADD)[ \t]+((?:--\S+[ \t]+)*)(.*)", re.IGNORECASE | re.MULTILINE)
_IGNORE = ".dockerignore"


def leaks(project: Project) -> Iterator[Leak]:
    for folder, path in project.configs("*file*"):
        if not _NAME.fullmatch(posixpath.basename(path)) or path.endswith(_IGNORE):
            continue
        sources = anchored(_sources(project.read(path)))
        ignore_file = _ignore_file(project, folder, path)
        ignored = anchored(_patterns(project.read(ignore_file)))
        if any(covers(sources, log) and not covers(ignored, log) for log in project.logs_and_attachments(folder)):
            pattern = relative(project.handoffs, folder)
            yield Leak("Docker", ignore_file, pattern, add_lines(project.read(ignore_file), pattern))


def _sources(dockerfile: str) -> Iterator[str]:
    """What is copied from the context, in any stage: a later stage often takes all of an earlier one."""
    for flags, arguments in _COPY.findall(re.sub(r"\\[ \t]*\r?\n", " ", dockerfile)):
        if "--from=" not in flags:
            words = strings(parse_json(arguments)) or arguments.split()
            yield from words[:-1]


def _ignore_file(project: Project, folder: str, dockerfile: str) -> str:
    """The first of these that exists is the only one that counts."""
    candidates = [dockerfile + _IGNORE]
    if "Containerfile" in posixpath.basename(dockerfile):
        candidates.append(join(folder, ".containerignore"))
    return next((path for path in candidates if path in project.paths), join(folder, _IGNORE))


def _patterns(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
