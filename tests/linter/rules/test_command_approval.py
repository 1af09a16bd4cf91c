"""Commands that `allowed-tools` cannot approve, or that stop a skill from loading. `«…»` marks each expected span."""

import pytest

from support.rule_cases import GO_SKILL, build_prompt_text

SCRIPT = "${CLAUDE_SKILL_DIR}/run.sh"


@pytest.mark.parametrize(
    ("frontmatter", "body"),
    [
        ("allowed-tools: Bash(find *)", "Notes: !`find . -name '*.md' «-exec» grep -l a {} +`"),
        ("", '令牌：\r\n!`test -n "«$TOKEN»" && echo set`\r\n'),
        ("", "Host: !`echo «${HOST:-none}»`"),
        ("", "```!\nbasename «$(»pwd)\n```"),
        ("allowed-tools: Bash", "Name: !`basename $(pwd)`"),
        ("", "Fields: !`awk '{print $NF}' notes`"),
        ("arguments: [topic]", 'Notes: !`echo "${CLAUDE_SKILL_DIR}" $ARGUMENTS $topic "$HOME/notes"`'),
        ("allowed-tools: Bash(cat *)", "Guide: !`cat «${CLAUDE_SKILL_DIR}/guide.md»`"),
        ("", "Files: !`find . -name '*.md'`"),
    ],
)
def test_refused_commands(check, frontmatter, body):
    check("inline-command-refused", {GO_SKILL: build_prompt_text(frontmatter, body)})


@pytest.mark.parametrize(
    "command",
    [
        "«ls docs/adr 2>/dev/null»",
        "«gh pr view 2>/dev/null»",
        "ls docs/adr 2>/dev/null || echo none",
        "ls docs/adr 2>/dev/null | head -3",
        "«test -f a && echo yes»",
        "find docs -name a 2>/dev/null",
    ],
)
def test_commands_that_may_fail(check, command):
    check("inline-command-may-fail", {GO_SKILL: f"Context: !`{command}`"})


@pytest.mark.parametrize(
    ("rules", "command"),
    [
        (f"Bash({SCRIPT})", f'«"{SCRIPT}" $ARGUMENTS»'),
        (f"Bash({SCRIPT}:*)", f"«bash {SCRIPT} a»"),
        (f"Bash({SCRIPT}:*)", f'"{SCRIPT}" $ARGUMENTS'),
        (f"Bash(bash {SCRIPT} *)", f'«bash "{SCRIPT}"»'),
        (f'Bash(bash "{SCRIPT}" *)', f'bash "{SCRIPT}"'),
        (f"Bash(bash {SCRIPT} *)", f"timeout 5 bash {SCRIPT} a"),
        (f"Bash({SCRIPT}) Bash(bash *)", f"bash {SCRIPT} a"),
        (f"Bash({SCRIPT}) Bash", f"bash {SCRIPT} a"),
        (f"Bash({SCRIPT})", f"cp {SCRIPT} ."),
        ("Bash(bash *go/scripts/a.sh*)", "bash ${CLAUDE_SKILL_DIR}/scripts/a.sh"),
        ("Bash(bash *other/scripts/a.sh*)", "«bash ${CLAUDE_SKILL_DIR}/scripts/a.sh»"),
    ],
)
def test_unmatched_rules(check, rules, command):
    text = build_prompt_text(f"allowed-tools: {rules}", f"Run:\n\n```bash\n{command}\n```")
    check("unmatched-permission-rule", {GO_SKILL: text})
