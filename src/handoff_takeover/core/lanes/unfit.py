"""What must not reach the target unless a todo names it: credentials, installed dependencies and very large files."""

import re
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Literal

from handoff_takeover.git.working_tree import INSTALLS
from handoff_takeover.logs import lint
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.planning import globs

Flaw = Literal["installed", "large", "secret"]
IN_WORDS: dict[Flaw, Words] = {
    "installed": phrase("installed dependencies"),
    "large": phrase("over the limit of 10 MB"),
    "secret": phrase("credentials"),
}
LARGEST = 10_000_000  # bytes

_INSTALLED = frozenset({*INSTALLS, "site-packages", "bower_components", ".pnpm-store", ".terraform"})
_SIGNS = ("pyvenv.cfg", "CACHEDIR.TAG")  # Python and Cargo leave these in the folders that they fill, whatever the name
_FIXTURES = re.compile(r"(^|/)_*(tests?|spec|fixtures|testdata)_*/")  # there, a `node_modules` may be written by hand
_FILLED = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".bin")  # unless a package manager left these
# A file with one of these names is a secret, whatever it holds.
_ALWAYS_SECRET = re.compile(
    r"\.env(\..+)?\.local|\.env|\.netrc|\.pypirc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|.+\.(p12|pfx|jks)"
)
# A file with one of these names is a secret if it holds a credential.
_OFTEN_SECRET = re.compile(
    r"\.env(?!.*(example|sample|template|dist)).+|.+\.(env|pem|key)|\.npmrc"
    r"|.*(credential|secret)s?(\.(json|ya?ml|toml|ini|txt))?"
)


def flaw_of(root: Path, path: str) -> Flaw | None:
    """What is wrong with a new file on the disk, if anything is."""
    file = root / path
    if install_folder(root, path):
        return "installed"
    if file.is_symlink() or not file.is_file():
        return None
    if file.stat().st_size > LARGEST:
        return "large"
    if may_be_secret(path) and is_secret(path, file.read_text("utf-8-sig", "replace")):
        return "secret"
    return None


def is_named(declared: Iterable[str], path: str) -> bool:
    """Whether a todo asks for this very file. Naming the folder above it, or everything, is not enough."""
    return any(globs.covers(pattern, path) and _is_meant_for(pattern, path) for pattern in declared)


def install_folder(root: Path, path: str) -> str:
    """The folder of installed dependencies that `path` is or lies in. Empty for none."""
    for folder in accumulate(path.rstrip("/").split("/"), lambda above, name: f"{above}/{name}"):
        has_the_name = folder.rpartition("/")[2] in _INSTALLED
        if (has_the_name and not _is_fixture(root, folder)) or _holds_any(root / folder, _SIGNS):
            return folder
    return ""


def may_be_secret(path: str) -> bool:
    name = _name_in_lower_case(path)
    return bool(_ALWAYS_SECRET.fullmatch(name) or _OFTEN_SECRET.fullmatch(name))


def is_secret(path: str, text: str) -> bool:
    """For a file whose name `may_be_secret`."""
    return bool(_ALWAYS_SECRET.fullmatch(_name_in_lower_case(path)) or any(lint.credentials(text)))


def has_key(text: str) -> bool:
    """In source code, only what can be nothing but a key counts: tests are full of made-up passwords."""
    return any(lint.credentials(text, certain=True))


def _name_in_lower_case(path: str) -> str:
    """`CERT.P12` is as secret as `cert.p12`."""
    return path.rpartition("/")[2].lower()


def _is_meant_for(pattern: str, path: str) -> bool:
    """For a pattern that covers the path. `certs/*.pem` is meant for its files, and `certs/` or `certs/*` is not."""
    parts = pattern.rstrip("/").split("/")
    if pattern == path or _INSTALLED.intersection(parts):
        return True
    names_a_kind_of_file = globs.is_glob(parts[-1]) and bool(parts[-1].strip("*.?"))
    return names_a_kind_of_file and _INSTALLED.isdisjoint(path.split("/"))


def _is_fixture(root: Path, folder: str) -> bool:
    return bool(_FIXTURES.search(folder)) and not _holds_any(root / folder, _FILLED)


def _holds_any(folder: Path, names: Iterable[str]) -> bool:
    return any((folder / name).exists() for name in names)
