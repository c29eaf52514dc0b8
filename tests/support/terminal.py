"""A command as a person sees it."""

import os
import pty
import subprocess


def on_a_terminal(project, *argv, **env):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "LINES": "24", **env}
    with subprocess.Popen(argv, cwd=project.root, env=env, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        printed = b""
        try:
            while chunk := os.read(ours, 65536):
                printed += chunk
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(ours)
    return printed.decode()
