"""Finds transcripts, and reads one session: its main conversation and those of its subagents."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from packlint.core.errors import UsageError
from packlint.core.paths import resolve_existing_path, to_absolute_path
from packlint.frontends.transcript.events import Event, ToolCall
from packlint.frontends.transcript.reader import ConversationReader
from packlint.frontends.transcript.records import AgentMetadata, decode_or_default, iter_records

_SUBAGENT_DIRECTORY = "subagents"
_MAX_PROBED_RECORD_COUNT = 1000


class Subconversation(NamedTuple):
    agent_type: str
    events: Iterable[Event]


class Session:
    def __init__(self, path: str) -> None:
        self.path = path
        self.project_directory = ""  # the first working directory; set while `iter_events` runs
        self.is_stream = False
        self.completed_call_ids: set[str] = set()  # of the background agents in `stream-json`
        self._inline_events: dict[str, list[Event]] = {}  # by the id of the call that started the subagent
        directory = Path(path).with_suffix("") / _SUBAGENT_DIRECTORY
        self._unclaimed = {file.as_posix(): _read_metadata(file) for file in sorted(directory.glob("agent-*.jsonl"))}
        self._paths_by_id = {Path(file).stem.removeprefix("agent-"): file for file in self._unclaimed} | {
            metadata.tool_use_id: file for file, metadata in self._unclaimed.items() if metadata.tool_use_id
        }

    def iter_events(self) -> Iterator[Event]:
        """Yield the events of the main conversation, and keep those of the subagents that `stream-json` has inline."""
        main_reader = ConversationReader(self.path)
        inline_readers: dict[str, ConversationReader] = {}
        for line, record in iter_records(self.path):
            if not self.project_directory and record.cwd:
                self.project_directory, self.is_stream = record.cwd, bool(record.stream_session_id)
            if record.subtype == "task_notification" and record.status == "completed":
                self.completed_call_ids.add(record.tool_use_id or "")
            if call_id := record.parent_tool_use_id:
                if call_id not in inline_readers:
                    inline_readers[call_id] = ConversationReader(self.path, main_reader.working_directory)
                self._inline_events.setdefault(call_id, []).extend(inline_readers[call_id].read_record(line, record))
            else:
                yield from main_reader.read_record(line, record)

    def claim_subconversation(self, call: ToolCall) -> Subconversation | None:
        """Return the conversation that `call` started. Each conversation is returned once."""
        if call.id in self._inline_events:
            return Subconversation(call.input.subagent_type or "", self._inline_events.pop(call.id))
        path = self._paths_by_id.get(call.id) or self._paths_by_id.get((call.result and call.result.agent_id) or "")
        return self._claim_file(path) if path and path in self._unclaimed else None

    def iter_unclaimed_subconversations(self) -> Iterator[Subconversation]:
        """Yield the conversations that no call started, such as that of a forked skill from a slash command."""
        while self._unclaimed:
            # A nested agent has a call id, and is claimed while its parent is read.
            yield self._claim_file(min(self._unclaimed, key=lambda path: bool(self._unclaimed[path].tool_use_id)))

    def _claim_file(self, path: str) -> Subconversation:
        reader = ConversationReader(path, self.project_directory)
        events = (event for line, record in iter_records(path) for event in reader.read_record(line, record))
        return Subconversation(self._unclaimed.pop(path).agent_type or "", events)


def _read_metadata(transcript: Path) -> AgentMetadata:
    try:
        data = transcript.with_suffix(".meta.json").read_bytes()
    except OSError:
        return AgentMetadata()
    return decode_or_default(AgentMetadata, data.removeprefix(BOM_UTF8))


def _is_transcript(path: str) -> bool:
    return any(
        record.session_id or record.stream_session_id
        for _, record in islice(iter_records(path), _MAX_PROBED_RECORD_COUNT)
    )


def get_project_transcript_directory(project_directory: str) -> str:
    """Return the directory in which the host saves the sessions that start in `project_directory`."""
    configuration_directory = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    name = re.sub(r"[^A-Za-z0-9]", "-", os.path.realpath(project_directory))
    return to_absolute_path(os.path.join(configuration_directory, "projects", name))


def find_transcripts(paths: Sequence[str]) -> list[str]:
    """Return the main transcript files at or under `paths`, or with no `paths` those of the current project."""
    repair = "name a transcript of Claude Code, a directory of them, or saved `--output-format stream-json` output"
    if not paths:
        paths = [get_project_transcript_directory(os.curdir)]
        if not os.path.isdir(paths[0]):
            raise UsageError(f"the current project has no transcripts: {paths[0]} does not exist", repair=repair)
    transcripts = []
    for path in paths:
        absolute_path = resolve_existing_path(path)
        if os.path.isdir(absolute_path):
            files = sorted(Path(absolute_path).rglob("*.jsonl"))
            candidates = [file.as_posix() for file in files if file.parent.name != _SUBAGENT_DIRECTORY]
            found = [file for file in candidates if os.path.isfile(file) and _is_transcript(file)]
            problem = "contains no transcript"
        elif not os.path.isfile(absolute_path):  # a pipe cannot be read twice
            found, problem = [], "is not a regular file"
        elif Path(absolute_path).parent.name == _SUBAGENT_DIRECTORY:
            session_path = f"{Path(path).parent.parent}.jsonl"
            raise UsageError(f"{path} is the transcript of a subagent", repair=f"name its session, {session_path}")
        else:
            found, problem = [absolute_path] if _is_transcript(absolute_path) else [], "is not a transcript"
        if not found:
            raise UsageError(f"{path} {problem}", repair=repair)
        transcripts += found
    return list(dict.fromkeys(transcripts))
