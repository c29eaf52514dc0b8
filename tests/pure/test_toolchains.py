"""The commands that `handoff init` writes for each package manager, from the files alone."""

import json
import subprocess

import pytest

from handoff_takeover.onboarding import toolchains


def package(**keys):
    return {"package.json": json.dumps(keys)}


JS = package(scripts={"test": "vitest"}, devDependencies={"vitest": "3"})
JS_WORKSPACE = package(workspaces=["packages/*"]) | {"packages/a/package.json": JS["package.json"]}
BERRY = {"yarn.lock": "__metadata:\n  version: 8\n"}
PROJECT = '[project]\nname = "shop"\n'
PLAIN = "def test_total(): pass\n"
CASE = "import unittest\nclass Total(unittest.TestCase):\n    def test_total(self): pass\n"
PY = {"pyproject.toml": PROJECT, "tests/test_shop.py": PLAIN}
UV = PY | {"uv.lock": ""}
POETRY = PY | {"pyproject.toml": '[tool.poetry]\nname = "shop"\n'}
EXTRAS = {"pyproject.toml": PROJECT + '[project.optional-dependencies]\ndev = ["ruff"]\ntests = ["pytest"]\n'}
GROUPS = {"pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest", "freezegun"]\n'}
PIP = "python3 -m venv .venv && .venv/bin/pip install --quiet pytest"
IN_VENV = ".venv/bin/python -m pytest"
REQUIRED = "python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt"
DJANGO = {"requirements.txt": "django\n", "manage.py": "import django\n", "shop/__init__.py": ""}
GO = {"go.mod": "module shop\n", "cart/cart_test.go": ""}
RUST = {"src/lib.rs": "#[test]\nfn total() {}\n"}
JAVA = {"src/test/java/CartTest.java": ""}
MAKE = {"Makefile": "test:\n\t./run-tests\n"}
PLACEHOLDER = package(scripts={"test": 'echo "Error: no test specified" && exit 1'})["package.json"]

CASES = {
    "npm": (JS | {"package-lock.json": "{}"}, "npm ci", "npm test"),
    "npm-no-lock": (JS, "npm install --no-package-lock", "npm test"),
    "npm-workspace": (JS_WORKSPACE | {"package-lock.json": "{}"}, "npm ci", "npm test --workspaces --if-present"),
    "pnpm": (JS | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"),
    "pnpm-workspace": (
        JS_WORKSPACE | package(private=True) | {"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: [packages/*]"},
        "pnpm install --frozen-lockfile", "pnpm --recursive test",
    ),
    "pnpm-declared-beside-an-old-lock": (
        package(packageManager="pnpm@10.0.0", scripts={"test": "vitest"}, devDependencies={"vitest": "3"})
        | {"package-lock.json": "{}"},
        "pnpm install", "pnpm test",
    ),
    "yarn": (JS | {"yarn.lock": "# yarn lockfile v1\n"}, "yarn install --frozen-lockfile", "yarn test"),
    "yarn-workspace": (
        JS_WORKSPACE | package(workspaces={"packages": ["./packages/*/"]}) | {"yarn.lock": ""},
        "yarn install --frozen-lockfile", "npm test --workspaces --if-present",
    ),
    "workspace-with-a-placeholder": (
        JS_WORKSPACE | {"yarn.lock": "", "packages/b/package.json": PLACEHOLDER},
        "yarn install --frozen-lockfile", "(cd packages/a && yarn test)",
    ),
    "node-runner": (package(scripts={"test": "echo 'a; b' && node --test"}) | {"cart.test.js": ""}, "", "npm test"),
    "berry": (JS | BERRY, "yarn install --immutable", "yarn test"),
    "berry-workspace": (
        JS_WORKSPACE | BERRY, "yarn install --immutable", "yarn workspaces foreach --all --exclude . run test",
    ),
    "bun": (JS | {"bun.lock": ""}, "bun install --frozen-lockfile", "bun run test"),
    "bun-no-script": (
        package(name="shop") | {"bun.lockb": "", "cart.test.ts": ""}, "bun install --frozen-lockfile", "bun test",
    ),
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
        {"test_shop.py": PLAIN, "requirements.txt": "", "requirements-dev.txt": "", "requirements-docs.txt": ""},
        f"{PIP} -r requirements-dev.txt -r requirements.txt", IN_VENV,
    ),
    "unittest": ({"tests/test_shop.py": CASE}, "", "python3 -m unittest discover -s tests"),
    "unittest at the root": ({"test_shop.py": CASE}, "", "python3 -m unittest discover -s ."),
    "tests.py": ({"tests.py": CASE, "requirements.txt": ""}, REQUIRED, ".venv/bin/python -m unittest discover -s ."),
    "django": (DJANGO | {"shop/tests.py": CASE}, REQUIRED, ".venv/bin/python manage.py test"),
    "django-one-down": (
        {"requirements.txt": "", "web/manage.py": "django", "web/shop/__init__.py": "", "web/shop/tests.py": CASE},
        REQUIRED, ".venv/bin/python web/manage.py test web/",
    ),
    "uv-unittest": (
        UV | {"tests/test_shop.py": CASE}, "uv sync --locked", "uv run --locked python -m unittest discover -s tests",
    ),
    "python-one-down": (
        {"pyproject.toml": "[tool.ruff]\n", "api/requirements.txt": "", "api/tests.py": CASE},
        f"(cd api && {REQUIRED})", "(cd api && .venv/bin/python -m unittest discover -s .)",
    ),
    "go": (GO, "", "go test ./..."),
    "go-workspace": (
        {"go.work": "use (\n\t./api\n\t./cli\n)\n", "api/go.mod": "", "api/a_test.go": ""},
        "", "go test ./api/... ./cli/...",
    ),
    "cargo": (RUST | {"Cargo.toml": "[package]\n"}, "", "cargo test"),
    "cargo-workspace": (RUST | {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n'}, "", "cargo test --workspace"),
    "maven": (JAVA | {"pom.xml": ""}, "", "mvn -q test"),
    "maven-wrapper": (JAVA | {"pom.xml": "", "mvnw": "#!/bin/sh\n"}, "", "./mvnw -q test"),
    "gradle": (JAVA | {"build.gradle.kts": ""}, "", "gradle test"),
    "gradle-wrapper": (JAVA | {"build.gradle": "", "gradlew": "#!/bin/sh\n"}, "", "./gradlew test"),
    "wrapper-that-is-not-executable": (JAVA | {"build.gradle": "", "gradlew": ""}, "", "sh gradlew test"),
    "make": (JS | MAKE | {"package-lock.json": "{}"}, "npm ci", "make test"),
    "make-beside-pip": (PY | MAKE, "", "make test"),
    "make-by-prerequisites": ({"Makefile": "include unit.mk\ntest: unit\n"}, "", "make test"),
    "make-with-no-test": (GO | {"Makefile": "test := yes\nbuild:\n"}, "", "go test ./..."),
    "pytest-settings-alone": ({"pyproject.toml": "[tool.pytest.ini_options]\n"}, "", "python3 -m pytest"),
    "projects-side-by-side": (
        {"api/go.mod": "", "api/a_test.go": "", "examples/go.mod": "", "examples/a_test.go": ""}
        | {"web/package.json": JS["package.json"], "web/package-lock.json": ""},
        "(cd web && npm ci)", "(cd api && go test ./...) && (cd web && npm test)",
    ),
}  # fmt: skip


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
        if text.startswith("#!"):
            (root / path).chmod(0o755)


@pytest.mark.parametrize(("files", "setup", "test"), CASES.values(), ids=CASES)
def test_setup_and_test(tmp_path, files, setup, test):
    write(tmp_path, files)

    assert toolchains.commands(tmp_path, files) == (setup, test)


WITHOUT_TESTS = {
    "unittest": {"tests/test_shop.py": "import unittest\n"},
    "django": DJANGO | {"shop/tests.py": "from django.test import TestCase\n"},
    "a script named test.py": {"test.py": "def test(model): pass\n"},
    "installed tests": {"setup.py": "", "env/lib/site-packages/six/test_six.py": CASE},
    "go": {"go.mod": "", "examples/go.mod": "", "examples/a_test.go": ""},
    "cargo": {"Cargo.toml": "", "src/main.rs": "fn main() {}\n"},
    "gradle": {"gradlew": "", "src/main/java/Cart.java": ""},
    "maven": {"pom.xml": ""},
    "make": {"Makefile": ".PHONY: test\ntest:\n\t@echo no tests yet\n"},
    "npm": package(scripts={"test": "echo 'none; sorry' && exit 0"}),
    "jest": package(scripts={"test": "jest --passWithNoTests"}) | {"jest.config.js": ""},
    "node": package(scripts={"test": "node --test"}),
    "workspace": package(workspaces=["packages/*"]) | {"packages/a/package.json": "{}"},
}


@pytest.mark.parametrize("files", WITHOUT_TESTS.values(), ids=WITHOUT_TESTS)
def test_no_command_is_given_that_would_pass_without_a_test(tmp_path, files):
    write(tmp_path, files)

    assert toolchains.commands(tmp_path, files).test == ""


@pytest.mark.parametrize("layout", [
    "tests.py",
    "cart_test.py test_tax.py",
    "tests/unit/test_cart.py tests/integration/test_cart.py tests/test_tax.py tests/requirements.txt",
    "tests/__init__.py tests/test_tax.py tests/unit/test_cart.py tests/slow/__init__.py tests/slow/pay_tests.py",
    "shop/__init__.py shop/tests.py shop/cart/__init__.py shop/cart/cart_test.py",
])  # fmt: skip
@pytest.mark.parametrize("style", ["unittest", "pytest"])
def test_the_command_runs_each_python_test_once(tmp_path, layout, style):
    ran = tmp_path / "ran"
    files = dict.fromkeys(layout.split(), "")
    if style == "pytest":  # which cannot tell two modules of one name apart
        files.pop("tests/integration/test_cart.py", None)
    tests = [path for path in files if not path.endswith(("__init__.py", ".txt"))]
    template = CASE if style == "unittest" else f"from unittest import mock\n{PLAIN}"
    for path in tests:
        files[path] = template.replace("pass", f"print({path!r}, file=open({str(ran)!r}, 'a'), flush=True)")
    write(tmp_path / "shop", files)

    command = toolchains.commands(tmp_path / "shop", files).test
    subprocess.run(command, shell=True, cwd=tmp_path / "shop", check=True)

    assert f"-m {style}" in command
    assert sorted(ran.read_text().split()) == sorted(tests)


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
