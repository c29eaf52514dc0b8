"""Rulesets, merges that GitHub does not see, and the many ways to write a remote."""

import pytest

from real_tools.github.records import TOKEN
from real_tools.team import briefs, said, share, submit
from support.documents import lane_states


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_the_work_is_added_to_the_claim_and_no_push_rewrites_a_branch(project, github, how):
    github.git("config", "receive.denyNonFastForwards", "false")
    share(github, "a")
    project.next()
    github.push("main", {"other.txt": ""})
    project.run(code=3)
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    project.run(code=3)

    assert [github.remote.contains(push.new, push.old) for push in github.pushes if push.old] == [True, True]
    github.merge(1, how)
    assert project.run()["finished"]
    assert (github.show("main", "a.txt"), github.show("main", "other.txt")) == ("round 1\nround 2\n", "")


def test_work_that_an_earlier_release_made_to_replace_the_claim_is_made_again_on_top_of_it(project, github):
    share(github, "a")
    project.next()
    claim = github.tip("handoff/a")
    github.on_push = lambda push, moment: github.DROP
    project.run(code=3)
    github.on_push = None
    commit = github.pushes[-1].new
    beside_the_claim = project.git("commit-tree", f"{commit}^{{tree}}", "-p", "main", "-m", "Old")
    journal = ".git/handoff/journal.jsonl"
    project.write(journal, project.read(journal).replace(commit, beside_the_claim))

    assert lane_states(project.run(code=3)) == {"a": "submitted"}

    assert (claim in github.git("rev-list", "handoff/a"), len(briefs(project))) == (True, 1)


def test_a_claim_that_a_ruleset_keeps_is_named_and_can_be_taken_up_again(project, github):
    github.restricts_deletions = True
    share(github, "a")
    project.next()

    project.takeover("abandon", "a")

    assert "handoff/a could not be deleted" in said(project.status())
    project.takeover("retry", "a")
    assert lane_states(project.run(code=3)) == {"a": "submitted"}


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_pull_request_that_is_closed_after_its_work_reached_the_target_has_landed(project, github, how):
    project.log("b", depends_on=["a"])
    share(github, "a")
    project.run(code=3)
    github.push("main", {"before.txt": ""})
    github.land_by_hand(1, how)
    landed = github.git("rev-list", "--first-parent", "-1", "main", "--", "a.txt")
    github.push("main", {"a.txt": "changed since\n"})

    found = project.run(code=3)

    assert lane_states(found) == {"a": "closed", "b": "submitted"}
    assert (found["lanes"][0]["commit"], len(briefs(project, "a"))) == (landed, 1)


def test_so_has_one_without_its_log_and_one_that_is_merged_with_no_merge_commit(project, github):
    project.write(".gitignore", "docs/handoffs\n")
    share(github, "a", "b")
    project.run(code=3)
    github.land_by_hand(1, "squash")
    github.merge(2)
    github.pull(2).merge_commit = None

    assert lane_states(project.run()) == {"a": "closed", "b": "closed"}


def test_a_closed_pull_request_whose_last_round_changed_nothing_is_not_taken_for_landed(project, github):
    submit(github, agent="")
    github.review(1, "ann", "CHANGES_REQUESTED", "Are you sure?")
    project.run(code=3)
    github.push("main", {"other.txt": ""})
    github.close(1)

    assert lane_states(project.run(code=3)) == {"a": "abandoned"}


@pytest.mark.parametrize(
    ("url", "stands_for", "host"),
    [
        ("gh:acme/shop", "git@github.com:acme/shop", "api.github.com"),
        ("work:shop", "ssh://git@ssh.github.com:443/acme/shop.git", "api.github.com"),
        ("git@github.com-work:acme/shop", "git@github.com:acme/shop", "api.github.com"),
        ("https://github.com/acme/shop", "ssh://git@mirror.invalid/acme/shop", "api.github.com"),
        ("https://github.com:443/acme/shop.git", "", "api.github.com"),
        ("ssh://git@git.invalid:2222/acme/shop.git", "", "git.invalid"),
        ("https://git.invalid:8443/acme/shop.git", "", "git.invalid:8443"),
    ],
)
def test_the_host_is_found_however_the_remote_is_written(project, github, url, stands_for, host):
    """All of gh's requests come to the stand-in's socket, and git's "ssh" only runs its command on the bare folder."""
    share(github, "a")
    with (github.config / "hosts.yml").open("a") as hosts:
        for name in ("git.invalid", "git.invalid:8443"):  # a newer gh looks the token up without the port
            hosts.write(f'"{name}":\n  oauth_token: {TOKEN}\n')
    ssh = github.folder / "ssh"
    ssh.write_text(
        f'#!/bin/sh\nfor last; do :; done\ncommand=${{last%% *}}\nexec git "${{command#git-}}" {github.remote.bare}\n'
    )
    ssh.chmod(0o755)
    project.git("config", "--global", "core.sshCommand", str(ssh))
    project.git("config", "--global", "protocol.ssh.allow", "always")
    project.git("remote", "set-url", "origin", url)
    if stands_for or url.startswith("https:"):
        project.git("config", "--global", "--add", f"url.{stands_for or github.remote.bare}.insteadOf", url)

    found = project.run(code=3)

    assert lane_states(found) == {"a": "submitted"}, said(found)
    assert {request.host for request in github.requests} == {host}
