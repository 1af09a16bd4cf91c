import shlex

import pytest

from packlint.analysis.security.interpreter_options import ProgramSource, find_program
from packlint.frontends.shell import programs

INLINE, FILE, STDIN, NONE = ProgramSource


@pytest.mark.parametrize(
    ("command", "expected_source", "expected_word"),
    [
        ("bash -s a", STDIN, None),
        ("bash -es -- a", STDIN, None),
        ("bash -", STDIN, None),
        ("bash -v", STDIN, None),
        ("bash -euo pipefail", STDIN, None),
        ("bash -O extglob +x a", FILE, "a"),
        ("bash -e a", FILE, "a"),
        ("bash -ce a", INLINE, "a"),
        ("bash -c -o errexit a b", INLINE, "a"),
        ("bash -n", NONE, None),
        ("python -E -s a", FILE, "a"),
        ("python -s", STDIN, None),
        ("python -W ignore -Xutf8 - a", STDIN, None),
        ("python -Ic a", INLINE, "a"),
        ("python -cpass", INLINE, "-cpass"),
        ("python -Im json.tool", NONE, None),
        ("python a -c b", FILE, "a"),
        ("node -r a -pe b", INLINE, "b"),
        ("node --eval=a", INLINE, "--eval=a"),
        ("node --input-type=module", STDIN, None),
        ("node -c a", NONE, None),
        ("perl -ne a", INLINE, "a"),
        ("perl -0777 -pi.save -MFile::Spec -E a", INLINE, "a"),
        ("perl -s -p a", FILE, "a"),
        ("perl -c", NONE, None),
        ("ruby -rjson -ne a", INLINE, "a"),
        ("ruby -E utf-8 -r json", STDIN, None),
        ("ruby -s a", FILE, "a"),
        ("php -c a -r b", INLINE, "b"),
        ("pwsh -ExecutionPolicy Bypass -Command -", STDIN, None),
    ],
)
def test_options_are_those_of_the_interpreter(command, expected_source, expected_word):
    argv = shlex.split(command)
    source, index = find_program(argv[0], argv)
    assert source is expected_source
    assert (argv[index] if source in (INLINE, FILE) else None) == expected_word


@pytest.mark.parametrize("name", sorted(programs.SCRIPT_EXECUTORS - {"uv"} | programs.PACKAGE_EXECUTORS))
def test_every_interpreter_has_an_option_table(name):
    assert find_program(name, [name, "a"]) == (FILE, 1)
