"""A server that imports the package once, and then forks to run one of its scripts. See forking.py for the client.

Usage: preloaded.py SOCKET, the number of an open descriptor. A request is one byte with four descriptors: stdin,
stdout, stderr, and a socket that brings `[argv, cwd, env]` in JSON and takes the exit code back.
"""

import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress

import handoff_takeover
from handoff_takeover import resources
from handoff_takeover.logs import vocabulary
from handoff_takeover.suites import test_files

# What commands import late. `typer.rich_utils` is left out, since it reads the environment as it loads.
LIBRARIES = "bracex difflib frontmatter.default_handlers git.cmd psutil rich.console rich.live wcmatch.glob yaml"


def preload():
    """Nothing here may depend on the environment or the folder, which differ from one command to the next."""
    ours = [module.name for module in pkgutil.walk_packages(handoff_takeover.__path__, "handoff_takeover.")]
    for name in ours + LIBRARIES.split():
        importlib.import_module(name)
    templates = resources._environment()
    for name in templates.list_templates(["j2"]):
        templates.get_template(name)
    for name in vocabulary._data()["cues"]:
        vocabulary.cue(name)
    test_files.is_test("a.txt", [], [])  # compiles the pattern of each convention
    gc.freeze()  # or a collection in a fork would copy every page
    assert threading.active_count() == 1, "forking is unsafe beside threads"


def serve(requests):
    """Until the client has gone. Each request gets a process that waits for its command, so that they may overlap."""
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            try:
                requests.close()
                attend(descriptors[:3], socket.socket(fileno=descriptors[3]))
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        reap(os.WNOHANG)
    reap(0)


def reap(options):
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def attend(streams, client):
    with client.makefile("rb") as file:
        argv, cwd, env = json.loads(file.readline())
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    if not (pid := os.fork()):
        client.close()
        os._exit(run(argv, cwd, env))
    os.closerange(0, 3)
    # The client sends no more: this returns when it hangs up, which it does early if it has lost patience.
    threading.Thread(target=lambda: (client.recv(1), os.kill(pid, signal.SIGKILL))).start()
    client.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def run(argv, cwd, env):
    """The exit code that Python would give, though our commands leave by `os._exit` unless they are broken."""
    try:
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = argv
        runpy.run_path(argv[0], run_name="__main__")
        return 0
    except SystemExit as leaving:
        return leaving.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


if __name__ == "__main__":
    preload()
    serve(socket.socket(fileno=int(sys.argv[1])))
