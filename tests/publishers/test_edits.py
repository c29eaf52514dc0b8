"""An edit keeps the rest of the file, byte for byte."""

import pytest

from handoff_takeover.git.runner import Git
from handoff_takeover.publishers import exposure

PACKAGE = '[package]\nname = "shop"\n'
HATCH = '[build-system]\nbuild-backend = "hatchling.build" # ours\n'
MYST = 'extensions = ["myst_parser"]\n'
# What stands between « and » is the edit.
EDITS = [
    ("Cargo.toml", PACKAGE + '«exclude = ["/docs/handoffs/**"]\n»\n[dependencies]\n'),
    ("Cargo.toml", PACKAGE + 'exclude = [«"/docs/handoffs/**"»] # none\n'),
    ("Cargo.toml", PACKAGE + "exclude = ['a', 'b]'«, \"/docs/handoffs/**\"»]\n"),
    ("Cargo.toml", PACKAGE + 'exclude = [\n  "a", # "b"]\n«  "/docs/handoffs/**",\n»]\n'),
    ("Cargo.toml", '[workspace]\nexclude = ["a"]\n' + PACKAGE + 'exclude = ["a"«, "/docs/handoffs/**"»]\n'),
    ("pyproject.toml", HATCH + '«\n[tool.hatch.build.targets.sdist]\nexclude = ["/docs/handoffs/**"]\n»'),
    ("pyproject.toml", HATCH + '[tool.hatch.build]\nexclude = [".env"«, "/docs/handoffs/**"»]\n'),
    ("mkdocs.yml", "site_name: 商店 # ours\n«exclude_docs: |\n  /handoffs/**\n»"),
    ("mkdocs.yml", "copyright: |\n  Us\n«exclude_docs: |\n  /handoffs/**\n»"),
    ("mkdocs.yml", "exclude_docs: | # why\n   a/\n\n   b/\n«   /handoffs/**\n»\n# The rest\nstrict: true\n"),
    ("mkdocs.yml", 'exclude_docs: «"»a/«\\n/handoffs/**"» # why\n'),
    ("docs/_config.yml", "exclude:\n  - a # why\n  - b\n«  - handoffs/\n»title: Shop\n"),
    ("docs/_config.yml", "exclude: [a, 'b'«, \"handoffs/\"»] # why\n"),
    ("docs/_config.yml", 'exclude: [\n  a, # why\n  b«, "handoffs/"»\n]\n'),
    ("docs/conf.py", MYST + '«exclude_patterns = ["handoffs/**"]\n»'),
    ("docs/conf.py", MYST + 'exclude_patterns = ["a"]\n«exclude_patterns = [*exclude_patterns, "handoffs/**"]\n»'),
]
STYLES = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.removesuffix("\n"),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("path", "marked"), EDITS, ids=range(len(EDITS)))
def test_only_the_exclusion_is_added(project, path, marked, style):
    parts = marked.replace("»", "«").split("«")
    file = project.write(path, STYLES[style]("".join(parts[::2])))

    list(exposure.exclude(Git(project.root), "docs/handoffs"))

    assert file.read_bytes() == STYLES[style]("".join(parts)).encode()


def test_a_new_exclude_keeps_out_what_jekyll_3_left_out_without_one(project):
    project.write("_config.yml", "title: Shop\n")
    list(exposure.exclude(Git(project.root), "docs/handoffs"))
    assert '"node_modules"' in project.read("_config.yml")
