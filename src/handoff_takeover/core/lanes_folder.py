"""The folder beside the repository that holds the lanes' worktrees, and our scratch folders."""

import os
import re
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.config import FILE
from handoff_takeover.errors import HandoffError
from handoff_takeover.git.worktrees import SCRATCH
from handoff_takeover.phrases import phrase


class LanesFolder:
    def __init__(self, checkout: Path, configured: str) -> None:
        self._checkout = checkout
        # Some tools fail below a folder whose name begins with a dot.
        default = f"../{re.sub(r'^[.]', 'dot-', checkout.name)}.worktrees"
        self.path = (checkout / Path(configured or default).expanduser()).resolve()

    def scratch(self, name: str) -> Path:
        """A folder of ours that holds nobody's work."""
        return self.path / f"{SCRATCH}{name}"

    def clean_worktrees(self) -> list[Path]:
        """The scratch worktrees that checks have run in."""
        return list(self.path.glob(f"{SCRATCH}checks-*"))

    def review_copies(self) -> list[Path]:
        return sorted(self.path.glob(f"{SCRATCH}review-*"))

    def make(self) -> None:
        """It holds the code and the copied secrets, so it is its owner's alone."""
        if self.path.exists():
            files.keep_to_owner(self.path)
            return
        try:
            self.path.mkdir(files.OWNER_ONLY, parents=True, exist_ok=True)
        except OSError as error:
            raise self._cannot_make(error) from None
        # Inside a checkout, such as the one around a submodule, `git add -A` would take the lanes for its own.
        if any((folder / ".git").exists() for folder in self.path.parents):
            (self.path / ".gitignore").write_bytes(b"*\n")

    def remove_if_empty(self) -> None:
        """It stays if Claude Code is given access to it, since that ignores a folder that is missing when it starts."""
        with suppress(OSError):
            if os.fsencode(f'{self.path.name}"') in (self._checkout / ".claude/settings.json").read_bytes():
                return
        with suppress(OSError):
            if os.listdir(self.path) == [".gitignore"]:
                (self.path / ".gitignore").unlink()
            self.path.rmdir()

    def _cannot_make(self, error: OSError) -> HandoffError:
        message = phrase(
            "the folder for worktrees, {lanes_folder}, cannot be made: {strerror}",
            lanes_folder=self.path,
            strerror=error.strerror,
        )
        example = f'dir = "~/worktrees/{self._checkout.name}"'
        hint = phrase("name another folder under [worktrees] in {file}, such as {example}", file=FILE, example=example)
        return HandoffError(message, hint)
