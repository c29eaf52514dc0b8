"""Both receive hooks of the bare repository: `hook.py SOCKET MOMENT`. The test's process decides what happens."""

import os
import signal
import socket
import sys


def main(path, moment):
    lines = sys.stdin.buffer.read()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(f"POST /hooks/{moment} HTTP/1.0\r\nContent-Length: {len(lines)}\r\n\r\n".encode() + lines)
        _, answered, verdict = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    if verdict == "drop":
        # The parent is the receiving end of this push, so git sees a lost connection.
        os.kill(os.getppid(), signal.SIGKILL)
        return 1
    return (verdict or 0) if answered else "the stand-in failed"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
