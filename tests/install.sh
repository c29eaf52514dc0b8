#!/bin/sh
# Install outside the checkout, from a wheel and from a git URL, and use what the package must carry with it.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$1" -m venv venv
pip="venv/bin/pip --quiet --disable-pip-version-check"
$pip wheel --no-deps --wheel-dir wheels "$checkout"
mkdir tools
for tool in git env sh; do ln -s "$(command -v $tool)" tools/; done

for source in wheels/*.whl "git+file://$checkout"; do
    $pip install "$source"
    home=$(mktemp -d "$scratch/home.XXXXXX")
    env -i HOME="$home" LANG=C.UTF-8 PATH="$scratch/venv/bin:$scratch/tools" sh -ec '
        takeover demo "$HOME/shop" > "$HOME/demo.txt"
        git init -q "$HOME/own"
        cd "$HOME/own"
        handoff init > /dev/null
    '
    test -f "$home/shop/docs/handoffs/done/checkout/log.md"
    cmp "$checkout/skills/handoff/SKILL.md" "$home/own/.claude/skills/handoff/SKILL.md"
    $pip uninstall --yes handoff-takeover
    echo "installed and worked: $source"
done
