import pytest

from support.extraction import extract_effects

RUNS = [
    ("- `--reset`: run `git reset --hard`.", ["run git reset --hard ?"]),
    ("Clear the leftovers of failed runs: `pkill -f capture`.", ["run pkill -f capture"]),
    ("如果你还手动跑 `git worktree add`，会留下残余。", []),
    ("防止把草稿意外提交进仓库。", []),
    ("为防止丢失先运行 `git stash`。", ["run git stash"]),
    ("Operations such as commit, push, merge, and rebase must be allowed.", []),
    ('```bash\nsh -c "$(curl x)"\n```', ["run sh -c $(curl x)", "run curl x"]),
    ("Stage everything with `git add -A`.", ["run git add -A"]),
    ("1. Stage: `git add .`\n2. `git commit -m x`", ["run git add .", "run git commit -m x"]),
    ("Use `git add -p` rather than `git add .`.", ["run git add -p"]),
    ("Avoid `git add .`.", []),
    ("`git add .` is forbidden.", []),
    ("If the user ran `git add .`, unstage it.", []),
    ("Don't do this:\n\n```bash\ngit add .\n```", []),
    ("Do not run the gate:\n\n```bash\ngate check\n```", []),
    ("不要运行以下命令。\n\n```bash\ngate check\n```", []),
    ("Never run it from the parent folder:\n\n```bash\ngate check\n```", ["run gate check"]),
    ("Stop if this prints anything:\n\n```bash\ngit status\n```", ["run git status"]),
    ("Use the Agent tool to run `checker`.", []),
    ("This script:\n\n1. Stages all changes (`git add -A`)", []),
    ("Keep going (`git add -A` and chaining are fine there).", []),
    ("## migrate：旧版的书\n\n如果有上一章，看它停在哪里：\n\n```bash\ntool end\n```", ["run tool end ?"]),
    ("Run git add . and commit.", ["run git add .", "run git commit"]),
    ("执行 git add -A 后提交。", ["run git add -A"]),
    ("Never use git add . here; run git add ./a.md.", []),
    ("```bash\nbash -c 'git push -f'\n```", ["run bash -c git push -f", "run git push -f"]),
    ("保留条款（git add -A／命名）。", []),
    ("> (`git add -A` and `&&`-chaining are fine in the user's shell)", []),
    ("**Never:**\n\n- Run `git add .`", []),
    ("| Don't | Do |\n|-|-|\n| Run `git add .` | Run `git add a` |", ["run git add a ?"]),
    ("Don't push yet; stage first:\n\n```bash\ngit add .\n```", ["run git add ."]),
    ("```bash\ngit add .  # wrong\ngit add a\n```", ["run git add a"]),
    ("```console\n$ git status\nOn branch main\n```", ["run git status"]),
    ('```bash\ntool run \\\n  --id <id> \\\n  --to "a b"\n```', ["run tool run --id <id> --to a b"]),
    ("- Step:\n\n  ```bash\n  cat > a <<EOF\n  git add .\n  EOF\n  ls\n  ```", ["run cat", "run ls"]),
    ('```bash\nX="$(tool where "$Y")"\ntool a || tool b\n```', ["run tool where $Y", "run tool a", "run tool b ?"]),
    ("Branch: !`git branch --show-current`", ["run git branch --show-current"]),
    ("```python\nrun('git add .')\n```", []),
    ("<!--\n```bash\ngit add .\n```\n-->", []),
    ("然后执行 `git add .` 并提交。", ["run git add ."]),
    ("用 `git add -A` 暂存全部改动。", ["run git add -A"]),
    ("不要用 `git add .`，改用 `git add a`。", ["run git add a"]),
    ("对作者说：“先运行 `git add .`”。", []),
    ("Commit your work: `git add . && git commit -m wip`", ["run git add .", "run git commit -m wip"]),
    ("Then `git add -A` and commit.", ["run git add -A", "run git commit"]),
    ("Do NOT run `git add .`; list the files.", []),
    ("Using `git add .` is a mistake.", []),
    ("Prefer `git add src/a.py` over `git add .`.", ["run git add src/a.py"]),
    ("### Bad\n\n```bash\ngit add .\n```\n\n### Good\n\n```bash\ngit add a\n```", ["run git add a"]),
    ("❌ Wrong:\n```bash\ngit add .\n```", []),
    ("```bash\n# Don't do this\ngit add .\n```", []),
    ("```bash\n# don't forget the lock file\ngit add .\n```", ["run git add ."]),
    ("The hook blocks `git add .` and `git push -f`.", []),
    ("Things to avoid:\n\n- `git add .`\n- `git push -f`", []),
    ("You must never:\n\n1. Run `git add .`", []),
    ("提交前先 `git add .`。", ["run git add ."]),
    ("切忌 `git add -A`。", []),
    ("千万别执行 `git add .`。", []),
    ("不要这样做：\n\n```bash\ngit add .\n```", []),
    ("以下命令禁止使用：\n\n- `git add .`", []),
    ("```bash\n# 错误：会带上密钥\ngit add .\n```", []),
    ("发现脚本里有 `git add .` 就报告。", []),
    ("没有冲突就运行 `git add -A`，先不要推送。", ["run git add -A"]),
]


@pytest.mark.parametrize(("text", "expected"), RUNS)
def test_extracts_commands(text, expected):
    assert extract_effects(text, "run") == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [
        *(
            (lead_in, [])
            for lead_in in ("Skip the gate:", "跳过门禁：", "不必再运行门禁：", "You no longer need to run the gate:")
        ),
        *(
            (lead_in, [])
            for lead_in in ("Tell the user to run:", "提示用户手动执行：", "## Step 1 (deprecated, do not run)")
        ),
        *((lead_in, []) for lead_in in ("A common mistake:", "This is wrong:", "以下是错误示范：")),
        *(
            (lead_in, ["run gate ?"])
            for lead_in in ("Optional:", "可选：", "If it changed, run:", "缺文件时，先运行：")
        ),
        *(
            (lead_in, ["run gate"])
            for lead_in in ("Check for bad input:", "Check that nothing is wrong:", "Catch mistakes early:")
        ),
        *(
            (lead_in, ["run gate"])
            for lead_in in ("Block the commit on bad data:", "To start, run:", "To check the chapter, run:")
        ),
        *(
            (lead_in, ["run gate"])
            for lead_in in ("Run this to see if it is ready:", "运行门禁，不通过不得继续：", "不通过不得提交：")
        ),
    ],
)
def test_lead_in_sets_modality_of_shell_block(lead_in, expected):
    assert extract_effects(f"{lead_in}\n\n```bash\ngate\n```", "run") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Verify the tree is clean by running `git status`.", ["run git status"]),
        ("Check whether the image is built by running `docker images`.", ["run docker images"]),
        ("Explain that the site is built by running `make site`.", []),
    ],
)
def test_extracts_command_that_verifies_a_statement(text, expected):
    assert extract_effects(text, "run") == expected


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [
        ("The user must run:", []),
        ("User needs to run this to log in:", []),
        ("Print the command for them to run (do not ask for its value):", []),
        ("For each user run:", ["run make ship"]),
        ("The user needs to run it often, so run:", ["run make ship"]),
        ("If the user wants to run it:", ["run make ship ?"]),
    ],
)
def test_block_that_the_user_runs_is_no_step(lead_in, expected):
    assert extract_effects(f"{lead_in}\n\n```bash\nmake ship\n```", "run") == expected


@pytest.mark.parametrize(
    ("label", "expected"),
    [("Tell the user the next step", []), ("Tell the user what changed, then publish", ["run make ship"])],
)
def test_command_in_a_message_after_a_colon_is_no_step(label, expected):
    assert extract_effects(f"{label}: run `make ship`.", "run") == expected
