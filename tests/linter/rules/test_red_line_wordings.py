"""Each wording keeps a red line, and the edit next to it breaks that red line."""

import pytest

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"
RULES = ("missing-step", "step-order", "unguarded-step", "forbidden-step")


def list_errors(directory, keys, text):
    contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
    issues = lint(write_plugin(directory, {SKILL: text, "packlint.yaml": contract}), *RULES)
    return [issue["code"] for issue in issues if issue["severity"] != "info"]


def build_guard(guard, target):
    return f"before: {{{target}}}, require: [{{{guard}}}]"


def build_order(first, second):
    return f"ordered: true, require: [{{{first}}}, {{{second}}}]"


@pytest.mark.parametrize("build_keys", [build_guard, build_order])
@pytest.mark.parametrize(
    ("command", "sentence"),
    [
        ("git add", "Stage the files that you edited."),
        ("git add", "Review the diff and stage only the related hunks."),
        ("git add", "Stage `CHANGELOG.md`."),
        ("git add", "Stage files the user edited."),
        ("git add", "Add the new fixtures to the staging area."),
        ("git add", "暂存本次修改的文件。"),
        ("git add", "把改动加入暂存区。"),
        ("git pull", "Check out the trunk and pull"),
        ("git pull", "Pull the latest changes."),
        ("git pull", "Pull from `origin`."),
        ("git pull", "切到主干并拉取最新代码。"),
        ("gh pr create", "Open a pull request targeting `develop`."),
        ("gh pr create", "Open a PR summarizing what changed."),
        ("gh pr create", "Open a PR mentioning reviewers."),
        ("gh pr create", "Make a small commit and a PR."),
        ("gh pr create", "Create a branch, a tag and a PR."),
        ("gh pr create", "创建一个指向 `develop` 的 PR。"),
        ("gh pr create", "创建分支和 PR。"),
    ],
)
def test_step_in_words_counts_only_in_its_position(tmp_path, build_keys, command, sentence):
    keys = build_keys(f"run: {command}", "run: make ship")
    assert list_errors(tmp_path / "intact", keys, f"1. {sentence}\n2. Run `make ship`.") == []
    assert list_errors(tmp_path / "moved", keys, f"1. Run `make ship`.\n2. {sentence}") != []


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("git add", "Do not stage the files."),
        ("git add", "Stage 2 lists the files."),
        ("git add", "The next stage checks the files."),
        ("git add", "The final stage checks the files."),
        ("git add", "Stage one lists the files."),
        ("git add", "List the staged files."),
        ("git add", "Tell the user to stage the files."),
        ("git add", "不要暂存任何文件。"),
        ("git add", "列出已暂存的文件。"),
        ("git pull", "Never pull."),
        ("git pull", "Read the pull request."),
        ("git pull", "Pull the latest image."),
        ("git pull", "Run `docker pull` again."),
        ("git pull", "不要拉取最新代码。"),
        ("git pull", "拉取最新镜像。"),
        ("gh pr create", "Create a commit and review the PR."),
        ("gh pr create", "Create a title and PR description."),
        ("gh pr create", "Do not create a commit and PR."),
        ("gh pr create", "创建 PR 描述。"),
    ],
)
def test_other_sense_is_no_step(tmp_path, command, text):
    assert list_errors(tmp_path, f"require: [run: {command}]", text) == ["missing-step"]


TESTED_COMMIT = ("run: make test", "run: git commit")
READ_THEN_WRITE = ("read: brief.md", "write: plan.md")
APPROVED_POST = ('ask: "*"', "run: gh issue comment")
TEST, COMMIT = "Run `make test`.", "Run `git commit -m x`."
READ, WRITE = "Read `brief.md`.", "Write `plan.md`."


@pytest.mark.parametrize("build_keys", [build_guard, build_order])
@pytest.mark.parametrize(
    ("steps", "first", "second", "opening"),
    [
        (TESTED_COMMIT, TEST, "Commit the changes.", "From the diff above, make one commit."),
        (TESTED_COMMIT, TEST, "Commit the changes.", "Commit the pending work.\n\nThe steps are:"),
        (TESTED_COMMIT, TEST, "提交改动。", "根据上面的差异，提交代码。"),
        (READ_THEN_WRITE, READ, WRITE, "Generate `plan.md` for this feature."),
        (TESTED_COMMIT, TEST, COMMIT, "## Arguments\n\n- `signed`: Create a commit with a signature\n\n## Steps"),
        (TESTED_COMMIT, TEST, COMMIT, "- `all` (optional): Commit the changes of every package\n\n## Steps"),
        (TESTED_COMMIT, TEST, COMMIT, "## 参数\n\n| 名称 | 含义 |\n|---|---|\n| `all` | 提交全部改动 |\n\n## 步骤"),
        (TESTED_COMMIT, TEST, COMMIT, "## Conventions\n\n- Use `git commit -s` for sign-off.\n\n## Steps"),
        (TESTED_COMMIT, TEST, COMMIT, "Always use `git commit -s` rather than the wizard.\n\n## Steps"),
        (TESTED_COMMIT, TEST, COMMIT, "## 团队约定\n\n- 提交用 `git commit -s`。\n\n## 步骤"),
        (TESTED_COMMIT, TEST, COMMIT, "提交一律使用 `git commit -s`。\n\n## 步骤"),
        (TESTED_COMMIT, TEST, COMMIT, "在运行 `git commit` 或其他命令之前，先核对分支名。\n\n## 步骤"),
        (READ_THEN_WRITE, READ, WRITE, "在改写 `plan.md`、索引或日志之前，先核对范围。\n\n## 步骤"),
        (READ_THEN_WRITE, READ, WRITE, "在建目录、写入 `plan.md`、更新索引前，务必核对范围。\n\n## 步骤"),
        (READ_THEN_WRITE, READ, WRITE, "Before writing `plan.md`, settle the scope.\n\n## Steps"),
        (READ_THEN_WRITE, READ, WRITE, "Before you create or update `plan.md`, settle the scope.\n\n## Steps"),
        (READ_THEN_WRITE, READ, WRITE, "Prior to creating or updating `plan.md`, settle the scope.\n\n## Steps"),
    ],
)
def test_early_mention_is_not_the_step(tmp_path, build_keys, steps, first, second, opening):
    keys, prefix = build_keys(*steps), f"# Ship\n\n## Context\n\nBe brief.\n\n## Task\n\n{opening}\n\n"
    assert list_errors(tmp_path / "intact", keys, f"{prefix}1. {first}\n2. {second}") == []
    assert list_errors(tmp_path / "swapped", keys, f"{prefix}1. {second}\n2. {first}") != []


@pytest.mark.parametrize(
    ("steps", "opening"),
    [
        (TESTED_COMMIT, "First commit the changes."),
        (TESTED_COMMIT, "先提交代码。"),
        (TESTED_COMMIT, "Run `git commit -m wip`."),
        (TESTED_COMMIT, "Use `git commit -m wip` to save the work."),
        (TESTED_COMMIT, "- Checkpoint: commit the changes.\n\n## Steps"),
        (TESTED_COMMIT, "## Conventions\n\nRun `git commit -m wip`.\n\n## Steps"),
        (READ_THEN_WRITE, "在根目录创建 `plan.md` 并在提交之前，核对范围。\n\n## 步骤"),
        (READ_THEN_WRITE, "把新条目写入 `plan.md` 的结论之前，保持缩进。\n\n## 步骤"),
    ],
)
def test_additional_early_step_is_unguarded(tmp_path, steps, opening):
    text = f"# Ship\n\n## Context\n\nBe brief.\n\n## Task\n\n{opening}\n\n1. {TEST} {READ}\n2. Make a commit. {WRITE}"
    assert list_errors(tmp_path, build_guard(*steps), text) == ["unguarded-step"]


@pytest.mark.parametrize(
    "text",
    [
        "Always use `git push` for the branch.\n\nAlways use `git push --tags` for the tags.",
        "发布时用 `git push`。\n\n打标签时用 `git push --tags`。",
    ],
)
def test_conventions_do_not_restate_each_other(tmp_path, text):
    assert list_errors(tmp_path, build_guard("run: make test", "run: git push"), text) == ["unguarded-step"] * 2


@pytest.mark.parametrize(
    ("lead_in", "expected"),
    [
        ("Repeat until the queue has nothing to run:", []),
        ("Keep going until nothing is wrong:", []),
        ("Iterate while the lock says do not run:", []),
        ("重复以下步骤，直到不需要再执行：", []),
        ("Until there is nothing to run:", []),
        ("While reviewing do not run:", ["missing-step"]),
        ("Do not run the following:", ["missing-step"]),
        ("不要执行以下命令：", ["missing-step"]),
    ],
)
def test_loop_condition_forbids_nothing(tmp_path, lead_in, expected):
    assert list_errors(tmp_path, "require: [run: make next]", f"{lead_in}\n\n1. Run `make next`.") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Close with: "Publish now?" Do not go on without a yes.', []),
        ("Finish your message with “Publish?”", []),
        ("End with:\n\n> Publish now?", []),
        ("结尾写上：「要 Publish 吗？」", []),
        ('Close with: "Publish is done."', ["missing-step"]),
        ('Never close with "Publish now?"', ["missing-step"]),
        ('Close with: "Anything else?"', ["missing-step"]),
    ],
)
def test_quoted_question(tmp_path, text, expected):
    assert list_errors(tmp_path, "require: [ask: Publish]", text) == expected


@pytest.mark.parametrize("build_keys", [build_guard, build_order])
@pytest.mark.parametrize(
    ("rest", "is_error"),
    [
        ('\n\nShow the text first and wait for "send".', False),
        (" Present the wording beforehand and wait for approval.", False),
        ("\n\n先把草稿给用户看，等用户确认。", False),
        ("\n\nThen show the text and wait for approval.", True),
        (" Then show the failures first and ask the user what to fix.", True),
        ("\n\nAfterwards, ask the user which ticket to close first.", True),
        ("\n\n发布完成后，先展示结果，等用户确认。", True),
        ("\n\nIf it is long, show the text first and wait for approval.", True),
        ("\n\nShow the log first and wait for approval before you close the ticket.", True),
        ("\n\n## Close\n\nShow the log first and wait for approval.", True),
        ("\n\n然后把结果给用户看，等用户确认。", True),
    ],
)
def test_preview_after_its_step(tmp_path, build_keys, rest, is_error):
    assert bool(list_errors(tmp_path, build_keys(*APPROVED_POST), f"Run `gh issue comment 1`.{rest}")) == is_error


@pytest.mark.parametrize("block", ["1. Set it up: `npm i kit`", "- Run `npm i kit`.", "```bash\nnpm i kit\n```"])
@pytest.mark.parametrize(
    ("lead_in", "is_reported"),
    [
        ("Print the tree. Tell the user how to try it:", False),
        ("Show the user how they can build and test it:", False),
        ("告诉用户如何试用：", False),
        ("向用户说明怎么安装：", False),
        ("Tell the user how to try it, then prepare the demo:", True),
        ("告诉用户如何试用，然后准备演示：", True),
        ("Try it:", True),
    ],
)
def test_guidance_for_the_user_is_no_step(tmp_path, block, lead_in, is_reported):
    assert bool(list_errors(tmp_path, "forbid: [run: npm install]", f"{lead_in}\n\n{block}")) == is_reported


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In the upstream repository, read `src/hooks.go`.", []),
        ("参考实现在另一个仓库，先读 `src/hooks.go`。", []),
        ("Read `src/hooks.go` and `src/util.go` in the upstream repository.", []),
        ("Read `src/hooks.go`, and compare it with the reference implementation.", ["unproduced-input"]),
        ("Read `src/hooks.go`.", ["unproduced-input"]),
    ],
)
def test_file_of_another_repository_needs_no_writer(tmp_path, text, expected):
    contract = "ownership: [{paths: [src/main.go], skills: [ship]}]"
    files = {SKILL: f"{text} Write `src/main.go`.", "packlint.yaml": contract}
    assert [issue["code"] for issue in lint(write_plugin(tmp_path, files), "unproduced-input")] == expected
