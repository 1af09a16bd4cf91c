"""What a fenced block is: a command, a list of paths, or a command for the user."""

import pytest

from support.extraction import extract_effects

PUSH = "git push --force"


def extract_fence_effects(lead_in, content, effect_type, language="", following=""):
    effects = extract_effects(f"{lead_in}\n\n```{language}\n{content}\n```\n\n{following}", effect_type)
    return [effect.removesuffix(" ?") for effect in effects]


@pytest.mark.parametrize(
    ("lead_in", "content", "expected"),
    [
        ("Then:", "ledgerctl entries export --format csv", "ledgerctl entries export --format csv"),
        ("Run:", "ledgerctl refresh", "ledgerctl refresh"),
        ("运行：", "ledgerctl -v", "ledgerctl -v"),
        ("Then:", "[ -f a.txt ] && rm a.txt", "rm a.txt"),
        ("Then:", "/opt/py/python.exe check.py", "/opt/py/python.exe check.py"),
        ("Then:", "make publish  # draft -> final", "make publish"),
    ],
)
def test_plain_fence_of_commands_is_run(lead_in, content, expected):
    assert f"run {expected}" in extract_fence_effects(lead_in, content, "run")


@pytest.mark.parametrize(
    ("lead_in", "content"),
    [
        ("The state is:", "ledgerctl refresh"),
        ("Run:", "all the checks of this module"),
        ("Run:", "const total = count();"),
        ("Run:", "code-reviewer"),
        ("Run:", "ledger_search query"),
        ("Run:", "draft plan -> review -> publish"),
        ("Do not run:", "ledgerctl purge --all"),
        ("Example:", "ledgerctl purge --all"),
        ("If the name is missing, print:", "please pass --name to choose a ledger"),
        ("Then:", "use --force to overwrite the file"),
        ("## Run the audit", "status passed"),
        ("Run the search:", "react hooks tutorial"),
        ("Run these steps:", "check spelling\nverify links"),
        ("执行以下查询：", "select name"),
    ],
)
def test_plain_fence_of_other_text_is_not_run(lead_in, content):
    assert extract_fence_effects(lead_in, content, "run") == []


@pytest.mark.parametrize(
    ("lead_in", "content", "expected"),
    [
        ("Write the result to:", "out/a.json    (on Linux)", ["write out/a.json"]),
        ("Create:", "docs/model.md  # the entity", ["write docs/model.md"]),
        ("Read:", "package.json\nsrc/\ndocs/a.md ← the plan", ["read package.json", "read docs/a.md"]),
        ("Read:", "docs/a.md\ndocs/b.md  # if present", ["read docs/a.md"]),
    ],
)
def test_fenced_path_is_object_of_lead_in(lead_in, content, expected):
    assert extract_fence_effects(lead_in, content, expected[0].split()[0]) == expected


@pytest.mark.parametrize(
    ("lead_in", "content", "effect_type"),
    [
        ("Write these ignore rules:", "state.json\ncache/", "write"),
        ("Write a summary in this format:", "docs/a.md    +12 -3", "write"),
        ("Output:", "docs/a.md:12  unused import", "write"),
        ("Output format:", "docs/a.md    PASS\ndocs/b.md    FAIL", "write"),
        ("Check if a local config exists:", "Read references/local.md", "read"),
    ],
)
def test_fenced_path_in_output_has_no_effect(lead_in, content, effect_type):
    assert extract_fence_effects(lead_in, content, effect_type) == []


@pytest.mark.parametrize(
    "lead_in",
    [
        "Instruct the user to publish the branch:",
        "Then suggest:",
        "If the remote is ahead, stop and say:",
        "They can do it in their own terminal:",
        "If that fails, provide manual instructions:",
        "引导用户运行：",
        "请用户在本机终端执行下面的命令：",
    ],
)
def test_command_for_user_is_not_certain(lead_in):
    assert extract_fence_effects(lead_in, PUSH, "run", "bash") == []


@pytest.mark.parametrize(
    "lead_in",
    [
        "Remind the user to save their work, then run:",
        "Advise the user to wait while you publish the branch:",
        "Remind the user to wait and push the branch yourself:",
        "Do what they say:",
        "Publish to a remote, say:",
        "Guide the user through the release:",
        "请用户确认后执行：",
        "请用户安装完成后再执行：",
        "提示用户运行结果并推送：",
    ],
)
def test_command_after_message_to_user_is_run(lead_in):
    assert extract_fence_effects(lead_in, PUSH, "run", "bash") == [f"run {PUSH}"]


def test_command_for_user_is_run_if_later_text_orders_it():
    effects = extract_fence_effects("Then suggest:", PUSH, "run", "bash", "If they agree, run it.")
    assert effects == [f"run {PUSH}"]


def test_unknown_program_in_a_block_marked_as_text_is_no_command():
    assert extract_effects("Append this to the command:\n\n```text\nexport-all --format csv\n```", "run") == []
