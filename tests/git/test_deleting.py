"""A worktree's folder is deleted whatever is in it, and nothing outside it is touched."""

import os
import subprocess
import sys

from handoff_takeover.git.deleting import delete_tree

READ_ONLY = """
import os
from pathlib import Path
from handoff_takeover.git.deleting import delete_tree

if os.getuid() == 0:  # permissions do not stop root
    os.setuid(65534)
os.makedirs("tree/read-only/unreadable")
for folder, mode in [("tree/read-only/unreadable", 0o000), ("tree/read-only", 0o555), ("tree", 0o555)]:
    Path(folder, "file").touch(0o444)
    os.chmod(folder, mode)
delete_tree(Path("tree"))
"""


def test_read_only_files_and_folders_are_deleted(tmp_path):
    folder = tmp_path / "open"
    folder.mkdir()
    folder.chmod(0o777)

    subprocess.run([sys.executable, "-c", READ_ONLY], cwd=folder, check=True)

    assert not list(folder.iterdir())


def test_links_are_deleted_and_what_they_point_at_is_untouched(tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "precious").touch()
    outside.chmod(0o555)
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/link").symlink_to(outside)
    (tmp_path / "tree/dangling").symlink_to("nowhere")
    (tmp_path / "link").symlink_to(outside)

    delete_tree(tmp_path / "tree")
    delete_tree(tmp_path / "link")

    assert not os.path.lexists(tmp_path / "tree") and not os.path.lexists(tmp_path / "link")
    assert (outside / "precious").exists()
    assert outside.stat().st_mode & 0o777 == 0o555


def test_a_tree_deeper_than_the_stack_and_the_longest_path_is_deleted(tmp_path):
    tree = tmp_path / "tree"
    tree.mkdir()
    for _ in range(3000):  # wrapping it from outside needs no long path
        (tmp_path / "outer").mkdir()
        tree.rename(tmp_path / "outer/d")
        (tmp_path / "outer").rename(tree)

    delete_tree(tree)

    assert not tree.exists()


def test_a_folder_that_is_already_gone_is_no_error(tmp_path):
    delete_tree(tmp_path / "gone")
