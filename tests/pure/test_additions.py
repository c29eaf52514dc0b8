"""Keeping both sides' additions, each as a whole block."""

import json
import random

import pytest

from handoff_takeover.git import additions

# How a block is written in each language, what stands between two, and what stands around them all.
# The blocks of a language begin and end alike, as real tests do.
STYLES = {
    "pytest": (
        "@mark.slow\ndef test_{0}():\n    setup()\n\n    check({0})\n    assert ok\n",
        "\n\n",
        "import os\n\n\n",
        "",
    ),
    "unittest": (
        "    def test_{0}(self):\n        {0}()\n        pass\n",
        "\n",
        "class Shop(TestCase):\n",
        "\n\nmain()\n",
    ),
    "long string": (
        '    def test_{0}(self):\n        x = """\n{0}\n"""\n        check(x)\n',
        "\n",
        "class Shop:\n",
        "",
    ),
    "jest": ("  it('{0}', () => {{\n    run({0});\n  }});\n", "\n", "describe('shop', () => {\n", "});\n"),
    "go": ("func Test{0}(t *T) {{\n\tif {0}() {{\n\t\tt.Fail()\n\t}}\n}}\n", "\n", "package shop\n\n", ""),
    "rust": ("    #[test]\n    fn {0}() {{\n        assert!(ok());\n    }}\n", "", "mod tests {\n", "}\n"),
    "ruby": ("  def test_{0}\n    assert ok\n  end\n", "", "class Shop\n", "end\n"),
    "yaml": ("  - name: {0}\n    on: true\n", "", "jobs:\n", ""),
    "中文": ("## {0} 結帳\n\n```sh\n# 執行\nrun {0}\n```\n", "\n", "# 說明\n\n", ""),
}


def keep_both(*texts, path="shop.py"):
    return additions.keep_both(path, *texts)


def without(*texts):
    return additions.without("shop.py", *texts)


def written(style, names, ending="\n"):
    block, gap, top, bottom = STYLES[style]
    return (top + gap.join(map(block.format, names)) + bottom).replace("\n", ending)


def with_more(rng, names, prefix):
    names = list(names)
    for number in range(rng.randint(1, 2)):
        names.insert(rng.choice([len(names), rng.randint(0, len(names))]), f"{prefix}{number}")
    return names


@pytest.mark.parametrize("style", STYLES)
def test_no_block_is_woven_lost_or_moved_and_either_side_can_be_taken_out_again(style):
    for seed in range(100):
        rng = random.Random(seed)
        ending = rng.choice(["\n", "\r\n"])
        old = [f"old{number}" for number in range(rng.randint(1, 4))]
        names = [old, with_more(rng, old, "ours"), with_more(rng, old, "theirs")]
        base, ours, theirs = (written(style, each, ending) for each in names)

        joined = keep_both(base, ours, theirs)

        assert joined, seed
        order = sorted({*names[1], *names[2]}, key=joined.text.index)
        assert joined.text == written(style, order, ending), seed
        assert [[name for name in order if name in side] for side in names] == names, seed
        assert without(joined.text, base, ours) == theirs, seed
        assert without(joined.text, ours, joined.text) == ours, seed


def test_the_side_that_has_landed_comes_first_and_the_joint_is_where_the_other_begins():
    assert keep_both("a\nz\n", "a\nours\nmore\nz\n", "a\ntheirs\nz\n") == ("a\nours\nmore\ntheirs\nz\n", [4])


def test_other_edits_in_the_file_are_merged_as_git_would():
    joined = keep_both("a\nb\nc\nd\ne\n", "A\nb\nc\nd\ne\nours\n", "A\nb\nd\ne\ntheirs\n")
    assert joined.text == "A\nb\nd\ne\nours\ntheirs\n"


def test_in_a_large_file_a_common_line_between_two_additions_is_still_seen_to_have_stayed():
    def around(middle, end=""):
        functions = [f"def f{number}():\n    pass\n" for number in range(1200)]
        return end + "".join(functions[:600]) + middle + "".join(functions[600:]) + end

    joined = keep_both(
        around("def g():\n    pass\n"),
        around("def g():\n    a()\n    pass\n    z()\n", "# end\n"),
        around("def g():\n    b()\n    pass\n"),
    )

    assert joined.text == around("def g():\n    a()\n    b()\n    pass\n    z()\n", "# end\n")


def test_a_last_line_with_no_newline_counts_as_unchanged():
    assert keep_both("a", "a\nours", "a\ntheirs").text == "a\nours\ntheirs\n"


def test_what_both_sides_add_alike_stands_once():
    joined = keep_both("a\nb\n", "RATE = 5\na\nb\nours\n", "RATE = 5\na\nb\ntheirs\n")
    assert joined.text == "RATE = 5\na\nb\nours\ntheirs\n"


@pytest.mark.parametrize(
    ("ours", "theirs", "both"),
    [
        ("import os\nimport sys\n", "import os\nimport re\n", "import os\nimport re\nimport sys\n"),
        ("from a import b\n", "import z\n", "import z\nfrom a import b\n"),
        ('\t"fmt"\n\t"os"\n', '\t"fmt"\n\t"io"\n', '\t"fmt"\n\t"io"\n\t"os"\n'),
    ],
)
def test_imports_stand_once_and_in_order(ours, theirs, both):
    assert keep_both("top\n", f"top\n{ours}", f"top\n{theirs}").text == f"top\n{both}"


@pytest.mark.parametrize(
    ("above", "first", "second", "below"),
    [
        ("def old():\n    one()\n", "    two()\n", "\ndef new():\n    pass\n", ""),
        ("class A:\n    x = 1\n", "\n    y = 2\n", "\n    z = 3\n\nclass B:\n    pass\n", ""),
        ("", "def new():\n    pass\n\n", "@skip\n", "def old():\n    pass\n"),
    ],
    ids=["lines for the old function", "a member of the old class", "a decorator"],
)
def test_an_addition_stays_with_the_old_lines_that_it_belongs_to(above, first, second, below):
    sides = [above + block + below for block in (first, second)]
    for ours, theirs in (sides, sides[::-1]):
        assert keep_both(above + below, ours, theirs).text == above + first + second + below


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("a\nb\n", "a\nB\n", "a\nb\nc\n"),
        ("a\nb\n", "a\n", "a\nb\nc\n"),
        ("a\nb\n", "a\nB\n", "a\nBB\n"),
        ("a\n", "a\ndef test():\n    one()\n", "a\ndef test():\n    two()\n"),
        ("class A:\n", "class A:\n    def t(): 1\n", "class A:\n    async def t(): 2\n"),
        ("a\nb\nc\n", "TTL = 5\na\nb\nc\nx\n", "a\nb\nc\ny\nTTL = 9\n"),
        ('{\n  "z": 0\n}\n', '{\n  "a": "1",\n  "z": 0\n}\n', '{\n  "a": "2",\n  "z": 0\n}\n'),
        ("class A:\n", "class A:\n    x = 1\nclass B:\n    pass\n", "class A:\n    y = 1\nclass C:\n    pass\n"),
        ("class A:\n  a()\n  z()\n", "class A:\n  a()\nclass B:\n  z()\n", "class A:\n  a()\n  b()\n  z()\n"),
        ("a\n", "a\n" + "b" * 2_000_000, "a\nc\n"),
    ],
    ids=[
        "an edit beside an addition",
        "a deletion beside an addition",
        "two edits",
        "one name",
        "one name in a class",
        "one name at two places",
        "one key",
        "each extends the class and begins another",
        "one takes the old lines in",
        "too large",
    ],
)
def test_what_needs_judgement_is_not_merged(base, ours, theirs):
    assert keep_both(base, ours, theirs) is None
    assert keep_both(base, theirs, ours) is None


@pytest.mark.parametrize(
    ("path", "ours", "theirs"),
    [
        ("zh.json", '  "儲存 檔案": "a",', '  "儲存 檔案": "b",'),
        ("api.yaml", "  /users/{id}:\n    get: a", "  /users/{id}:\n    put: b"),
        ("a.toml", "[dev]\na = 1", "[dev]\nb = 1"),
        ("A.java", "  public String toString() { a(); }", "  public String toString() { b(); }"),
        ("zh.po", 'msgid "Save"\nmsgstr "a"', 'msgid "Save"\nmsgstr "b"'),
        ("requirements.txt", "redis==5.0", "redis[hiredis]>=4.6"),
        ("a.py", "from json import dumps, loads", "from pickle import loads"),
        ("a.md", "## Tax\n\nOne.", "## Tax\n\nTwo."),
    ],
)
def test_one_name_is_known_in_many_kinds_of_file(path, ours, theirs):
    assert keep_both("top\n", f"top\n{ours}\n", f"top\n{theirs}\n", path=path) is None


@pytest.mark.parametrize(
    ("path", "block"),
    [
        ("a.py", "class {0}:\n    def setUp(self): pass\n"),
        ("a.py", "@show.register\ndef _(value: {0}): pass\n"),
        ("a.toml", "[{0}]\nenabled = true\n"),
        ("Cargo.toml", "[[bin]]\nname = '{0}'\n"),
        ("a.md", "## {0}\n\nNote: it is new.\n"),
        ("A.java", "  public void pay({0} how) {{}}\n"),
    ],
)
def test_names_that_hide_nothing_may_repeat(path, block):
    ours, theirs = map(block.format, "AB")
    assert keep_both("a\n", f"a\n{ours}", f"a\n{theirs}", path=path).text == f"a\n{ours}{theirs}"


@pytest.mark.parametrize(
    ("path", "old", "entry", "section"),
    [
        ("a.toml", "[ruff]\nwidth = 1\n", "fix = true\n", "\n[mypy]\nfix = true\n"),
        ("a.md", "## A\n\n- one\n", "- two\n", "\n## B\n"),
    ],
)
def test_an_entry_stays_in_its_section_when_the_other_side_begins_another(path, old, entry, section):
    for ours, theirs in ((entry, section), (section, entry)):
        assert keep_both(old, old + ours, old + theirs, path=path).text == old + entry + section


@pytest.mark.parametrize("layout", ["a\n\n\n{}", "{}\n\na\n"], ids=["at the end", "at the top"])
def test_a_definition_that_both_add_alike_stands_once(layout):
    def with_fixture(*names):
        parts = ["@fixture\ndef cart():\n    a()\n\n    b()\n", *(f"def {name}(): pass\n" for name in names)]
        return layout.format("\n\n".join(parts))

    assert keep_both("a\n", with_fixture("ours"), with_fixture("theirs")).text == with_fixture("ours", "theirs")


@pytest.mark.parametrize(
    ("shorter", "longer", "both"),
    [
        ("b\n", "a\nb\nc\n", "a\nb\nc\n"),
        ("  log()\n", "new:\n  log()\n", "  log()\nnew:\n  log()\n"),
        ("if a:\n  b()\n", "if a:\n  b()\n  c()\n", None),
    ],
    ids=["as it is", "inside something else", "extended"],
)
def test_an_addition_that_the_other_side_has_made_too_stands_once(shorter, longer, both):
    joined = keep_both("old:\n", f"old:\n{shorter}", f"old:\n{longer}")
    assert joined.text == f"old:\n{both or shorter + longer}"


def test_two_last_items_of_json_get_their_commas():
    def written(**items):
        return json.dumps({"old": 1, **items}, indent=2) + "\n"

    assert keep_both(written(), written(a=2), written(b=3, c=4)).text == written(a=2, b=3, c=4)
    assert keep_both(written(), written(a=2), written(a=3)) is None


@pytest.mark.parametrize(
    ("old", "ours", "theirs", "both"),
    [
        ("a {|}|", "a {|}|b {|}|", "a {|}|c {|}|", "a {|}|b {|}|c {|}|"),
        ("a {|}|", "a {|}|b {|}|", "a {| more|}|", "a {| more|}|b {|}|"),
        ("a|stop||z|", "a|stop||b|stop||z|", "a|more|stop||z|", "a|more|stop||b|stop||z|"),
        ("a {| x|}|", "a {| x|}|b {|}|", "a {| X|}|", "a {| X|}|b {|}|"),
        ("a|stop||z|", "a|stop||b|stop||z|", "A|stop||z|", "A|stop||b|stop||z|"),
        ("a||z|", "a||b||a||z|", "a||c||z|", "a||b||a||c||z|"),
    ],
)
def test_a_block_is_cut_where_a_person_would(old, ours, theirs, both):
    *texts, merged = (text.replace("|", "\n") for text in (old, ours, theirs, both))
    assert keep_both(*texts).text == merged


@pytest.mark.parametrize(
    "since",
    [
        "def f():\n    one()\n    two()\n    more()\n",
        "def f():\n    one()\n    more()\n    two()\n",
        "def f():\n    one()\n",
    ],
    ids=["extended", "added to", "shortened"],
)
def test_a_block_that_was_worked_on_since_is_not_taken_out(since):
    assert without(f"a\n{since}", "a\n", "a\ndef f():\n    one()\n    two()\n") is None
