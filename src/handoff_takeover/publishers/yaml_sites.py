"""The docs generators that are set up in YAML: MkDocs, and Jekyll, which GitHub Pages runs."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from handoff_takeover.publishers.patterns import covers
from handoff_takeover.publishers.project import Leak, Project, join, relative
from handoff_takeover.publishers.settings import add_to_yaml, get, parse_yaml, strings

# In Jekyll 3, which GitHub Pages has, an `exclude` replaces these.
_JEKYLL_DEFAULTS = ["Gemfile", "Gemfile.lock", "node_modules"]
_JEKYLL_DEFAULTS += ["vendor/bundle/", "vendor/cache/", "vendor/gems/", "vendor/ruby/"]


def mkdocs(project: Project) -> Iterator[Leak]:
    for folder, config in project.configs("mkdocs.y*ml"):
        docs_dir = strings(_inherited(project, config, "docs_dir")[1]) or ["docs"]
        source = join(folder, docs_dir[-1])  # the last is the default of an `!ENV [NAME, default]`
        # The file that has the key gets the line: a new key in its heir would void the old patterns.
        path, value = _inherited(project, config, "exclude_docs")
        excluded = "".join(strings(value))
        drafts = "".join(strings(_inherited(project, config, "draft_docs")[1]))
        logs = [log for log in project.logs_and_attachments(source) if not covers([".*", *excluded.splitlines()], log)]
        if all(covers(drafts.splitlines(), log) or _is_excluded_by_plugin(project, config, log) for log in logs):
            continue
        pattern = f"/{relative(project.handoffs, source)}/**"
        wanted = f"{excluded.rstrip()}\n{pattern}".lstrip()
        edited = add_to_yaml(project.read(path), "exclude_docs", wanted, pattern, f"exclude_docs: |\n  {pattern}")
        yield Leak("MkDocs", path, f"exclude_docs: {pattern}", edited)


def _inherited(project: Project, config: str, key: str) -> tuple[str, Any]:
    """The file that sets `key`, and the value. It is `config` and None if no file does."""
    chain = [config]
    for path in chain:
        settings = parse_yaml(project.read(path))
        if get(settings, key) is not None:
            return path, settings[key]
        parents = [join(path, "..", parent) for parent in strings(get(settings, "INHERIT"))]
        chain += [parent for parent in parents if parent not in chain]
    return config, None


def _is_excluded_by_plugin(project: Project, config: str, log: str) -> bool:
    plugins = _inherited(project, config, "plugins")[1]
    for plugin in plugins if isinstance(plugins, list) else [plugins]:
        if any(fnmatchcase(log, glob) for glob in strings(get(plugin, "exclude.glob"))):
            return True
    return False


def jekyll(project: Project) -> Iterator[Leak]:
    for folder, path in project.configs("_config.y*ml"):
        settings = parse_yaml(project.read(path))
        if get(settings, "source_dir") or join(folder, "_toc.yml") in project.paths:
            continue  # Hexo and Jupyter Book give their settings the same name
        source = join(folder, *strings(get(settings, "source")))
        excluded = strings(get(settings, "exclude"))
        included = strings(get(settings, "include"))
        if not any(_does_jekyll_copy(log, included, excluded) for log in project.logs_and_attachments(source)):
            continue
        pattern = f"{relative(project.handoffs, source)}/"  # it is a prefix, so the slash spares `handoffs.md`
        if get(settings, "exclude") is None:
            excluded = _JEKYLL_DEFAULTS
        wanted = [*excluded, pattern]
        line = f"exclude: {json.dumps(wanted, ensure_ascii=False)}"
        yield Leak("Jekyll", path, line, add_to_yaml(project.read(path), "exclude", wanted, pattern, line))


def _does_jekyll_copy(log: str, included: list[str], excluded: list[str]) -> bool:
    if any(part.startswith(("_", ".")) and part not in included for part in PurePosixPath(log).parts):
        return False
    return not any(fnmatchcase(log, f"{pattern.lstrip('/')}*") for pattern in excluded)


def static_pages(project: Project) -> Iterator[Leak]:
    """With a .nojekyll, GitHub Pages serves a folder as it is. Docsify works so."""
    for folder in project.with_file(".nojekyll"):
        if folder in project.with_file("index.html"):
            yield Leak("GitHub Pages", join(folder, ".nojekyll"))
