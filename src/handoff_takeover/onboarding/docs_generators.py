"""The logs lie in `docs/` by default, where a docs generator would put them on the web."""

import re
from collections.abc import Iterator
from pathlib import Path

from handoff_takeover.config import FILE
from handoff_takeover.notice import Notice
from handoff_takeover.onboarding.manifests import read_text
from handoff_takeover.phrases import phrase

# A generator's config file, its name, and how to keep the logs out.
_GENERATORS = (
    ("mkdocs.y*ml", "MkDocs", phrase("add it to `exclude_docs`")),
    ("docusaurus.config.*", "Docusaurus", phrase("add it to the docs plugin's `exclude`")),
    ("docs/conf.py", "Sphinx", phrase("add it to `exclude_patterns`")),
    ("docs/_config.yml", "Jekyll", phrase("add it to `exclude`")),
    ("docs/.vitepress/config.*", "VitePress", phrase("add it to `srcExclude`")),
)
_DOCS_DIR = re.compile(r"^docs_dir:\s*[\"']?([^\s\"']+)", re.M)
_EXCLUSION = re.compile(r"^([ \t]*).*exclude.*(?:\n\1[ \t-].*)*", re.I | re.M)  # the key's line, and what is under it


def publishing_logs(root: Path, handoffs: str) -> Iterator[Notice]:
    """A warning for each generator that would publish the folder `handoffs`, with the path of its config file."""
    for pattern, name, remedy in _GENERATORS:
        for path in root.glob(pattern):
            if _publishes(read_text(path), Path(handoffs)):
                message = phrase("{name} would publish {dir}/", name=name, dir=handoffs)
                hint = phrase("{remedy}, or set another `dir` in {file}", remedy=remedy, file=FILE)
                yield Notice(message, hint, path=str(path.relative_to(root)))


def _publishes(config: str, folder: Path) -> bool:
    docs_dir = _DOCS_DIR.search(config)
    published = docs_dir[1] if docs_dir else "docs"
    exclusions = " ".join(found[0] for found in _EXCLUSION.finditer(config))
    return folder.is_relative_to(published) and folder.name not in exclusions
