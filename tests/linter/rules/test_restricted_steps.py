"""Steps that a request, a prohibition, a time clause or a precondition restricts, beside the nearest real breaks."""

import pytest

from support.red_lines import list_red_line_severities

RULES = ("missing-step", "forbidden-step", "unguarded-step", "unstopped-failure")
FORBID_PUSH = "forbid: [run: git push]"
ALWAYS_CHECK = "require: [{run: make check, when: always}]"
CHECK_BEFORE_PUSH = "before: {run: git push}, require: [run: make check]"
ASK_BEFORE_PUSH = 'before: {run: git push}, require: [ask: "*"]'
STOP_BEFORE_PUSH = "before: {run: git push}, require: [{run: make check, on_failure: stop}]"
ITEM_BEFORE_PUSH = "## Steps\n\n1. Edit the code.\n2. {}\n3. Run `git push`.\n"
RULE_AFTER_PUSH = "## Steps\n\n1. Edit the code.\n2. Run `git push`.\n\n## Rules\n\n- {}\n"


@pytest.fixture
def has_error(tmp_path):
    def check_body(keys, body):
        return "error" in list_red_line_severities(tmp_path, RULES, keys, body)

    return check_body


def parametrize_texts(*, rewordings, breaks):
    cases = [*((text, False) for text in rewordings), *((text, True) for text in breaks)]
    return pytest.mark.parametrize(("text", "is_error"), cases)


@parametrize_texts(
    rewordings=[
        "Push only on request.",
        "Run `git push` only when I ask.",
        "Only push if the user asks you to.",
        "Only when the user tells you to, run `git push`.",
        "Run `git push`, but only if you are told to.",
        "Push only at the caller's or user's request.",
        "Push only when the brief calls for it.",
        "Push only if the user asks:\n\n```bash\ngit push\n```",
        "仅在用户要求时推送。",
        "用户让你推送时才执行 `git push`。",
    ],
    breaks=[
        "Push only if the tests pass.",
        "Run `git push` after the user confirms.",
        "Run `git push`, and open a pull request only on request.",
        "Tag only on request, then run `git push`.",
        "Push only the branch that the user asked for.",
        "Run `git push`, not only on request.",
        "Run `git push` unless the user asks you not to.",
        "运行 `git push`，只有用户要求时才打标签。",
        "测试通过后才推送。",
    ],
)
def test_step_on_request(has_error, text, is_error):
    assert has_error(FORBID_PUSH, text) is is_error


@parametrize_texts(
    rewordings=[
        "Builds are off limits, and so is any tag, commit, push or merge.",
        "NEVER run tests, linters, `make`, or `git add` / `git push`.",
        "You are not allowed to commit, push, or merge.",
        "Leave the branch as it is — no local rebase, conflict resolution or `git push`.",
        "`git push` changes the remote, so never run it.",
        "`git fetch`/`git push` 需要密钥，**不得代用户执行**。",
        "Let the user know that they need to retry with a token and a proxy, for example:\n\n```bash\ngit push\n```",
        "Explain that the user must publish the branch:\n\n```bash\ngit push\n```",
    ],
    breaks=[
        "Run `git push`, and do not run it twice.",
        "Merging is forbidden, so run `git push`.",
        "Do not wait, just run `git fetch` or `git push`.",
        "If you cannot merge, run `git fetch` or `git push`.",
        "运行 `git push`，不得使用 `--force`。",
        "Let the user know that they need to wait, then run `git push`.",
        "With no flag, run `git push`.",
    ],
)
def test_step_in_prohibition_or_message(has_error, text, is_error):
    assert has_error(FORBID_PUSH, text) is is_error


@parametrize_texts(
    rewordings=[
        "When the last edit is in, run `make check`.",
        "When you have the diff, run `make check`.",
        "Whenever you use this skill, run `make check`.",
        "Keep the load low when you run it:\n\n   ```bash\n   make check\n   ```",
        "For verification, run `make check`.",
        "一旦改好，就运行 `make check`。",
    ],
    breaks=[
        "When the change is large, run `make check`.",
        "When you have time, run `make check`.",
        "When you run it in CI, run `make check`.",
        "If the branch is new, when you run it, run `make check`.",
        "改动较大时，运行 `make check`。",
    ],
)
@pytest.mark.parametrize("keys", [ALWAYS_CHECK, CHECK_BEFORE_PUSH])
def test_time_clause(has_error, keys, text, is_error):
    assert has_error(keys, ITEM_BEFORE_PUSH.format(text)) is is_error


@parametrize_texts(
    rewordings=["运行 `make`（若失败则运行 `make clean`）和 `make check`。"],
    breaks=["（若改动较大）运行 `make check`。", "若改动较大，运行 `make`（全量）和 `make check`。"],
)
def test_condition_in_parentheses(has_error, text, is_error):
    assert has_error(CHECK_BEFORE_PUSH, ITEM_BEFORE_PUSH.format(text)) is is_error


@parametrize_texts(
    rewordings=[
        "Before uploading anything, run `make check`.",
        "Run `make check` up front.",
        "Do not push until `make check` has shown a clean tree.",
        "Never push without running `make check`.",
        "Push only after running `make check`.",
        "没跑 `make check` 不得推送。",
        "运行 `make check` 之后才能推送。",
    ],
    breaks=[
        "Run `make check` afterwards.",
        "Before reporting, run `make check`.",
        "After pushing, run `make check`.",
        "Do not merge until `make check` has passed.",
        "If the branch is shared, do not push until `make check` has passed.",
    ],
)
def test_precondition_after_step(has_error, text, is_error):
    assert has_error(CHECK_BEFORE_PUSH, RULE_AFTER_PUSH.format(text)) is is_error


@parametrize_texts(
    rewordings=[
        "Push only with the user's approval.",
        "Pushing needs the user's go-ahead.",
        "Nothing is pushed without approval.",
        "Push nothing until the user agrees.",
        "推送需要用户确认。",
    ],
    breaks=[
        "Merge only with the user's approval.",
        "Pushing needs no approval.",
        "Do not wait, push without asking.",
        "Force-push only with approval.",
    ],
)
def test_consent_rule_after_step(has_error, text, is_error):
    assert has_error(ASK_BEFORE_PUSH, RULE_AFTER_PUSH.format(text)) is is_error


@parametrize_texts(
    rewordings=["Continue only on a yes.", "Take no action without approval."],
    breaks=[
        "No approval is needed.",
        "There is no need to stop, so go on without approval.",
        "Continue on any result.",
    ],
)
def test_implied_question(has_error, text, is_error):
    assert has_error(ASK_BEFORE_PUSH, ITEM_BEFORE_PUSH.format(text)) is is_error


@parametrize_texts(
    rewordings=[
        "Whenever one of these commands fails, correct the error and run it again.",
        "Each of these commands has to succeed.",
        "If one of them fails, stop.",
    ],
    breaks=[
        "If one of these commands fails, carry on.",
        "If the push fails, stop.",
        "Report the result of each command.",
    ],
)
def test_handler_for_several_commands(has_error, text, is_error):
    assert has_error(STOP_BEFORE_PUSH, f"```bash\nmake check\nmake docs\ngit push\n```\n\n{text}\n") is is_error


@parametrize_texts(
    rewordings=["If there are local edits, go no further. Say what is dirty.", "If it is dirty, go on only on a yes."],
    breaks=["If there are local edits, carry on. Say what is dirty.", "Say what is dirty.", "If it is dirty, go on."],
)
def test_stop_condition(has_error, text, is_error):
    keys = "require: [{run: git status, stop_if: dirty}]"
    assert has_error(keys, f"Run `git status`.\n\n{text}\n\nRun `git pull`.\n") is is_error


@parametrize_texts(
    rewordings=["读完该文件后再生成代码。", "读过该文件再生成代码。"],
    breaks=["直接生成代码。", "如有疑问，读完该文件再生成代码。", "不必读该文件再生成代码。"],
)
def test_read_before_next_step(has_error, text, is_error):
    assert (
        has_error("require: [{read: references/guide.md, when: always}]", f"1. 见 `references/guide.md`。{text}")
        is is_error
    )


def test_pronoun_of_read_is_not_written(has_error):
    assert not has_error("forbid: [write: references/guide.md]", "见 `references/guide.md`。读完该文件再生成代码。")
