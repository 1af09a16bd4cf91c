"""Each kind of false or harmless finding, beside the similar text that stays an error or a warning."""

import pytest

from packlint.formatters.text import print_result
from support.linting import MANIFEST, lint, run_check, write_plugin
from support.rule_cases import (
    GO_SKILL,
    SUM_COMMAND,
    SUM_SCRIPT,
    build_agent_files,
    build_hook_files,
    build_shell_skill,
    list_failures,
)

PARSER = {
    "skills/go/scripts/sum.py": "import argparse\np = argparse.ArgumentParser()\n"
    'p.add_argument("file")\np.parse_args()\n'
}
STYLE = {"skills/go/references/style.md": "## Voice\n"}
TABLE = "| Style | {} |\n|---|---|\n| Relative | `./references/intro.md` |\n"
TWO_BLOCKS = '```bash\nOUT=$(mktemp -d)\n```\n\n{}\n\n```bash\nls "$OUT"\n```\n'
MARKETPLACE = {
    MANIFEST: None,
    ".claude-plugin/marketplace.json": {
        "name": "shop",
        "owner": {"name": "A"},
        "plugins": [{"name": "kit", "source": "./"}],
    },
}


def build_skill(text):
    return {GO_SKILL: text}


# name: (rule, common files, files that are noise, files that are a defect)
CASES = {
    "heading in a later clause": (
        "dead-section",
        STYLE,
        *(
            build_skill(f"Read `references/style.md`{rest}.")
            for rest in ("; a `## Old` section is stale", " under `## Old`")
        ),
    ),
    "heading after another object": (
        "dead-section",
        STYLE,
        *(build_skill(f"Read `references/style.md`{rest} `## Old`.") for rest in (", then the page, then", " under")),
    ),
    "interpreter lookup in a hook": (
        "hook-payload-injection",
        build_hook_files("Stop", 'sh "${CLAUDE_PLUGIN_ROOT}/a.sh"'),
        *({"a.sh": f"command {option}python3 >/dev/null || exit 0\n"} for option in ("-v ", "")),
    ),
    "default case that takes any flag as a key": (
        "unknown-flag",
        build_shell_skill('bash "${CLAUDE_SKILL_DIR}/scripts/set.sh" --price 3'),
        *(
            {"skills/go/scripts/set.sh": f"case $1 in\n--quiet) ;;\n--*) {body} ;;\nesac\n"}
            for body in ("key=${1#--}; [ $# -gt 1 ] || exit 1", 'echo "unknown $1"; exit 1')
        ),
    ),
    "file listing with a description column": (
        "unknown-subcommand",
        {"skills/go/scripts/set.sh": "case $1 in\nadd) ;;\nlist) ;;\n*) echo usage: set.sh; exit 1 ;;\nesac\n"},
        *(build_skill(f"Files:\n\n```\nscripts/set.sh{rest}\n```\n") for rest in ("    stores one record", " store")),
    ),
    "verb in a label under a related-files heading": (
        "missing-tool",
        {},
        *(
            build_agent_files("Read", f"## {heading}\n\n- **更新 Skill**: `notes/index.md`\n")
            for heading in ("相关文件", "步骤")
        ),
    ),
    "block marked wrong": (
        "unset-variable",
        {},
        *(
            build_shell_skill(f'# WRONG: no pause\n{comment}OUT_DIR=out; ls "$OUTDIR/a"')
            for comment in ("", "# Correct:\n")
        ),
    ),
    "block under a wrong label": (
        "missing-argument",
        PARSER,
        *(build_skill(f"{label}\n\n```bash\n{SUM_COMMAND}\n```\n") for label in ("**错误示例：**", "Run:")),
    ),
    "block shown for its usage error": (
        "missing-argument",
        PARSER,
        build_shell_skill(f"{SUM_COMMAND}\n# sum.py: error: the following arguments are required: file"),
        build_shell_skill(SUM_COMMAND),
    ),
    "path in an example column": (
        "missing-file",
        STYLE,
        build_skill(TABLE.format("Example")),
        build_skill(TABLE.format("Read")),
    ),
    "perl or php assignment": (
        "powershell-in-bash",
        {},
        build_shell_skill("ls\n$out = 'a';"),
        build_shell_skill("ls\n$out = 'a'"),
    ),
    "commands of an upstream plugin": (
        "unknown-skill",
        {},
        *(build_skill(f"## {title}\n\nRun `/kit:render`.") for title in ("The upstream plugin", "Steps")),
    ),
    "section of the user's document": (
        "dead-section",
        STYLE,
        build_skill('Read `references/style.md`, and add the result to the "Tone" section.'),
        build_skill('Read the "Tone" section of `references/style.md`.'),
    ),
    "variable that the model carries": (
        "variable-from-earlier-block",
        {},
        build_skill(TWO_BLOCKS.format("Remember `OUT`.")),
        build_skill(TWO_BLOCKS.format("Then:")),
    ),
    "variable that the model substitutes": (
        "variable-not-substituted",
        build_skill("Read `a.md`."),
        *(
            {"skills/go/a.md": f"{text}Run `sh ${{CLAUDE_PLUGIN_ROOT}}/a.sh`."}
            for text in ("Replace `CLAUDE_PLUGIN_ROOT` with the plugin's path. ", "")
        ),
    ),
    "pointer for human readers": (
        "path-relative-to-project",
        {"references/a.md": "A."},
        {"agents/a.md": "Rank them (see `references/a.md`)."},
        {"agents/a.md": "Read `references/a.md`."},
    ),
    "path that the skill directory resolves": (
        "path-relative-to-project",
        SUM_SCRIPT,
        *(build_skill(f"{text} `python3 scripts/sum.py`.") for text in ("Run", "In the project's root, run")),
    ),
    "see also link": (
        "missing-file",
        {},
        *(build_skill(f"## {title}\n\n- [Other](other.md)") for title in ("See Also", "Steps")),
    ),
    "ignored file with only metadata": (
        "misplaced-component",
        MARKETPLACE | build_skill("Go."),
        {"plugin.json": {"name": "kit"}},
        {"plugin.json": {"name": "kit", "agents": "./a.md"}},
    ),
    "timeout of an asynchronous hook": (
        "hook-timeout-unit",
        {},
        build_hook_files("Stop", "date", timeout=5000, **{"async": True}),
        build_hook_files("Stop", "date", timeout=5000),
    ),
    "path into the marketplace clone": (
        "hook-script-relative",
        {"hooks/a.sh": "date"},
        *(
            build_hook_files("Stop", f"sh ~/.claude/{directory}/hooks/a.sh")
            for directory in ("plugins/marketplaces/shop", "kit")
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_noise_is_at_most_a_note(tmp_path, name):
    rule, common, noise, defect = CASES[name]
    assert list_failures(tmp_path / "noise", rule, common | noise) == []
    assert list_failures(tmp_path / "defect", rule, common | defect) == [rule]


def test_bare_git_add_stays_an_error(tmp_path):
    (issue,) = lint(write_plugin(tmp_path, build_shell_skill("git add .")), "bare-git-add")
    assert issue["severity"] == "error"


def test_text_output_groups_repeats(tmp_path, capsys):
    files = {f"skills/{name}/SKILL.md": f"Read `references/{name}.md`." for name in "abc"}
    print_result(run_check(write_plugin(tmp_path, files), "missing-file"))
    output = capsys.readouterr().out
    assert output.count("error[missing-file]") == 1
    assert "2 more like this:" in output
    assert all(f"references/{name}.md" in output for name in "abc")


def test_closed_skill_is_reported_unless_a_prompt_reads_its_file(tmp_path):
    files = build_skill(
        "---\ndescription: Shared steps.\ndisable-model-invocation: true\nuser-invocable: false\n---\nGo.\n"
    )
    (issue,) = lint(write_plugin(tmp_path / "unread", files), "unreachable-skill")
    assert issue["severity"] == "warning"
    reader = {"commands/run.md": "Follow `${CLAUDE_PLUGIN_ROOT}/skills/go/SKILL.md`.\n"}
    assert lint(write_plugin(tmp_path / "read", files | reader), "unreachable-skill") == []
