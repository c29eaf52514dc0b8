"""Go and pytest list each test that passes, since we ask them to. In evidence, those lines would bury a failure."""

import re

_A_PASS = re.compile(r"^(?:=== (?:RUN|PAUSE|CONT|NAME) | *--- PASS: |\S{0,9}PASSED\S{0,9} \S+::).*\n", re.MULTILINE)


def without_passes(output: str) -> str:
    return _A_PASS.sub("", output)
