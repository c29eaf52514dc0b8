"""Which files a command may write and read. For each path, the rule for the nearest folder above it decides."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Policy(NamedTuple):
    """All paths are real ones, with no link in them."""

    write: list[Path]  # nothing else can be written
    guarded: list[Path]  # these cannot be written even where they lie inside a writable folder
    hidden: list[Path]  # these can be neither read nor written. All else can be read
    read: list[Path]  # these can be read although they lie inside a hidden folder
    add_only: Sequence[Path] = ()  # files can be made and written here, and none can be deleted or moved

    def may_write(self, path: Path) -> bool:
        allowed = _depth_of_nearest(self.write, path)
        return allowed > 0 and allowed >= _depth_of_nearest([*self.guarded, *self.hidden], path)

    def may_make_files_in(self, folder: Path) -> bool:
        """Landlock cannot allow that in a folder that holds something closed."""
        return self.may_write(folder) and not any(folder in path.parents for path in (*self.guarded, *self.hidden))

    def may_read(self, path: Path) -> bool:
        return _depth_of_nearest([*self.read, *self.write], path) >= _depth_of_nearest(self.hidden, path)

    def as_arguments(self) -> list[str]:
        """For the command line of a script: `write=/tmp`."""
        return [f"{rule}={path}" for rule, paths in self._asdict().items() for path in paths]

    @classmethod
    def from_arguments(cls, arguments: list[str]) -> "Policy":
        policy = cls([], [], [], [], [])
        for argument in arguments:
            rule, _, path = argument.partition("=")
            getattr(policy, rule).append(Path(path))
        return policy


def _depth_of_nearest(folders: Iterable[Path], path: Path) -> int:
    """Zero if none of the folders holds `path`."""
    return max((len(folder.parts) for folder in folders if path.is_relative_to(folder)), default=0)
