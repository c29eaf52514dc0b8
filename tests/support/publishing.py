"""Small projects that their real tools can build, and what `init` must do for each."""

import json

NOTHING = "nothing"  # the logs would not be published
BY_HAND = "by hand"  # they would, and `init` can only say so
NPMIGNORE = "docs/handoffs/.npmignore"
ATTRIBUTES = "docs/handoffs/.gitattributes"
PYPROJECT = "pyproject.toml"
HATCH_SDIST = "[tool.hatch.build.targets.sdist]\n"
MYST = 'extensions = ["myst_parser"]\n'
SOURCES = {"docs/index.md": "# Shop\n", "docs/drafts/draft.md": "# Draft\n", "shop/__init__.py": ""}


def npm(**fields):
    return {"package.json": json.dumps({"name": "shop", "version": "1.0.0"} | fields)}


def python(backend, rest="", requires=()):
    system = f'[build-system]\nrequires = {json.dumps(requires)}\nbuild-backend = "{backend}"\n'
    return {PYPROJECT: f'{system}\n[project]\nname = "shop"\nversion = "1.0"\ndescription = "A shop"\n\n{rest}'}


def hatch(rest=""):
    return python("hatchling.build", rest)


def setuptools(manifest="", requires=()):
    files = python("setuptools.build_meta", '[tool.setuptools]\npackages = ["shop"]\n', requires)
    return files | ({"MANIFEST.in": manifest} if manifest else {})


def flit(rest="", requires=()):
    return python("flit_core.buildapi", f"[tool.flit.sdist]\n{rest}", requires)


def pdm(rest=""):
    return python("pdm.backend", f"[tool.pdm.build]\n{rest}")


def poetry(rest=""):
    return python("poetry.core.masonry.api", f"[tool.poetry]\n{rest}")


def uv(rest=""):
    return python("uv_build", f'[tool.uv.build-backend]\nmodule-root = ""\n{rest}')


def scikit(rest=""):
    return python("scikit_build_core.build", f"[tool.scikit-build]\n{rest}")


def cargo(rest=""):
    return {"Cargo.toml": f'[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n{rest}', "src/lib.rs": ""}


def maturin(rest="", package=""):
    return python("maturin", f'[tool.maturin]\nbindings = "cffi"\n{rest}') | cargo(package)


def mkdocs(rest=""):
    return {"mkdocs.yml": f"site_name: Shop\n{rest}"}


def sphinx(conf, folder="docs"):
    return {f"{folder}/conf.py": conf, f"{folder}/index.rst": "Shop\n====\n"}


def docusaurus(docs, folder="."):
    preset = f"['classic', {{blog: false, docs: {docs}}}]"
    site = "title: 'Shop', url: 'https://example.com', baseUrl: '/', onBrokenLinks: 'ignore'"
    return {f"{folder}/docusaurus.config.js": f"module.exports = {{{site}, presets: [{preset}]}};\n"}


def vitepress(options):
    return {"docs/.vitepress/config.mjs": f"export default {{\n{options}\n}}\n"}


def docker(lines, name="Dockerfile"):
    return {name: f"FROM scratch\n{lines}\n"}


def gem(files):
    fields = 'spec.name = "shop"; spec.version = "1.0"; spec.summary = "A shop"; spec.authors = ["Shop"]'
    return {"shop.gemspec": f"Gem::Specification.new do |spec|\n  {fields}\n  spec.files = {files}\nend\n"}


# By name: the files, and the one that gets the exclusion.
CASES = {
    "npm": (npm() | {".gitignore": ".env\n", ".env": "KEY=1\n"}, NPMIGNORE),
    "npm private": (npm(private=True), NOTHING),
    "npm nameless": ({"package.json": "{}"}, NOTHING),
    "npm files elsewhere": (npm(files=["shop", "*.md", "docs/*.md"]), NOTHING),
    "npm files docs": (npm(files=["./docs/"]), NPMIGNORE),
    "npm files star": (npm(files=["docs/*"]), NPMIGNORE),
    "npm files glob": (npm(files=["**/*.{md,js}"]), NPMIGNORE),
    "npm files but": (npm(files=["docs/**", "!docs/handoffs"]), NOTHING),
    "npm files but a name": (npm(files=["docs", "!handoffs"]), NOTHING),
    "npm files overrule the root": (npm(files=["docs"]) | {".npmignore": "docs/handoffs\n"}, NPMIGNORE),
    "npm ignored": (npm() | {".npmignore": "docs/\r\n"}, NOTHING),
    "npm ignores only Markdown": (npm() | {".npmignore": "*.md\n"}, NPMIGNORE),
    "pnpm files but": (npm(files=["docs", "!docs/handoffs"]) | {"pnpm-lock.yaml": ""}, BY_HAND),
    "pnpm files elsewhere": (npm(files=["shop"]) | {"pnpm-lock.yaml": ""}, NOTHING),
    "npm comment": (npm() | {".npmignore": "# docs/handoffs\n"}, NPMIGNORE),
    "npm gitignored": (npm() | {".gitignore": "handoffs/\n"}, NOTHING),
    "npm gitignore voided": (npm() | {".gitignore": "handoffs/\n", ".npmignore": ""}, NPMIGNORE),
    "npm taken back": (npm() | {NPMIGNORE: "*\n!*/\n!log.md\n"}, NPMIGNORE),
    "npm workspace": (npm(private=True, workspaces=["docs"]) | {"docs/package.json": npm()["package.json"]}, NPMIGNORE),
    "hatch": (hatch(), PYPROJECT),
    "hatch comment": (hatch("# exclude docs/handoffs\n"), PYPROJECT),
    "hatch general exclude": (hatch('[tool.hatch.build]\nexclude = ["drafts"]\n'), PYPROJECT),
    "hatch inline": (hatch('[tool.hatch.build.targets]\nsdist = { exclude = ["drafts"] }\n'), PYPROJECT),
    "hatch closed table": (hatch('[tool.hatch.build.targets]\nsdist = { include = ["docs"] }\n'), BY_HAND),
    "hatch include elsewhere": (hatch(f'{HATCH_SDIST}include = ["/shop"]\n'), NOTHING),
    "hatch only docs": (hatch(f'{HATCH_SDIST}only-include = ["docs"]\n'), PYPROJECT),
    "hatch packages": (hatch('[tool.hatch.build]\npackages = ["shop"]\n'), NOTHING),
    "hatch wheel only": (hatch('[tool.hatch.build.targets.wheel]\npackages = ["shop"]\nexclude = ["docs"]'), PYPROJECT),
    "hatch forced": (hatch(f'{HATCH_SDIST}exclude = ["handoffs"]\nforce-include = {{ docs = "docs" }}\n'), BY_HAND),
    "hatch artifacts": (hatch(f'{HATCH_SDIST}artifacts = ["*.md"]\n'), BY_HAND),
    "hatch gitignored": (hatch() | {".gitignore": "docs/handoffs\n"}, NOTHING),
    "hatch ignores git": (hatch(f"{HATCH_SDIST}ignore-vcs = true\n") | {".gitignore": "handoffs\n"}, PYPROJECT),
    "hatch own file": (hatch() | {"hatch.toml": '[build]\nexclude = ["drafts"]\n'}, "hatch.toml"),
    "setuptools": (setuptools(), NOTHING),
    "setuptools shallow": (setuptools("include docs/* *.md\nrecursive-include docs *.rst\n"), NOTHING),
    "setuptools graft": (setuptools("prune docs/handoffs\ngraft docs\n# prune docs/handoffs"), "MANIFEST.in"),
    "setuptools recursive": (setuptools("recursive-include docs *.txt \\\n  *.md\n"), "MANIFEST.in"),
    "setuptools global": (setuptools("global-include *.md\n"), "MANIFEST.in"),
    "scm": (setuptools(requires=["setuptools-scm>=8"]), ATTRIBUTES),
    "scm pruned": (setuptools("prune docs\n", ["setuptools_scm"]), NOTHING),
    "scm export-ignore": (setuptools(requires=["setuptools_scm"]) | {".gitattributes": "/docs export-ignore"}, NOTHING),
    "flit": (flit(), NOTHING),
    "flit docs": (flit('include = ["docs/"]\n'), PYPROJECT),
    "flit3": (flit(requires=["flit_core >=3.2,<4"]), PYPROJECT),
    "pdm": (pdm(), NOTHING),
    "pdm docs": (pdm('source-includes = ["docs/"]\n'), PYPROJECT),
    "pdm glob": (pdm('includes = ["shop", "docs/**/*.md"]\n'), PYPROJECT),
    "pdm outweighed": (pdm('includes = ["shop", "docs/**/*.md"]\nexcludes = ["docs/handoffs"]\n'), PYPROJECT),
    "poetry": (poetry(), NOTHING),
    "poetry wheel": (poetry('include = [{ path = "docs", format = "wheel" }]\n'), NOTHING),
    "poetry docs": (poetry('include = [{ path = "docs", format = "sdist" }]\nexclude = ["docs/handoffs"]\n'), BY_HAND),
    "uv": (uv(), NOTHING),
    "uv docs": (uv('source-include = ["docs/**"]\n'), PYPROJECT),
    "uv folder": (uv('source-include = ["docs"]\n'), NOTHING),
    "scikit": (scikit(), PYPROJECT),
    "scikit dotted": (scikit('sdist.include = ["shop"]\n'), PYPROJECT),
    "scikit docs": (scikit('sdist.include = ["docs"]\n'), BY_HAND),
    "scikit explicit": (scikit('sdist.inclusion-mode = "explicit"\nsdist.include = ["docs", "*.toml"]\n'), PYPROJECT),
    "meson": (python("mesonpy") | {"meson.build": "project('shop')\n"}, ATTRIBUTES),
    "maturin": (maturin(), "Cargo.toml"),
    "maturin no crate": (maturin(package="publish = false\n"), PYPROJECT),
    "maturin git": (maturin('sdist-generator = "git"\n', "publish = false\n"), PYPROJECT),
    "cargo": (cargo("\n[dependencies]\n"), "Cargo.toml"),
    "cargo unpublished": (cargo("publish = false\n"), NOTHING),
    "cargo inherits": (cargo("publish.workspace = true\n[workspace.package]\npublish = false\n"), NOTHING),
    "cargo exclude": (cargo('exclude = [\n  "drafts", # not ["handoffs"]\n]\n'), "Cargo.toml"),
    "cargo include elsewhere": (cargo('include = ["/src"]\n'), NOTHING),
    "cargo include": (cargo('include = ["/src", "*.md"]\n'), "Cargo.toml"),
    "cargo file beats folder": (cargo('include = ["/src", "docs/**", "!docs/handoffs"]\n'), "Cargo.toml"),
    "gem": (gem('`git ls-files -z`.split("\\x0").reject { |f| f.match(%r{\\A(?:bin|test)/}) } # not docs'), BY_HAND),
    "gem popen": (gem('IO.popen(%w[git ls-files -z]) { |ls| ls.readlines("\\x0", chomp: true) }'), BY_HAND),
    "gem glob": (gem('Dir["**/*"] - ["docs/index.md"]'), BY_HAND),
    "gem docs": (gem('Dir["{shop,docs}/**/*.{py,md}"]'), BY_HAND),
    "gem too early": (gem('[].reject { |f| f.start_with?("docs/handoffs/") }; spec.files = Dir["**/*"]'), BY_HAND),
    "gem elsewhere": (gem('Dir["shop/**/*"] + `git ls-files shop`.split'), NOTHING),
    "gem rejected": (gem("`git ls-files`.split.reject { |f| f.match(%r{\\A(?:docs|test)/}) }"), NOTHING),
    "gem as hinted": (gem('`git ls-files`.split.reject { |file| file.start_with?("docs/handoffs/") }'), NOTHING),
    "docker": (docker("COPY . ."), ".dockerignore"),
    "docker flags": (docker("copy --chown=1:1 shop \\\n  ./docs/ /app/", "Dockerfile.prod"), ".dockerignore"),
    "docker json": (docker('ADD ["*", "/app/"]', "Containerfile"), ".dockerignore"),
    "docker elsewhere": (docker("COPY shop docs/*.md /app/\n# COPY . ."), NOTHING),
    "docker stage": (docker("COPY shop /shop\nFROM scratch\nCOPY --from=0 . ."), NOTHING),
    "docker aside": (docker("COPY . .", "docker/Dockerfile"), ".dockerignore"),
    "docker variable": (docker("ARG SRC=.\nCOPY $SRC /app"), ".dockerignore"),
    "docker variable elsewhere": (docker("ARG V=__init__\nCOPY shop/${V}.py /app/"), NOTHING),
    "docker and podman": (docker("COPY . .") | {".dockerignore": "docs", ".containerignore": "a"}, ".containerignore"),
    "docker attachment": (docker("COPY . .", "docs/handoffs/tax/Dockerfile"), NOTHING),
    "docker ignored": (docker("COPY . .") | {".dockerignore": "docs/\r\n"}, NOTHING),
    "docker allow list": (docker("COPY . .") | {".dockerignore": "*\n!shop\n"}, NOTHING),
    "docker near misses": (docker("COPY . .") | {".dockerignore": "handoffs\n*.md\n# docs\n"}, ".dockerignore"),
    "docker own file": (docker("COPY . .") | {"Dockerfile.dockerignore": ".git\n"}, "Dockerfile.dockerignore"),
    "mkdocs": (mkdocs("# exclude_docs: handoffs/\n"), "mkdocs.yml"),
    "mkdocs yaml": ({"mkdocs.yaml": "site_name: Shop\ndocs_dir: ./docs/"}, "mkdocs.yaml"),
    "mkdocs elsewhere": (mkdocs("docs_dir: docs/drafts\n"), NOTHING),
    "mkdocs aside": ({"config/mkdocs.yml": "site_name: Shop\ndocs_dir: ../docs\n"}, "config/mkdocs.yml"),
    "mkdocs excluded": (mkdocs("exclude_docs: |\n  handoffs/\n"), NOTHING),
    "mkdocs drafts": (mkdocs("draft_docs: handoffs/\n"), NOTHING),
    "mkdocs wrong root": (mkdocs("exclude_docs: docs/handoffs/ # private\n"), "mkdocs.yml"),
    "mkdocs block": (mkdocs("exclude_docs: |\n    drafts/\n    # handoffs/\n\nstrict: true\n"), "mkdocs.yml"),
    "mkdocs taken back": (mkdocs("exclude_docs: |\n  !*.md\n  handoffs/\n"), "mkdocs.yml"),
    "mkdocs tags": (mkdocs("extra:\n  f: !!python/name:os.getcwd\n  g: !ENV [G, h]\n"), "mkdocs.yml"),
    "mkdocs heir": (mkdocs("INHERIT: base.yml\n") | {"base.yml": "exclude_docs: drafts/\n"}, "base.yml"),
    "mkdocs flow": ({"mkdocs.yml": "{site_name: Shop}\n"}, BY_HAND),
    "mkdocs only logs": (mkdocs("docs_dir: docs/handoffs\n"), BY_HAND),
    "sphinx": (sphinx('project = "Shop"  # no myst_parser\n'), NOTHING),
    "sphinx myst": (sphinx(f'{MYST}# exclude_patterns = ["handoffs"]\n'), "docs/conf.py"),
    "sphinx list": (sphinx(f'{MYST}exclude_patterns = ["drafts"]'), "docs/conf.py"),
    "sphinx excluded": (sphinx(f'{MYST}exclude_patterns = []\nexclude_patterns.append("handoffs/*")\n'), NOTHING),
    "sphinx near misses": (sphinx(f'{MYST}exclude_patterns = ["handoffs/", "**/handoffs"]\n'), "docs/conf.py"),
    "sphinx reset": (sphinx(f'{MYST}exclude_patterns = ["handoffs"]\nexclude_patterns = []\n'), "docs/conf.py"),
    "sphinx under if": (sphinx(f'{MYST}if True:\n    exclude_patterns = ["drafts"]\n'), "docs/conf.py"),
    "sphinx doc": (sphinx(MYST, "doc"), NOTHING),
    "sphinx source": (sphinx(MYST, "docs/source"), NOTHING),
    "sphinx extra": (sphinx('html_extra_path = ["."]\nexclude_patterns = ["handoffs"]\n'), "docs/conf.py"),
    "sphinx extra logs": (sphinx('html_extra_path = ["../handoffs"]\n', "docs/source"), BY_HAND),
    "jekyll": ({"_config.yml": "title: Shop\n", "node_modules/a/a.js": ""}, "_config.yml"),
    "jekyll list": ({"docs/_config.yml": "exclude:\n- drafts # later\ntitle: Shop\n"}, "docs/_config.yml"),
    "jekyll flow": ({"docs/_config.yml": "exclude: [drafts]\n", "docs/handoffs.md": "Public\n"}, "docs/_config.yml"),
    "jekyll excluded": ({"_config.yml": "exclude:\n  - docs\n"}, NOTHING),
    "jekyll elsewhere": ({"_config.yml": "source: docs/drafts\n"}, NOTHING),
    "pages": ({"docs/.nojekyll": "", "docs/index.html": ""}, BY_HAND),
    "docusaurus": (docusaurus("{ /* exclude: ['handoffs/**'] */ }"), BY_HAND),
    "docusaurus excluded": (docusaurus("{exclude: ['**/_*/**', 'handoffs/**']}"), NOTHING),
    "docusaurus elsewhere": (docusaurus("{path: 'docs/drafts'}"), NOTHING),
    "docusaurus aside": (docusaurus("{path: '../docs'}", "website"), BY_HAND),
    "vitepress": (vitepress("// srcExclude: ['handoffs/**']"), BY_HAND),
    "vitepress excluded": (vitepress("srcExclude: ['**/handoffs/**']"), NOTHING),
    "vitepress elsewhere": (vitepress("srcDir: 'drafts'"), NOTHING),
}


def write_case(project, name):
    for path, text in (SOURCES | CASES[name][0]).items():
        project.write(path, text)
