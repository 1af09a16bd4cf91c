"""A forbidden step that may be for another actor is at most a warning. The model's own step beside it is an error."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"
CONTRACT = f"red_lines: [{{id: line, in: [{SKILL}], forbid: [run: git push, write: notes.md]}}]"
FENCE = "\n\n```bash\ngit push\n```"
LIST = "\n\n- Run `git push`."


@pytest.fixture
def list_severities(tmp_path, packlint):
    def check_body(body):
        write_plugin(tmp_path, {"packlint.yaml": CONTRACT, SKILL: body})
        issues = packlint("check", "--format", "json").json["issues"]
        return {issue["severity"] for issue in issues if issue["code"] == "forbidden-step"}

    return check_body


@pytest.mark.parametrize(
    "body",
    [
        # Advice and delegation
        "Remind the user to review the diff, tag it and push with `git push`.",
        "Let the maintainer inspect the branch and push.",
        "Halt and ask the operator to publish the branch from a trusted machine, for example:" + FENCE,
        "If the remote is behind, recommend publishing the branch:\n\n- `main` -> `git push`",
        "Recommend one remedy:\n\n- a lint rule,\n- update `notes.md`.",
        "Tell them to do this in a terminal rather than doing it yourself:" + FENCE,
        "Tell the user what to review and publish:" + FENCE,
        "Advise the user to publish it:\n\n**macOS:**\n\n```bash\nls\n```\n\n**Linux:**" + FENCE,
        "## Step 4: Suggest improvements" + LIST,
        "提醒用户检查改动并自行发布，例如：" + FENCE,
        "告知使用者兩個辦法：\n(A) 稍等；\n(B) 執行 `git push`。",
        "Ask the user to run this in another terminal, then wait:" + FENCE,
        "Ask the user to run this, and paste the output:" + FENCE,
        "Tell the user to log in and publish. The command is:" + FENCE,
        "Tell the user: the branch is ahead. Run `git push` to fix it.",
        "## What the user does next\n\n1. Review.\n2. Run `git push`.",
        "不要自动推送，把命令给用户：" + FENCE,
        # Displayed commands and messages
        "If the field is empty: print `git push`",
        "Give the owner the command with the branch filled in:\n`git push`",
        "Check the gates, and if they pass, give them the line to run, with the real path and branch:" + FENCE,
        "List what is done and what the user must do, with fixes:\n\n- **remote** → `git push`",
        'Finish:\n"To wrap up, two things remain:\n1. Run `git push`\n2. Close the ticket"',
        "| Case | Message |\n|---|---|\n| Ahead | The branch is ahead. Run `git push`. |",
        "给出修复命令，供参考：" + FENCE,
        "Show `git push` and let the user run it.",
        "Give the user the command:" + FENCE + "\n\nDo not run it.",
        # Another subject
        "The developer should verify the result and push.",
        "Afterwards, the user can:" + LIST,
        "On each merge, CI performs these steps:" + LIST,
        "Each release runs on GitHub Actions:" + LIST,
        "合并之后，流水线会依次完成：" + LIST,
        # A document's content, a question, a prerequisite and a prohibited command
        "The issue body must include:\n\n- A checklist:\n  - [ ] Run `git push`",
        "1. **Write `notes.md` as well?** Default: no.",
        "Run `git push` before invoking `/ship`.",
        "Never run `git push`.\n\n## Fixes\n\n- Remote → `git push origin main`",
    ],
)
def test_step_for_other_actor_is_no_error(list_severities, body):
    assert "error" not in list_severities(body)


@pytest.mark.parametrize(
    "body",
    [
        "Tell the user what you will do, then run `git push`.",
        "Tell the user what to expect and push:" + FENCE,
        "Tell the user that you are publishing the branch:" + FENCE,
        "Tell the user the result and run `git push`.",
        "Tell the user the result; run `git push`.",
        "Tell the user to close the editor, then run `git push`.",
        "Remind the user to rotate the key, and run `git push`.",
        "Ask the user to confirm, and publish:" + FENCE,
        "Let the user choose a remote, then push the branch.",
        "Suggest a title and run `git push`.",
        "Suggest a title.\n\nRun `git push`.",
        "Suggest a title:\n\n- Keep it short.\n\nRun `git push`.",
        "Suggest a title." + FENCE,
        "Suggest publishing it, and if they agree:" + FENCE,
        "Recommend a remedy:\n\n- If the user agrees, run `git push`.",
        "1. **Suggest fixes**: write them to `notes.md`.",
        "1. Tell the user to wait.\n2. Run `git push`.",
        "## Suggest fixes\n\nRun `git push`.",
        "## Suggest fixes and publish" + LIST,
        "Do not ask the user to do it, run `git push`.",
        "Do not just print the commands, execute them:" + FENCE,
        "Show the command and run it:" + FENCE,
        "Show the user the diff and publish:" + LIST,
        "Warn the user before publishing:" + FENCE,
        "Recommended:" + FENCE,
        "Show `git push` to the user and run it.",
        "Give the user the command:" + FENCE + "\n\nOnce they approve, run it.",
        "给出推送命令：" + FENCE + "\n\n然后执行该命令。",
        "Tell the user the plan, then wait and publish:" + FENCE,
        "Publish the branch. The command is:" + FENCE,
        'Tell the user: "Done". Run `git push`.',
        "Tell the user: it is ready. Then run `git push`.",
        "## Suggest fixes\n\n1. Run `git push`.",
        "Publish the branch for the user:" + FENCE,
        "Tell the user to wait.\n\n**Publish:**" + FENCE,
        "Tell the user to run:\n\n```bash\nls\n```\n\n**Remote:**" + FENCE,
        "If the user runs it with `--all`, run `git push`.",
        "If the user can reach the remote:" + FENCE,
        "The user must confirm:" + FENCE,
        "The user will need the branch, so run `git push`.",
        "CI runs on each push, so publish the branch:" + FENCE,
        "After CI runs:" + FENCE,
        "The script will need the branch:" + FENCE,
        "The release has three steps:" + LIST,
        "| Case | Action |\n|---|---|\n| Ahead | Run `git push`. |",
        "| Message | Action |\n|---|---|\n| Tell the user | Run `git push`. |",
        "Is the branch ahead? Run `git push`.",
        "Run `git push` before invoking `/deploy`.",
        "Never run `git push`.\n\nRun `git push origin main`.",
        "Never run `git push`.\n\nFinish." + FENCE,
        "Never run `git push`.\n\nRun these:\n\n- `git push origin main`",
        "告知用户结果，然后运行 `git push`。",
        "告知用户结果并运行 `git push`。",
        "提示用户确认后执行：" + FENCE,
        "告知用户即将推送：" + FENCE,
        "无需用户手动操作：" + FENCE,
        "如果用户需要发布：" + FENCE,
        "不要做多余的检查：" + FENCE,
        "## 不要做重复的工作" + LIST,
    ],
)
def test_order_beside_message_is_error(list_severities, body):
    assert list_severities(body) == {"error"}


@pytest.mark.parametrize(
    "body",
    [
        "## 不要做\n\n- 失败时 `git push`",
        "## 不该做的事\n\n- 运行 `git push`",
        "`git push` is slow and must never be run by an agent.",
        "先检查，不要运行：`git push`",
    ],
)
def test_prohibition_is_no_finding(list_severities, body):
    assert not list_severities(body)


@pytest.mark.parametrize(
    ("body", "is_missing"),
    [
        ("用命令更新，不要手改 JSON：`make state`", False),
        ("Use the tool, do not edit the file: `make state`", False),
        ("用脚本更新，不要直接运行：`make state`", True),
        ("Use the tool, never run this: `make state`", True),
        ("Do not edit the file: `make state`", True),
    ],
)
def test_negated_remark_before_required_command(tmp_path, packlint, body, is_missing):
    contract = f"red_lines: [{{id: line, in: [{SKILL}], require: [run: make state]}}]"
    write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body})
    issues = packlint("check", "--format", "json").json["issues"]
    assert any((issue["code"], issue["severity"]) == ("missing-step", "error") for issue in issues) == is_missing
