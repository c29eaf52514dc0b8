"""Reading a repository. Nothing here changes it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.errors import UsageError
from handoff_takeover.git import config, disk
from handoff_takeover.git.runner import NOT_BARE, Git, literal, newline_terminated, nul_terminated, without
from handoff_takeover.phrases import phrase
from handoff_takeover.text import digest

HEADS = "refs/heads/"  # always spelled out: a tag may have a branch's name
_WHERE = ("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-dir")


class Location(NamedTuple):
    root: Path
    common: Path  # the git folder that all worktrees share
    private: Path  # the one of this worktree alone


class Change(NamedTuple):
    """A path with git's letters for it: two from `status`, one from `diff`."""

    kind: str
    path: str


class Entry(NamedTuple):
    """A file as a tree holds it."""

    mode: str
    id: str


def location(git: Git) -> Location | None:
    found = git.attempt(*_WHERE)
    paths = found.out.split("\n")
    if found.status or len(paths) != 3:  # a git that does not know --path-format prints it as a fourth line
        return None
    return Location(*map(Path, paths))


def locate(folder: Path) -> Location:
    """As `location`, but raises an error that says why `folder` is in no worktree."""
    if place := location(Git(folder)):
        return place
    found = Git(folder).attempt(*_WHERE)
    if found.status == 0:
        raise UsageError(phrase("git is too old"), phrase("install git 2.38 or later"))
    if re.search("not a git repository: .*/worktrees/", found.err):
        hint = phrase("run `takeover next` in that repository if this is a lane, or else `git worktree repair`")
        raise UsageError(phrase("{folder} is in a worktree whose repository has moved", folder=folder), hint)
    if "not a git repository" in found.err:
        raise UsageError(
            phrase("{folder} is not in a git repository", folder=folder),
            phrase("go to your project, or run `git init` and commit"),
        )
    if "work tree" in found.err and _is_checkout_set_bare(folder):
        raise UsageError(phrase("git takes {folder} for a bare repository", folder=folder), NOT_BARE)
    if "work tree" in found.err:
        raise UsageError(
            phrase("{folder} is a bare repository or git's own folder", folder=folder),
            phrase("run this in one of its worktrees"),
        )
    raise UsageError(found.err.splitlines()[0], phrase("run `git status` here and do what it says"))


def _is_checkout_set_bare(folder: Path) -> bool:
    """Some tools leave `core.bare` set by mistake. A repository that is really bare has no index."""
    git = Git(folder)
    return config.is_on(git, "core.bare") and git_path(git, "index").exists()


def git_path(git: Git, name: str) -> Path:
    return Path(git("rev-parse", "--path-format=absolute", "--git-path", name))


def refs(git: Git) -> dict[str, str]:
    """HEAD, the branches and the stash, each with its commit."""
    pairs = (line.split(" ", 1) for line in git.attempt("show-ref", "--head").out.split("\n") if line)
    return {ref: name for name, ref in pairs if ref.startswith(HEADS) or ref in ("HEAD", "refs/stash")}


def existing(git: Git, tree: str, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that are a file or a folder in `tree`."""
    names = [path for path in dict.fromkeys(paths) if path and "\n" not in path]
    if not names:
        return set()
    answers = git("cat-file", "--batch-check=yes", stdin=newline_terminated(f"{tree}:{name}" for name in names))
    return {name for name, answer in zip(names, answers.split("\n"), strict=False) if answer == "yes"}


def text_of(git: Git, tree: str, path: str) -> str:
    """Empty when `tree` has no such file."""
    return git.attempt("cat-file", "blob", f"{tree}:{path}", is_exact=True).out


def mentions(git: Git, name: str, words: str, folder: str) -> bool:
    """Whether a file in that folder of the commit holds these words."""
    return git.ok("grep", "--quiet", "--fixed-strings", "-e", words, name, "--", literal(folder))


def last_to_change(git: Git, path: str) -> str:
    """The newest commit that changed `path`, among all that the reflogs can reach. Empty for none."""
    return git("rev-list", "-1", "--reflog", "--", literal(path))


def commit(git: Git, name: str) -> str:
    """Empty when `name` is no commit."""
    return git.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}").out


def tip(git: Git, branch: str, remote: str = "") -> str:
    """The branch's commit, or with a remote, where that had it at the last fetch. Empty when there is none."""
    found = git.attempt("show-ref", "--verify", "--hash", _ref_name(branch, remote))
    return "" if found.status else found.out


def quick_tip(git: Git, common: Path, branch: str, remote: str = "") -> str:
    """As `tip`, for callers that poll. It starts no git when the ref is loose, that is, in a file of its own."""
    with suppress(OSError, ValueError):
        text = (common / _ref_name(branch, remote)).read_bytes().decode(errors="surrogateescape")
        if re.fullmatch(r"[0-9a-f]{40,64}\n", text):
            return text.strip()
    return tip(git, branch, remote)


def _ref_name(branch: str, remote: str) -> str:
    return f"refs/remotes/{remote}/{branch}" if remote else HEADS + branch


def require_commit(git: Git) -> str:
    if head := commit(git, "HEAD"):
        return head
    raise UsageError(
        phrase("this repository has no commit yet"), phrase("make a first commit, then run the same command again")
    )


def current_branch(git: Git) -> str:
    return git.attempt("symbolic-ref", "-q", "HEAD").out.removeprefix(HEADS)


def branches(git: Git) -> list[str]:
    return git("for-each-ref", "--format=%(refname:lstrip=2)", HEADS).splitlines()


def default_branch(git: Git, remote: str = "origin") -> str:
    """Empty when nothing says which it is."""
    prefix = f"refs/remotes/{remote}/"
    on_remote = git.attempt("symbolic-ref", "-q", f"{prefix}HEAD").out.removeprefix(prefix)
    configured = git.attempt("config", "init.defaultBranch").out
    local = branches(git)
    for name in (on_remote, configured, "main", "master", "trunk"):
        if name in local:
            return name
    return ""


def contains(git: Git, descendant: str, ancestor: str) -> bool:
    return descendant == ancestor or git.ok("merge-base", "--is-ancestor", ancestor, descendant)


def merge_base(git: Git, one: str, other: str) -> str:
    """Empty for commits with no common history."""
    return git.attempt("merge-base", one, other).out


def behind_upstream(git: Git, branch: str) -> int:
    track = git("for-each-ref", "--format=%(upstream:track,nobracket)", HEADS + branch)
    _, found, number = track.partition("behind ")
    return int(number.split()[0]) if found else 0


def tracked(git: Git) -> list[str]:
    return git.names("ls-files", "-z")


def untracked(git: Git) -> list[str]:
    """Without those that git ignores."""
    return git.names("ls-files", "-z", "--others", "--exclude-standard")


def files_matching(git: Git, name: str, pattern: str) -> list[str]:
    """The text files of that commit in which a line matches an extended regular expression."""
    found = git.attempt("grep", "-z", "-I", "--files-with-matches", "--extended-regexp", "-e", pattern, name).out
    return [path.removeprefix(f"{name}:") for path in found.split("\0") if path]


def lines_matching(git: Git, name: str, pattern: str, globs: Iterable[str]) -> str:
    """As `files_matching`, but the lines, and only those in the files that git's `globs` match."""
    return git.attempt("grep", "-h", "-I", "--extended-regexp", "-e", pattern, name, "--", *globs).out


def files_in(git: Git, tree: str) -> list[str]:
    return git.names("ls-tree", "-r", "-z", "--name-only", tree)


def entries(git: Git, tree: str, folders: Iterable[str] = ()) -> dict[str, Entry]:
    """The files in those folders of `tree`, or else all, by path."""
    found = {}
    for line in git.names("ls-tree", "-r", "-z", tree, "--", *map(literal, folders)):
        head, _, path = line.partition("\t")
        mode, _, name = head.split()
        found[path] = Entry(mode, name)
    return found


def dirty(git: Git, *, ignored: bool = False) -> list[Change]:
    """What is not committed. An ignored folder comes as one path that ends in a slash."""
    options = ["-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"]
    if ignored:
        options.append("--ignored=matching")
    lines = git.names("status", "--porcelain", *options)
    found = [Change(line[:2], line[3:]) for line in lines]
    unchanged = disk.only_seem_modified(git) if any(kind == " M" for kind, _ in found) else set()
    return [change for change in found if change.kind != " M" or change.path not in unchanged]


def changes(git: Git, old: str, new: str) -> list[Change]:
    return _parse_name_status(
        git.names("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--name-status", old, new)
    )


def changes_on_disk(git: Git, old: str) -> list[Change]:
    return _parse_name_status(git.names("diff", "-z", "--no-renames", "--name-status", old, "--"))


def _parse_name_status(fields: list[str]) -> list[Change]:
    return [Change(*pair) for pair in zip(fields[::2], fields[1::2], strict=True)]


def commits_outside(git: Git, old: str, new: str, folder: str) -> list[str]:
    """The first-parent commits from `old` to `new` that change something outside `folder`."""
    return git("rev-list", "--first-parent", f"{old}..{new}", "--", without(folder)).split()


def recent_subjects(git: Git, folder: str, most: int) -> list[str]:
    """The subjects of the latest commits that are no merges and change something outside `folder`."""
    options = ["--no-merges", "--no-commit-header", "--format=%s", f"--max-count={most}", "HEAD"]
    return git.attempt("rev-list", *options, "--", without(folder)).out.splitlines()


def subjects(git: Git, old: str, new: str) -> list[str]:
    return git("rev-list", "--no-commit-header", "--format=%s", f"{old}..{new}").split("\n")


def code_id(git: Git, name: str, folder: str) -> str:
    """A digest that is the same for two commits whose trees differ only inside `folder`."""
    parents = [f"{parent}/" for parent in Path(folder).parents]
    entries = filter(None, git.attempt("ls-tree", "-z", name, "--", *parents).out.split("\0"))
    return digest(*(entry for entry in entries if entry.partition("\t")[2] != folder))


def ignored(git: Git, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that git ignores. They need not exist. A tracked file is never ignored."""
    found = git.attempt("check-ignore", "-z", "--stdin", stdin=nul_terminated(f"./{path}" for path in paths)).out
    return [name.removeprefix("./") for name in found.split("\0") if name]


def encrypted(git: Git, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that go through a filter on their way into git. Any filter but Git LFS may be encryption."""
    listing = git("check-attr", "-z", "--stdin", "filter", stdin=nul_terminated(paths))
    fields = listing.split("\0")  # in threes: the path, the attribute and its value
    filters = dict(zip(fields[::3], fields[2::3], strict=False))
    return [path for path, name in filters.items() if name not in ("unspecified", "unset", "lfs")]


def require_identity(git: Git) -> None:
    if not (git.ok("var", "GIT_COMMITTER_IDENT") and git.ok("var", "GIT_AUTHOR_IDENT")):
        raise UsageError(
            phrase("git has no identity to commit with"), phrase("set it with `git config user.name` and `user.email`")
        )


def inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder`, or lies below it."""
    return f"{path}/".startswith(f"{folder}/")
