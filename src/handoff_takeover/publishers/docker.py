"""`docker build`, and the programs that read the same files."""

import posixpath
import re
from collections.abc import Iterator

from handoff_takeover.publishers.patterns import anchored, covers
from handoff_takeover.publishers.project import Leak, Project, join, relative
from handoff_takeover.publishers.settings import add_lines, parse_json, strings

_NAME = re.compile(r"(.+\.)?(Docker|Container)file(\.[^.]+)?")  # also Dockerfile.prod and web.Dockerfile
_COPY = re.compile(r"^[ \t]*(?:COPY|ADD)[ \t]+((?:--\S+[ \t]+)*)(.*)", re.IGNORECASE | re.MULTILINE)
_VARIABLE = re.compile(r"\$\w+|\$\{[^}]*\}")  # it could name any folder
_IGNORE = ".dockerignore"


def leaks(project: Project) -> Iterator[Leak]:
    for folder, path in project.configs("*file*"):
        is_attachment = path.startswith(f"{project.handoffs}/")
        if _NAME.fullmatch(posixpath.basename(path)) and not path.endswith(_IGNORE) and not is_attachment:
            # Only the command line names the context. For `docker/Dockerfile`, it is often the folder above.
            context = folder if folder in project.above() else join(folder, "..")
            yield from _leaks_of(project, path, context)


def _leaks_of(project: Project, dockerfile: str, context: str) -> Iterator[Leak]:
    sources = anchored(_sources(project.read(dockerfile)))
    copied = [path for path in project.logs_and_attachments(context) if covers(sources, path)]
    pattern = relative(project.handoffs, context)
    for ignore_file in _ignore_files(project, context, dockerfile):
        ignored = anchored(_patterns(project.read(ignore_file)))
        if not all(covers(ignored, path) for path in copied):
            yield Leak("Docker", ignore_file, pattern, add_lines(project.read(ignore_file), pattern))


def _sources(dockerfile: str) -> Iterator[str]:
    """What is copied from the context, in any stage: a later stage often takes all of an earlier one."""
    for flags, arguments in _COPY.findall(re.sub(r"\\[ \t]*\r?\n", " ", dockerfile)):
        if "--from=" not in flags:
            words = strings(parse_json(arguments)) or arguments.split()
            for word in words[:-1]:
                yield _VARIABLE.sub("**", word)


def _ignore_files(project: Project, context: str, dockerfile: str) -> list[str]:
    """One beside the Dockerfile replaces the others. Podman prefers a `.containerignore`, which Docker overlooks."""
    if dockerfile + _IGNORE in project.paths:
        return [dockerfile + _IGNORE]
    podmans = join(context, ".containerignore")
    if podmans in project.paths:
        return [join(context, _IGNORE), podmans]
    return [join(context, _IGNORE)]


def _patterns(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
