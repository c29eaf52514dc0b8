"""`make test-agents`: install the real agent programs, and test against them. Arguments go to pytest."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import programs

HERE = Path(__file__).resolve().parent
INSIDE = "--inside-namespace"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def namespace():
    """The command that takes the network away, where that is allowed."""
    for command in (["unshare", "-n"], ["unshare", "-rn"]):
        if shutil.which("unshare") and subprocess.run([*command, "true"], capture_output=True).returncode == 0:
            return command
    return []


def raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def main(arguments):
    if arguments[:1] == [INSIDE]:
        raise_loopback()
        arguments = arguments[1:]
    else:
        programs.install()
        if command := namespace():
            os.execvp(command[0], [*command, sys.executable, __file__, INSIDE, *arguments])
        print("No network namespace is allowed here; only their settings keep the programs on loopback.", flush=True)
    options = ["-q", "-o", "addopts=", "-n", "auto", "--maxprocesses", "4"]
    environment = {name: os.environ[name] for name in ("PATH", "TMPDIR", "TERM") if name in os.environ}
    os.execve(sys.executable, [sys.executable, "-m", "pytest", *options, str(HERE), *arguments], environment)


if __name__ == "__main__":
    main(sys.argv[1:])
