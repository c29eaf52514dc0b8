"""The user's merge drivers may resolve a conflict, but may not drop one side of it, as `merge=ours` does.

Git calls a driver only when both sides have changed a file. One of them has landed, and the other has been reviewed. So
if the driver gives back just one, git's own merge is used instead: it keeps both, or leaves the conflict to a builder.
"""

from handoff_takeover.git import config
from handoff_takeover.git.runner import Git, each_with

# Git replaces %O, %A and %B by files with the old version, ours and theirs. The result goes into %A.
_KEEPING_BOTH_SIDES = """ours=$(git hash-object -w --no-filters %A) theirs=$(git hash-object --no-filters %B)
(
{driver}
) || exit
case $(git hash-object --no-filters %A) in "$ours" | "$theirs")
    git cat-file blob $ours > %A && git merge-file -q --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1
esac"""


def options(git: Git) -> list[str]:
    """For a git command that merges."""
    drivers = dict(config.matching(git, r"^merge\..*\.driver$"))
    return each_with("-c", (f"{key}={_KEEPING_BOTH_SIDES.format(driver=driver)}" for key, driver in drivers.items()))
