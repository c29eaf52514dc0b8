"""Points `gh` and git at the stand-in, and at nothing else."""

import os
import shlex
import sys
from pathlib import Path

from real_tools.github.records import TOKEN, URL, VIEWER


def _script(path, *command):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)


def connect_gh(program, folder, socket):
    """Puts a `gh` in `folder`, and returns the folder of its settings."""
    config = Path.home() / ".config/gh"  # the test's own home
    config.mkdir(parents=True)
    # With a version, a newer gh does not migrate the settings, which would involve the system's keyring.
    (config / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
    account = f"user: {VIEWER}\n  oauth_token: {TOKEN}\n  users:\n    {VIEWER}:\n      oauth_token: {TOKEN}"
    (config / "hosts.yml").write_text(f"github.com:\n  git_protocol: https\n  {account}\n")
    # In a script, so that they hold whatever environment the caller passes on.
    settings = [f"GH_CONFIG_DIR={config}", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "DO_NOT_TRACK=1"]
    # `gh pr create` wants a remote on github.com, so its git must not see the rewritten URL, nor use the true one.
    settings += [f"GIT_CONFIG_GLOBAL={os.devnull}", "GIT_ALLOW_PROTOCOL=file"]
    _script(folder / "gh", "env", *settings, program)
    return config


def connect_git(project, bare, socket):
    project.git("config", "--global", f"url.{bare}.insteadOf", f"{URL}.git")
    # Any other URL is refused before git opens a connection.
    project.git("config", "--global", "protocol.allow", "never")
    project.git("config", "--global", "protocol.file.allow", "always")
    for name, moment in {"pre-receive": "before", "post-receive": "after"}.items():
        _script(bare / "hooks" / name, sys.executable, "-IS", Path(__file__).with_name("hook.py"), socket, moment)
    project.git("remote", "add", "origin", f"{URL}.git")
    project.git("fetch", "-q", "origin")
    project.git("remote", "set-head", "origin", "main")
    project.git("branch", "-q", "--set-upstream-to=origin/main", "main")
