"""`cargo package`."""

from collections.abc import Iterator
from typing import Any

from handoff_takeover.publishers.patterns import covers, is_gitignored
from handoff_takeover.publishers.project import Leak, Project, join, relative
from handoff_takeover.publishers.settings import get, parse_toml, strings, toml_leak

MANIFEST = "Cargo.toml"


def leaks(project: Project) -> Iterator[Leak]:
    for folder in project.with_file(MANIFEST)[-1:]:  # a package leaves out the packages inside it
        if _setting(project, folder, "publish") in (False, []):
            continue
        if not any(is_packaged(project, folder, log) for log in project.logs_and_attachments(folder)):
            continue
        pattern = f"/{relative(project.handoffs, folder)}/**"
        if _setting(project, folder, "include"):  # with it, Cargo does not look at `exclude`
            yield toml_leak(project, "Cargo", join(folder, MANIFEST), "package.include", f"!{pattern}")
        else:
            yield toml_leak(project, "Cargo", join(folder, MANIFEST), "package.exclude", pattern)


def is_packaged(project: Project, folder: str, log: str) -> bool:
    if not _setting(project, folder, "name"):
        return False
    if include := strings(_setting(project, folder, "include")):
        return covers(include, log)
    if is_gitignored(project, join(folder, log)):
        return False
    return not covers(strings(_setting(project, folder, "exclude")), log)


def _setting(project: Project, folder: str, key: str) -> Any:
    value = get(parse_toml(project.read(join(folder, MANIFEST))), f"package.{key}")
    if get(value, "workspace"):
        workspace = join(project.with_file(MANIFEST)[0], MANIFEST)
        return get(parse_toml(project.read(workspace)), f"workspace.package.{key}")
    return value
