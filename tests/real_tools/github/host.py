"""The `github` fixture: what a test does as the other people on GitHub, and what it can see there."""

import functools
import shutil
import tempfile
import threading
from pathlib import Path

from real_tools.github import api, wiring
from real_tools.github.records import DROP, NAME, OWNER, URL, VIEWER, Check, Comment, Pull, Refused, Review
from real_tools.github.remote import Remote
from real_tools.github.server import Server
from support.project import Project

# Taken before any test sets TMPDIR: a socket's path has room for about 100 bytes, and a test's folder can be longer.
SHORT_FOLDER = tempfile.gettempdir()


def _locked(method):
    """Requests are served in threads of their own, while the test goes on."""

    @functools.wraps(method)
    def locked(self, *args, **options):
        with self.lock:
            return method(self, *args, **options)

    return locked


class Clone(Project):
    def __init__(self, folder, name):
        self.root, self.shared, self.processes = folder / NAME, folder / "shared", []
        self.shared.mkdir(parents=True)
        identity = ["-c", f"user.name={name}", "-c", f"user.email={name}@localhost"]
        self.git("clone", "-q", "--no-local", *identity, f"{URL}.git", str(self.root), cwd=folder)


class GitHub:
    DROP = DROP

    def __init__(self, project, folder, schema, program):
        self.project, self.folder, self.schema = project, folder, schema
        self.people = {VIEWER: "write"}  # login: "admin", "write" or "read"
        self.protected = {"main"}
        self.restricts_deletions = False  # of branches, by a ruleset
        self.has_drafts = True
        self.is_token_fine_grained = False  # such a token cannot read check runs
        self.page_size = 100
        # Called with a Request or a Push, and "before" or "after" it takes effect. Either may return DROP.
        self.on_request = self.on_push = None
        self.pulls, self.requests, self.pushes, self.clones = [], [], [], []
        self.checks, self.logs = {}, {}
        self.lock = threading.RLock()
        folder.mkdir()
        self.remote = Remote(folder)
        self.remote.take(project.root, "main", "main")
        self.sockets = Path(tempfile.mkdtemp(prefix="gh-", dir=SHORT_FOLDER))
        socket, for_gh, for_git = self.sockets / "host", self.sockets / "api", folder / "origin.git"
        # Both programs come in by links. An outage removes those, and the helpers below still work.
        self.links = {for_gh: socket, for_git: self.remote.bare}
        self.fail(None)
        self.bin = folder / "bin"
        self.config = wiring.connect_gh(program, self.bin, for_gh)
        wiring.connect_git(project, for_git, socket)
        self.server = Server(socket, self)

    def stop(self):
        self.on_request = self.on_push = None
        try:
            for each in (self.project, *self.clones):
                each.end_processes()
        finally:
            shutil.rmtree(self.sockets)
            self.server.stop()

    def gh(self, *args, code=0, stdin=""):
        env = {"GH_REPO": f"github.com/{OWNER}/{NAME}", "GH_HOST": "github.com"}
        return self.project.command("gh", *args, code=code, stdin=stdin, env=env)

    def clone(self, name):
        self.clones.append(Clone(self.folder / "clones" / name, name))
        return self.clones[-1]

    @_locked
    def fail(self, kind):
        """Only "down" stops git too."""
        assert kind in (None, "down", "login", "rate"), kind
        self.fault = kind
        for link, target in self.links.items():
            if kind == "down":
                link.unlink(missing_ok=True)
            elif not link.is_symlink():
                link.symlink_to(target)

    @property
    def merges_and_approvals(self):
        """The requests that tried either. None of them takes effect."""
        return [request for request in self.requests if api.merges_or_approves(request)]

    def can_push(self, login):
        return self.people.get(login) in ("admin", "write")

    # Branches

    def branches(self):
        return sorted(self.remote.branches())

    def tip(self, branch):
        return self.remote.branches().get(branch)

    def show(self, branch, path):
        """None if there is no such file."""
        assert self.remote.commit(branch), f"there is no {branch}"
        done = self.remote.run("show", f"{branch}:{path}")
        return None if done.returncode else done.stdout

    def git(self, *args):
        return self.remote.git(*args).rstrip("\n")

    @_locked
    def push(self, branch, files, message="Change", author="teammate"):
        """A teammate's commit. A new branch starts at main, and a file that is None is deleted."""
        made = self.remote.write(branch, files, message, author)
        self.follow_branches()
        return made

    @_locked
    def publish(self, project=None):
        """Makes the local main GitHub's too, past the protection. For what a test sets up."""
        project = project or self.project
        self.remote.take(project.root, "main", "main")
        project.git("fetch", "-q", "origin")

    @_locked
    def force_push(self, clone, branch):
        """By a teammate whom the ruleset exempts."""
        self.remote.take(clone.root, branch, branch)
        self.follow_branches()

    @_locked
    def delete(self, branch):
        self.git("update-ref", "-d", f"refs/heads/{branch}")
        self.follow_branches()

    @_locked
    def follow_branches(self):
        """An open pull request moves with its branch, and is closed when that is deleted."""
        following = [pull for pull in self.pulls if pull.state == "OPEN" and not pull.fork]
        tips = self.remote.branches() if following else {}
        for pull in following:
            if pull.head not in tips:
                pull.state = "CLOSED"
            elif pull.head_commit != tips[pull.head]:
                self._point(pull, tips[pull.head])

    def _point(self, pull, commit):
        pull.head_commit = commit
        self.git("update-ref", f"refs/pull/{pull.number}/head", commit)

    # Pull requests

    def pull(self, number):
        return self.pulls[number - 1]

    @_locked
    def open(self, head, title="Change", body="", *, base="main", login=VIEWER, fork=False):
        """One from a fork only shares the name of the branch: its commit is that of main."""
        tips = self.remote.branches()
        if not fork:
            no_commits = f"No commits between {base} and {head}"
            for side, branch in {"Head": head, "Base": base}.items():
                if branch not in tips:
                    blank = "Head sha can't be blank, Base sha can't be blank"
                    raise Refused(f"{blank}, {no_commits}, {side} ref must be a branch")
            if any((pull.head, pull.base, pull.state, pull.fork) == (head, base, "OPEN", False) for pull in self.pulls):
                raise Refused(f"A pull request already exists for {OWNER}:{head}.")
            if self.remote.contains(tips[base], tips[head]):
                raise Refused(no_commits)
        _check_texts(title, body)
        pull = Pull(len(self.pulls) + 1, title, body, head, base, tips[base if fork else head], login, fork)
        self._point(pull, pull.head_commit)
        self.pulls.append(pull)
        return pull

    @_locked
    def edit(self, number, title=None, body=None):
        pull = self.pull(number)
        texts = (pull.title if title is None else title, pull.body if body is None else body)
        _check_texts(*texts)
        pull.title, pull.body = texts

    @_locked
    def merge(self, number, how="merge", delete_branch=False):
        """Returns the new tip of the base. Raises Refused on a conflict, but asks for no review or check."""
        pull = self._still_open(number)
        if pull.is_draft:
            raise Refused("Pull Request is still a draft")
        pull.merge_commit, pull.state = self.remote.merge(pull, how), "MERGED"
        if delete_branch:
            self.delete(pull.head)
        return pull.merge_commit

    @_locked
    def land_by_hand(self, number, how):
        """As a merge bot or a maintainer does: the base gets the commits, and the pull request is only closed."""
        pull = self._still_open(number)
        pull.state = "CLOSED"
        return self.remote.merge(pull, how)

    @_locked
    def close(self, number, delete_branch=False):
        pull = self._still_open(number)
        pull.state = "CLOSED"
        if delete_branch:
            self.delete(pull.head)

    @_locked
    def reopen(self, number):
        assert self.pull(number).state == "CLOSED"
        self.pull(number).state = "OPEN"
        self.follow_branches()

    def _still_open(self, number):
        self.follow_branches()
        assert self.pull(number).state == "OPEN", self.pull(number)
        return self.pull(number)

    @_locked
    def review(self, number, login, state, body="", comments=()):
        assert state.upper() in self.schema.type_map["PullRequestReviewState"].values, state
        pull = self.pull(number)
        if login == pull.login and state.upper() in ("APPROVED", "CHANGES_REQUESTED"):
            raise Refused("Can not approve or request changes on your own pull request")
        remarks = [Comment(login, text, path, line) for path, line, text in comments]
        pull.reviews.append(Review(login, state.upper(), body, pull.head_commit, remarks))
        return pull.reviews[-1]

    @_locked
    def reply(self, number, login, to, body):
        """To a line comment. GitHub wraps it in a review with no words of its own."""
        self.review(number, login, "COMMENTED").comments.append(Comment(login, body, to.path, to.line, to))

    @_locked
    def comment(self, number, login, body):
        self.pull(number).comments.append(made := Comment(login, body))
        return made

    @_locked
    def check(
        self, commit_or_branch, name, conclusion, summary="", log=None, kind="run", title=None, text=None, workflow="CI"
    ):
        """A conclusion of None is pending. A run that has ended stays listed beside the later ones of its name."""
        conclusion = conclusion and conclusion.upper()
        allowed = self.schema.type_map[{"run": "CheckConclusionState", "status": "StatusState"}[kind]].values
        assert conclusion is None or conclusion in allowed, conclusion
        commit = self.remote.commit(commit_or_branch)
        assert commit, f"{commit_or_branch} has not been pushed"
        made = Check(name, kind, conclusion, summary, log, title, text, workflow)
        checks = self.checks.setdefault(commit, [])
        for earlier in checks[:]:
            is_same = (earlier.name, earlier.kind, earlier.workflow) == (name, kind, workflow)
            if is_same and (kind == "status" or earlier.conclusion is None):
                made.serial = earlier.serial
                checks.remove(earlier)
        checks.append(made)
        checks.sort(key=lambda check: check.serial % 2)  # GitHub promises no order
        self.logs[made.serial] = log
        return made


def _check_texts(title, body):
    if not title.strip():
        raise Refused("Title can't be blank")
    for name, text, limit in (("Title", title, 256), ("Body", body, 65536)):
        if len(text) > limit:
            raise Refused(f"{name} is too long (maximum is {limit} characters)")
