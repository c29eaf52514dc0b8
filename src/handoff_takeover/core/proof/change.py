"""A lane's change, split into its tests and its code, and the commits that lack one part of it. No command is run."""

import re
from collections.abc import Callable, Collection
from functools import cache

from handoff_takeover.config import Config
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.paths import paths_outside
from handoff_takeover.git.repository import Entry
from handoff_takeover.git.runner import Git
from handoff_takeover.sources import inner_tests
from handoff_takeover.sources.edits import Edit, Part
from handoff_takeover.sources.source import Source, may_have_examples
from handoff_takeover.suites import breaking, recipes, test_files
from handoff_takeover.suites.test_files import commands_in, path_from

LARGEST_SOURCE = 500_000  # characters. A larger file is only ever taken back whole
_E2E = re.compile(r"e2e|cypress|playwright|\.cy\.|\.feature$")


class SplitChange:
    def __init__(self, git: Git, config: Config, base: str, head: str) -> None:
        self._git = git
        self._checks = config.checks
        self.base = base
        self.head = head
        self._text = cache(lambda commit, path: repository.text_of(git, commit, path))
        self.edit = cache(self._read_edit)
        self._kinds = {path: kind for kind, path in repository.changes(git, base, head)}
        self._paths = paths_outside(self._kinds, config.dir)
        test_run = self._follow(base, config.checks.test or "")
        self.tests = [
            path for path in self._paths if test_files.is_test(path, config.checks.test_files, test_run.named)
        ]
        others = [path for path in self._paths if path not in self.tests]
        self.with_tests_inside = list(filter(self._changes_tests_inside, others))
        self.code = [
            path for path in others if path not in self.with_tests_inside or self._differs(path, inner_tests.all_but)
        ]
        self._with_examples = list(filter(self._changes_examples, self.code))
        # The changed files that say what `test` runs. Some are tests, and some, such as package.json, are code.
        self.test_scripts = [path for path in self._paths if path in test_run.programs]
        self.test_scripts += self._changed_recipes(config.checks.test or "")

    @property
    def brings_tests(self) -> bool:
        """Whether it adds or edits one, and does not only delete."""
        return any(self._kinds[path] != "D" for path in [*self.tests, *self.with_tests_inside])

    @property
    def added_tests(self) -> list[str]:
        return [path for path in self.tests if self._kinds[path] == "A"]

    def how_it_is_tested(self) -> list[str]:
        """The changed files that are tests, hold tests, or say what `test` runs."""
        return list(dict.fromkeys([*self.tests, *self.with_tests_inside, *self._with_examples, *self.test_scripts]))

    def is_only_prose(self, path: str) -> bool:
        """Whether the file is prose, or only its comments have changed."""
        if test_files.is_prose(path):
            return True
        edit = self.edit(path)
        return bool(edit and edit.changes_only_comments())

    def part_of(self, command: str) -> list[str]:
        """The changed files that are the command itself, rather than what it examines."""
        is_one_command = len(commands_in(command)) == 1
        found = self._changed_recipes(command)
        for path in self._follow(self.head, command).programs.intersection(self.code):
            if recipes.is_named_for_tests(path) or (is_one_command and self._kinds[path] == "A"):
                found.append(path)
        return found

    def changes_old_e2e_tests(self) -> bool:
        if not self._checks.e2e:
            return False
        named = {path_from(folder, word) for folder, words in commands_in(self._checks.e2e) for word in words} - {""}
        of_e2e = [path for path in self.tests if _E2E.search(path) or _is_inside_any(path, named)]
        return any(self._kinds[path] != "A" for path in of_e2e)

    # Each of these gives a commit that is `head` but for one thing.

    def with_code_taken_back(self, paths: Collection[str]) -> str:
        texts = {}
        for path in self.with_tests_inside:
            if path in paths and (old := self._text(self.base, path)):
                texts[path] = inner_tests.with_those_of(path, old, self._text(self.head, path))
        return self._taken_back(paths, texts)

    def with_old_tests(self, *, without_code: Collection[str] = ()) -> str:
        """The files `without_code` are taken back too."""
        whole = {*self.tests, *self.test_scripts, *without_code}
        inside = [path for path in self.how_it_is_tested() if path not in whole and self._kinds[path] != "D"]
        texts = {path: self._with_old_tests_inside(path) for path in inside}
        return self._taken_back(whole, texts)

    def without_added_tests(self) -> str:
        return self._taken_back(self.added_tests, {})

    def with_sources_broken(self, commit: str) -> str:
        """Unlike the others, this one is made of any commit."""
        entries = repository.entries(self._git, commit)
        files = [path for path, entry in entries.items() if entry.mode.startswith("100")]  # no links or submodules
        blob = merging.store_text(self._git, breaking.BROKEN)
        sources = breaking.sources_among(
            [path for path in files if path not in self.test_scripts], self._checks.test or ""
        )
        tree = merging.with_entries(self._git, commit, [], {path: Entry(entries[path].mode, blob) for path in sources})
        return merging.scratch_commit(self._git, tree, commit)

    def without(self, edit: Edit, part: Part) -> str:
        text = edit.without(part)
        if self._kinds[edit.path] == "A" and not text:  # the hunk is the whole of a new file
            return self.with_code_taken_back([edit.path])
        return self.with_texts({edit.path: text})

    def with_texts(self, texts: dict[str, str]) -> str:
        return merging.scratch_commit(self._git, merging.with_texts(self._git, self.head, texts), self.head)

    def _read_edit(self, path: str) -> Edit | None:
        """None for a file that is deleted, binary, too large, or no ordinary file."""
        old, new = self._text(self.base, path), self._text(self.head, path)
        if not new or self._kinds[path] == "T" or "\0" in old + new or max(len(old), len(new)) > LARGEST_SOURCE:
            return None
        return Edit(Source(path, old), Source(path, new), diffs.hunks(self._git, self.base, self.head, path))

    def _with_old_tests_inside(self, path: str) -> str:
        edit = self.edit(path)
        text = edit.with_old_examples() if edit else self._text(self.head, path)
        return inner_tests.with_those_of(path, text, self._text(self.base, path))

    def _taken_back(self, paths: Collection[str], texts: dict[str, str]) -> str:
        """`paths` are as `base` has them, unless `texts` has them."""
        tree = merging.with_files(self._git, self.head, self.base, [path for path in paths if path not in texts])
        return merging.scratch_commit(self._git, merging.with_texts(self._git, tree, texts), self.head)

    def _changed_recipes(self, command: str) -> list[str]:
        """The files, such as package.json or a makefile, in which the lane has changed what `command` runs."""
        old = self._follow(self.base, command).scripts
        new = self._follow(self.head, command).scripts
        changed = {path for path, name in old | new if old.get((path, name)) != new.get((path, name))}
        return [path for path in self.code if path in changed]

    def _follow(self, commit: str, command: str) -> recipes.Run:
        manifests = [path for path in self._paths if path.endswith("package.json")]
        return recipes.follow(command, lambda path: self._text(commit, path), manifests)

    def _changes_tests_inside(self, path: str) -> bool:
        return inner_tests.may_be_in(path) and self._differs(path, inner_tests.of)

    def _changes_examples(self, path: str) -> bool:
        edit = self.edit(path) if self._kinds[path] == "M" and may_have_examples(path) else None
        return bool(edit and edit.changes_examples())

    def _differs(self, path: str, part: Callable[[str, str], object]) -> bool:
        return part(path, self._text(self.base, path)) != part(path, self._text(self.head, path))


def _is_inside_any(path: str, places: Collection[str]) -> bool:
    return any(repository.inside(path, place) for place in places)
