"""Converts the records of one conversation to events."""

from collections.abc import Iterator

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.transcript.events import (
    AgentEnd,
    Compaction,
    Event,
    Interruption,
    ModelRequest,
    Outcome,
    Position,
    SkillStart,
    ToolCall,
    TurnEnd,
    UserPrompt,
)
from packlint.frontends.transcript.records import (
    ContentBlock,
    Message,
    Record,
    ToolInput,
    ToolResult,
    decode_or_default,
)
from packlint.host import get_host_spec

QUESTION_TOOL = "AskUserQuestion"
_SKILL_BODY_PREFIX = "Base directory for this skill: "
_INTERRUPTION_PREFIX = "[Request interrupted by user"
# The user's own shell commands, and the output of built-in commands such as `/compact`.
_LOCAL_PREFIXES = ("<local-command-", "<bash-")
_COMMAND_NAME = compile_lazily(r"<command-name>/?([^<\s]+)</command-name>")
_NOTIFICATION = compile_lazily(r"<tool-use-id>([^<]*)</tool-use-id>")
_USER_ORIGINS = (None, "human", "sdk")
_MAX_FINAL_TEXT_LENGTH = 4000  # characters at the end of a turn that are searched for a question


class ConversationReader:
    """The state of one conversation: the calls that have no result yet, and the skill that has no body yet."""

    def __init__(self, path: str, working_directory: str = "") -> None:
        self.working_directory = working_directory
        self._path = path
        self._timestamp = ""
        self._pending_calls: dict[str, ToolCall] = {}
        self._pending_skill: SkillStart | None = None
        self._context_tokens = 0
        self._final_text = ""
        self._has_stream_turn_ended = False

    def read_record(self, line: int, record: Record) -> Iterator[Event]:
        self.working_directory = record.cwd or self.working_directory
        if record.timestamp and not record.stream_session_id:
            self._timestamp = max(self._timestamp, record.timestamp)  # the order of lines takes precedence
        position = Position(self._timestamp, line, self._path)
        if record.type == "assistant" and record.message:
            yield from self._read_assistant_message(position, record, record.message)
        elif record.type == "user" and record.message:
            yield from self._read_user_message(position, record, record.message)
        elif record.subtype == "compact_boundary":
            yield Compaction(position)
        elif record.stream_session_id:
            yield from self._read_stream_record(position, record)

    def _read_stream_record(self, position: Position, record: Record) -> Iterator[Event]:
        if record.type == "result":
            self._has_stream_turn_ended = True
            is_success = record.subtype == "success" and not record.is_error
            yield TurnEnd(position, self._final_text) if is_success else Interruption(position)
        elif record.subtype == "task_notification":
            self._has_stream_turn_ended = False
            yield AgentEnd(record.tool_use_id or "")
        elif record.subtype == "init" and self._has_stream_turn_ended:
            # The stream omits prompts. A turn that no notification started is the user's.
            self._has_stream_turn_ended = False
            yield UserPrompt(position)

    def _read_assistant_message(self, position: Position, record: Record, message: Message) -> Iterator[Event]:
        yield from self._flush_pending_skill()
        if record.is_api_error_message:
            yield Interruption(position)
            return
        context_tokens = message.usage.context_tokens if message.usage else 0
        if message.usage and not context_tokens and message.stop_reason == "stop_sequence":
            return  # the host wrote this message itself, to close an interrupted turn
        if context_tokens != self._context_tokens:  # each block of a message repeats its usage
            self._context_tokens = context_tokens
            yield ModelRequest(context_tokens)
        for block in _list_blocks(message):
            if block.type == "tool_use":
                tool = get_host_spec().tool_aliases.get(block.name, block.name)
                tool_input = decode_or_default(ToolInput, block.input)
                call = ToolCall(position, block.id, tool, tool_input, self.working_directory)
                self._pending_calls[block.id] = call
                yield call
            elif block.type == "text":
                self._final_text = block.text[-_MAX_FINAL_TEXT_LENGTH:]
                if not record.stream_session_id and message.stop_reason in (None, "end_turn", "stop_sequence"):
                    yield TurnEnd(position, self._final_text)

    def _read_user_message(self, position: Position, record: Record, message: Message) -> Iterator[Event]:
        blocks = _list_blocks(message)
        results = [block for block in blocks if block.type == "tool_result"]
        for block in results:
            if call := self._pending_calls.pop(block.tool_use_id, None):
                if call.tool == "Skill":
                    yield from self._flush_pending_skill()
                self._attach_result(call, record, block)
        text = "\n".join(block.text for block in blocks if block.type == "text").lstrip()
        if text.startswith(_INTERRUPTION_PREFIX):
            yield Interruption(position)
        elif results or record.is_compact_summary:
            return
        elif text.startswith(_LOCAL_PREFIXES):
            yield from self._flush_pending_skill()
        elif text.startswith("<task-notification>"):
            yield from (AgentEnd(call_id) for call_id in _NOTIFICATION.findall(text))
        elif text.startswith("<command-") and (name := _COMMAND_NAME.search(text)):
            yield from self._flush_pending_skill()
            arguments = text.partition("<command-args>")[2].removesuffix("</command-args>")
            self._pending_skill = SkillStart(
                position, record.uuid or "", name[1], "", None, is_slash_command=True, arguments=arguments
            )
        elif text.startswith(_SKILL_BODY_PREFIX):
            start = self._pending_skill or SkillStart(position, record.uuid or "", "", "", None, is_slash_command=False)
            self._pending_skill = None
            directory, _, body = text.removeprefix(_SKILL_BODY_PREFIX).partition("\n")
            yield start._replace(directory=directory.strip(), body=body)
        elif _is_from_user(record):
            yield from self._flush_pending_skill()
            yield UserPrompt(position)
        elif self._pending_skill and self._pending_skill.body is None:
            # The body of a command, or the host's note that a skill was loaded before.
            self._pending_skill = self._pending_skill._replace(body=text)

    def _flush_pending_skill(self) -> tuple[SkillStart, ...]:
        """Return the pending start, except that of a built-in command, which has no body."""
        start, self._pending_skill = self._pending_skill, None
        return (start,) if start and (start.body is not None or not start.is_slash_command) else ()

    def _attach_result(self, call: ToolCall, record: Record, block: ContentBlock) -> None:
        if block.is_error:
            call.outcome = _classify_error(call, record, block)
            return
        call.outcome = Outcome.OK
        if call.tool not in ("Agent", "Skill", QUESTION_TOOL):
            return
        data = record.stream_tool_use_result if record.stream_session_id else record.tool_use_result
        result = call.result = decode_or_default(ToolResult, data)
        if call.tool == QUESTION_TOOL:
            is_from_hook = record.permission_decision and record.permission_decision.source == "hook"
            if is_from_hook or not any((result.answers or {}).values()):
                call.outcome = Outcome.UNANSWERED
        elif call.tool == "Skill" and result.status != "forked":
            name = result.command_name or call.input.skill or ""
            self._pending_skill = SkillStart(
                call.position,
                record.uuid or "",
                name,
                "",
                None,
                is_slash_command=False,
                arguments=call.input.args or "",
            )


def _list_blocks(message: Message) -> list[ContentBlock]:
    return [ContentBlock("text", message.content)] if isinstance(message.content, str) else message.content


def _is_from_user(record: Record) -> bool:
    return (
        not (record.is_meta or record.is_synthetic or record.stream_session_id)
        and record.turn_origin in _USER_ORIGINS
        and (record.origin is None or record.origin.kind in _USER_ORIGINS)
    )


def _classify_error(call: ToolCall, record: Record, block: ContentBlock) -> Outcome:
    # `stream-json` has no denial field on the record, but a command that ran has an exit code.
    has_not_run = call.tool == "Bash" and b"Exit code" not in bytes(block.content)[:60]
    return Outcome.DENIED if record.tool_denial_kind or has_not_run else Outcome.FAILED
