"""Writes a saved transcript from a list of actions, in the record format of the host."""

import json
from typing import NamedTuple

PROJECT_DIRECTORY = "/src/project"


class Call(NamedTuple):
    tool: str
    input: dict
    is_error: bool = False


class Prompt(NamedTuple):
    text: str


def run_command(command, *, is_error=False):
    return Call("Bash", {"command": command}, is_error)


def write_file(path):
    return Call("Write", {"file_path": path})


def _iter_messages(actions):
    """Yield (role, content, other fields). A string in `actions` is a message that ends the model's turn."""
    for index, action in enumerate(actions):
        match action:
            case Prompt(text) if text.startswith("/"):
                name, _, arguments = text.partition(" ")
                yield "user", f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>", {}
                yield "user", "The skill is loaded.", {"isMeta": True}
            case Prompt(text):
                yield "user", text, {"turnOrigin": "human"}
            case Call(tool, tool_input, is_error):
                yield "assistant", [{"type": "tool_use", "id": str(index), "name": tool, "input": tool_input}], {}
                result = {"type": "tool_result", "tool_use_id": str(index), "is_error": is_error}
                answers = {"answers": {"question": "answer"}}
                yield "user", [result | {"content": f"Exit code {is_error:d}"}], {"toolUseResult": answers}
            case _:
                yield "assistant", [{"type": "text", "text": action}], {}


def write_transcript(path, actions):
    envelope = {"cwd": PROJECT_DIRECTORY, "sessionId": "generated"}
    records = (
        {"type": role, "message": {"content": content}} | fields | envelope
        for role, content, fields in _iter_messages(actions)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
