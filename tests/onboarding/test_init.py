"""`handoff init`: it looks and does not run, is safe to repeat, and keeps what is the user's."""

import json
import os
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from handoff_takeover import config, resources
from handoff_takeover.onboarding import init

SKILL = ".claude/skills/handoff/SKILL.md"
SETTINGS = ".claude/settings.json"
NPM = '{"scripts": {"test": "vitest"}}'


def written(project):
    return tomllib.loads(project.read("handoff.toml"))


def actions(project, *args, **options):
    files = project.handoff("init", "--json", *args, **options).json["files"]
    assert all(list(file) == ["path", "action", "detail"] for file in files)
    return {file["path"]: file["action"] for file in files}


@pytest.mark.parametrize(("files", "checks"), [
    ({"Makefile": "test:\n\ttouch ran\n", "package.json": NPM}, {"test": "make test"}),
    ({"package.json": NPM, "package-lock.json": "{}"}, {"setup": "npm ci", "test": "npm test"}),
    ({"package.json": json.dumps({"scripts": {"test": 'echo "Error: no test specified" && exit 1'}})}, {}),
    ({"go.mod": "", "cart_test.go": ""}, {"test": "go test ./..."}),
    ({"go.mod": "", "cart_test.go": "", ".gitignore": "cart_test.go"}, {}),
], ids=["make", "npm", "npm-placeholder", "a-test-still-to-be-committed", "an-ignored-test"])  # fmt: skip
def test_the_test_command_is_found_by_looking(project, files, checks):
    for path, text in files.items():
        project.write(path, text)
    result = project.handoff("init")
    assert (written(project)["checks"], written(project)["run"]) == (checks, {})
    assert checks.get("test", "no test command") in result.text


def test_the_config_differs_from_the_defaults_only_in_what_was_found_and_in_proof(project):
    project.write("my web/package.json", NPM)
    project.write("my web/package-lock.json", "{}")
    project.write("my web/yarn.lock", "")
    project.write(".gitignore", "yarn.lock\n")
    project.commit()

    project.handoff("init")

    found = {"setup": "(cd 'my web' && npm ci)", "test": "(cd 'my web' && npm test)"}
    regenerate = {"my web/package-lock.json": "(cd 'my web' && npm install --package-lock-only)"}
    default = config.Config()
    assert config.load(project.root) == replace(
        default,
        checks=replace(default.checks, **found, proof="require"),
        merge=replace(default.merge, regenerate=regenerate),
    )


def test_an_agent_on_the_path_is_configured_and_not_started(project):
    project.write(project.shared / "codex", f"#!/bin/sh\ntouch {project.shared}/ran\n").chmod(0o755)

    project.handoff("init", "--language", "zh-TW", env={"PATH": f"{project.shared}:{os.environ['PATH']}"})

    assert (written(project)["run"], written(project)["language"]) == ({"agent": "codex"}, "zh-TW")
    assert not (project.shared / "ran").exists()


def test_a_misspelt_agent_is_refused_before_anything_is_written(project):
    assert "claude" in project.handoff("init", "--agent", "cluade", code=2).text
    assert project.git("status", "--porcelain") == ""


def test_repeating_it_changes_nothing_and_says_what_it_did_not_apply(project):
    assert {"handoff.toml", SKILL, ".claude/skills/takeover/SKILL.md", SETTINGS} <= actions(project).keys()
    assert project.read(SKILL) == (resources.SKILLS / "handoff/SKILL.md").read_text()
    project.commit()

    assert set(actions(project).values()) == {"unchanged"}
    assert 'language = "zh-TW"' in project.handoff("init", "--language", "zh-TW").text
    assert project.git("status", "--porcelain") == ""


def test_only_our_own_unedited_skills_are_upgraded(project, tmp_path, monkeypatch):
    edited, foreign = ".claude/skills/takeover/SKILL.md", ".claude/skills/propose/SKILL.md"
    for name in ("handoff", "takeover"):
        project.write(tmp_path / f"older/{name}/SKILL.md", "An older release\n")
    with monkeypatch.context() as older:
        older.setattr(resources, "SKILLS", tmp_path / "older")
        list(init.install_skills(project.root))
    project.write(edited, "An older release\nMy own rule\n")
    project.write(foreign, "Somebody else's\n")

    done = actions(project)

    assert [done[path] for path in (SKILL, edited, foreign)] == ["updated", "kept", "kept"]
    assert project.read(SKILL) == (resources.SKILLS / "handoff/SKILL.md").read_text()
    assert (project.read(edited), project.read(foreign)) == ("An older release\nMy own rule\n", "Somebody else's\n")


def test_for_the_user_it_installs_only_skills_and_needs_no_repository(project):
    done = actions(project, "--user", cwd=project.shared)
    assert (Path.home() / SKILL).is_file()
    assert [path for path in done if not path.endswith("SKILL.md")] == []
    assert not (Path.home() / SETTINGS).exists()
    assert list(project.shared.iterdir()) == []


def test_the_hook_and_the_worktrees_are_added_to_the_users_settings(project):
    own = {"hooks": [{"type": "command", "command": "echo 你好"}]}
    before = {"model": "opus", "hooks": {"SessionStart": [own]}, "permissions": {"deny": ["Read(.env)"]}}
    project.write(SETTINGS, json.dumps(before))

    project.handoff("init")

    settings = json.loads(project.read(SETTINGS))
    assert (settings["model"], settings["hooks"]["SessionStart"][0]) == ("opus", own)
    assert "handoff-hook" in str(settings["hooks"]["SessionStart"][1:])
    assert settings["permissions"] == {"deny": ["Read(.env)"], "additionalDirectories": ["../shop.worktrees"]}


@pytest.mark.parametrize("text", ['{"model": "opus",}', '{"hooks": []}'])
def test_settings_that_cannot_be_merged_are_left_alone_with_a_warning(project, text):
    project.write(SETTINGS, text)
    assert actions(project)[SETTINGS] == "warning"
    assert project.read(SETTINGS) == text


def test_a_settings_file_that_is_a_link_stays_a_link(project):
    real = project.write("config/claude.json", "{}")
    (project.root / ".claude").mkdir()
    (project.root / SETTINGS).symlink_to(real)
    project.handoff("init")
    assert (project.root / SETTINGS).is_symlink()


def test_it_keeps_the_logs_from_being_published_also_on_an_upgrade(project):
    project.handoff("init")
    project.write("package.json", '{"name": "shop"}')
    project.write("mkdocs.yml", "site_name: Shop\n")

    said = project.handoff("init").text

    assert "wrote docs/handoffs/.npmignore npm now leaves out docs/handoffs/" in said
    assert "updated mkdocs.yml MkDocs now leaves out docs/handoffs/" in said
    project.commit()
    assert set(actions(project).values()) == {"unchanged"}
    assert project.git("status", "--porcelain") == ""


def test_it_gives_the_line_for_settings_that_it_cannot_edit(project):
    project.write("docs/.vitepress/config.ts", "export default {}\n")
    said = project.handoff("init").text
    assert "warning docs/.vitepress/config.ts VitePress would publish" in said
    assert 'srcExclude: ["handoffs/**"]' in said
    assert project.read("docs/.vitepress/config.ts") == "export default {}\n"


def test_an_exclusion_in_the_handoffs_folder_is_no_handoff(project):
    project.write("package.json", '{"name": "shop"}')
    project.handoff("init")
    project.log("tax")
    project.commit()
    for command in (("handoff", "list"), ("handoff", "check"), ("takeover", "plan"), ("takeover", "status")):
        assert "npmignore" not in project.command(*command, code=0).text
