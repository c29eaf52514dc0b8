"""Both receive hooks of the bare repository: `hook.py SOCKET MOMENT`. The test's process decides what happens."""

import os
import signal
import socket
import sys


def main(path, moment):
    receiver = os.getppid()
    lines = sys.stdin.buffer.read()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(f"POST /hooks/{moment} HTTP/1.0\r\nContent-Length: {len(lines)}\r\n\r\n".encode() + lines)
        _, answered, verdict = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    if verdict == "drop":
        if os.getppid() == receiver:  # otherwise it has gone, and a stranger has adopted us
            os.kill(receiver, signal.SIGKILL)  # git sees a lost connection
        return 1
    return (verdict or 0) if answered else "the stand-in failed"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
