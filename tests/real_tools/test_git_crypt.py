"""A repository that the real git-crypt has unlocked."""

import subprocess

from real_tools.helpers import calls, two_each


def stored(project, name):
    return subprocess.run(["git", "cat-file", "blob", name], cwd=project.root, capture_output=True, check=True).stdout


def test_worktrees_see_plain_text_and_what_lands_is_encrypted(project):
    project.command("git-crypt", "init", code=0)
    project.write(".gitattributes", "*.secret filter=git-crypt diff=git-crypt\n")
    project.write("old.secret", "plain old\n")
    agent = """
        def builder():
            (shared / f"seen-{topic}").write_bytes(Path("old.secret").read_bytes())
            write(f"{topic}.secret", f"plain {topic}\\n")
            if topic == "a":
                write("old.secret", "plain old\\nplain more\\n")
    """
    test = f'grep -qx "plain old" old.secret && pwd -P >> "{project.shared}/tested"'
    project.configure(agent, checks={"test": test})
    for topic in "ab":
        project.log(topic, f"### Todos\n- [ ] T1 Add a secret\n  - files: `{topic}.secret`\n")
    project.commit()

    findings = project.takeover("doctor", "--yes", "--json", code=None).json["findings"]
    project.run()

    assert [finding["level"] for finding in findings if finding["check"] in ("baseline", "commits")] == ["ok", "ok"]
    assert calls(project) == two_each("a", "b")
    assert [(project.shared / f"seen-{topic}").read_bytes() for topic in "ab"] == [b"plain old\n"] * 2
    assert any("checks" in line.rpartition("/")[2] for line in (project.shared / "tested").read_text().splitlines())
    for name, text in {"a": "plain a\n", "b": "plain b\n", "old": "plain old\nplain more\n"}.items():
        assert project.read(f"{name}.secret") == text
    objects = project.git("rev-list", "--objects", "--all").splitlines()
    secrets = [line.split()[0] for line in objects if line.endswith(".secret")]
    assert [stored(project, name)[:10] for name in secrets] == [b"\0GITCRYPT\0"] * 4
    assert project.git("status", "--porcelain") == ""
    project.command("git-crypt", "export-key", project.shared / "key", code=0)  # it outlived the worktrees
