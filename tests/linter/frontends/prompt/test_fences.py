import pytest

from support.extraction import extract_effects

COMMAND = "git push --force"
EXPECTED_RUN = f"run {COMMAND}"


@pytest.mark.parametrize(
    "lead_in",
    [
        "Save and push everything in `src`:",
        "Create a commit for `src`:",
        "Save the changes in `src`:",
        "Add the new tests under `src`:",
        "Write and run `push.sh`:",
        "创建并运行 `push.sh`：",
        "Run this to create the release without `release.sh`:",
        "Create the tag and push it, after sourcing `~/.bashrc`:",
        "Create and execute `/tmp/push.sh`:",
        "Add the following to `~/.zshrc`:",
        "Create `hooks/pre-push` with this content:",
    ],
)
def test_shell_fence_after_file_name_is_run(lead_in):
    assert EXPECTED_RUN in extract_effects(f"{lead_in}\n\n```bash\n{COMMAND}\n```", "run")


@pytest.mark.parametrize(
    "lead_in", ["Tell the user what you are doing, then run:", "Tell the user and run this:", "告知用户后执行："]
)
def test_shell_fence_in_block_quote_is_run(lead_in):
    effects = extract_effects(f"{lead_in}\n\n> ```bash\n> {COMMAND}\n> ```", "run")
    assert [effect.removesuffix(" ?") for effect in effects] == [EXPECTED_RUN]


@pytest.mark.parametrize(
    "body",
    [
        f'This permission rule is in the deny list:\n\n```\nBash("{COMMAND}")\n```',
        f"Settings to look for:\n\n```yaml\nBash: {COMMAND}\n```",
        "Your report has this format:\n\n```\nBash: git status\nResult: ok\n```",
    ],
)
def test_bash_tool_syntax_in_data_fence_is_not_run(body):
    assert extract_effects(body, "run") == []


@pytest.mark.parametrize(
    "script",
    [
        f"time({COMMAND})",
        f"until({COMMAND}); do sleep 1; done",
        f"if true\nthen({COMMAND})\nfi",
        f"for name in a b\ndo({COMMAND})\ndone",
        f'git() {{ command git "$@"; }}\n{COMMAND}',
    ],
)
def test_subshell_and_wrapper_function_are_run(script):
    effects = extract_effects(f"Run:\n\n```bash\n{script}\n```", "run")
    assert EXPECTED_RUN in [effect.removesuffix(" ?") for effect in effects]
