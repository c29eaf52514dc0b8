"""The named scripts that one simple command calls: those of package.json, and the recipes of make and just."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from handoff_takeover.suites.makefile import Makefile, included_by
from handoff_takeover.suites.test_files import path_from

Reader = Callable[[str], str]  # a file's text by its path; empty when there is none
Key = tuple[str, str]  # a file, and the name of a script in it

_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun", "turbo", "npm-run-all", "run-s", "run-p"})
_NPM_ALIASES = {"t": "test", "tst": "test"}
_RECIPE_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile")}


class Script(NamedTuple):
    key: Key
    folder: str  # where it runs
    text: str


def of_packages(folder: str, words: list[str], read: Reader, manifests: list[str]) -> Iterator[Script]:
    """Any word may be a script's name. `manifests` are the package.json files of other workspaces."""
    is_node_run = words[0] == "node" and "--run" in words
    if not is_node_run and _PACKAGE_MANAGERS.isdisjoint(words):
        return
    paths = [path_from(folder, "package.json")]
    if any(map(_may_reach_workspaces, words)):
        paths += manifests
    for path in dict.fromkeys(paths):
        for name, text in _scripts_in(read(path)).items():
            if any(_calls(word, name) for word in words[1:]):
                yield Script((path, name), path.rpartition("/")[0], str(text))


def _may_reach_workspaces(word: str) -> bool:
    """Each package manager has flags of its own for that, so any flag counts."""
    return word.startswith("-") or word in ("workspace", "workspaces", "turbo")


def _scripts_in(manifest: str) -> dict[str, Any]:
    try:
        return dict(json.loads(manifest.lstrip("\ufeff")).get("scripts", {}).items())
    except (ValueError, AttributeError, RecursionError):
        return {}  # what npm cannot read fails in the lane anyway


def _calls(word: str, script: str) -> bool:
    """`npm test` also runs `pretest` and `posttest`, and `run-s test:*` takes a star."""
    name = re.escape(_NPM_ALIASES.get(word, word)).replace(r"\*", ".*")
    return bool(re.fullmatch(f"(pre|post)?{name}", script))


def of_recipes(folder: str, words: list[str], read: Reader) -> Iterator[Script]:
    """The recipe of each target that the command names, or else of the first one."""
    program, arguments = _call_of_make(words)
    if not program:
        return
    options = dict(pairwise(arguments))
    folder = path_from(folder, options.get("-C", "."))
    if "-f" in options:
        path = path_from(folder, options["-f"])
        call = f"{program} -f {path.rpartition('/')[2]}"
    else:
        usual = [path_from(folder, name) for name in _RECIPE_FILES[program]]
        path = next(filter(read, usual), usual[0])
        call = program
    makefile = _read_makefile(path, folder, read)
    named = [word for word in arguments if word in makefile.targets]
    for target in named or makefile.targets[:1]:
        yield Script((path, target), folder, makefile.recipe(target, call))


def _call_of_make(words: list[str]) -> tuple[str, list[str]]:
    """`make` or `just`, and its arguments. Both are empty if the command has neither."""
    names = [re.sub(r"(?s)^.*/(make|just)\Z", r"\1", word) for word in words]
    for index, name in enumerate(names):
        if name in _RECIPE_FILES:
            return name, names[index + 1 :]
    return "", []


def _read_makefile(path: str, folder: str, read: Reader) -> Makefile:
    text = read(path).replace("\r\n", "\n").replace("\\\n", " ")
    text = re.sub(r"\$[({]MAKE[)}]", "make", text)
    included = [read(path_from(folder, name)) for name in included_by(text)]
    return Makefile("\n".join([text, *included]))
