"""A contract is checked against what the text orders the model to do, and not what it displays or leaves to others."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"
PUSH_BLOCK = "\n\n```bash\ngit push origin main\n```\n"
SYNC_BLOCK = '```bash\nnode "${TOOL}" sync\n```\n\n'


@pytest.fixture
def list_severities(tmp_path, packlint):
    def check_skill(contract, body, code):
        write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body})
        issues = packlint("check", "--format", "json").json["issues"]
        assert not [issue for issue in issues if issue["path"].endswith("packlint.yaml")]
        return [issue["severity"] for issue in issues if issue["code"] == code]

    return check_skill


def build_contract(keys):
    return f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (SYNC_BLOCK + "Here `$TOOL` is the full path of `bin/tool.js`.", []),
        (SYNC_BLOCK + "其中 `$TOOL` 是本技能目录下 `bin/tool.js` 的绝对路径。", []),
        ("Set `TOOL` to the path of `bin/tool.js`.\n\n" + SYNC_BLOCK, []),
        (SYNC_BLOCK + "Here `$TOOL` is the full path of `bin/other.js`.", ["error"]),
        (SYNC_BLOCK + "Here `$TOOL` is not `bin/tool.js`.", ["error"]),
        (SYNC_BLOCK + "<!-- `$TOOL` is the path to `bin/tool.js` -->", ["error"]),
        (SYNC_BLOCK + "`$TOOL` is `bin/other.js`.\n\n## Status\n\n`$TOOL` is `bin/tool.js`.", ["error"]),
        ("```bash\ncaffeinate -i -t 60 node bin/tool.js sync\n```", []),
        ("```bash\nsudo -u deploy stdbuf -o L timeout -s KILL 1h node bin/tool.js sync\n```", []),
        ("```bash\ncaffeinate -i echo bin/tool.js sync\n```", ["error"]),
    ],
)
def test_program_behind_variable_or_wrapper(list_severities, body, expected):
    assert list_severities(build_contract("require: [run: tool.js sync]"), body, "missing-step") == expected


@pytest.mark.parametrize(
    ("body", "is_ordered"),
    [
        ("Once it is built, the user must:\n1. Inspect the log\n2. Push the branch", False),
        ("Once it is built, you must:\n1. Inspect the log\n2. Push the branch", True),
        ("If the user agrees, you should:\n1. Inspect the log\n2. Push the branch", True),
        ("Remind the user to:\n- Run `git push origin main`", False),
        ("构建完成后，用户需要：\n1. 查看日志\n2. 运行 `git push origin main`", False),
        ("用户确认后，你需要：\n1. 查看日志\n2. 运行 `git push origin main`", True),
        ("If it is stale, display the recovery hint and exit:\n- Linux: `git push origin main`", False),
        ("If it is stale, apply the fix and stop:\n- Linux: `git push origin main`", True),
        ("Print the following command for the user:" + PUSH_BLOCK, False),
        ("A later job uploads with this command. Complete it and show it in step 4:" + PUSH_BLOCK, False),
        ("若落后，给出修复命令并停止：" + PUSH_BLOCK, False),
        ("若落后，执行修复命令并停止：" + PUSH_BLOCK, True),
        ("Print the following command:" + PUSH_BLOCK + "\nThen run it.", True),
        ("Print the command and run it:" + PUSH_BLOCK, True),
        ("Show the output of this command:" + PUSH_BLOCK, True),
        ("Run this command and print it in step 4:" + PUSH_BLOCK, True),
        ("- **Access** — code owners, push and tag permissions: who has them?", False),
        ("- **权限** — 审批人数，推送和合并白名单。", False),
        ("- **Finish** — commit, push and check permissions.", True),
    ],
)
def test_forbidden_step_needs_an_order_to_the_model(list_severities, body, is_ordered):
    severities = list_severities(build_contract("forbid: [run: git push]"), body, "forbidden-step")
    assert ("error" in severities) == is_ordered


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Refresh build log if there is one.", ["info"]),
        ("完成后更新 build log。", ["info"]),
        ("Read the build log.", ["error"]),
        ("Do not update the build log.", ["error"]),
        ("- `output_file`: the destination (e.g. `out/build_log.csv`)", ["info"]),
        ("- `target`：输出位置（如 `out/build_log.csv`）", ["info"]),
        ("- `input_file`: the source (e.g. `out/build_log.csv`)", ["error"]),
    ],
)
def test_owner_names_its_file_in_words_or_by_parameter(list_severities, body, expected):
    contract = "ownership: [{paths: [out/build_log.csv], skills: [ship]}]"
    assert list_severities(contract, body, "idle-owner") == expected
