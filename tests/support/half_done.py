"""A repository in the middle of a takeover, with its worktrees, as JSON that can be unpacked anywhere."""

import os
import shutil

from handoff_takeover import config
from handoff_takeover.core import confinement
from handoff_takeover.core.consent_file import Consent
from support.observing import worktrees
from support.project import AGENT

PLACE = "<the folder>"
COMMAND = ["sh", "-c", 'exec python -S "$AGENT" "$SHARED"']  # consent is to this text, so it holds no path


def environment(project):
    return {"AGENT": str(AGENT), "SHARED": str(project.shared)}


def pack(project):
    folder, home = project.root.parent, project.root / ".git/handoff"
    found = [*project.root.rglob("*"), *project.root.with_name("shop.worktrees").rglob("*")]
    kept = [path for path in found if path.is_file() and (".git" not in path.parts or path.is_relative_to(home))]
    return {
        "history": project.command("git", "fast-export", "--all", code=0).out.splitlines(keepends=True),
        "tips": project.git("show-ref").splitlines(),
        "worktrees": {
            os.path.relpath(path, folder): project.git("branch", "--show-current", cwd=path)
            or project.git("rev-parse", "HEAD", cwd=path)
            for path in worktrees(project)
        },
        # The journal knows what `setup` made by its size and its time.
        "files": {
            str(path.relative_to(folder)): {
                "mtime_ns": path.stat().st_mtime_ns,
                "text": path.read_text(encoding="utf-8").replace(str(folder), PLACE),
            }
            for path in sorted(kept)
        },
    }


def unpack(project, packed):
    folder = project.root.parent
    shutil.rmtree(project.root)
    project.root.mkdir()
    project.git("init", "-q")
    project.command("git", "fast-import", "--quiet", stdin="".join(packed["history"]), code=0)
    assert project.git("show-ref").splitlines() == packed["tips"]
    project.git("reset", "-q", "--hard")
    for path, head in packed["worktrees"].items():
        project.git("worktree", "add", "-q", str(folder / path), head)
    for path, file in packed["files"].items():
        written = project.write(folder / path, file["text"].replace(PLACE, str(folder)))
        os.utime(written, ns=(file["mtime_ns"], file["mtime_ns"]))
    _pass_the_variables(project)


def _pass_the_variables(project):
    """The upgrade step for an agent and checks that need variables. No commit changes, since the journal names them."""
    project.write("handoff.toml", project.read("handoff.toml") + '\n[sandbox]\nenv = ["AGENT", "SHARED"]\n')
    project.git("update-index", "--skip-worktree", "handoff.toml")
    Consent(project.root / ".git/handoff").grant(confinement.openings(config.load(project.root)))
