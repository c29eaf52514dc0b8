"""What would publish the logs, on disk or in a tree, and writing the exclusions."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from handoff_takeover import config, files
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.publishers import cargo, docker, gem, npm, script_sites, sdist, sphinx, yaml_sites
from handoff_takeover.publishers.project import BOM, Leak, Project, Publisher

_PUBLISHERS: tuple[Publisher, ...] = (
    npm.leaks,
    cargo.leaks,  # before the sdist, since maturin takes what Cargo packages
    sdist.leaks,
    gem.leaks,
    docker.leaks,
    sphinx.leaks,
    yaml_sites.mkdocs,
    yaml_sites.jekyll,
    yaml_sites.static_pages,
    script_sites.docusaurus,
    script_sites.vitepress,
)


def in_tree(git: Git, tree: str, handoffs: str) -> list[Notice]:
    """An error for each tool that would publish the folder `handoffs`, whether or not `tree` has it yet."""
    paths = repository.files_in(git, tree)

    @cache
    def read(path: str) -> str:
        if path not in paths:
            return ""
        found = git.attempt("cat-file", "--batch", "--follow-symlinks", stdin=f"{tree}:{path}\n")
        header, _, text = found.out.partition("\n")
        return text if " blob " in header else ""

    return _notices(Project(handoffs, paths, read))


def on_disk(git: Git, handoffs: str) -> list[Notice]:
    """As `in_tree`, for the checkout."""
    return _notices(_checkout(git, handoffs))


def exclude(git: Git, handoffs: str) -> Iterator[tuple[bool, Notice]]:
    """Write each exclusion that works. For each, gives whether its file is new, and what to say of it."""
    while True:
        project = _checkout(git, handoffs)  # anew, since one exclusion may serve two tools, or share a file
        leak = next((leak for leak in _leaks(project) if _does_edit_work(project, leak)), None)
        if not leak:
            return
        path = git.folder / leak.path
        is_new = not path.exists()
        mark = BOM if project.read_exactly(leak.path).startswith(BOM) else ""
        files.replace(path, f"{mark}{leak.edited}".encode(errors="surrogateescape"))
        message = phrase("{name} now leaves out {dir}/", name=leak.tool, dir=handoffs)
        yield is_new, Notice(message, level="ok", path=leak.path)


def _checkout(git: Git, handoffs: str) -> Project:
    @cache
    def read(path: str) -> str:
        file = git.folder / path
        return file.read_bytes().decode(errors="surrogateescape") if os.path.isfile(file) else ""

    listed = git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return Project(handoffs, [path for path in listed if os.path.isfile(git.folder / path)], read)


def _leaks(project: Project) -> list[Leak]:
    return list(dict.fromkeys(leak for publisher in _PUBLISHERS for leak in publisher(project)))


def _does_edit_work(project: Project, leak: Leak) -> bool:
    """Whether, with the edit, the tool has fewer leaks than before."""
    if not leak.edited:
        return False

    def read(path: str) -> str:
        return leak.edited if path == leak.path else project.read_exactly(path)

    def count(judged: Project) -> int:
        return sum(each.tool == leak.tool for each in _leaks(judged))

    return count(replace(project, read_exactly=read)) < count(project)


def _notices(project: Project) -> list[Notice]:
    notices = []
    for leak in _leaks(project):
        message = phrase("{name} would publish {dir}/", name=leak.tool, dir=project.handoffs)
        notices.append(Notice(message, _hint(project, leak), level="error", path=leak.path))
    return notices


def _hint(project: Project, leak: Leak) -> Words:
    if _does_edit_work(project, leak):
        return phrase("run `handoff init`, and commit {path}", path=leak.path)
    if leak.exclusion and not leak.edited:
        return phrase("add this to {path}, keeping what is there: {line}", path=leak.path, line=leak.exclusion)
    return phrase("no exclusion would work: publish less, or set another `dir` in {file}", file=config.FILE)
