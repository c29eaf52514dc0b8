"""`npm pack`. The exclusion lives in the handoffs folder: a new .npmignore at the root would void the .gitignore."""

from collections.abc import Iterator

from handoff_takeover.publishers.patterns import anchored, covers, is_ignored
from handoff_takeover.publishers.project import Leak, Project, join
from handoff_takeover.publishers.settings import add_lines, get, parse_json, strings


def leaks(project: Project) -> Iterator[Leak]:
    for folder in project.with_file("package.json"):
        package = parse_json(project.read(join(folder, "package.json")))
        if not get(package, "name") or get(package, "private"):
            continue
        files = get(package, "files")
        handoffs = project.logs_and_attachments(folder)
        if project.with_file("pnpm-lock.yaml", "yarn.lock") and _is_reached(strings(files), handoffs):
            yield Leak("pnpm or Yarn", join(folder, "package.json"))
        elif any(_is_packed(project, folder, files, path) for path in handoffs):
            path = join(project.handoffs, ".npmignore")
            yield Leak("npm", path, "*", add_lines(project.read(path), "*"))


def _is_reached(files: list[str], handoffs: list[str]) -> bool:
    """Where `files` reaches, pnpm 9 and Yarn 1 can overlook both an .npmignore and a `!`."""
    patterns = anchored(pattern for pattern in files if not pattern.startswith("!"))
    return any(covers(patterns, path) for path in handoffs)


def _is_packed(project: Project, package: str, files: object, log: str) -> bool:
    has_list = isinstance(files, list)
    if has_list and not covers(anchored(strings(files)), log):
        return False
    inside = project.above()[project.above().index(package) :]
    if has_list:
        inside.remove(package)  # the list overrules the ignore file beside it, but none further down

    def patterns_in(folder: str) -> list[str]:
        if folder not in inside:
            return []
        own = join(folder, ".npmignore")
        if own in project.paths or project.read(own):
            return project.read(own).splitlines()
        return project.read(join(folder, ".gitignore")).splitlines()

    return not is_ignored(project, join(package, log), patterns_in)
