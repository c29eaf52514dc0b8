"""What must not reach the target unless a todo names it: credentials, installed dependencies and very large files."""

import re
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from handoff_takeover.git.working_tree import INSTALLS
from handoff_takeover.language import later
from handoff_takeover.logs import lint
from handoff_takeover.planning import globs

LARGEST = 10_000_000  # bytes
TOO_LARGE, INSTALLED = later("over the limit of 10 MB"), later("installed dependencies")
_INSTALLED = frozenset({*INSTALLS, "site-packages", "bower_components", ".pnpm-store", ".terraform"})
_SIGNS = ("pyvenv.cfg", "CACHEDIR.TAG")  # Python and Cargo leave these in the folders that they fill, whatever the name
_FIXTURES = re.compile(r"(^|/)_*(tests?|spec|fixtures|testdata)_*/")  # there, a `node_modules` may be written by hand
_FILLED = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".bin")  # unless a package manager left these
_SECRET = re.compile(
    r"\.env(\..+)?\.local|\.env|\.netrc|\.pypirc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|.+\.(p12|pfx|jks)"
)
_SETTINGS = re.compile(
    r"\.env(?!.*(example|sample|template|dist)).+|.+\.(env|pem|key)|\.npmrc|.*(credential|secret)s?(\.(json|ya?ml|toml|ini|txt))?"
)


def is_named(declared: Iterable[str], path: str) -> bool:
    """Whether a todo asks for this very file. Naming the folder above it, or everything, is not enough."""
    for pattern in (pattern for pattern in declared if globs.covers(pattern, path)):
        parts = pattern.rstrip("/").split("/")
        is_precise = (
            globs.is_glob(parts[-1]) and parts[-1].strip("*.?") and not _INSTALLED.intersection(path.split("/"))
        )
        if pattern == path or is_precise or _INSTALLED.intersection(parts):
            return True
    return False


def install_folder(root: Path, path: str) -> str:
    """The folder of installed dependencies that `path` is or lies in. Empty for none."""
    for folder in accumulate(path.rstrip("/").split("/"), lambda above, name: f"{above}/{name}"):
        is_fixture = _FIXTURES.search(folder) and not any((root / folder / sign).exists() for sign in _FILLED)
        if (folder.rpartition("/")[2] in _INSTALLED and not is_fixture) or any(
            (root / folder / sign).exists() for sign in _SIGNS
        ):
            return folder
    return ""


def may_be_secret(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_SECRET.fullmatch(name) or _SETTINGS.fullmatch(name))


def why(root: Path, path: str) -> str:
    """What is wrong with a new file on the disk. Empty when nothing is."""
    file = root / path
    if install_folder(root, path):
        return INSTALLED
    if file.is_symlink() or not file.is_file():
        return ""
    if file.stat().st_size > LARGEST:
        return TOO_LARGE
    return later("credentials") if may_be_secret(path) and is_secret(path, file.read_text("utf-8", "replace")) else ""


def is_secret(path: str, text: str) -> bool:
    """For a file that may be: some names say so alone, and others need a credential inside."""
    return bool(_SECRET.fullmatch(path.rpartition("/")[2]) or any(lint.credentials(text)))


def has_key(text: str) -> bool:
    """In source code, only what can be nothing but a key counts: tests are full of made-up passwords."""
    return any(lint.credentials(text, certain=True))
