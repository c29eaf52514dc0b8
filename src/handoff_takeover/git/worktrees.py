"""Our own worktrees: making them, committing and merging in them, and removing them.

Adding, listing and removing worktrees race with each other inside git, so they share one lock across processes.
Checking files out, the slow part, happens outside it.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.files import Lock
from handoff_takeover.git import repository
from handoff_takeover.git.merging import stage
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git, GitError, literal

# Tools make these again by themselves, so they are nobody's work, whether or not git is told to ignore them.
_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store", ".coverage")
# Deeper down, these may be a test's fixture. There they count only as whole folders that git ignores.
_INSTALLS = ("node_modules", ".venv", ".tox", ".gradle", ".next", ".turbo", ".eslintcache", ".import_linter_cache")


class Worktree(NamedTuple):
    path: Path
    branch: str


def listing(git: Git) -> list[Worktree]:
    found = []
    for block in git("worktree", "list", "--porcelain", "-z").split("\0\0"):
        fields = dict(line.partition(" ")[::2] for line in block.split("\0"))
        if "worktree" in fields and "bare" not in fields:
            found.append(Worktree(Path(fields["worktree"]), fields.get("branch", "").removeprefix(HEADS)))
    return found


class Worktrees:
    def __init__(self, git: Git, lock: Path) -> None:
        self.git = git
        self.lock = lock

    def all(self) -> list[Worktree]:
        with Lock(self.lock):
            return listing(self.git)

    def add(self, path: Path, start: str, branch: str = "") -> None:
        """A worktree on `branch`, which is made at `start` unless it exists; detached without a branch."""
        where = ["--no-track", "-b", branch, str(path), start] if branch else ["--detach", str(path), start]
        with Lock(self.lock):
            add = ["worktree", "add", "--quiet", "--no-checkout"]
            if not self.git.ok(*add, *where):
                if not path.exists():  # git may remember a folder that was deleted
                    self.git.attempt("worktree", "remove", "--force", "--force", str(path))
                self.git(*add, *([str(path), branch] if branch and repository.tip(self.git, branch) else where))
        self.git.at(path)("read-tree", "--reset", "-u", "HEAD")

    def remove(self, path: Path) -> None:
        """Git drops ignored files and detached commits without a word: the caller must have looked."""
        with Lock(self.lock):
            if [found.name for found in path.glob("*")] == [".git"] and (path / ".git").is_file():
                (path / ".git").unlink()  # git refuses to remove one whose making was cut short this early
                path.rmdir()
            # Twice, because an add that was killed leaves the worktree locked.
            result = self.git.attempt("worktree", "remove", "--force", "--force", str(path))
        if result.status and path.exists():
            raise GitError("worktree remove", result.err)

    def delete_branch(self, branch: str) -> None:
        with Lock(self.lock):
            self.git.attempt("branch", "--quiet", "-D", branch)  # refuses, rightly, if someone has it checked out


def switch(git: Git, commit: str, keep: Collection[str]) -> None:
    """Put a scratch worktree at `commit`, with nothing else in it but caches and the paths in `keep`."""
    git("update-ref", "--no-deref", "HEAD", commit)
    git("read-tree", "--reset", "-u", "HEAD")
    patterns = [*_CACHES, *_INSTALLS, *("/" + re.sub(r"([*?[\\ ])", r"\\\1", path) for path in keep)]
    git("clean", "-ffdqx", *(f"--exclude={pattern}" for pattern in patterns))


def fill_submodules(git: Git) -> None:
    if (git.folder / ".gitmodules").exists():
        git("submodule", "--quiet", "update", "--init", "--recursive")


def work_in_submodules(git: Git) -> bool:
    if not (git.folder / ".gitmodules").exists():
        return False
    probe = "git status --porcelain -uall; git rev-list -1 HEAD --branches --not --remotes --tags"
    return bool(git("submodule", "--quiet", "foreach", "--recursive", probe))


def nested(git: Git, paths: list[str]) -> list[str]:
    """Those of these committed paths that are repositories and no submodules. A commit holds none of their files."""
    folders = [path for path in paths if (git.folder / path / ".git").exists() and not (git.folder / path).is_symlink()]
    declared = git.attempt("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$").out if folders else ""
    return [path for path in folders if f"\n{path}\0" not in declared]


def left_behind(git: Git) -> list[str]:
    """Detached commits that HEAD has moved away from and that no branch or tag holds."""
    moves = git.attempt("reflog", "show", "--format=%gs", "HEAD", "--").out
    commits = re.findall(r"^checkout: moving from ([0-9a-f]{40,64}) ", moves, re.M)
    return [commit for commit in commits if git("rev-list", "-1", commit, "--not", "--branches", "--tags")]


def has_own(git: Git, name: str) -> bool:
    """Whether git keeps such a file for this worktree: `index` once it is checked out, `locked` while it is."""
    found = git.attempt("rev-parse", "--path-format=absolute", "--git-path", name)
    return found.status == 0 and Path(found.out).exists()


def is_cache(path: str) -> bool:
    parts = path.rstrip("/").split("/")
    return any(part in _CACHES for part in parts) or parts[0] in _INSTALLS or parts[-1] in _INSTALLS


def unmerged(git: Git) -> list[str]:
    return list(dict.fromkeys(git.names("diff-files", "-z", "--name-only", "--diff-filter=U")))


def commit_all(git: Git, message: str, but: Collection[str] = ()) -> list[str]:
    """Commit all except caches and the unstaged changes in `but`, with the user's hooks and signing.

    Returns what git ignores.
    """
    everything = repository.dirty(git, ignored=True)
    found = [
        (kind, path)
        for kind, path in everything
        if kind != "!!" and not (kind[0] in "? " and path in but) and not (kind == "??" and is_cache(path))
    ]
    stage(git, [path for kind, path in found if kind[1] != " "])
    differs = bool(found) and not git.ok("diff-index", "--cached", "--quiet", "HEAD")
    if differs or repository.commit(git, "MERGE_HEAD"):
        git("commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message)
    return [path for kind, path in everything if kind == "!!"]


def merge_in(git: Git, commit: str, keep: str) -> list[str]:
    """Begin to merge `commit`, taking the folder `keep` from it. Returns the files left with conflicts."""
    if repository.commit(git, "MERGE_HEAD") != commit:
        own_options = f"branch.{repository.current_branch(git)}.mergeoptions="
        flags = ["--quiet", "--no-ff", "--no-commit", "--no-squash", "--no-verify-signatures"]
        result = git.attempt("-c", own_options, "merge", *flags, commit)
        if result.status and not repository.commit(git, "MERGE_HEAD"):
            raise GitError("merge", result.err or result.out)
    conflicts = unmerged(git)
    if any(repository.inside(path, keep) for path in conflicts):
        git("rm", "-rqf", "--ignore-unmatch", "--", literal(keep))
        git.attempt("checkout", commit, "--", literal(keep))
    return [path for path in conflicts if not repository.inside(path, keep)]


def restore(git: Git, paths: list[str]) -> None:
    """Put tracked files back as HEAD has them."""
    specs = "".join(f"{literal(path)}\0" for path in paths)
    options = ["--source=HEAD", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"]
    git("restore", "--quiet", *options, stdin=specs)


def take_from(git: Git, commit: str, paths: list[str]) -> None:
    """Make `paths` in a scratch worktree what they are in `commit`."""
    git("restore", "--quiet", f"--source={commit}", "--worktree", "--", *map(literal, paths))


def start_branch(git: Git, branch: str, commit: str) -> None:
    git("checkout", "--quiet", "--no-track", "--no-overwrite-ignore", "-B", branch, commit)


def ignored_matching(git: Git, patterns: list[str]) -> list[str]:
    """Untracked files that match these gitignore-style patterns."""
    return git.names("ls-files", "-z", "--others", "--ignored", *(f"--exclude={pattern}" for pattern in patterns))


def ignored_among(git: Git, paths: list[str]) -> list[str]:
    found = git.attempt("check-ignore", "-z", "--stdin", stdin="".join(f"./{path}\0" for path in paths)).out
    return [name.removeprefix("./") for name in found.split("\0") if name]
