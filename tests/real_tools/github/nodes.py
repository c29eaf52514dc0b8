"""The records, as the objects of GitHub's schema. A field that is a function gets the query's arguments."""

from real_tools.github.records import COPILOT, NAME, OWNER, URL, VIEWER, Refused

PASSING = ("SUCCESS", "NEUTRAL", "SKIPPED")
REPOSITORY_ID = "Repository_1"


def root(host):
    """The fields of both Query and Mutation."""

    def find_repository(owner, name, **_):
        if (owner.lower(), name.lower()) != (OWNER, NAME):
            raise Refused(f"Could not resolve to a Repository with the name '{owner}/{name}'.", "NOT_FOUND")
        return repository(host)

    def node(id):
        for pull in host.pulls:
            if pull.id == id:
                return pull_request(host, pull)
            for record in pull.reviews:
                if record.id == id:
                    return review(host, record)
        raise _no_node(id)

    def create(input):
        if input["repositoryId"] != REPOSITORY_ID:
            raise _no_node(input["repositoryId"])
        head = input["headRefName"].removeprefix(f"{OWNER}:")
        pull = host.open(head, input["title"], input.get("body") or "", base=input["baseRefName"])
        return {"pullRequest": pull_request(host, pull), "clientMutationId": input.get("clientMutationId")}

    def named_in(input):
        pull = next((pull for pull in host.pulls if pull.id == input["pullRequestId"]), None)
        if not pull:
            raise _no_node(input["pullRequestId"])
        return pull

    def set_draft(input, is_draft):
        if is_draft and not host.has_drafts:
            raise Refused("Draft pull requests are not supported in this repository.")
        named_in(input).is_draft = is_draft
        return {"pullRequest": pull_request(host, named_in(input))}

    def update(input):
        pull = named_in(input)
        assert set(input) <= {"pullRequestId", "title", "body", "clientMutationId"}, f"not served: {input}"
        host.edit(pull.number, input.get("title"), input.get("body"))
        return {"pullRequest": pull_request(host, pull), "clientMutationId": input.get("clientMutationId")}

    return {
        "viewer": user(VIEWER),
        "repository": find_repository,
        "node": node,
        "createPullRequest": create,
        "updatePullRequest": update,
        "convertPullRequestToDraft": lambda input: set_draft(input, True),
        "markPullRequestReadyForReview": lambda input: set_draft(input, False),
    }


def _no_node(id):
    return Refused(f"Could not resolve to a node with the global id of '{id}'", "NOT_FOUND")


def user(login, kind="User"):
    return login and {"__typename": kind, "id": f"{kind}_{login}", "login": login, "name": login}


def repository(host):
    def one(number):
        if not 0 < number <= len(host.pulls):
            raise Refused(f"Could not resolve to a PullRequest with the number of {number}.", "NOT_FOUND")
        return pull_request(host, host.pull(number))

    def many(states=None, headRefName=None, baseRefName=None, orderBy=None):
        pulls = host.pulls[::-1] if orderBy and orderBy["direction"] == "DESC" else host.pulls
        return [
            pull_request(host, pull)
            for pull in pulls
            if (not states or pull.state in states)
            and headRefName in (None, pull.head)
            and baseRefName in (None, pull.base)
        ]

    def find_object(oid=None, expression=None):
        if oid is not None and not (len(oid) == 40 and set(oid) <= set("0123456789abcdef")):
            raise Refused(f'Could not coerce value "{oid}" to GitObjectID')
        return commit(host, host.remote.commit(oid or expression))

    return {
        "id": REPOSITORY_ID,
        "databaseId": 1,
        "name": NAME,
        "nameWithOwner": f"{OWNER}/{NAME}",
        "owner": user(OWNER, "Organization"),
        "url": URL,
        "sshUrl": f"git@github.com:{OWNER}/{NAME}.git",
        "description": None,
        "parent": None,
        "isPrivate": True,
        "defaultBranchRef": {"name": "main"},
        "viewerPermission": host.people.get(VIEWER, "read").upper(),
        **dict.fromkeys(("hasIssuesEnabled", "hasWikiEnabled"), True),
        **dict.fromkeys(("mergeCommitAllowed", "rebaseMergeAllowed", "squashMergeAllowed"), True),
        "pullRequest": one,
        "pullRequests": many,
        "object": find_object,
    }


def pull_request(host, pull):
    def mergeable():
        if pull.state != "OPEN":
            return "UNKNOWN"
        return "MERGEABLE" if host.remote.merged_tree(pull) else "CONFLICTING"

    def decision():
        # Only each person's last verdict counts, and only if they may push.
        last = {r.login: r.state for r in pull.reviews if r.state not in ("COMMENTED", "PENDING")}
        verdicts = {state for login, state in last.items() if host.can_push(login)}
        return next((state for state in ("CHANGES_REQUESTED", "APPROVED") if state in verdicts), "REVIEW_REQUIRED")

    def merge_state():
        if (found := mergeable()) != "MERGEABLE":
            return "DIRTY" if found == "CONFLICTING" else found
        if decision() != "APPROVED":
            return "BLOCKED"
        return "CLEAN" if _overall(host.checks.get(pull.head_commit, [])) == "SUCCESS" else "UNSTABLE"

    return {
        "__typename": "PullRequest",
        **{name: getattr(pull, name) for name in ("id", "number", "url", "title", "body", "state")},
        **_authorship(host, pull.login),
        "closed": pull.state != "OPEN",
        "merged": pull.state == "MERGED",
        "isDraft": pull.is_draft,
        "isCrossRepository": pull.fork,
        "baseRefName": pull.base,
        "headRefName": pull.head,
        "headRefOid": pull.head_commit,
        "headRepositoryOwner": user(pull.login) if pull.fork else user(OWNER, "Organization"),
        "mergeCommit": commit(host, pull.merge_commit),
        "mergeable": mergeable,
        "mergeStateStatus": merge_state,
        "reviewDecision": decision,
        "reviews": lambda states=None: [review(host, r) for r in pull.reviews if not states or r.state in states],
        "comments": lambda: [comment(host, record) for record in pull.comments],
    }


def _authorship(host, login):
    return {
        "author": user(login, "Bot" if login == COPILOT else "User"),
        "authorAssociation": "MEMBER" if login in host.people else "NONE",
        "viewerDidAuthor": login == VIEWER,
    }


def review(host, record):
    return {
        "__typename": "PullRequestReview",
        **{name: getattr(record, name) for name in ("id", "state", "body")},
        **_authorship(host, record.login),
        "authorCanPushToRepository": host.can_push(record.login),
        "commit": commit(host, record.commit),
        "comments": lambda: [comment(host, each) for each in record.comments],
    }


def comment(host, record):
    return {
        **{name: getattr(record, name) for name in ("id", "body", "path", "line")},
        **_authorship(host, record.login),
        "replyTo": record.reply_to and comment(host, record.reply_to),
    }


def commit(host, oid):
    if not oid:
        return None
    checks = host.checks.get(oid)
    rollup = checks and {"state": _overall(checks), "contexts": lambda: [context(host, check) for check in checks]}
    return {"__typename": "Commit", "oid": oid, "statusCheckRollup": rollup}


def _overall(checks):
    conclusions = {check.conclusion for check in checks}
    if conclusions - {None, *PASSING}:
        return "FAILURE"
    return "PENDING" if None in conclusions else "SUCCESS"


def context(host, check):
    if check.kind == "status":
        return {
            "__typename": "StatusContext",
            "id": check.id,
            "context": check.name,
            "state": check.conclusion or "PENDING",
            "description": check.summary or None,
            "targetUrl": f"https://ci.invalid/builds/{check.serial}",
        }
    if host.is_token_fine_grained:  # the node is null, and the reply has both the other data and this error
        return Refused("Resource not accessible by personal access token", "FORBIDDEN")
    run = check.workflow and {"event": "pull_request", "workflow": {"name": check.workflow}}
    return {
        "__typename": "CheckRun",
        "checkSuite": {"workflowRun": run},
        **{name: getattr(check, name) for name in ("id", "name", "conclusion", "title", "text")},
        "databaseId": check.serial,  # in Actions, also the id of the job
        "status": "COMPLETED" if check.conclusion else "IN_PROGRESS",
        "detailsUrl": f"{URL}/actions/runs/1/job/{check.serial}",
        "summary": check.summary or None,
    }
