"""The docs generators that are set up in JavaScript. We search their settings, and leave editing to the person."""

import json
import re
from collections.abc import Iterator

from handoff_takeover.publishers.patterns import anchored, covers
from handoff_takeover.publishers.project import Leak, Project, join, relative

_STRING = r"""'[^'\n]*'|"[^"\n]*"|`[^`]*`"""
# An `exclude` replaces these.
_DOCUSAURUS_DEFAULTS = ["**/_*.{js,jsx,ts,tsx,md,mdx}", "**/_*/**", "**/*.test.{js,jsx,ts,tsx}", "**/__tests__/**"]


def docusaurus(project: Project) -> Iterator[Leak]:
    for folder, path in project.configs("docusaurus.config.*"):
        script = _without_comments(project.read(path))
        sources = _values(script, "path")
        if not re.search(r"\bdocs: *(false|\{[^{}]*\bpath:)", script):
            sources.append("docs")
        excluded = _values(script, "exclude") or _DOCUSAURUS_DEFAULTS
        for source in sources:
            if wanted := _with_logs(project, join(folder, source), excluded):
                yield Leak("Docusaurus", path, f"docs: {{ exclude: {wanted} }}")


def vitepress(project: Project) -> Iterator[Leak]:
    for folder in project.above():
        for path in _vitepress_configs(project, folder):
            script = _without_comments(project.read(path))
            source = join(folder, *_values(script, "srcDir")[:1])
            if wanted := _with_logs(project, source, _values(script, "srcExclude")):
                yield Leak("VitePress", path, f"srcExclude: {wanted}")


def _vitepress_configs(project: Project, folder: str) -> list[str]:
    names = join(folder, ".vitepress/config."), join(folder, ".vitepress/config/index.")
    return [path for path in project.paths if path.startswith(names)]


def _with_logs(project: Project, source: str, excluded: list[str]) -> str:
    """The array of patterns that would leave out the logs too. Empty if they are left out already."""
    if all(covers([".*", *anchored(excluded)], log) for log in project.logs(source)):
        return ""
    return json.dumps([*excluded, join(relative(project.handoffs, source), "**")], ensure_ascii=False)


def _without_comments(script: str) -> str:
    """Strings are matched too, since a glob or an address looks like the start of a comment."""
    return re.sub(rf"({_STRING})|//.*|/\*[\s\S]*?\*/", r"\1", script)


def _values(script: str, key: str) -> list[str]:
    """The strings that any property of this name has, alone or in an array."""
    values = re.findall(rf"""\b{key}["']?\s*:\s*({_STRING}|\[(?:{_STRING}|[^]])*+\])""", script)
    return [string[1:-1] for string in re.findall(_STRING, " ".join(values))]
