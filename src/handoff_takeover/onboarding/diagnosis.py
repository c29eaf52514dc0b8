"""Why a command fails in a fresh worktree.

Such a worktree differs from the user's checkout by what git does not track. So the command is tried with those files.
"""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from handoff_takeover.config import FILE
from handoff_takeover.core.checks import confined, setup
from handoff_takeover.core.checks.checker import CleanWorktree
from handoff_takeover.core.journal.records import CheckResult, first_failure
from handoff_takeover.core.lanes import unfit
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.paths import IGNORED, UNTRACKED, paths_outside
from handoff_takeover.notice import Notice
from handoff_takeover.onboarding import toolchains
from handoff_takeover.phrases import Words, concat, listed, phrase
from handoff_takeover.text import command_line, last_words, one_line, toml_string

_MOST_HALVINGS = 4  # each runs the failing command once or twice
_LARGEST_COPY = 10 * unfit.LARGEST  # bytes
_NOT_FOUND = 127  # the shell's status for a program that it cannot find


def explain(worktree: CleanWorktree, tip: str, broken: CheckResult) -> Notice:
    ws = worktree.takeover.ws
    output = broken.last_lines()
    said = cause(output) or phrase("it printed nothing")
    message = phrase("{verdict} in a fresh worktree: {output}", verdict=broken.verdict, output=said)
    if broken.status is None:
        hint = phrase(
            "raise `timeout` under [checks] in {file}, or stop the command from watching or waiting for input",
            file=FILE,
        )
        return Notice(message, hint, level="error")
    absent = _only_in_checkout(ws, worktree.folder)
    installs = [path for path in absent if unfit.install_folder(ws.root, path)]
    copyable = [path for path in absent if path not in installs and _is_worth_copying(ws.root, path)]
    if needed := fewest_needed(copyable, output, partial(_passes_with, worktree, tip, broken)):
        return _lacks_files(ws, broken, needed)
    usual = _lacks_neighbour(ws, message, output) or _lacks_setup(ws, message, installs)
    usual = usual or Notice(message, _general_hint(ws, broken, worktree.takeover.target))
    return Notice(*confined.add_cause(ws, broken, usual.message, usual.hint), level="error")


def cause(output: str) -> str:
    """Most programs end with their error. Cargo, npm and uv begin with it, and end with advice."""
    end = last_words(output, 240)
    first_error = re.search(r"(?m)^(npm )?error\b.*", output)
    if not first_error:
        return end
    beginning = one_line(first_error[0], 160)
    return end if beginning in end else f"{beginning} {end}"


def fewest_needed(paths: list[str], output: str, passes_with: Callable[[list[str]], bool]) -> list[str]:
    """The fewest of `paths` with which a command passes, as far as a few tries can tell. Empty if none helps."""
    named = [path for path in paths if _is_named_in(output, path)]
    if named and passes_with(named):
        return _narrow_down(named, passes_with)
    if paths != named and passes_with(paths):
        return _narrow_down(paths, passes_with)
    return []


def _is_named_in(output: str, path: str) -> bool:
    """Without its folder and its suffix, as an import error has it."""
    name, _ = os.path.splitext(os.path.basename(path.rstrip("/")))
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", output))


def _narrow_down(enough: list[str], passes_with: Callable[[list[str]], bool]) -> list[str]:
    for _ in range(_MOST_HALVINGS):
        if len(enough) == 1:
            break
        middle = len(enough) // 2
        if passes_with(enough[:middle]):
            enough = enough[:middle]
        elif passes_with(enough[middle:]):
            enough = enough[middle:]
        else:
            break  # it needs files of both halves
    return enough


def _passes_with(worktree: CleanWorktree, tip: str, broken: CheckResult, paths: list[str]) -> bool:
    ws = worktree.takeover.ws
    checks = ws.config.checks
    worktree.check_out(tip)
    to_copy = working_tree.ignored_matching(ws.git, [f"/{path}" for path in paths])
    setup.copy_paths(ws.root, worktree.folder, to_copy, keep_edits=False)
    if worktree.set_up():
        return False
    e2e = checks.e2e if broken.command == checks.e2e else ""
    return not first_failure(worktree.run([checks.test, e2e]))


def _only_in_checkout(ws: Workspace, worktree: Path) -> list[str]:
    changes = repository.dirty(ws.git, ignored=True)
    not_tracked = [change.path for change in changes if change.kind in (IGNORED, UNTRACKED)]
    return [path for path in paths_outside(not_tracked, ws.config.dir) if not os.path.lexists(worktree / path)]


def _is_worth_copying(root: Path, path: str) -> bool:
    return not working_tree.is_cache(path) and _size(root / path) < _LARGEST_COPY


def _size(path: Path) -> int:
    """Of a file, or of a folder with all that is in it."""
    size = os.lstat(path).st_size
    for folder, _, names in os.walk(path):
        size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
    return size


def _lacks_files(ws: Workspace, broken: CheckResult, needed: list[str]) -> Notice:
    message = phrase(
        "{verdict} in a fresh worktree, which lacks your {needed}: git does not track that",
        verdict=broken.verdict,
        needed=listed(needed),
    )
    copy = ", ".join(map(toml_string, [*ws.config.worktrees.copy, *needed]))
    hint = phrase("put `copy = [{copy}]` under [worktrees] in {file}, or have `setup` make it", copy=copy, file=FILE)
    return Notice(message, hint, level="error")


def _lacks_neighbour(ws: Workspace, message: Words, output: str) -> Notice | None:
    """A dependency at `../lib` is beside the checkout, and not beside a worktree."""
    lanes = ws.lanes_folder.path
    for name in re.findall(rf"(?:\.\.|{re.escape(str(lanes))})/([\w.@+-]+)", output):
        neighbour = ws.root.parent / name
        if neighbour not in (ws.root, lanes) and neighbour.exists() and not (lanes / name).exists():
            link = (
                f"{command_line('mkdir', '-p', str(lanes))} && {command_line('ln', '-s', str(neighbour), str(lanes))}"
            )
            hint = phrase(
                "it needs {name}, which lies beside your checkout. Give worktrees that too: `{link}`",
                name=name,
                link=link,
            )
            return Notice(message, hint)
    return None


def _lacks_setup(ws: Workspace, message: Words, installs: list[str]) -> Notice | None:
    """None unless `setup` is unset, and the project has something to install. `installs` are like `node_modules`."""
    if ws.config.checks.setup:
        return None
    usual = toolchains.commands(ws.root, repository.tracked(ws.git)).setup
    if not usual and not installs:
        return None
    if installs:
        message = concat(message, phrase(". It lacks your {installs}", installs=listed(installs)))
    wanted = toml_string(usual) if usual else concat('"', phrase("COMMAND THAT INSTALLS THEM"), '"')
    hint = phrase("put `setup = {wanted}` under [checks] in {file}", wanted=wanted, file=FILE)
    return Notice(message, hint, level="error")


def _general_hint(ws: Workspace, broken: CheckResult, target: str) -> Words:
    if broken.tests and broken.tests.has_run_none:
        return phrase("correct the command under [checks] in {file}, so that it runs tests", file=FILE)
    if broken.status == _NOT_FOUND:
        return phrase("install that program, or correct the command under [checks] in {file}", file=FILE)
    return phrase(
        "see {output}; mend that on {target}, or correct the command in {file}. If it passes in your checkout, "
        "it may depend on the path that it runs in: `dir` under [worktrees] moves that from {folder}",
        folder=ws.lanes_folder.path,
        output=broken.output,
        target=target,
        file=FILE,
    )
