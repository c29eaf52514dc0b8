"""Which files are tests."""

from handoff_takeover.suites import test_files

TESTS = """tests/a.py pkg/test_a.py pkg/a_test.py conftest.py pytest.ini tox.ini app/tests.py
    src/a.test.tsx src/a.spec.js src/__tests__/a.js src/__snapshots__/a.snap jest.config.ts web/vitest.config.mjs
    test.js .mocharc.yml a_test.go pkg/testdata/in.json tests/api.rs crates/a/tests/b.rs .config/nextest.toml
    src/test/java/A.java core/ATest.java src/fixtures/a.xml internal/testutil/a.go
    src/test/resources/a.xml spec/a_spec.rb test/fixtures/a.yml .rspec src/tests/mod.rs src/a/tests.rs""".split()  # noqa: SIM905
CODE = """src/a.py contest.py latest/a.js src/testing.go src/Contest.java src/features/cart.ts
    package.json tests/package.json pyproject.toml Makefile src/lib.rs src/spec/mod.rs""".split()  # noqa: SIM905


def test_the_conventions():
    assert [path for path in TESTS if not test_files.is_test(path, (), ())] == []
    assert [path for path in CODE if test_files.is_test(path, (), ())] == []
