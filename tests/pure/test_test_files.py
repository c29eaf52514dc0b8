"""Which files are tests, and which scripts the `test` command runs."""

import json

import pytest

from handoff_takeover.suites import recipes, test_files

TESTS = """tests/a.py pkg/test_a.py pkg/a_test.py conftest.py pytest.ini tox.ini app/tests.py
    src/a.test.tsx src/a.spec.js src/__tests__/a.js src/__snapshots__/a.snap jest.config.ts web/vitest.config.mjs
    test.js .mocharc.yml a_test.go pkg/testdata/in.json tests/api.rs crates/a/tests/b.rs .config/nextest.toml
    src/test/java/A.java core/ATest.java src/fixtures/a.xml internal/testutil/a.go
    src/test/resources/a.xml spec/a_spec.rb test/fixtures/a.yml .rspec""".split()  # noqa: SIM905
CODE = """src/a.py contest.py latest/a.js src/testing.go src/Contest.java src/features/cart.ts
    package.json tests/package.json pyproject.toml Makefile src/lib.rs src/tests/mod.rs""".split()  # noqa: SIM905


def test_the_conventions():
    assert [path for path in TESTS if not test_files.is_test(path, (), ())] == []
    assert [path for path in CODE if test_files.is_test(path, (), ())] == []


def package(**scripts):
    return json.dumps({"scripts": scripts})


FILES = {
    "package.json": package(pretest="tsc src/a.ts", test="npm run unit && sh bin/lint.sh", unit="jest", build="tsc"),
    "web/package.json": package(test="node run.js"),
    "Makefile": "PY := python\n.PHONY: test\nall:\n\tcc\ntest: unit # all\n\t@./smoke.sh\nunit:\n\t$(PY) -m pytest\n",
    "ci.sh": "set -e\nmake test\n",
    "justfile": "build:\n    cc\ntest:\n    cargo test\n",
}


@pytest.mark.parametrize(
    ("command", "scripts", "programs"),
    [
        ("npm test", "pretest test unit", {"bin/lint.sh"}),
        ("CI=1 yarn run build", "build", set()),
        ("cd web && pnpm test", "test", {"web/run.js"}),
        ("npm test --workspaces", "pretest test test unit", {"bin/lint.sh", "web/run.js"}),
        ("make -j2 test", "test unit", {"smoke.sh"}),
        ("make", "all", set()),
        ("just test", "test", set()),
        ("(cd web; bash -e ../bin/lint.sh) | cat", "", {"bin/lint.sh"}),
        ("./ci.sh", "test unit", {"ci.sh", "smoke.sh"}),
        ("sh -c 'cd web && npm test'", "test", {"web/run.js"}),
        ("node --check index.js && python cli.py | diff - want", "", set()),
        ("echo 'never closed", "", set()),
    ],
)
def test_what_a_command_runs(command, scripts, programs):
    run = recipes.follow(command, lambda path: FILES.get(path, ""), ["web/package.json"])

    assert sorted(name for _, name in run.scripts) == scripts.split()
    assert {path for path in run.programs if "." in path} == programs
