import pytest

from support.extraction import extract_effects


def extract_programs(script):
    return [effect.split()[1] for effect in extract_effects(f"Run:\n\n```bash\n{script}\n```", "run")]


@pytest.mark.parametrize(
    "line",
    [
        "{{LINT_COMMAND}}",
        "TEST_COMMAND",
        "notes/plan.md",
        "2. pick a name",
        "写入 out/a.ts",
        "the server restarts",
    ],
)
def test_text_that_only_parses_as_shell_is_not_certain(line):
    assert extract_programs(f"make\n{line}") == ["make"]


@pytest.mark.parametrize(
    "line",
    [
        "R -e 1",
        "Rscript a.R",
        "<python> scripts/a.py",
        "{runner} build",
        "SCRIPT sync",
        "脚本/构建.sh",
        "$TOOL list",
        "tox",
    ],
)
def test_unusual_program_name_is_certain(line):
    assert extract_programs(line)[0] == line.split()[0]
