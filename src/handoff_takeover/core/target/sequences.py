"""The sequences of the target, and what commits add to them. `planning/sequences.py` says which folders those are."""

from functools import lru_cache

from handoff_takeover.config import Config
from handoff_takeover.git import repository
from handoff_takeover.git.paths import paths_outside
from handoff_takeover.git.runner import Git
from handoff_takeover.planning.sequences import Sequences

Members = dict[str, list[str]]  # by a sequence's folder, names in it


class TargetSequences:
    def __init__(self, git: Git, config: Config) -> None:
        self._git = git
        self._config = config
        self.at = lru_cache(maxsize=2)(self._read)

    def added(self, tip: str, old: str, new: str) -> Members:
        """The members that `new` has and `old` lacks. `tip` is the target's, and says what a sequence is."""
        paths = [path for kind, path in repository.changes(self._git, old, new) if kind == "A"]
        found = {}
        for folder, names in self.at(tip).members(paths_outside(paths, self._config.dir)).items():
            known = repository.existing(self._git, old, (f"{folder}/{name}" for name in names))
            if new_names := [name for name in sorted(names) if f"{folder}/{name}" not in known]:
                found[folder] = new_names
        return found

    def overtaken(self, tip: str, lane: tuple[str, str], others: tuple[str, str]) -> Members:
        """What `others` add to the sequences that `lane` adds to. Each is an older and a newer commit."""
        own = self.added(tip, *lane) if others[0] != others[1] else {}
        if not own:
            return {}
        return {folder: names for folder, names in self.added(tip, *others).items() if folder in own}

    def taken_numbers(self, tip: str, base: str, head: str) -> dict[str, str]:
        """By its path, each new member whose number the target has used, with the name of the member that has it.

        That is for a reviewer to judge: Django, for one, can join two migrations of one number with a third.
        """
        found = {}
        for folder, names in self.added(tip, base, head).items():
            for name in names:
                if other := self.at(tip).with_the_number_of(folder, name):
                    found[f"{folder}/{name}"] = other
        return found

    def _read(self, tip: str) -> Sequences:
        return Sequences(self._config.merge.serial, lambda: repository.files_in(self._git, tip) if tip else [])
