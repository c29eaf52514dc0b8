"""A JavaScript library, with the real npm, Husky and commitlint. Its dependencies are tarballs in the repository."""

import io
import json
import os
import tarfile
import textwrap
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from real_tools.helpers import calls, conflicts_for_git, init, lands_second, two_each, worktrees
from support.meddling import hook
from support.project import start

CHANGELOG = "# Changelog\n\n## Unreleased\n\n## 1.0.0\n\n- The first release.\n"
BUILDER = """
def add_function(name, source):
    write(f"src/{name}.js", f"module.exports = {source};\\n")
    claim = f'require("node:assert").equal(require("../src/{name}"), "{name}")'
    write(f"test/{name}.test.js", f'require("node:test")("{name}", () => {claim});\\n')
"""


def tarball(name, files, version="1.0.0", **manifest):
    files = {"package.json": json.dumps({"name": name, "version": version, **manifest})} | files
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def pack(project, name, files, **manifest):
    project.write(f"vendor/{name}.tgz", tarball(name, files, **manifest))


def library(project, needs=(), base="file:vendor/base.tgz", **scripts):
    """`pad` and `parse` are there to be installed. They are neighbours in a lock file, and not in the manifest."""
    for name in ("base", "pad", "parse"):
        pack(project, name, {"index.js": f'module.exports = "{name}";\n'})
    manifest = {
        "name": "shop",
        "version": "1.0.0",
        "dependencies": {"base": base},
        "scripts": {"test": "node --test", **scripts},
    }
    if needs:
        manifest["devDependencies"] = {name: f"file:vendor/{name}.tgz" for name in needs}
    project.write("package.json", json.dumps(manifest, indent=2) + "\n")
    project.write(".gitignore", "node_modules/\n")
    project.write("CHANGELOG.md", CHANGELOG)
    project.write("src/index.js", 'module.exports = require("base");\n')
    project.write("test/index.test.js", 'require("node:test")("it loads", () => void require("../src"));\n')
    project.command("npm", "install", code=0)


def with_husky(project, node_modules):
    """As their guides set them up. commitlint's hundred packages are reached through a launcher, to install quickly."""
    husky = {path.name: path.read_text() for path in (node_modules / "husky").iterdir() if path.is_file()}
    pack(project, "husky", husky)
    launcher = f"#!/usr/bin/env node\nimport({json.dumps(str(node_modules / '@commitlint/cli/cli.js'))});\n"
    pack(project, "commitlint", {"cli.js": launcher}, bin={"commitlint": "cli.js"})
    library(project, ["commitlint", "husky"], prepare="husky")
    rules = {"extends": [str(node_modules / "@commitlint/config-conventional/lib/index.js")]}
    project.write(".commitlintrc.json", json.dumps(rules))
    (project.shared / "strict.json").write_text(json.dumps(rules | {"defaultIgnores": False}))
    project.write(".husky/commit-msg", 'commitlint --edit "$1"\n')
    project.write(".husky/pre-commit", f'pwd -P >> "{project.shared}/hooked"\n')


def test_lint_staged_may_stash_and_what_it_has_tidied_lands(project, node_modules):
    tidy = "sh -c 'for file; do echo tidy >> \"$file\"; done' tidy"
    project.write(".lintstagedrc.json", json.dumps({"*.{txt,md}": tidy}))
    start(project, "a", run={"attempts": 1})
    hook(project, "pre-commit", f"node {node_modules}/lint-staged/bin/lint-staged.js")
    project.sh("echo mine >> README.md && git stash -q")

    project.run()

    assert project.git("show", "main:a.txt") == "done\ntidy"
    assert project.git("show", "main:docs/handoffs/done/a/log.md").endswith("tidy")
    assert len(project.git("stash", "list").splitlines()) == 1 and project.git("status", "--porcelain") == ""


def test_four_topics_land_in_a_husky_and_commitlint_project_at_two_calls_each(project, node_modules):
    with_husky(project, node_modules)
    agent = """
        def builder():
            flag = {"pad": "--save-prod", "parse": "--save-dev"}.get(topic)
            if flag:
                sh(f"npm install {flag} ./vendor/{topic}.tgz")
            add_function(topic, f'require("{topic}")' if flag else f'"{topic}"')
            text = Path("CHANGELOG.md").read_text()
            write("CHANGELOG.md", text.replace("## Unreleased\\n", f"## Unreleased\\n\\n### Added\\n\\n- {topic}\\n"))
    """
    written = init(project, BUILDER + textwrap.dedent(agent))
    topics = ["pad", "parse", "size", "trim"]
    for topic in topics:
        what = f"Add `{topic}`, which callers of the API have asked for in more words than a line of a message holds."
        head = '---\ncommit: "feat(size): parse sizes"\n---\n' * (topic == "size")
        files = f"`src/{topic}.js`, `test/{topic}.test.js`"
        project.log(topic, f"{head}### Todos\n- [ ] T1 {what}\n  - files: {files}\n")
    first = project.commit("chore: set up")
    assert (written["checks"]["setup"], written["checks"]["test"]) == ("npm ci", "npm test")
    assert written["merge"]["regenerate"] == {"package-lock.json": "npm install --package-lock-only"}

    findings = project.takeover("doctor", "--json").json["findings"]
    assert [finding for finding in findings if finding["level"] != "ok"] == []
    said = project.takeover("run", "--yes").text

    assert calls(project) == ["scout", *two_each(*topics)]  # by default, one scout compares the logs before any lane
    assert sorted(project.landed()) == project.done() == topics
    assert conflicts_for_git(project) == {"CHANGELOG.md", "package-lock.json"}
    lines = "".join(f"- {topic}\n" for topic in topics)
    changelog = project.read("CHANGELOG.md")
    assert sorted(changelog.splitlines()) == sorted(f"{CHANGELOG}\n### Added\n\n{lines}".splitlines())
    assert all(changelog.index("### Added") < changelog.index(f"- {t}") < changelog.index("## 1.0.0") for t in topics)
    assert project.git("status", "--porcelain") == ""

    commitlint = [project.root / "node_modules/.bin/commitlint", "--from", first]
    project.command(*commitlint, code=0)
    project.command(*commitlint, "--strict", "--config", project.shared / "strict.json", code=0)
    assert project.git("log", "--format=%s").splitlines().count("feat(size): parse sizes") == 1
    hooked = set(map(Path, (project.shared / "hooked").read_text().splitlines()))
    assert {Path(call["cwd"]) for call in project.calls("builder")} <= hooked

    assert len(worktrees(project)) == 1
    assert "type-empty" in project.command("git", "commit", "--allow-empty", "-m", "Bad", code=1).text
    project.commit("docs: go on by hand")

    assert "your checkout needs `npm ci`" in said
    project.command("npm", "test", code=1)
    project.command("sh", "-c", "npm ci && npm test", code=0)


@pytest.fixture
def publish(project, monkeypatch):
    """`publish(version)` puts a release of `base` in a registry of this test's own, on loopback."""
    folder, versions = project.shared / "registry", {}
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        address = f"http://127.0.0.1:{server.server_port}"

        def release(version):
            (folder / f"{version}.tgz").write_bytes(tarball("base", {"index.js": ""}, version))
            versions[version] = {"name": "base", "version": version, "dist": {"tarball": f"{address}/{version}.tgz"}}
            (folder / "base").write_text(json.dumps({"dist-tags": {"latest": version}, "versions": versions}))

        monkeypatch.setenv("npm_config_registry", address)
        monkeypatch.delenv("npm_config_offline")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield release
        server.shutdown()


@pytest.mark.parametrize(("second", "builds"), [("upgrade", 2), ("pad", 1)])
def test_an_upgrade_made_in_the_lock_file_alone_is_never_erased(project, publish, second, builds):
    """If it lands second, only its builder can repeat it. If first, the other lane's lock file is made on top of it."""
    publish("1.0.0")
    library(project, base="^1.0.0")
    publish("1.0.1")
    os.utime(project.shared / "registry/base", (time.time() + 9,) * 2)  # or it may count as not modified
    agent = """
        def builder():
            if topic == "pad":
                sh("npm install ./vendor/pad.tgz")
                return add_function("pad", 'require("pad")')
            if not first("upgraded"):
                sh("git checkout main -- package-lock.json && npm ci")
            sh("npm update --prefer-online base")
            return {"no_test": "It is an upgrade"}
    """
    init(project, BUILDER + textwrap.dedent(agent) + lands_second(second))
    project.log("pad", "### Todos\n- [ ] T1 Add pad\n  - files: `src/pad.js`\n")
    project.log("upgrade", "### Todos\n- [ ] T1 Upgrade base\n  - files: `package-lock.json`\n")
    project.commit()

    project.run()

    assert project.landed()[1:] == [second]
    locked = json.loads(project.read("package-lock.json"))["packages"]
    assert (locked["node_modules/base"]["version"], locked["node_modules/pad"]["version"]) == ("1.0.1", "1.0.0")
    assert len(project.calls(topic="pad")) == 2
    assert len(project.calls("builder", "upgrade")) == builds
    if builds == 2:
        assert "conflicts in `package-lock.json`" in project.calls("builder", "upgrade")[1]["brief"]
    else:
        assert conflicts_for_git(project) == {"package-lock.json"}
