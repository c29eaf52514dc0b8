"""A Python sdist. Each build backend has rules of its own for what goes in."""

import re
from collections.abc import Callable, Iterator

from handoff_takeover.publishers import cargo
from handoff_takeover.publishers.patterns import anchored, covers, is_gitignored, is_ignored, is_match
from handoff_takeover.publishers.project import Leak, Project, join, relative
from handoff_takeover.publishers.settings import add_lines, get, parse_toml, strings, toml_leak

_TAKES_TRACKED_FILES = re.compile(r"(?m)^[^#\n]*(setuptools[-_]scm|use_scm_version|\bpbr\b)")
# The glob that a command of MANIFEST.in makes of each of its patterns, and whether it adds files.
_MANIFEST_COMMANDS = {
    "include": ("{}", True),
    "exclude": ("{}", False),
    "global-include": ("**/{}", True),
    "global-exclude": ("**/{}", False),
    "recursive-include": ("**/{}", True),
    "recursive-exclude": ("**/{}", False),
    "graft": ("{}/**", True),
    "prune": ("{}/**", False),
}


def leaks(project: Project) -> Iterator[Leak]:
    for folder in project.with_file("pyproject.toml", "setup.py"):
        sdist = _Sdist(project, folder)
        backend = str(get(sdist.settings, "build-system.build-backend") or "setuptools")
        find = _BACKENDS.get(backend.partition(".")[0])
        if not find:
            continue
        for log in project.logs_and_attachments(folder):
            if leak := find(sdist, log):
                yield leak
                break


class _Sdist:
    """Each backend's method gives the leak if the sdist would hold that log."""

    def __init__(self, project: Project, folder: str) -> None:
        self.project = project
        self.folder = folder
        self.path = join(folder, "pyproject.toml")
        self.settings = parse_toml(project.read(self.path))
        self.handoffs = relative(project.handoffs, folder)

    def hatchling(self, log: str) -> Leak | None:
        path, table, settings = self.path, "tool.hatch.build", self.settings
        own_path = join(self.folder, "hatch.toml")
        own_settings = parse_toml(self.project.read(own_path))
        if get(own_settings, "build"):
            path, table, settings = own_path, "build", own_settings

        def key_of(name: str) -> str:
            """The sdist's own key hides the general one, so a new `exclude` there would publish more."""
            own, general = f"{table}.targets.sdist.{name}", f"{table}.{name}"
            return general if get(settings, own) is None and get(settings, general) is not None else own

        def setting(name: str) -> list[str]:
            value = get(settings, key_of(name))
            return list(value) if isinstance(value, dict) else strings(value)

        ignored = []
        if not get(settings, key_of("ignore-vcs")):
            ignored = self.project.read(join(self.folder, ".gitignore")).splitlines()  # it reads none further down
        if not _does_hatchling_take(setting, ignored, log):
            return None
        return toml_leak(self.project, "hatchling", path, key_of("exclude"), f"/{self.handoffs}/**")

    def setuptools(self, log: str) -> Leak | None:
        manifest = join(self.folder, "MANIFEST.in")
        text = self.project.read(manifest)
        verdict = _manifest_verdict(text, log)
        if verdict:
            line = f"prune {self.handoffs.replace(' ', '?')}"  # a space would end the pattern
            return Leak("setuptools", manifest, line, add_lines(text, line))
        setup = [self.project.read(join(self.folder, name)) for name in ("setup.py", "setup.cfg")]
        requires = self._strings("build-system.requires")
        if verdict is None and any(map(_TAKES_TRACKED_FILES.search, setup + requires)):
            return self._archive("setuptools-scm", log)
        return None

    def meson(self, log: str) -> Leak | None:
        return self._archive("meson-python", log)

    def flit(self, log: str) -> Leak | None:
        # Before Flit 4, `flit build` and `flit publish` take all that git tracks.
        is_old = any(
            re.search(r"flit.core.*(<\s*4|[=~]=\s*3)", each) for each in self._strings("build-system.requires")
        )
        if (is_old and self._is_in_git(log)) or self._lists("tool.flit.sdist.include", log):
            return self._unless_listed("Flit", "tool.flit.sdist.exclude", self.handoffs, log)
        return None

    def pdm(self, log: str) -> Leak | None:
        def depth(globs: list[str]) -> int:
            """Of two globs that match the file itself, the one with more parts wins."""
            return max((glob.count("/") + 1 for glob in globs if is_match(join(glob), log)), default=0)

        key = "tool.pdm.build.excludes"
        included = self._strings("tool.pdm.build.includes") + self._strings("tool.pdm.build.source-includes")
        is_excluded = self._lists(key, log) and depth(self._strings(key)) >= depth(included)
        if covers(anchored(included), log) and not is_excluded:
            return toml_leak(self.project, "PDM", self.path, key, f"{self.handoffs}/**/*")
        return None

    def poetry(self, log: str) -> Leak | None:
        """What it is told to include, no `exclude` takes out again."""
        return Leak("Poetry", self.path) if self._lists("tool.poetry.include", log) else None

    def uv(self, log: str) -> Leak | None:
        key = "tool.uv.build-backend.source-exclude"
        included = self._strings("tool.uv.build-backend.source-include")  # a folder alone brings none of its files
        if any(is_match(join(glob), log) for glob in included) and not covers(self._strings(key), log):
            return toml_leak(self.project, "uv_build", self.path, key, f"/{self.handoffs}")
        return None

    def maturin(self, log: str) -> Leak | None:
        if get(self.settings, "tool.maturin.sdist-generator") == "git":
            is_taken = self._is_in_git(log)
        else:
            is_taken = cargo.is_packaged(self.project, self.folder, log)
        if is_taken or self._lists("tool.maturin.include", log):
            return self._unless_listed("maturin", "tool.maturin.exclude", f"{self.handoffs}/**/*", log)
        return None

    def scikit_build(self, log: str) -> Leak | None:
        table = "tool.scikit-build.sdist"
        is_included = covers(self._strings(f"{table}.include"), log)
        is_excluded = covers(self._strings(f"{table}.exclude"), log)
        if get(self.settings, f"{table}.inclusion-mode") == "explicit":
            is_taken = is_included and not is_excluded
        else:
            is_taken = is_included or (self._is_in_git(log) and not is_excluded)
        if is_taken:
            return toml_leak(self.project, "scikit-build-core", self.path, f"{table}.exclude", f"/{self.handoffs}")
        return None

    def _strings(self, key: str) -> list[str]:
        """Poetry and maturin also allow a table with a path, and the formats that it is for."""
        value = get(self.settings, key)
        found = strings(value)
        for each in value if isinstance(value, list) else []:
            if "sdist" in strings(get(each, "format") or "sdist"):
                found += strings(get(each, "path"))
        return found

    def _lists(self, key: str, log: str) -> bool:
        return covers(anchored(self._strings(key)), log)

    def _unless_listed(self, tool: str, key: str, pattern: str, log: str) -> Leak | None:
        return None if self._lists(key, log) else toml_leak(self.project, tool, self.path, key, pattern)

    def _is_in_git(self, log: str) -> bool:
        return not is_gitignored(self.project, join(self.folder, log))

    def _archive(self, tool: str, log: str) -> Leak | None:
        """For a tool that takes what `git archive` would."""

        def patterns_in(folder: str) -> list[str]:
            text = self.project.read(join(folder, ".gitattributes"))
            rules = re.findall(r"(?m)^[ \t]*(\S+).*[ \t]([-!]?)export-ignore\b", text)
            return [f"!{pattern}" if is_unset else pattern for pattern, is_unset in rules]

        if not self._is_in_git(log) or is_ignored(self.project, join(self.folder, log), patterns_in):
            return None
        path = join(self.project.handoffs, ".gitattributes")
        line = "* export-ignore"
        return Leak(tool, path, line, add_lines(self.project.read(path), line))


def _does_hatchling_take(setting: Callable[[str], list[str]], ignored: list[str], log: str) -> bool:
    if covers(anchored(setting("force-include")), log):
        return True
    only = setting("only-include") or setting("packages")
    if only and not covers(anchored(only), log):
        return False
    if covers(setting("artifacts"), log):
        return True
    if not only and not covers(setting("include") or ["*"], log):
        return False
    return not covers(ignored + setting("exclude"), log)


def _manifest_verdict(text: str, log: str) -> bool | None:
    """Whether the last command that matches the log adds it. None if there is no such command."""
    verdict = None
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        command, *patterns = line.partition("#")[0].split() or [""]
        if command not in _MANIFEST_COMMANDS or not patterns:
            continue
        template, adds = _MANIFEST_COMMANDS[command]
        folder = patterns.pop(0) if command.startswith("recursive-") else "."
        if any(is_match(join(folder, template.format(pattern)), log) for pattern in patterns):
            verdict = adds
    return verdict


_BACKENDS = {
    "hatchling": _Sdist.hatchling,
    "setuptools": _Sdist.setuptools,
    "pbr": _Sdist.setuptools,
    "mesonpy": _Sdist.meson,
    "flit_core": _Sdist.flit,
    "pdm": _Sdist.pdm,
    "poetry": _Sdist.poetry,
    "uv_build": _Sdist.uv,
    "maturin": _Sdist.maturin,
    "scikit_build_core": _Sdist.scikit_build,
}
