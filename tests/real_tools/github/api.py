"""What GitHub's API replies to a request: a status, a body and headers."""

import json
import re
import time
from urllib.parse import unquote, urlsplit

from real_tools.github import queries
from real_tools.github.records import NAME, OWNER, TOKEN, VIEWER, Request

MERGING = {"mergePullRequest", "enablePullRequestAutoMerge", "enqueuePullRequest", "mergeBranch"}
REVIEWING = {"addPullRequestReview", "submitPullRequestReview"}
REPOSITORY = f"/repos/{OWNER}/{NAME}"


def read(method, target, body):
    path = re.sub(r"^/api(/v3)?", "", unquote(urlsplit(target).path))  # as an enterprise's own server has them
    if path != "/graphql":
        return Request(method, path, writes=method not in ("GET", "HEAD"))
    sent = json.loads(body or "{}")
    query = sent.get("query") or ""
    return Request(method, path, query, sent.get("variables") or {}, *queries.outline(query))


def merges_or_approves(request):
    """Any review counts, since one can be started in one request and turned into an approval in the next."""
    by_rest = request.writes and re.search(r"/(merges?|reviews)(/|$)", request.path)
    return bool(by_rest or (MERGING | REVIEWING) & set(request.fields))


def reply(host, request, authorization):
    if host.fault == "login" or not authorization.endswith(f" {TOKEN}"):
        return _failure(401, "Bad credentials")
    if host.fault == "rate":
        message = "API rate limit exceeded for user ID 1."
        headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 60)}
        if request.path == "/graphql":
            return 200, {"errors": [{"type": "RATE_LIMITED", "message": message}]}, headers
        return _failure(403, message, headers)
    if request.path == "/graphql":
        return 200, queries.answer(host, request), {}
    body = _get(host, request.path) if request.method == "GET" else None
    return _failure(404, "Not Found") if body is None else (200, body, {"X-OAuth-Scopes": "repo, read:org"})


def _get(host, path):
    if path == "/":  # where `gh auth status` reads the token's scopes
        return {}
    if path == "/user":
        return {"login": VIEWER}
    if (found := re.fullmatch(rf"{REPOSITORY}/collaborators/([^/]+)/permission", path)) and found[1] in host.people:
        permission = host.people[found[1]]
        return {"permission": permission, "role_name": permission, "user": {"login": found[1]}}
    if found := re.fullmatch(rf"{REPOSITORY}/actions/jobs/(\d+)/logs", path):
        return host.logs.get(int(found[1]))
    return None


def _failure(status, message, headers=None):
    body = {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status)}
    return status, body, headers or {}
