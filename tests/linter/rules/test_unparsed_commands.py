"""A command, tool or call in live text is not missing, and a file's content or an illustration is not an error."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"
PASS, INFO, WARNING, ERROR = [], ["info"], ["warning"], ["error"]
COMPONENTS = {
    "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nTidy up.",
    "agents/judge.md": "---\nname: judge\ndescription: Judges.\n---\nJudge it.",
}


@pytest.fixture
def list_severities(tmp_path, packlint):
    def check_body(keys, body, code, contract=""):
        contract = contract or f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
        write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, **COMPONENTS})
        issues = packlint("check", "--format", "json").json["issues"]
        return [issue["severity"] for issue in issues if issue["code"] == code]

    return check_body


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Do both:\n\n- git remote prune origin\n- git gc", INFO),
        ("Execute: git remote prune origin", INFO),
        ("Drop the stale refs:\n  git remote prune --dry-run origin", INFO),
        ("Once a week, clean up after them: git remote prune origin", INFO),
        ("Clean up (git remote prune origin), then report.", INFO),
        ("Clean up by running git remote prune origin.", INFO),
        ("| Step | How |\n|---|---|\n| Clean | git remote prune origin |", INFO),
        ("清理引用：git remote prune origin，然后汇报。", INFO),
        ("Refs: `!`git remote prune origin``", INFO),
        ('Clean up:\n\n```python\nBash(command="git remote prune origin")\n```', INFO),
        ('Drop the stale refs: `Bash("git remote prune origin")`', PASS),
        ('Never do this: `Bash("git remote prune origin")`', ERROR),
        ("Never run: git remote prune origin", ERROR),
        ("Do not run these:\n\n- git remote prune origin", ERROR),
        ("Example: git remote prune origin", ERROR),
        ("Tell the user to run: git remote prune origin", ERROR),
        ("git remote prune deletes the stale refs.", ERROR),
        ("Execute: git remote show origin", ERROR),
        ("<!-- Execute: git remote prune origin -->", ERROR),
        ("Execute: ~~git remote prune origin~~", ERROR),
        ("不要执行：git remote prune origin", ERROR),
        ('Clean up:\n\n```python\n# Bash(command="git remote prune origin")\n```', ERROR),
    ],
)
def test_command_without_code_span(list_severities, body, expected):
    assert list_severities("require: [run: git remote prune]", body, "missing-step") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Save the code as `tmp/count.py`. Then execute it.", INFO),
        ("Write `count.py`:\n\n```python\nprint(1)\n```\n\nRun the script and report.", INFO),
        ("把代码写入 `count.py`，然后运行该脚本。", INFO),
        ("Test it like this:\n\n```bash\n./count.py a\n```", INFO),
        ("Save the code as `tmp/count.py`.", ERROR),
        ("Save the code as `tmp/count.py`. Do not run it.", ERROR),
        ("Save the code as `tmp/count.py`. Tell the user to run it.", ERROR),
        ("Save the code as `tmp/count.py`. Run the script `other.py`.", ERROR),
        ("For example:\n\n```bash\npython count.py a\n```", ERROR),
        ("Do not run anything like this:\n\n```bash\npython count.py a\n```", ERROR),
        ("Record the usage like this:\n\n```bash\npython count.py a\n```", ERROR),
    ],
)
def test_script_by_pronoun_or_example(list_severities, body, expected):
    assert list_severities("require: [run: count.py]", body, "missing-step") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("See whether `mcp__db__query` is available. If so, call it with the SQL.", INFO),
        ("Check that `mcp__db__query` is available. If it is, start a query in the background.", INFO),
        ("If `mcp__db__query` is available, use it.", INFO),
        ("`mcp__db__query` is available.", ERROR),
        ("See whether `mcp__db__query` is available. If so, do not call it.", ERROR),
        ("See whether `mcp__db__query` is available. If so, run `psql`.", ERROR),
        ("See whether `mcp__db__query` is available. If so, tell the user to call it.", ERROR),
    ],
)
def test_tool_after_availability_check(list_severities, body, expected):
    assert list_severities("require: [tool: mcp__db__query]", body, "missing-step") == expected


@pytest.mark.parametrize(
    ("tool", "body", "expected"),
    [
        ("Agent", "For each file, launch a separate subagent.", INFO),
        ("Task", "Delegate the search to a sub-agent.", INFO),
        ("Agent", "Review each file in its own subagent.", INFO),
        ("Agent", "为每个文件派一个子代理。", INFO),
        ("Agent", "Do not launch a subagent.", ERROR),
        ("Agent", "Review it yourself instead of in a subagent.", ERROR),
        ("Agent", "Subagents are slow. Read the subagent's report.", ERROR),
        ("Agent", "The user can launch a subagent.", ERROR),
        ("Agent", "Run it yourself without subagents.", ERROR),
        ("Agent", "Launch no subagents.", ERROR),
        ("Agent", "不要派子代理。", ERROR),
        ("WebSearch", "Search the web for each term.", INFO),
        ("WebSearch", "联网搜索每个术语。", INFO),
        ("WebSearch", "Never search the web.", ERROR),
        ("WebSearch", "Search the repository for each term.", ERROR),
        ("WebFetch", "# Ship\n\n## 1. Sources (WebFetch)\n\nDownload each page.", INFO),
        ("WebFetch", "# Ship\n\n## 1. Sources (WebFetch)\n\n## 2. Report\n\nReport.", ERROR),
        ("WebFetch", "# Ship\n\n## 1. Sources (WebFetch)\n\nSkip this step.", ERROR),
    ],
)
def test_implied_tool(list_severities, tool, body, expected):
    assert list_severities(f"require: [tool: {tool}]", body, "missing-step") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Clean up first:\n\n```bash\n/kit:tidy all --quiet\n```", INFO),
        ("先清理：\n\n```sh\n/tidy all\n```", INFO),
        ("Clean up first:\n\n```bash\n/tidy none\n```", ERROR),
        ("Clean up first:\n\n```bash\n# /tidy all\n```", ERROR),
        ("Example:\n\n```bash\n/tidy all\n```", ERROR),
        ("Do not run this:\n\n```bash\n/tidy all\n```", ERROR),
        ("The user can run:\n\n```bash\n/tidy all\n```", ERROR),
    ],
)
def test_slash_command_in_shell_block(list_severities, body, expected):
    assert list_severities("require: [{call: tidy, with: all}]", body, "missing-step") == expected


TEMPLATE = "Use this layout:\n\n```markdown\n# Title\n\n```bash\nls\n```\n\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Put the following line in the hook:\n\n```bash\nnpm publish\n```", WARNING),
        ("Create `bin/release.sh`:\n\n```bash\nnpm publish\n```", WARNING),
        ("创建钩子，内容如下：\n\n```bash\nnpm publish\n```", WARNING),
        ("Run the following line:\n\n```bash\nnpm publish\n```", ERROR),
        ("Create `bin/release.sh`, then run:\n\n```bash\nnpm publish\n```", ERROR),
        ("Create `bin/release.sh`. Then release:\n\n```bash\nnpm publish\n```", ERROR),
        ("Create `bin/release.sh` and release:\n\n```bash\nnpm publish\n```", ERROR),
        ("Add the result of `bin/release.sh` to the log:\n\n```bash\nnpm publish >> log.txt\n```", ERROR),
        ("Create the release:\n\n```bash\nnpm publish\n```", ERROR),
        ("```bash\n# Good\nnpm publish\n\n# Bad\nyarn publish\n```", WARNING),
        ("```bash\n# ✅ Release\nnpm publish\n```", ERROR),
        ("```bash\n# Good\nnpm test\n\n# Bad\nyarn test\n\nnpm publish\n```", ERROR),
        (f"{TEMPLATE}Run `npm publish`.\n```\n", WARNING),
        (f"{TEMPLATE}```\nsrc/\n```\n\nRun `npm publish`.\n```\n", WARNING),
        (f"{TEMPLATE}Run `npm publish`.\n", ERROR),
        (f"{TEMPLATE}Run `npm publish`.\n\n```bash\nls\n```\n", ERROR),
        ("Use this layout:\n\n```markdown\n# Title\n```\n\nRun `npm publish`.\n\n```\nls\n```\n", ERROR),
        ("1. Irreversible action (`npm publish`, a migration, a restart). Confirm first.", WARNING),
        ("1. Release (`npm publish`, about a minute).", ERROR),
        ("1. Release it (`npm publish`, not `yarn publish`).", ERROR),
        ("1. Run the release steps (`npm publish`, the tag, the notes).", ERROR),
    ],
)
def test_illustrated_command(list_severities, body, expected):
    assert list_severities("forbid: [run: npm publish]", body, "forbidden-step") == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("1. Pick:\n   - hard: launch the `judge` agent\n2. Update log.md", PASS),
        ("1. Launch the `judge` agent\n2. Update log.md", PASS),
        ("1. Launch the `judge` agent\n   - Update log.md", ERROR),
        ("Launch the `judge` agent\n1. Update log.md", ERROR),
        ("- Launch the `judge` agent\nUpdate log.md", ERROR),
    ],
)
def test_actor_in_pseudocode(list_severities, lines, expected):
    contract = "ownership: [{paths: [log.md], skills: [ship]}]"
    assert list_severities("", f"For each item:\n\n```\n{lines}\n```", "foreign-write", contract) == expected
