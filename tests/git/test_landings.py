"""Finding our landings in a history that the user has rewritten. tests/core/target/ has whole landings."""

from handoff_takeover.git import landings
from handoff_takeover.git.runner import Git
from support.observing import rev


def land(project, topic, *commit_options):
    """Merge a commit that adds `<topic>.txt`, and give the merge."""
    project.git("switch", "-qc", topic)
    project.write(f"{topic}.txt", "done\n")
    project.git("add", "-A")
    project.git("commit", "-q", *(commit_options or ["-m", f"Write {topic}"]))
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", f"Land {topic}", topic)
    return rev(project)


def are_there(project, merges):
    places = landings.find(Git(project.root), rev(project), merges, "docs/handoffs")
    return [bool(places[merge]) for merge in merges]


def test_a_dropped_commit_is_not_mistaken_for_another_with_the_same_subject_and_time(project):
    merges = [land(project, topic, "-m", "wip", "--date=@1900000000") for topic in "ca"]

    project.git("reset", "-q", "--hard", merges[0])

    assert are_there(project, merges) == [True, False]


def test_a_landing_that_two_pulls_rewrote_still_counts_though_its_lines_have_changed_since(project):
    project.git("branch", "theirs")
    merges = [land(project, "a")]
    for topic in "b", "c":
        project.sh(f"git switch -q theirs; git commit -q --allow-empty -m 'News for {topic}'")
        project.sh("git switch -q main; git rebase -q theirs")
        merges.append(land(project, topic))
    project.write("a.txt", "changed since\n")
    project.commit()

    assert are_there(project, merges) == [True, True, True]
