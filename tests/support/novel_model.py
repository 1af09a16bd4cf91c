"""A scripted model that follows the novel plugin's prompts in Claude Code, with the evals' recorded output."""

import json
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from behavior.prompts import load_prompt_steps
from behavior.session import PLACEHOLDER, ROOT_VARIABLE, TITLE, load_recording
from behavior.stages import CHAPTER_TITLES

from support.messages_api import ask_question, call_agent, call_tool
from support.plugin import PLUGIN

SHEET_QUESTION = ask_question("这一章怎么处理？", "接受", "改完接受", "打回")
INSTALLED_PLUGIN_DIRECTORY = ".webnovel/plugin"
# The conditional steps that a first chapter in a book with git takes.
_TAKEN_STEPS = ("git ", ".webnovel/tmp/review_results.json")


@cache
def get_prompt_steps():
    return load_prompt_steps(PLUGIN)


class NovelModel:
    """`plugin_directory` is None for the copy that `webnovel install` puts in `workspace`."""

    def __init__(self, workspace, plugin_directory=None, chapter=1):
        self.book = workspace / TITLE
        self.prefix = "webnovel-writer:" if plugin_directory else ""
        self.skill_root = plugin_directory or workspace / INSTALLED_PLUGIN_DIRECTORY
        self.agent_root = plugin_directory or INSTALLED_PLUGIN_DIRECTORY
        self.files = load_recording(f"chapter{chapter}")
        self.values = {"project_root": self.book, "chapter": chapter, "title": CHAPTER_TITLES[chapter]}
        self.replacements = {}  # by label prefix: a function that returns the responses that replace a skill step
        self.outputs = {}  # by label

    def expand_text(self, text, prompt="webnovel-write"):
        root = self.skill_root if prompt.startswith("webnovel-") else self.agent_root
        return PLACEHOLDER.sub(lambda match: str(self.values[match[1]]), text).replace(
            ROOT_VARIABLE, Path(root).as_posix()
        )

    def build_command(self, label, prompt="webnovel-write", **values):
        """Return the Bash call for the first command of `prompt` whose label starts with `label`."""
        self.values |= values
        step = next(step for step in get_prompt_steps()[prompt] if step.type == "run" and step.label.startswith(label))
        return self._build_shell_call(step, prompt)

    def _build_shell_call(self, step, prompt):
        """The guard hook reads the author's answer from the transcript, which the host writes about 0.1 s late."""
        call = call_tool("Bash", command=self.expand_text(step.command, prompt))
        call.latency_seconds = 1 if step.label.startswith(("chapter-commit", "approve")) else 0
        return call

    def call_successfully(self, call):
        (result,) = (yield call).tool_results
        assert not result.is_error, (call, result.text)
        return result.text

    def write_files(self, pattern):
        for path, text in self.files.items():
            if fnmatchcase(path, PLACEHOLDER.sub("*", pattern)):
                call = call_tool("Write", file_path=str(self.book / path), content=self.expand_text(text))
                yield from self.call_successfully(call)

    def follow_prompt(self, prompt="webnovel-write", *, start="", until=None, include=()):
        """Take the steps of `prompt` from the label `start` to before the label `until`, then end the turn."""
        steps = get_prompt_steps()[prompt]
        for step in steps[next(index for index, step in enumerate(steps) if step.label.startswith(start)) :]:
            if until and step.label.startswith(until):
                break
            replacement = next((value for key, value in self.replacements.items() if step.label.startswith(key)), None)
            if replacement and prompt == "webnovel-write":
                yield from replacement()
            elif step.always or step.label.startswith((*_TAKEN_STEPS, *include)):
                yield from self._take_step(prompt, step)
        yield "好了。"

    def _take_step(self, prompt, step):
        if step.type == "run":
            call = self._build_shell_call(step, prompt)
            self.outputs[step.label] = output = yield from self.call_successfully(call)
            if step.label.startswith("text-hash"):
                self.values["text_sha256"] = json.loads(output)["text_sha256"]
        elif step.type == "write":
            yield from self.write_files(step.label)
        elif step.type == "read" and step.label.startswith(ROOT_VARIABLE):
            call = self.build_command("read reference", reference_file=self.expand_text(step.label), section="润色顺序")
            self.outputs["read reference"] = yield from self.call_successfully(call)
        elif step.type == "read":
            yield from self.call_successfully(call_tool("Read", file_path=str(self.book / step.label)))
        elif step.type == "call":
            yield call_agent(self.prefix + step.label, self._follow_agent_prompt(step.label))
            yield "等它返回。"
        elif step.label == "AskUserQuestion":
            yield SHEET_QUESTION

    def _follow_agent_prompt(self, agent):
        if "用 grep 命令在 `设定集/`" in (PLUGIN / f"agents/{agent}.md").read_text("utf-8"):
            yield from self.call_successfully(call_tool("Bash", command=f'grep -rn 温迟 "{self.book}/设定集/"'))
        yield from self.follow_prompt(agent)
