"""Finding the values that may be secret, in variables and in files of settings.

Such a value is long, and stands under a name or in a URL that suggests a credential.
"""

import html
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

SHORTEST = 12  # characters. Shorter ones, such as `postgres` or `development`, are also ordinary words
LARGEST_FILE = 200_000  # bytes. A larger one is data, and not settings

_WORDS_OF_A_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # in DB_PASS, apiKey or _authToken
_CREDENTIAL = re.compile(
    r"\w*(password|passwd|passphrase|secret|token|credential|(api|access|app|private|secret)key)s?"
    r"|(db)?pass|pwd?|keys?|auth|authorization|pat|salt|cookie|signature|sig|webhook|ident"
)
# A name that ends in one of these says where the credential is, or whose, and does not hold it.
_ABOUT_A_CREDENTIAL = {"file", "path", "dir", "url", "uri", "endpoint", "host", "domain", "name", "user", "username"}
_URL = re.compile(r"\w://(?:([^\s/]*)@)?([^\s\"']*)")
_PARAMETER = re.compile(
    r"(?<![\w.-])([\w.-]+)=([^\s&;\"']+)"
)  # in a URL's query, a connection string or a list of options
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(?=([^\s"'].*)))"""
)
# `<password>…</password>`, as Maven has it, or `key="Password" value="…"`, as NuGet has it
_IN_XML = re.compile(r"""(?:<|\bkey=")([\w.-]+)(?:>|"\s+value=")([^<"]+)""")
_COMMENT = re.compile(r"\s+#.*")
_CODE = re.compile(r"^\$[{(]|^[\w.]+[(\[]")  # `${OTHER}` or `os.getenv(`: the value is elsewhere
_LINE_OF_A_PRIVATE_KEY = re.compile(r"[A-Za-z0-9+/]{40,}")


def suggests_credential(name: str) -> bool:
    words = [word.lower() for word in _WORDS_OF_A_NAME.findall(name)]
    if not words or name == "PWD":
        return False
    if words[-1] in _ABOUT_A_CREDENTIAL:
        return "webhook" in words  # whoever has its URL can post
    return any(map(_CREDENTIAL.fullmatch, words))


def in_variables(env: Mapping[str, str]) -> set[str]:
    found: set[str] = set()
    for name, value in env.items():
        if not name.startswith("GIT_CONFIG_KEY_"):  # that is the name of a setting
            found.update(_in_value(name, value))
    return _long(found)


def in_file(file: Path) -> set[str]:
    """It may be in any format that has `name = value` or `name: value`, be XML, or hold nothing but a key."""
    if not file.is_file() or file.stat().st_size > LARGEST_FILE:
        return set()
    text = file.read_text("utf-8-sig", "replace")
    found = set(_within(text))
    if len(text.split()) == 1 and "=" not in text.strip().rstrip("="):
        found.update(_in_value(file.name, text.strip()))
    for name, in_double_quotes, in_single_quotes, bare in _ASSIGNMENT.findall(text):
        value = in_double_quotes or in_single_quotes or _COMMENT.sub("", bare)
        if not _CODE.search(bare):
            found.update(_in_value(name, value))
    if text.lstrip().startswith("<"):
        for name, value in _IN_XML.findall(text):
            found.update(_in_value(name, html.unescape(value)))
    return _long(found)


def _in_value(name: str, value: str) -> Iterator[str]:
    yield from _within(value)
    yield from _in_parameters(value)
    is_a_path = value.startswith(("/", "./", "~/")) and bool(re.search(r"[.-]|//", value))  # base64 has none of these
    if suggests_credential(name) and not is_a_path and "PRIVATE KEY" not in value:
        yield from (line.strip() for line in value.splitlines())
        yield value.replace('\\"', '"').replace("\\\\", "\\")


def _within(text: str) -> Iterator[str]:
    """The credentials that show themselves, whatever name they stand under."""
    if "PRIVATE KEY" in text:
        yield from _LINE_OF_A_PRIVATE_KEY.findall(text.replace("\\n", "\n"))
    for login, rest in _URL.findall(text):
        user, has_password, password = login.partition(":")
        for secret in (password if has_password else user, *_in_parameters(rest)):
            yield secret
            yield unquote(secret)


def _in_parameters(text: str) -> list[str]:
    return [value for name, value in _PARAMETER.findall(text) if suggests_credential(name)]


def _long(values: set[str]) -> set[str]:
    return {value for value in values if len(value) >= SHORTEST and not value.startswith("${")}
