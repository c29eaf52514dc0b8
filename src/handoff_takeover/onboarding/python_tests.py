"""Which runner a Python project's tests need, and what it must be told to find them all."""

import re
from pathlib import PurePosixPath

from handoff_takeover.onboarding.manifests import Folder

PYTEST = "pytest"
REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt")
_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "uv.lock", "poetry.lock")
_NAMES = ("test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py")
_PYTESTS_OWN_NAMES = _NAMES[:2]
_UNITTESTS_OWN_NAME = "test*.py"
_NOT_ITS_TESTS = re.compile(r"\..*|fixtures|testdata|examples?|docs?|third_party")  # folders
_A_TEST = re.compile(r"^[ \t]*(async )?def test", re.M)
_TEST_CASE = re.compile(r"^class \w+\([^)]*TestCase", re.M)
_UNSEEN_BY_UNITTEST = re.compile(r"^(async )?def test_|^class Test\w*(\((object)?\))?:", re.M)
_IMPORTS_PYTEST = re.compile(r"^(import|from) pytest\b", re.M)

Tests = dict[PurePosixPath, str]  # the text of each file that holds a test


def runs(project: Folder) -> list[list[str]]:
    """The arguments for `python`, for each run that is needed. Empty if nothing points to tests."""
    tests = _find_tests(project)
    if _is_set_up_for_pytest(project) or _need_pytest(tests):  # it fails if it finds no test
        return [["-m", PYTEST, *_names_for_pytest(project, tests)]]
    manage = _manage_py(project)
    if manage:
        return [_django_run(manage, start, name) for start, name in _searches(project, tests)]
    return [_unittest_run(start, name) for start, name in _searches(project, tests)]


def _find_tests(project: Folder) -> Tests:
    is_project = project.has(*_MANIFESTS, "manage.py")
    tests = {}
    for file in _own_files(project):
        if file.suffix != ".py" or not _name_of(file) or any(map(_NOT_ITS_TESTS.fullmatch, file.parent.parts)):
            continue
        if not (is_project or _is_in_a_usual_place(project, file)):  # it may be another project's
            continue
        text = project.read(file)
        is_a_script = file.name == "test.py" and not _TEST_CASE.search(text)  # as one that tries a trained model
        if _A_TEST.search(text) and not is_a_script:
            tests[file] = text
    return tests


def _own_files(project: Folder) -> list[PurePosixPath]:
    """A requirements.txt among the tests only lists what they need, so it marks no project of its own."""
    among_tests = [file for file in project.files if file.parts[0] in ("test", "tests")]
    return list({*project.own_files(*_MANIFESTS), *among_tests})


def _name_of(file: PurePosixPath) -> str:
    """The first of the patterns for test files that it matches."""
    return next(filter(file.match, _NAMES), "")


def _is_in_a_usual_place(project: Folder, file: PurePosixPath) -> bool:
    return file.parts[0] in (file.name, "test", "tests") or project.has(f"{file.parts[0]}/__init__.py")


def _is_set_up_for_pytest(project: Folder) -> bool:
    requirements = [path.relative_to(project.path) for name in REQUIREMENTS for path in project.path.glob(name)]
    return project.has("pytest.ini") or any(PYTEST in project.read(str(file)) for file in (*_SETTINGS, *requirements))


def _need_pytest(tests: Tests) -> bool:
    """It runs unittest's tests too, but unittest silently passes over those of pytest."""
    texts = tests.values()
    if any(_IMPORTS_PYTEST.search(text) or _UNSEEN_BY_UNITTEST.search(text) for text in texts):
        return True
    return bool(tests) and not any(_TEST_CASE.search(text) or "django" in text for text in texts)


def _names_for_pytest(project: Folder, tests: Tests) -> list[str]:
    unknown = sorted(set(map(_name_of, tests)).difference(_PYTESTS_OWN_NAMES))
    if not unknown or any("python_files" in project.read(file) for file in _SETTINGS):
        return []
    return ["-o", f"python_files={' '.join([*_PYTESTS_OWN_NAMES, *unknown])}"]


def _searches(project: Folder, tests: Tests) -> list[tuple[str, str]]:
    """Where unittest must start, and with which pattern. It descends only into packages, and takes one pattern."""
    found = set()
    for file in tests:
        start = file.parent
        while start.parts and project.has(f"{start}/__init__.py"):
            start = start.parent
        name = _UNITTESTS_OWN_NAME if file.match(_UNITTESTS_OWN_NAME) else _name_of(file)
        found.add((str(start), name))
    return sorted(found)


def _manage_py(project: Folder) -> str:
    """Django's, in the project's folder or one below it."""
    for file in sorted(project.files, key=lambda file: len(file.parts)):
        if file.name == "manage.py" and len(file.parts) <= 2 and "django" in project.read(file):
            return str(file)
    return ""


def _django_run(manage: str, start: str, name: str) -> list[str]:
    arguments = [manage, "test"]
    if start != ".":
        arguments.append(f"{start}/")  # without the slash, it would first try to import a module of that name
    return [*arguments, *_pattern_option(name)]


def _unittest_run(start: str, name: str) -> list[str]:
    return ["-m", "unittest", "discover", "-s", start, *_pattern_option(name)]


def _pattern_option(name: str) -> list[str]:
    return [] if name == _UNITTESTS_OWN_NAME else ["-p", name]
