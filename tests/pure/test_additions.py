"""Keeping both sides' additions, each as a whole block."""

import random

import pytest

from handoff_takeover.git.additions import keep_both, without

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


def test_two_new_classes_may_have_methods_of_one_name():
    ours, theirs = (f"class {name}:\n    def setUp(self): pass\n" for name in "AB")
    assert keep_both("a\n", f"a\n{ours}", f"a\n{theirs}").text == f"a\n{ours}{theirs}"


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
