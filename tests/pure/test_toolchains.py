"""The commands that `handoff init` writes for each package manager, from the files alone."""

import json

import pytest

from handoff_takeover.onboarding import toolchains


def package(**keys):
    return {"package.json": json.dumps(keys)}


JS = package(scripts={"test": "vitest"}, devDependencies={"vitest": "3"})
JS_WORKSPACE = package(workspaces=["packages/*"]) | {"packages/a/package.json": JS["package.json"]}
BERRY = {"yarn.lock": "__metadata:\n  version: 8\n"}
PROJECT = '[project]\nname = "shop"\n'
PY = {"pyproject.toml": PROJECT, "tests/test_shop.py": "import pytest\n"}
UV = PY | {"uv.lock": ""}
POETRY = PY | {"pyproject.toml": '[tool.poetry]\nname = "shop"\n'}
EXTRAS = {"pyproject.toml": PROJECT + '[project.optional-dependencies]\ndev = ["ruff"]\ntests = ["pytest"]\n'}
GROUPS = {"pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest", "freezegun"]\n'}
PIP = "python3 -m venv .venv && .venv/bin/pip install --quiet pytest"
IN_VENV = ".venv/bin/python -m pytest"

CASES = {
    "npm": (JS | {"package-lock.json": "{}"}, "npm ci", "npm test"),
    "npm-no-lock": (JS, "npm install --no-package-lock", "npm test"),
    "npm-workspace": (JS_WORKSPACE | {"package-lock.json": "{}"}, "npm ci", "npm test --workspaces --if-present"),
    "pnpm": (JS | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"),
    "pnpm-workspace": (
        package(private=True) | {"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: [packages/*]\n"},
        "pnpm install --frozen-lockfile", "pnpm --recursive test",
    ),
    "pnpm-declared-beside-an-old-lock": (
        package(packageManager="pnpm@10.0.0", scripts={"test": "vitest"}, devDependencies={"vitest": "3"})
        | {"package-lock.json": "{}"},
        "pnpm install", "pnpm test",
    ),
    "yarn": (JS | {"yarn.lock": "# yarn lockfile v1\n"}, "yarn install --frozen-lockfile", "yarn test"),
    "yarn-workspace": (JS_WORKSPACE | {"yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn workspaces run test"),
    "berry": (JS | BERRY, "yarn install --immutable", "yarn test"),
    "berry-workspace": (
        JS_WORKSPACE | BERRY, "yarn install --immutable", "yarn workspaces foreach --all --exclude . run test",
    ),
    "bun": (JS | {"bun.lock": ""}, "bun install --frozen-lockfile", "bun run test"),
    "bun-no-script": (package(name="shop") | {"bun.lockb": ""}, "bun install --frozen-lockfile", "bun test"),
    "bun-workspace": (JS_WORKSPACE | {"bun.lock": ""}, "bun install --frozen-lockfile", "bun run --filter '*' test"),
    "uv": (UV, "uv sync --locked", "uv run --locked pytest"),
    "uv-group": (UV | GROUPS, "uv sync --locked --group tests", "uv run --locked --group tests pytest"),
    "uv-extra": (UV | EXTRAS, "uv sync --locked --extra tests", "uv run --locked --extra tests pytest"),
    "uv-workspace": (
        {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n', "uv.lock": 'name = "pytest"\n'},
        "uv sync --locked --all-packages", "uv run --locked --all-packages pytest",
    ),
    "poetry": (POETRY | {"poetry.lock": ""}, "poetry install", "poetry run pytest"),
    "poetry-no-lock": (POETRY, "poetry install", "poetry run pytest"),
    "pip-extra": (PY | EXTRAS, f"{PIP} -e '.[tests]'", IN_VENV),
    "pip-group": (PY | GROUPS, f"{PIP} -e . pytest freezegun", IN_VENV),
    "pip-requirements": (
        {"test_shop.py": "", "requirements.txt": "", "requirements-dev.txt": "", "requirements-docs.txt": ""},
        f"{PIP} -r requirements-dev.txt -r requirements.txt", IN_VENV,
    ),
    "unittest": ({"tests/test_shop.py": "import unittest\n"}, "", "python3 -m unittest discover -s tests"),
    "unittest at the root": ({"test_shop.py": "import unittest\n"}, "", "python3 -m unittest discover -s ."),
    "go": ({"go.mod": "module shop\n"}, "", "go test ./..."),
    "go-workspace": ({"go.work": "use (\n\t./api\n\t./cli\n)\n"}, "", "go test ./api/... ./cli/..."),
    "cargo": ({"Cargo.toml": "[package]\n"}, "", "cargo test"),
    "cargo-workspace": ({"Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n'}, "", "cargo test --workspace"),
    "make": (JS | {"Makefile": "test:\n", "package-lock.json": "{}"}, "npm ci", "make test"),
    "make-beside-pip": (PY | {"Makefile": "test:\n"}, "", "make test"),
    "make-with-no-test": ({"Makefile": "build:\n", "go.mod": "module shop\n"}, "", "go test ./..."),
    "pytest-settings-alone": ({"pyproject.toml": "[tool.pytest.ini_options]\n"}, "", "python3 -m pytest"),
    "projects-side-by-side": (
        {"api/go.mod": "", "web/package.json": JS["package.json"], "web/package-lock.json": "", "examples/go.mod": ""},
        "(cd web && npm ci)", "(cd api && go test ./...) && (cd web && npm test)",
    ),
}  # fmt: skip


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


@pytest.mark.parametrize(("files", "setup", "test"), CASES.values(), ids=CASES)
def test_setup_and_test(tmp_path, files, setup, test):
    write(tmp_path, files)

    assert toolchains.commands(tmp_path, files) == (setup, test)


@pytest.mark.parametrize(("files", "ignored", "setup"), [
    (JS, "package-lock.json", "npm install --no-package-lock"),
    (JS, "pnpm-lock.yaml", "pnpm install"),
    (JS | {"package-lock.json": "{}"}, "yarn.lock", "npm ci"),
    (PY, "uv.lock", "uv sync"),
])  # fmt: skip
def test_no_command_needs_a_lock_file_that_a_worktree_will_lack(tmp_path, files, ignored, setup):
    write(tmp_path, files | {ignored: ""})

    found = toolchains.commands(tmp_path, tracked=files)

    assert found.setup == setup
    assert "--locked" not in found.test
    assert ignored not in toolchains.regenerators(tmp_path, tracked=files)


def test_each_lock_file_of_the_project_gets_the_command_that_makes_it_again(tmp_path):
    wanted = {
        "package-lock.json": "npm install --package-lock-only",
        "npm-shrinkwrap.json": "npm install --package-lock-only",
        "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile",
        "yarn.lock": "yarn install",
        "web/yarn.lock": "(cd web && yarn install --mode=update-lockfile)",
        "bun.lock": "bun install --lockfile-only",
        "uv.lock": "uv lock",
        "poetry.lock": "poetry lock",
        "Cargo.lock": "cargo update --workspace",
        "my api/go.sum": "(cd 'my api' && go mod tidy)",
    }
    others = ["tests/fixtures/uv.lock", "examples/a/go.sum", ".github/actions/a/package-lock.json"]
    files = dict.fromkeys([*wanted, *others, "web/.yarnrc.yml"], "")
    write(tmp_path, files)

    assert toolchains.regenerators(tmp_path, files) == wanted
