"""HTTP on a unix socket, for `gh` and for the hooks of the bare repository."""

import json
import socketserver
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from real_tools.github import api
from real_tools.github.records import DROP, Push


class Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 64

    def __init__(self, path, host):
        super().__init__(str(path), Handler)
        self.host, self.errors = host, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        self.errors.append(sys.exception())

    def stop(self):
        """Raises what went wrong in a thread, which the test would otherwise see only as a lost connection."""
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]


class Handler(BaseHTTPRequestHandler):
    timeout = 30

    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:  # the sender was killed
            return
        if self.path.startswith("/hooks/"):
            self.serve_hook(self.path.removeprefix("/hooks/"), body.decode())
        else:
            self.serve_api(api.read(self.command, self.path, body))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def serve_api(self, request):
        host = self.server.host
        request.host = self.headers.get("Host", "")
        host.requests.append(request)
        # The test's own function runs without the lock, so that it may wait for another request.
        if _drops(host.on_request, request, "before"):
            return
        with host.lock:
            host.follow_branches()
            reply = api.reply(host, request, self.headers.get("Authorization", ""))
        if not _drops(host.on_request, request, "after"):
            self.send(*reply)

    def serve_hook(self, moment, lines):
        host = self.server.host
        pushes = [
            Push(ref, *(oid if oid.strip("0") else None for oid in (old, new)))
            for old, new, ref in map(str.split, lines.splitlines())
        ]
        if moment == "before":
            host.pushes.extend(pushes)
        else:
            host.follow_branches()
        if any(_drops(host.on_push, push, moment) for push in pushes):
            self.send(200, DROP, {})
        elif moment == "before":
            self.send(200, "".join(_refusal(host, push) for push in pushes), {})
        else:
            self.send(200, "", {})

    def send(self, status, body, headers):
        kind, text = ("text/plain", body) if isinstance(body, str) else ("application/json", json.dumps(body))
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(text.encode()), **headers}
        with suppress(ConnectionError):  # tests kill the sender
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def _refusal(host, push):
    if push.branch in host.protected:
        message = f"error: GH006: Protected branch update failed for {push.ref}.\n"
        return f"{message}error: Changes must be made through a pull request."
    if host.restricts_deletions and not push.new:
        return f"error: GH013: Repository rule violations found for {push.ref}.\n- Cannot delete this branch"
    return ""


def _drops(watcher, event, moment):
    return watcher is not None and watcher(event, moment) == DROP
