"""The bare repository, and what GitHub itself does to it. Nothing here pushes, so nothing here meets its hooks."""

import os
import subprocess

from real_tools.github.records import OWNER, Refused


class Remote:
    def __init__(self, folder):
        self.bare, self.scratch = folder / "shop.git", folder / "scratch"
        # Not the test's ~/.gitconfig: a user's merge drivers, hooks and signing do not apply on GitHub.
        self.env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        self.git("init", "-q", "--bare", "-b", "main", self.bare, cwd=folder)
        self.git("init", "-q", "-b", "main", self.scratch, cwd=folder)
        (self.scratch / ".git/objects/info/alternates").write_text(f"{self.bare / 'objects'}\n")
        # GitHub takes no merge driver from .gitattributes either, not even `union`.
        (self.scratch / ".git/info").mkdir(exist_ok=True)
        (self.scratch / ".git/info/attributes").write_text("* !merge\n")
        self.git("config", "core.hooksPath", self.bare / "hooks")
        self.git("config", "receive.autogc", "false")
        self.git("config", "receive.denyNonFastForwards", "true")  # as a new ruleset does
        self.git("config", "receive.hideRefs", "refs/pull")  # they can be fetched, but not pushed

    def run(self, *args, cwd=None, author="GitHub", committer="GitHub"):
        env = dict(self.env)
        for role, name in {"AUTHOR": author, "COMMITTER": committer}.items():
            env[f"GIT_{role}_NAME"] = name
            env[f"GIT_{role}_EMAIL"] = "noreply@github.com" if name == "GitHub" else f"{name}@localhost"
        return subprocess.run(["git", *args], cwd=cwd or self.bare, env=env, capture_output=True, encoding="utf-8")

    def git(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def branches(self):
        lines = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads").splitlines()
        return dict(line.split() for line in lines)

    def commit(self, name):
        return self.run("rev-parse", "-q", "--verify", f"{name}^{{commit}}").stdout.strip() or None

    def contains(self, tip, commit):
        return self.run("merge-base", "--is-ancestor", commit, tip).returncode == 0

    def take(self, repository, revision, branch):
        self.git("fetch", "-q", "--no-auto-gc", repository, f"+{revision}:refs/heads/{branch}")
        return self.commit(f"refs/heads/{branch}")

    def write(self, branch, files, message, author):
        self._start_at(self.commit(f"refs/heads/{branch}") or self.commit("refs/heads/main"))
        for name, text in files.items():
            path = self.scratch / name
            if text is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        self.git("add", "-A", "-f", cwd=self.scratch)
        self.git("commit", "-q", "--allow-empty", "-m", message, cwd=self.scratch, author=author, committer=author)
        return self.take(self.scratch, "HEAD", branch)

    def merged_tree(self, pull):
        """None if there are conflicts."""
        done = self.run("merge-tree", "--write-tree", self.commit(pull.base), pull.head_commit, cwd=self.scratch)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout.strip() if done.returncode == 0 else None

    def merge(self, pull, how):
        """Returns the new tip of the base, which is GitHub's `mergeCommit` for all three ways."""
        assert how in ("merge", "squash", "rebase"), how
        base, head = self.commit(pull.base), pull.head_commit
        if not (tree := self.merged_tree(pull)):
            raise Refused("Pull Request is not mergeable")
        if how == "rebase":
            self._start_at(head)
            # GitHub always makes new commits, and drops the merges and those that were empty.
            if self.run("rebase", "--force-rebase", "--no-keep-empty", base, cwd=self.scratch).returncode:
                self.git("rebase", "--abort", cwd=self.scratch)
                raise Refused("This branch can't be rebased")
            return self.take(self.scratch, "HEAD", pull.base)
        if how == "merge":
            parents = ["-p", base, "-p", head]
            paragraphs = [f"Merge pull request #{pull.number} from {OWNER}/{pull.head}", pull.title]
        else:
            parents = ["-p", base]
            messages = self.git("log", "-z", "--reverse", "--no-merges", "--format=%B", f"{base}..{head}").split("\0")
            paragraphs = [f"{pull.title} (#{pull.number})", *(f"* {text.strip()}" for text in messages if text)]
        made = self.git(
            "commit-tree", tree, *parents, "-m", "\n\n".join(paragraphs), cwd=self.scratch, author=pull.login
        )
        self._start_at(made.strip())
        return self.take(self.scratch, "HEAD", pull.base)

    def _start_at(self, commit):
        self.git("checkout", "-q", "-f", "--detach", commit, cwd=self.scratch)
