"""Which scripts the `test` command runs."""

import json

import pytest

from handoff_takeover.suites import recipes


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
