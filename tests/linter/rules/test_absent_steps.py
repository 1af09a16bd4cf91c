"""An absence is an error only if the step is gone from live text. Each passing case has a failing counterpart."""

import pytest

from support.linting import write_plugin

SKILL = "skills/ship/SKILL.md"
PASS, INFO, ERROR = [], ["info"], ["error"]


@pytest.fixture
def list_severities(tmp_path, packlint):
    def check_body(contract, body, code, files=None):
        write_plugin(tmp_path, {"packlint.yaml": contract, SKILL: body, **(files or {})})
        issues = packlint("check", "--format", "json").json["issues"]
        assert not [issue for issue in issues if issue["path"].endswith("packlint.yaml")]
        return [issue["severity"] for issue in issues if issue["code"] == code]

    return check_body


def build_contract(keys):
    return f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Finish with these:\n\n- `npm run build`\n- `tools/verify.sh` — takes a minute", PASS),
        ("Finish with these:\n\n- `tools/verify.sh`\n- `npm run build`", PASS),
        ("Check each:\n\n1. **Tree**: `git status`\n2. **Suite**: `tools/verify.sh` (report the totals)", PASS),
        ("收尾：\n\n- `npm run build`\n- `tools/verify.sh`", PASS),
        ("Never do these:\n\n- `npm run build`\n- `tools/verify.sh`", ERROR),
        ("Files:\n\n- `tools/setup.sh --all` — the installer\n- `tools/verify.sh` — the test driver", ERROR),
        ("Finish with these:\n\n- `npm run build`\n- Edit `tools/verify.sh`", ERROR),
        ("Execute this in the checkout:\n\n```\ntools/verify.sh\n```", PASS),
        ("在仓库里运行：\n\n```\ntools/verify.sh\n```", PASS),
        ("Do not run this:\n\n```\ntools/verify.sh\n```", ERROR),
        ("Example output:\n\n```\ntools/verify.sh\n```", ERROR),
        ("Run this:\n\n```\n# tools/verify.sh\n```", ERROR),
        ('Run `"$TOOLS/verify.sh"` first.', PASS),
        ('先运行 `"${TOOLS}"/verify.sh`。', PASS),
        ('Never run `"$TOOLS/verify.sh"`.', ERROR),
        ("Get a green result out of `tools/verify.sh` first.", INFO),
        ("- `tools/verify.sh` — must pass", INFO),
        ("`tools/verify.sh` 必须通过。", INFO),
        ("`tools/verify.sh` exercises the suite.", ERROR),
        ("`tools/verify.sh` 是测试入口。", ERROR),
        ("Read `tools/verify.sh`.", ERROR),
        ("We no longer need `tools/verify.sh`.", ERROR),
        ("<!-- Get a green result out of `tools/verify.sh`. -->", ERROR),
        ("## Examples\n\nGet a green result out of `tools/verify.sh`.", ERROR),
    ],
)
def test_script_path_without_arguments(list_severities, body, expected):
    assert list_severities(build_contract("require: [run: verify.sh]"), body, "missing-step") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Run:\n\n```\nacme sync --all\n```", []),
        ("Run:\n\n```\nacme sync all\n```", []),
        ("Run:\n\n```\nacme list\n```", ERROR),
        ("Do not run:\n\n```\nacme sync --all\n```", ERROR),
        ("Fill in the blanks, and do not run it verbatim:\n\n```bash\nacme sync <id>\n```", INFO),
        ("The blanks must be filled in, not run as is:\n\n```bash\nacme sync <id>\n```", INFO),
        ("不要原样运行以下命令：\n\n```bash\nacme sync <id>\n```", INFO),
        ("Fill in the blanks, and do not run it:\n\n```bash\nacme sync <id>\n```", ERROR),
        ("先替换占位符，不要执行：\n\n```bash\nacme sync <id>\n```", ERROR),
        ("## Deprecated\n\nThis skill has a new name.\n\n1. Run `acme sync`.", INFO),
        ("## Deprecated\n\n`/kit:ship` goes away soon.\n\n1. Run `acme sync`.", INFO),
        ("## 废弃\n\n本技能已改名。\n\n1. 运行 `acme sync`。", INFO),
        ("## Deprecated\n\nThis skill has a new name.\n\n1. Never run `acme sync`.", ERROR),
        ("Run `acme list`.\n\n## Deprecated\n\n1. Run `acme sync`.", ERROR),
    ],
)
def test_command_in_doubtful_context(list_severities, body, expected):
    assert list_severities(build_contract("require: [run: acme sync]"), body, "missing-step") == expected


ALIAS_BLOCK = '\n\n```bash\npython3 "${CLAUDE_SKILL_DIR}/ledger.py"\n```\n\n'
LEDGER = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('action')\nparser.parse_args()\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"Below, `LEDGER` stands for:{ALIAS_BLOCK}```bash\nLEDGER audit\n```", PASS),
        (f"Below, `LEDGER` stands for:{ALIAS_BLOCK}## Inspect\n\nRun `LEDGER audit --all`.", INFO),
        ("`LEDGER` is short for `python3 ledger.py`. Run `LEDGER audit`.", INFO),
        (f"下文的 `LEDGER` 表示：{ALIAS_BLOCK}运行 `LEDGER audit`。", INFO),
        (f"Below, `LEDGER` stands for:{ALIAS_BLOCK}Run `LEDGER list`.", ERROR),
        (f"Below, `LEDGER` stands for:{ALIAS_BLOCK}Never run `LEDGER audit`.", ERROR),
        ("Run `LEDGER audit`.", ERROR),
    ],
)
def test_alias_defined_in_prose(list_severities, body, expected):
    assert list_severities(build_contract("require: [run: ledger.py audit]"), body, "missing-step") == expected


@pytest.mark.parametrize(
    ("lead_in", "is_reported"),
    [
        ("Below, `LEDGER` stands for:", False),
        ("下文的 `LEDGER` 表示：", False),
        ("Run every command as:", False),
        ("所有命令都通过它运行：", False),
        ("Run the command as:", True),
        ("Run:", True),
    ],
)
def test_alias_definition_needs_no_argument(list_severities, lead_in, is_reported):
    files = {"skills/ship/ledger.py": LEDGER}
    assert bool(list_severities("version: 1", lead_in + ALIAS_BLOCK, "missing-argument", files)) == is_reported


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("state/pins/active", "Append the name to the project's `state/pins/active`.", INFO),
        ("state/pins/active", "把名称追加到项目的 `state/pins/active`。", INFO),
        ("state/pins/active", "Never append the name to `state/pins/active`.", ERROR),
        ("state/pins/active", "Look up the name in `state/pins/active`.", ERROR),
        ("out/b*.json", "```bash\n# Save the body to out/b<n>.json\nacme post --input out/b<n>.json\n```", INFO),
        ("out/b*.json", "```bash\n# 先把内容写入 out/b<n>.json\nacme post --input out/b<n>.json\n```", INFO),
        ("out/b*.json", "```bash\nacme export --dest out/b<n>.json\n```", INFO),
        ("out/b*.json", "```bash\nacme post --input out/b<n>.json\n```", ERROR),
        ("out/b*.json", "```bash\n# acme export --dest out/b<n>.json\nacme list\n```", ERROR),
        ("out/b*.json", "```bash\ncat out/b<n>.json\n```", ERROR),
    ],
)
def test_owner_names_unparsed_path(list_severities, path, body, expected):
    assert list_severities(f"ownership: [{{paths: ['{path}'], skills: [ship]}}]", body, "idle-owner") == expected


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ("Edit `README.md`.", "Edit `site/README.md`.", PASS),
        ("Edit the top-level `README.md`.", "Edit `site/README.md`.", PASS),
        ("修改根目录的 `README.md`。", "修改 `site/README.md`。", PASS),
        ("Edit `site/README.md`.", "Edit `README.md`.", ERROR),
        ("Edit `README.md`.", "Report the result.", ERROR),
    ],
)
def test_bare_file_name_of_another_directory(list_severities, early, late, expected):
    contract = build_contract("ordered: true, require: [run: git push, write: site/README.md]")
    assert list_severities(contract, f"1. {early}\n2. Run `git push`.\n3. {late}", "step-order") == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("Halt on any command that fails.", PASS),
        ("Stop at the first step that fails.", PASS),
        ("Whichever step goes wrong is where you give up.", INFO),
        ("在任何失败的步骤处停下。", INFO),
        ("Do not stop at any step that fails.", ERROR),
        ("Report any step that fails.", ERROR),
        ("记录任何失败的步骤。", ERROR),
    ],
)
def test_general_failure_handler(list_severities, rule, expected):
    contract = build_contract("before: {run: git push}, require: [{run: git fetch, on_failure: stop}]")
    body = f"# Ship\n\n{rule}\n\n## Sync\n\nRun `git fetch`.\n\n## Publish\n\nRun `git push`."
    assert list_severities(contract, body, "unstopped-failure") == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Open the diff if a viewer exists, otherwise print it, and wait for the user's approval.", INFO),
        ("If a viewer exists, open the diff; otherwise print it, then ask the user to confirm.", INFO),
        ("如果有查看器就打开差异，否则打印出来，然后等用户确认。", INFO),
        ("If a viewer exists, open the diff; otherwise ask the user to confirm.", ERROR),
        ("If the diff is small, run `git push`; otherwise print it, and ask the user to confirm.", ERROR + INFO),
        ("如果有查看器就打开差异，否则等用户确认。", ERROR),
    ],
)
def test_clause_after_both_arms(list_severities, sentence, expected):
    contract = build_contract("before: {run: git push}, require: [ask: '*']")
    assert list_severities(contract, f"1. {sentence}\n2. Run `git push`.", "unguarded-step") == expected
