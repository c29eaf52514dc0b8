"""The stand-in for GitHub, as the real `gh` and git see it."""

import pytest

FIELDS = "number,url,state,headRefOid,mergeCommit,isCrossRepository,id"
REVIEWS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviews(first: 100, after: $after) {
    nodes { body authorCanPushToRepository } pageInfo { hasNextPage endCursor } } } } }"""


def create(github, branch, code=0):
    options = ["--head", branch, "--base", "main", "--title", "Add a cart", "--body-file", "-"]
    return github.gh("pr", "create", *options, stdin="Why.", code=code)


def listed(github, branch, code=0):
    return github.gh("pr", "list", "--head", branch, "--state", "all", "--json", FIELDS, code=code)


def query(github, text, *options, code=0):
    repository = ["-F", "owner={owner}", "-F", "name={repo}"]
    return github.gh("api", "graphql", *repository, "-f", f"query={text}", *options, code=code)


def test_a_pull_request_is_created_once_and_follows_its_branch(project, github):
    assert "must be a branch" in create(github, "cart", code=1).err
    project.commit()
    assert "Protected branch" in project.command("git", "push", "origin", "main", code=1).err
    project.git("push", "origin", "main:cart")
    assert create(github, "cart").out.strip() == "https://github.com/acme/shop/pull/1"
    assert "already exists" in create(github, "cart", code=1).err
    tip = github.push("cart", {"cart.txt": "cart\n"})
    assert [(pull["state"], pull["headRefOid"]) for pull in listed(github, "cart").json] == [("OPEN", tip)]
    assert [pull.body for pull in github.pulls] == ["Why."]


def test_queries_are_paged_and_held_to_the_schema(github):
    github.push("cart", {"cart.txt": "cart\n"})
    github.open("cart")
    github.people["ann"], github.page_size = "write", 2
    for login in ("ann", "bob", "cy"):
        github.review(1, login, "COMMENTED", login)

    def page(*after):
        return query(github, REVIEWS, "-F", "number=1", *after).json["data"]["repository"]["pullRequest"]["reviews"]

    first = page()
    second = page("-f", f"after={first['pageInfo']['endCursor']}")
    assert [each["pageInfo"]["hasNextPage"] for each in (first, second)] == [True, False]
    found = [tuple(node.values()) for node in first["nodes"] + second["nodes"]]
    assert found == [("ann", True), ("bob", False), ("cy", False)]
    assert "Field 'mood' doesn't exist on type 'User'" in query(github, "{viewer {mood}}", code=1).err


@pytest.mark.parametrize(
    ("how", "subjects"),
    [
        ("merge", ["Merge pull request #1 from acme/cart"]),
        ("squash", ["Add a cart (#1)"]),
        ("rebase", ["Two", "One"]),
    ],
)
def test_merging(github, how, subjects):
    github.push("cart", {"one.txt": "1\n"}, "One")
    head = github.push("cart", {"two.txt": "2\n"}, "Two")
    before = github.push("main", {"other.txt": "other\n"})
    create(github, "cart")
    github.merge(1, how, delete_branch=True)
    (pull,) = listed(github, "cart").json
    assert (pull["state"], pull["headRefOid"], pull["mergeCommit"]) == ("MERGED", head, {"oid": github.tip("main")})
    assert github.git("log", "--first-parent", "--format=%s", f"{before}..main").splitlines() == subjects
    assert (head in github.git("rev-list", "main")) == (how == "merge")
    assert (github.branches(), github.clone("ann").read("two.txt")) == (["main"], "2\n")


def test_faults(project, github):
    for kind, message in {"login": "401", "rate": "rate limit", "down": "dial unix"}.items():
        github.fail(kind)
        assert message in listed(github, "cart", code=1).err
    project.command("git", "fetch", code=128)
    github.fail(None)
    project.commit()
    for lost, branches in {"before": ["main"], "after": ["cart", "main"]}.items():
        github.on_push = lambda push, moment, lost=lost: moment == lost and github.DROP
        assert project.command("git", "push", "origin", "main:cart").code
        assert github.branches() == branches
    github.on_request = lambda request, moment: request.writes and moment == "after" and github.DROP
    create(github, "cart", code=1)
    assert len(github.pulls) == 1
