"""A login that cannot be hidden from a command is masked in what that command hands to us."""

from pathlib import Path

import pytest

from handoff_takeover.core.secrets import MASK

VALUE = "correct-Horse-41"
FILES = {
    ".npmrc": f"//packages.example/:_authToken={VALUE}",
    ".yarnrc.yml": f'npmAuthToken: "{VALUE}"',
    ".gradle/gradle.properties": f"org.gradle.jvmargs=-Xmx2g\nnexusPassword={VALUE}\n",
    ".cache/huggingface/token": VALUE,
}


@pytest.mark.parametrize("name", FILES)
def test_its_value_is_a_secret(project, steps, name):
    project.write(Path.home() / name, FILES[name])

    assert steps.ws.secrets.mask(f"-Xmx2g {VALUE}") == f"-Xmx2g {MASK}"
