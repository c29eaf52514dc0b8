"""The files that a piece of text names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from urllib.parse import unquote

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.{1,4000}?)(?<!`)\1(?!`)", re.S)
SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|c|cc|cpp|h|cs|swift|exs?|dart|lua|vue|svelte|sh|pl)$"
)
_ONLY_SPANS = re.compile("(?:`[^`]+`(?:[,，、 ]+|$))+")
_LINK = re.compile(r"\[[^\]\n]{0,200}\]\(<?([^)\s>]{1,500})>?\)")
_URL = re.compile(r"\b[a-z]{2,10}://\S+")
_BARE = re.compile(r"(?<![\w./\\*@-])[\w.*@-]{1,200}(?:[/\\][\w.*@\[\]-]{0,200}){0,30}", re.A)
_POSITION = re.compile(r"(?::L?\d+(?:[-:–,]\d+)*|#L\d+(?:-L?\d+)?|::.*)$")
_EXTENSIONS = frozenset(
    """astro bash bat c cc cfg cjs conf cpp cs css csv dart env erb ex exs go gradle graphql h hpp hs html ini ipynb j2
    java js json jsonl jsx kt kts less lock lua m md mdx mjs mod php plist png po prisma proto ps1 py pyi r rb rs rst
    sass scala scss sh sql svelte svg swift tf toml ts tsx txt vue xml yaml yml zig""".split()  # noqa: SIM905
)
_NAMES = frozenset({"Makefile", "Dockerfile", "Gemfile", "README", "CHANGELOG", "LICENSE", ".gitignore", ".env"})
_PRODUCTS = frozenset({"node.js", "next.js", "vue.js", "nuxt.js", "three.js", "d3.js", "chart.js", "express.js"})


def spans(text: str) -> list[str]:
    return [found[2].strip() for found in CODE_SPAN.finditer(text)] if "`" in text else []


def listed(value: str) -> list[str]:
    """The paths in a `files:` or `avoid:` field, where every name is meant as one."""
    if _ONLY_SPANS.fullmatch(value):
        return _cleaned(value.split("`")[1::2])
    names = spans(value) + [unquote(link) for link in _LINK.findall(value)]
    rest = _LINK.sub(" ", CODE_SPAN.sub(" ", value)) if names else value
    for part in re.split(r"[,，、;；\n]", re.sub(r"\s\([^()]*\)|（[^（）]*）", " ", rest)):
        words = [word for word in part.split() if word != "-"]
        lone = len(words) == 1 and not names and words[0].isascii() and not words[0].isdigit()
        names += [word for word in words if lone or _looks_like_path(clean(word), bare=True)]
    return _cleaned(names)


def mentioned(text: str) -> list[str]:
    """The paths in running text: in backticks, in links, or bare."""
    names = [span for span in spans(text) if _looks_like_path(clean(span), bare=False)]
    rest = CODE_SPAN.sub(" ", text) if "`" in text else text
    if "](" in rest:
        names += [unquote(link).partition("#")[0] for link in _LINK.findall(rest) if "://" not in link]
    words = _BARE.findall(_URL.sub(" ", _LINK.sub(" ", rest)))
    return _cleaned(names + [word.strip("*") if word.startswith("**") else word for word in words if _is_bare(word)])


def clean(name: str) -> str:
    name = name.strip().replace("\\", "/").rstrip(".,。:").removeprefix("@")
    name = _POSITION.sub("", name) if ":" in name or "#" in name else name
    if not name or not ("./" in name or "//" in name):
        return name
    return posixpath.normpath(name) + ("/" if name.endswith("/") else "")


def _cleaned(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(map(clean, names)) if name]


def _is_bare(word: str) -> bool:
    if not ("." in word or "/" in word or "\\" in word or word in _NAMES):
        return False
    return _looks_like_path(clean(word.strip("*") if word.startswith("**") else word), bare=True)


def _looks_like_path(name: str, *, bare: bool) -> bool:
    if not name or name[0] in "/~-$" or name.lower() in _PRODUCTS or re.search(r"""[\s"'=<>|:;]|\(\)""", name):
        return False
    base = name.rpartition("/")[2]
    stem, _, extension = base.rpartition(".")
    if base in _NAMES or (
        stem and extension.lower() in _EXTENSIONS and ("/" in name or len(extension) > 1 or not bare)
    ):
        return True
    # "and/or" and "1.5 MB/s" are no paths.
    return "/" in name and not name[0].isdigit() and (name[-1] in "/*" or (not bare and name.lower() == name))


class Resolver:
    """Turns a base name, or the tail of a path, into the one tracked file that it can mean."""

    def __init__(self, tracked: Callable[[], list[str]], handoffs: str) -> None:
        self._tracked = tracked
        self._handoffs = handoffs

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tracked():
            if not path.startswith(f"{self._handoffs}/"):
                base = path.rpartition("/")[2]
                found[base].append(path)
                if (stem := base.partition(".")[0]) in _NAMES and stem != base and base == path:
                    found[stem].append(path)
        return found

    def resolve(self, names: list[str], topic: str) -> list[str]:
        return list(dict.fromkeys(self._one(name, names, topic) for name in names))

    def candidates(self, name: str) -> list[str]:
        known = self._by_name.get(name.rpartition("/")[2], [])
        if name in known:
            return [name]
        return [path for path in known if path.endswith(f"/{name}") or name in _NAMES]

    def _one(self, name: str, others: list[str], topic: str) -> str:
        if name.startswith("../"):  # a link, which counts from the log
            return posixpath.normpath(f"{self._handoffs}/{topic}/{name}")
        found = self.candidates(name)
        if len(found) > 1:
            folders = {posixpath.dirname(other) for other in others}
            found = [path for path in found if posixpath.dirname(path) in folders]
        return found[0] if len(found) == 1 else name
