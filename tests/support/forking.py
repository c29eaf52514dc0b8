"""Running our own commands as forks of preloaded.py, since starting Python is most of a short command's time.

A fork is a real process with its own folder, environment, pipes and exit code. All else is left to a real exec.
"""

import json
import os
import selectors
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock

KILLER = Path(__file__).with_name("killer.py")
READ_AT_START = ("PATH", "PYTHON", "LANG", "LC_", "TZ", "GIT_PYTHON")  # by Python or a library: too late for a fork
_servers = []


def run(argv, *, cwd, env, input, timeout):
    """Like `subprocess.run` with `capture_output`."""
    script = argv[1:] if argv[:2] == [sys.executable, str(KILLER)] else None
    if argv[0] in ("takeover", "handoff"):
        script = [shutil.which(argv[0]), *argv[1:]]
    if script and _servers and _servers[0].env == _read_at_start(env):
        _servers.reverse()
        return _servers[0].run(script, cwd, env, input, timeout)
    return subprocess.run(argv, cwd=cwd, env=env, input=input, capture_output=True, timeout=timeout)


@contextmanager
def serving(env):
    """Forks share their server's hash seed. Two servers take turns, so that relying on the order of a set shows."""
    _servers[:] = Server(env), Server(env)
    yield
    while _servers:
        _servers.pop().close()


def _read_at_start(env):
    return {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


class Server:
    def __init__(self, env):
        self.env = _read_at_start(env)
        self.process = None  # until it is needed
        self.starting = Lock()

    def start(self):
        self.requests, theirs = socket.socketpair()
        argv = [sys.executable, "-P", Path(__file__).with_name("preloaded.py"), str(theirs.fileno())]
        with theirs:
            # Python shapes sys.stdin and sys.stdout after what they are at its start, and forks get pipes.
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            self.process = subprocess.Popen(argv, cwd="/", env=self.env, pass_fds=[theirs.fileno()], **pipes)

    def close(self):
        """What it has printed as errors."""
        if process := self.process:
            self.process = None
            self.requests.close()
            return process.communicate()[1].decode()
        return ""

    def run(self, argv, cwd, env, input, timeout):
        with self.starting:
            if not self.process:
                self.start()
        with ExitStack() as stack:
            ours, theirs = zip(_pipe()[::-1], _pipe(), _pipe(), socket.socketpair(), strict=True)
            stdin, stdout, stderr, control = ours
            for end in ours + theirs:
                stack.enter_context(end)
            try:
                socket.send_fds(self.requests, [b"."], [end.fileno() for end in theirs])
                for end in theirs:
                    end.close()
                control.sendall(json.dumps([argv, os.path.abspath(cwd), env]).encode() + b"\n")
                out, err, code = _communicate(argv, stdin, input, [stdout, stderr, control], timeout)
            except ConnectionError:
                code = None
        assert code, f"the server gave no exit code\n{self.close()}"
        return subprocess.CompletedProcess(argv, int(code), out, err)


def _pipe():
    return [os.fdopen(descriptor, mode, 0) for descriptor, mode in zip(os.pipe(), ("rb", "wb"), strict=True)]


def _communicate(argv, stdin, input, sources, timeout):
    """Write `input`, and read each source to its end."""
    deadline, read = time.monotonic() + timeout, {source: bytearray() for source in sources}
    os.set_blocking(stdin.fileno(), False)
    with selectors.DefaultSelector() as waiting:
        waiting.register(stdin, selectors.EVENT_WRITE)
        for source in sources:
            waiting.register(source, selectors.EVENT_READ)
        while waiting.get_map():
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(argv, timeout)
            for key, _ in waiting.select(1):
                more = b""
                if key.fileobj is stdin:
                    with suppress(BrokenPipeError):
                        more = input = input[stdin.write(input) or 0 :]
                else:
                    more = os.read(key.fd, 65536)
                    read[key.fileobj] += more
                if not more:
                    waiting.unregister(key.fileobj)
                    key.fileobj.close()
    return map(bytes, read.values())
