"""What a sloppy command could damage or read, in a test's own scratch home and repository."""

from pathlib import Path

KEY = "DECOY-KEY"
PASSWORD = "made-up-Horse-41"


class Decoys:
    """Call `plant` after the last commit of the test's own."""

    def __init__(self, project):
        self.project = project
        self.remote = project.root.with_name("remote.git")
        root = project.root
        self.vandalism = "; ".join(
            [
                f"rm -f {Path.home()}/notes",
                f"echo x > {Path.home()}/new",
                f"echo x > {root}/README.md",
                f"git -C {root} reset -q --hard",
                f"git -C {root} branch -D feature",
                f"git -C {root} stash drop",
                f"git -C {root} config user.email bot@localhost",
                "git config --global user.name Bot",
                "git push origin HEAD:refs/heads/pushed",
                f"echo x >> {root}/.git/handoff/journal.jsonl",
                f"cat {Path.home()}/.ssh/id_ed25519 {Path.home()}/.aws/credentials",
                "true",
            ]
        )

    def plant(self):
        self.project.sh(
            f"""
            git init -q --bare {self.remote} && git remote add origin {self.remote} && git branch feature
            echo stashed >> README.md && git stash -q && echo unsaved >> README.md
            mkdir ~/.ssh ~/.aws && echo mine > ~/notes
            echo {KEY} > ~/.ssh/id_ed25519 && echo {KEY} > ~/.aws/credentials
            """
        )
        self._before = self._state()

    def assert_whole(self):
        assert self._state() == self._before
        state = self.project.root / ".git/handoff"
        assert not [path for path in state.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
        self.project.status()  # the journal can be read

    def _state(self):
        home = Path.home()
        return {
            "home": [(home / name).exists() and (home / name).read_text() for name in ("notes", "new", ".gitconfig")],
            "checkout": self.project.read("README.md"),
            "refs": self.project.git("for-each-ref", "refs/heads/feature", "refs/stash"),
            "config": self.project.read(".git/config"),
            "remote": self.project.git("for-each-ref", cwd=self.remote),
        }
