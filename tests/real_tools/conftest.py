"""`make test-tools`: tests with real programs other than git. Only those named here are put on the PATH."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from filelock import FileLock

from real_tools.github.host import GitHub
from real_tools.github.queries import load_schema

# Both are taken now: a test's environment is built from nothing.
MACHINE = dict(os.environ)
PROGRAMS = {name: shutil.which(name) for name in ("node", "npm", "go", "git-crypt")}
PROGRAMS["uv"] = shutil.which("uv", path=sysconfig.get_path("scripts"))
NODE_PACKAGES = (
    "husky@9.1.7",
    "@commitlint/cli@19.8.1",
    "@commitlint/config-conventional@19.8.1",
    "lint-staged@15.5.2",
)
JS_RUNNERS = ("jest@30.5.2", "vitest@3.2.7", "vite@6", "mocha@12.0.3")
CARGO = shutil.which("cargo")  # not among PROGRAMS: it needs a linker too, which the `cargo` fixture hands out
GH = shutil.which("gh")  # not among PROGRAMS: only the `github` fixture hands it out, tied to the stand-in
GITHUB_SCHEMA = "@octokit/graphql-schema@16.0.0"


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    for name, path in PROGRAMS.items():
        assert path, f"these tests need `{name}`"
        (folder / name).symlink_to(path)
    return folder


def install(name, packages, tmp_path_factory, worker_id):
    """npm packages, installed once for all workers. Nothing else here asks a registry."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / name
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            folder.mkdir(exist_ok=True)
            options = ["--prefix", str(folder), "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
            subprocess.run([PROGRAMS["npm"], "install", *options, *packages], env=MACHINE, check=True)
            (folder / "installed").touch()
    return folder / "node_modules"


@pytest.fixture(scope="session")
def node_modules(tmp_path_factory, worker_id):
    """Husky, commitlint and lint-staged."""
    return install("node-packages", NODE_PACKAGES, tmp_path_factory, worker_id)


@pytest.fixture(scope="session")
def js_runners(tmp_path_factory, worker_id):
    """A `node_modules` with Jest, Vitest and Mocha, for a project to link to."""
    return install("js-runners", JS_RUNNERS, tmp_path_factory, worker_id)


@pytest.fixture
def cargo(with_tools, tmp_path, monkeypatch):
    """Puts cargo, the compiler and a linker on the PATH."""
    assert CARGO, "these tests need `cargo`"
    # rustup's stand-ins look for the toolchain in HOME, which a test does not share.
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], env=MACHINE, text=True).strip()
    folder = tmp_path / "rust"
    folder.mkdir()
    for name in ("cargo", "rustc", "rustdoc", "cc", "ld"):
        (folder / name).symlink_to(shutil.which(name, path=f"{sysroot}/bin{os.pathsep}{MACHINE['PATH']}"))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{folder}")
    monkeypatch.setenv("CARGO_NET_OFFLINE", "true")


@pytest.fixture
def new_git(environment, tmp_path, monkeypatch):
    """Git 2.54 or later. `NEW_GIT` names one, if the machine's own is older."""
    git = MACHINE.get("NEW_GIT") or shutil.which("git", path=MACHINE["PATH"])
    version = subprocess.check_output([git, "--version"], text=True).split()[2]
    if tuple(map(int, version.split(".")[:2])) < (2, 54):
        pytest.skip("set NEW_GIT to a git 2.54 or later")
    folder = tmp_path / "new-git"
    folder.mkdir()
    (folder / "git").symlink_to(git)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="session")
def github_schema(tmp_path_factory, worker_id):
    folder = install("github-schema", [GITHUB_SCHEMA], tmp_path_factory, worker_id)
    return load_schema(folder / "@octokit/graphql-schema/schema.json")


@pytest.fixture
def github(project, github_schema, with_tools, tmp_path, monkeypatch):
    """A stand-in for GitHub as the project's `origin`, and a real `gh` that can reach nothing else."""
    assert GH, "these tests need `gh`"
    host = GitHub(project, tmp_path / "github", github_schema, GH)
    monkeypatch.setenv("PATH", f"{host.bin}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GH_CONFIG_DIR", str(host.config))
    yield host
    host.stop()


@pytest.fixture(autouse=True)
def with_tools(environment, tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tools}")
    monkeypatch.setenv("GOCACHE", str(tools / "go-cache"))
    monkeypatch.setenv("CGO_ENABLED", "0")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_audit", "false")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_PYTHON", sys.executable)
