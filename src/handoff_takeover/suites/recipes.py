"""What the `test` command really runs: through `npm test` a script of package.json, through `make test` a recipe.

Those files are code, so the old tests run with their new versions. A lane could empty the script and pass. So the
scripts are compared instead.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from handoff_takeover.logs.paths import SOURCE
from handoff_takeover.suites.test_files import commands_in, path_from

Reader = Callable[[str], str]  # a file's text by its path; empty when there is none
Key = tuple[str, str]  # a file, and the name of a script in it

_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun", "turbo", "npm-run-all", "run-s", "run-p"})
_INTERPRETERS = re.compile(r"(ba|z|da)?sh|node|tsx|python[\d.]*|ruby|perl|source|\.")
_SHELLS = re.compile(r"(.*/)?(ba|z|da)?sh|source|\.")
_RUNNERS = re.compile(r"(--|py\.?|unit|vi|doc)test|jest|mocha|ava|tape?|uvu|rspec|prove|bats|phpunit")
_FOR_TESTS = re.compile(r"(?<![a-z])((run)?tests?|specs?|checks?|verify|smoke|unit|lint|e2e|run|ci)(?![a-z])", re.I)
_LONGEST_SCRIPT = 100_000  # characters
_RECIPE_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile")}
_RULE = re.compile(r"^@?([^\s:=#][^:=#\n]*?) *::?(?!=)([^\n]*)((?:\n(?:[ \t][^\n]*|#[^\n]*|(?=\n)))*)", re.M)
# These change how every recipe of a makefile runs.
_FOR_ALL = re.compile(r"^(?:\.IGNORE|\.ONESHELL|\.SHELLFLAGS|SHELL|MAKEFLAGS|export +\w*(?:TEST|OPT)\w*)\b.*", re.M)

_VARIABLE = re.compile(r"(?:^[@+-]*|= *)\$[({](\w+)|\$[({](\w*(?:TEST|OPT|ARG|FLAG)\w*)", re.M | re.I)


class Run(NamedTuple):
    scripts: dict[Key, str]  # the text of each script and recipe
    programs: set[str]  # the files that it or its scripts start
    named: set[str]  # those, and every path in the command itself


def follow(command: str, read: Reader, manifests: list[str]) -> Run:
    """`manifests` are further package.json files, for a command that runs a script in every workspace."""
    run = Run({}, set(), {path for folder, words in commands_in(command) for path in _named(folder, words)})
    todo, is_alone = [("", command)], len(commands_in(command)) == 1
    while todo:
        start, script = todo.pop()
        for folder, words in commands_in(script):
            folder, words = path_from(start, folder), [word.lstrip("@+") for word in words]
            todo += [(folder, text) for flag, text in pairwise(words) if flag == "-c" and _SHELLS.fullmatch(words[0])]
            program = _program(folder, words)
            is_shell = program and program not in run.programs and _is_shell(program, words, read)
            # A script may start the product itself, or its build. That is code.
            if program and (_FOR_TESTS.search(program) or (script == command and (is_alone or is_shell))):
                run.programs.add(program)
                todo += [(folder, read(program))] if is_shell else []
            for name, place, text in (
                *_package_scripts(folder, words, read, manifests),
                *_recipes(folder, words, read),
            ):
                if name not in run.scripts:
                    run.scripts[name] = text
                    todo.append((place, text))
    run.named.update(run.programs)
    return run


def _named(folder: str, words: list[str]) -> list[str]:
    """A source file that is only compiled or linted is code. As a test, it would be put back to its old text."""
    is_runner = any(_RUNNERS.fullmatch(word.rpartition("/")[2]) for word in words)
    return [path_from(folder, word) for word in words if is_runner or not SOURCE.search(word)]


def _program(folder: str, words: list[str]) -> str:
    """The file that a simple command starts, if it starts one."""
    plain = [word for word in words if not word.startswith("-") and "=" not in word and word not in ("exec", "env")]
    if plain and _INTERPRETERS.fullmatch(plain[0].rpartition("/")[2]):
        return "" if {"-c", "-m", "-n", "--check"} & set(words) or len(plain) < 2 else path_from(folder, plain[1])
    return path_from(folder, plain[0]) if plain and "/" in plain[0] else ""


def _is_shell(path: str, words: list[str], read: Reader) -> bool:
    is_script = path.endswith(".sh") or _SHELLS.fullmatch(words[0]) or re.match(r"#!.*sh\b", read(path))
    return bool(is_script and len(read(path)) < _LONGEST_SCRIPT)


def _package_scripts(folder: str, words: list[str], read: Reader, manifests: list[str]) -> list[tuple[Key, str, str]]:
    if not (_PACKAGE_MANAGERS.intersection(words) or (words[0] == "node" and "--run" in words)):
        return []
    wanted = ["test" if word in ("t", "tst") else word for word in words[1:]]
    found = []
    reaches_others = any(word.startswith("-") or word in ("workspace", "workspaces", "turbo") for word in words)
    for path in dict.fromkeys([path_from(folder, "package.json"), *(manifests if reaches_others else [])]):
        with suppress(ValueError, AttributeError, RecursionError):  # what npm cannot read fails in the lane anyway
            for name, text in json.loads(read(path).lstrip("\ufeff") or "{}").get("scripts", {}).items():
                if any(re.fullmatch("(pre|post)?" + re.escape(word).replace(r"\*", ".*"), name) for word in wanted):
                    found.append(((path, name), path.rpartition("/")[0], str(text)))
    return found


def _recipes(folder: str, words: list[str], read: Reader) -> list[tuple[Key, str, str]]:
    words = [word.rpartition("/")[2] if word.endswith(("/make", "/just")) else word for word in words]
    program = next((word for word in words if word in _RECIPE_FILES), "")
    if not program:
        return []
    words = words[words.index(program) + 1 :]
    options = dict(pairwise(words))
    folder = path_from(folder, options.get("-C", "."))
    paths = [path_from(folder, name) for name in ([options["-f"]] if "-f" in options else _RECIPE_FILES[program])]
    path = next(filter(read, paths), paths[0])
    text = re.sub(r"\$[({]MAKE[)}]", "make", read(path).replace("\r\n", "\n").replace("\\\n", " "))
    for included in re.findall(r"^-?include +(\S+)", text, re.M):
        text += "\n" + read(path_from(folder, included))
    rules = [(names.split(), needs, body) for names, needs, body in _RULE.findall(text)]
    known = [name for names, _, _ in rules for name in names if name[0] != "."]
    found = []
    for target in [word for word in words if word in known] or known[:1]:
        phony = any(names == [".PHONY"] and target in needs.split() for names, needs, _ in rules)
        lines = [*_FOR_ALL.findall(text), "# phony" * phony]
        for _, needs, body in (rule for rule in rules if target in rule[0]):
            needs, _, inline = needs.partition("#")[0].partition(";")
            lines += [line.strip() for line in (inline, *body.split("\n")) if line.strip()[:1] not in ("", "#")]
            called = ["-f", path.rpartition("/")[2]] if "-f" in options else []
            lines += [" ".join([program, *called, need]) for need in needs.split() if need in known]
        found.append(((path, target), folder, _expanded("\n".join(lines), text)))
    return found


def _expanded(recipe: str, makefile: str) -> str:
    """With the variables that say what it runs: a recipe is often just `$(PYTEST)`. A list of sources may grow."""
    seen: set[str] = set()
    while new := sorted({first or named for first, named in _VARIABLE.findall(recipe)} - seen):
        seen.update(new)
        for name in new:
            recipe += "".join(
                f"\n{line}" for line in re.findall(rf"^(?:override |export )?{name} *[:+?!]*=.*", makefile, re.M)
            )
    return recipe
