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
    ".m2/settings.xml": f"<settings><server><id>-Xmx2g</id>\n<password>{VALUE}</password></server></settings>",
    ".nuget/NuGet/NuGet.Config": f'<?xml version="1.0"?>\n<add key="ClearTextPassword" value="{VALUE}" />',
    ".config/pip/pip.conf": f"[global]\nindex-url = https://me:{VALUE}@packages.example/simple",
    ".config/pypoetry/auth.toml": f'[http-basic.ours]\npassword = "{VALUE}"',
}


@pytest.mark.parametrize("name", FILES)
def test_its_value_is_a_secret(project, steps, name):
    project.write(Path.home() / name, FILES[name])

    assert steps.ws.secrets.mask(f"-Xmx2g {VALUE}") == f"-Xmx2g {MASK}"
