"""Splits a session into runs of the package's skills and agents.

The host records where a skill starts, but not where it ends. A run lasts until the end of its turn, and continues
after a prompt from the user only while it is unfinished and the new turn is related to it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.trace.expectations import ExpectedStep, get_expectations
from packlint.analysis.trace.matching import PatternKey, get_step_matcher
from packlint.analysis.trace.model import Actor, RecordedStep, Run, RunStatus
from packlint.analysis.trace.progress import get_prompt_layout
from packlint.analysis.trace.recorded_prompt import (
    PathMapper,
    find_recorded_prompt,
    find_started_skill,
    is_present_text,
)
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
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
from packlint.frontends.transcript.lowering import lower_tool_call
from packlint.frontends.transcript.session import Session, Subconversation
from packlint.ir.instruction import SyntaxKind
from packlint.ir.operations import AskUser, ReadFile, WriteFile
from packlint.ir.values import Literal
from packlint.project.document import COMMAND, Document

_QUESTION_CUE = compile_lazily(
    r"(?i)[?？](?![\w=])|\b(?:please (?:confirm|choose|pick|reply|answer|approve)|let me know|tell me|reply with)\b"
    r"|\b(?:(?:once|when|if) you (?:confirm|approve|agree)|your (?:approval|confirmation|go-ahead)|say the word)\b"
    r"|请(?:你|您|作者)?(?:确认|选|回复|告诉|决定|定夺|过目)|等[你您]|[你您](?:点头|确认|看看|看一下)|没问题(?:的话|我?就)"
)


@dataclass(slots=True, eq=False)
class _OpenRun:
    run: Run
    # The background calls that have not ended yet, by id, each with the end of its conversation if that is recorded.
    pending_agents: dict[str, Position | None] = field(default_factory=dict)
    is_suspended: bool = False  # it was interrupted, and has made no call since
    taken: Counter[PatternKey] = field(default_factory=Counter)
    question: TurnEnd | None = None  # the message that ended its last turn, if its wording asks something
    turn_end: TurnEnd | None = None  # that message, whatever its wording

    def has_taken(self, step: ExpectedStep) -> bool:
        return sum(self.taken[key] for key in step.keys) > step.ordinal


class _SubagentActivity(NamedTuple):
    steps: list[RecordedStep]
    end: Position | None  # None if the conversation has not ended


class SessionSplitter:
    def __init__(self, package: Package, session: Session, initial_skill: Document | None = None) -> None:
        """`initial_skill` is the slash command that started a `stream-json` session, which does not record it."""
        self.package = package
        self.session = session
        self.initial_skill = initial_skill
        self.closed_runs: list[Run] = []
        self.unrecorded_calls: set[Position] = set()  # of agents whose conversation is not in the transcript

    @cached_property
    def path_mapper(self) -> PathMapper:
        return PathMapper(self.package, self.session.project_directory)

    def iter_runs(self) -> Iterator[Run]:
        """Yield each run when it ends. Only the current turn and the open runs are in memory."""
        main = _ConversationSplitter(self, "")
        for index, turn in enumerate(_iter_turns(self.session.iter_events())):
            if not index and self.initial_skill and self.session.is_stream:
                main.open_run(self.initial_skill, Position("", 1, self.session.path), "")
            main.read_turn(turn)
            yield from self._drain_closed_runs()
        main.close_runs(main.open_runs)
        for subconversation in self.session.iter_unclaimed_subconversations():
            self.read_subconversation(subconversation, None, is_needed=False)
        yield from self._drain_closed_runs()

    def _drain_closed_runs(self) -> list[Run]:
        runs, self.closed_runs = self.closed_runs, []
        return runs

    def read_subconversation(
        self, subconversation: Subconversation, call: ToolCall | None, *, is_needed: bool
    ) -> _SubagentActivity:
        """Record the runs in `subconversation`. If `is_needed`, the result has its steps and its subagents'."""
        events = list(subconversation.events)
        located = [event for event in events if not isinstance(event, ModelRequest | AgentEnd)]
        if not located:
            return _SubagentActivity([], None)
        first, last = located[0], located[-1]
        # The prompts of a subagent are its caller's, not the user's.
        events = [event for event in events if not isinstance(event, UserPrompt)]
        name = subconversation.agent_type or (call and call.input.subagent_type) or "general-purpose"
        agent_name = self.package.strip_plugin_prefix(name)
        fork_name = call and call.result and call.result.command_name
        if isinstance(first, SkillStart) and not first.name:  # the body of a forked skill
            events[events.index(first)], agent_name = first._replace(name=fork_name or ""), ""
        elif call and fork_name:
            events.insert(0, SkillStart(first.position, call.id, fork_name, "", None, is_slash_command=False))
            agent_name = ""
        is_finished = call and (not _is_background(call) or call.id in self.session.completed_call_ids)
        if call and call.outcome == Outcome.OK and is_finished and self.session.is_stream:
            # The stream omits the final message of a subagent.
            events.append(last := TurnEnd(last.position, ""))
        splitter = _ConversationSplitter(self, agent_name, collects_steps=is_needed)
        qualified_name = f"{self.package.name}:{name}" if self.path_mapper.is_copy and ":" not in name else name
        if agent := find_recorded_prompt(self.package, qualified_name, is_agent=True):
            splitter.open_run(agent, first.position, call.id if call else "")
        splitter.read_events(events)
        splitter.close_runs(splitter.open_runs)
        end = last.position if isinstance(last, TurnEnd | Interruption) else None
        return _SubagentActivity(splitter.collected_steps, end)


def _iter_turns(events: Iterable[Event]) -> Iterator[list[Event]]:
    """Group `events` into turns, each of which starts with a prompt or a slash command from the user."""
    turn: list[Event] = []
    for event in events:
        if turn and (type(event) is UserPrompt or (type(event) is SkillStart and event.is_slash_command)):
            yield turn
            turn = []
        turn.append(event)
    yield turn


def _is_background(call: ToolCall) -> bool:
    return call.result is not None and call.result.status == "async_launched"


class _ConversationSplitter:
    def __init__(self, parent: SessionSplitter, agent_name: str, *, collects_steps: bool = False) -> None:
        self.agent_name = agent_name
        self.open_runs: list[_OpenRun] = []
        self.collected_steps: list[RecordedStep] = []
        self._parent = parent
        self._package = parent.package
        self._matcher = get_step_matcher(parent.package)
        self._collects_steps = collects_steps
        self._shipped_reads: dict[str, RecordedStep] = {}  # since the last compaction

    @property
    def _actor(self) -> Actor:
        return Actor(self.agent_name, tuple([item.run.prompt for item in self.open_runs]))

    def open_run(
        self, prompt: Document, position: Position, run_id: str, *, is_stale: bool = False, arguments: str | None = None
    ) -> None:
        self.close_runs([item for item in self.open_runs if item.run.prompt is prompt], is_superseded=True)
        run = Run(prompt, position, run_id, is_stale, arguments, earlier_reads=tuple(self._shipped_reads.values()))
        self.open_runs.append(_OpenRun(run))
        # The host takes these steps when it loads the prompt, whatever their conditions, and records no call for them.
        for step in self._package.flow(prompt):
            if step.effect.via in (SyntaxKind.LOAD, SyntaxKind.ATTACHMENT) and not step.parent_read:
                operation = step.effect.instruction.operation
                if step.files and isinstance(operation, ReadFile):
                    operation = operation._replace(path=Literal(self._package.relative(step.files[0])))
                self._add_steps([RecordedStep(position, operation, Outcome.OK, "", self._actor, bool(step.files))])

    def close_runs(self, closing: list[_OpenRun], *, is_superseded: bool = False) -> None:
        for item in list(closing):
            is_waiting = item.pending_agents or (item.question and self._has_outstanding_step(item))
            if item.run.status == RunStatus.COMPLETE and is_waiting:
                item.run.status = RunStatus.WAITING
            elif is_superseded and item.run.status == RunStatus.INTERRUPTED and not self._has_outstanding_step(item):
                item.run.status = RunStatus.COMPLETE
            item.run.has_pending_agent = bool(item.pending_agents)
            item.run.has_unrecorded_agent = not self._parent.unrecorded_calls.isdisjoint(
                step.position for step in (*item.run.steps, *item.run.subagent_steps)
            )
            self.open_runs.remove(item)
            self._parent.closed_runs.append(item.run)

    def read_turn(self, turn: list[Event]) -> None:
        first = turn[0] if turn else None
        if isinstance(first, SkillStart) and first.is_slash_command:
            self.close_runs(self.open_runs)
        elif isinstance(first, UserPrompt):
            self.close_runs([item for item in self.open_runs if not self._is_continued(item, turn)])
            for item in self.open_runs:
                if item.turn_end and (item.question or self._is_at_question(item)):
                    (position, text), outcome = item.turn_end, Outcome.OK if item.question else Outcome.UNKNOWN
                    self._add_steps([RecordedStep(position, AskUser(text), outcome, "", self._actor)])
                    break
            for item in self.open_runs:
                item.run.turn_count += 1
        self.read_events(turn)

    def _has_outstanding_step(self, item: _OpenRun) -> bool:
        for red_line, _, required, _, before in get_expectations(self._package, item.run.prompt):
            mandatory = [step for step in required if step.is_mandatory]
            # After the last step of an ordered red line, an earlier one was skipped and is no longer ahead.
            remaining = mandatory[-1:] if red_line.ordered else mandatory
            if not all(map(item.has_taken, remaining)) or (before and before.span and not item.has_taken(before)):
                return True
        return False

    def _is_at_question(self, item: _OpenRun) -> bool:
        """Return True if `item` ended its turn where its prompt has a question before the next expected step."""
        if not item.turn_end or item.pending_agents:
            return False
        remaining = [
            step
            for expectation in get_expectations(self._package, item.run.prompt)
            for step in (*expectation.required, expectation.before)
            if step and (step.is_mandatory or step is expectation.before) and not item.has_taken(step)
        ]
        layout = get_prompt_layout(self._package, item.run.prompt)
        return layout.find_pause(layout.compute_progress(item.run.steps), remaining) == RunStatus.WAITING

    def _is_continued(self, item: _OpenRun, turn: list[Event]) -> bool:
        """Return True if `turn`, which starts with a prompt from the user, belongs to the run `item`."""
        if item.pending_agents:
            return True
        expectations = get_expectations(self._package, item.run.prompt)
        if not any(expectation.required for expectation in expectations):
            return bool(item.question) and item.run.prompt in _collect_asking_prompts(self._package)
        if not self._has_outstanding_step(item):
            return False
        # The calls after the start of a skill are those of the new run.
        events = takewhile(lambda event: not isinstance(event, SkillStart), turn)
        calls = [event for event in events if isinstance(event, ToolCall)]
        if item.question or not calls:
            return True
        steps = (step for expectation in expectations for step in (*expectation.required, expectation.before) if step)
        keys = {key for step in steps for key in step.keys if key[0] != "tool"}
        new_steps = [step for call in calls for step in self._lower(call)]
        if any(not keys.isdisjoint(self._matcher.get_keys(step)) for step in new_steps):
            return True
        layout = get_prompt_layout(self._package, item.run.prompt)
        return any(map(layout.has_step, new_steps)) and self._is_at_question(item)

    def read_events(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, ToolCall):
                self._read_call(event)
            elif isinstance(event, SkillStart):
                self._read_skill_start(event)
            else:
                if isinstance(event, Compaction):
                    self._shipped_reads.clear()
                for item in self.open_runs:
                    _update_run(item, event)

    def _read_skill_start(self, start: SkillStart) -> None:
        if skill := find_started_skill(self._package, start):
            self._parent.path_mapper.add_skill_start(skill, start)
            has_body = start.directory or skill.kind == COMMAND  # a skill that is loaded again has only a note
            is_stale = bool(has_body) and start.body is not None and not is_present_text(skill, start.body)
            self.open_run(skill, start.position, start.id, is_stale=is_stale, arguments=start.arguments)

    def _read_call(self, call: ToolCall) -> None:
        is_needed = bool(self.open_runs) or self._collects_steps
        if is_needed:
            self._add_steps(self._lower(call))
        subagent_steps, end = _SubagentActivity([], None)
        if call.tool in ("Agent", "Skill") and (conversation := self._parent.session.claim_subconversation(call)):
            subagent_steps, end = self._parent.read_subconversation(conversation, call, is_needed=is_needed)
            if self._collects_steps:
                self.collected_steps += subagent_steps
        elif call.tool == "Agent" and call.outcome == Outcome.OK:
            self._parent.unrecorded_calls.add(call.position)
        for item in self.open_runs:
            item.run.status, item.is_suspended = RunStatus.INTERRUPTED, False
            item.question = item.turn_end = None
            item.run.subagent_steps += subagent_steps
            for step in subagent_steps:
                item.taken.update(self._matcher.get_taken_keys(step))
            if _is_background(call):
                item.pending_agents[call.id] = end

    def _lower(self, call: ToolCall) -> list[RecordedStep]:
        steps, actor = [], self._actor
        for operation, outcome in lower_tool_call(call):
            is_shipped, options = False, ("", "")
            if isinstance(operation, ReadFile | WriteFile):
                path, is_shipped = self._parent.path_mapper.map_path(operation.target)
                operation = operation._replace(path=Literal(path))
            elif isinstance(operation, AskUser):
                options = _find_declined_option(call)
            steps.append(RecordedStep(call.position, operation, outcome, call.tool, actor, is_shipped, *options))
        return steps

    def _add_steps(self, steps: list[RecordedStep]) -> None:
        if self._collects_steps:
            self.collected_steps += steps
        for step in steps:
            if step.is_shipped and step.outcome == Outcome.OK and isinstance(step.operation, ReadFile):
                self._shipped_reads[step.operation.target] = step
            keys = self._matcher.get_taken_keys(step)
            for item in self.open_runs:
                item.run.steps.append(step)
                if keys:
                    item.taken.update(keys)


def _update_run(item: _OpenRun, event: Event) -> None:
    run = item.run
    match event:
        case ModelRequest(context_tokens):
            run.first_context_tokens = run.first_context_tokens or context_tokens
            run.peak_context_tokens = max(run.peak_context_tokens, context_tokens)
        case TurnEnd(position, text):
            run.status = RunStatus.INTERRUPTED if item.is_suspended else RunStatus.COMPLETE
            item.turn_end = event
            item.question = event if _QUESTION_CUE.search(text) else None
            # An agent that ends during its caller's turn gets no notification record of its own.
            item.pending_agents = {key: end for key, end in item.pending_agents.items() if not end or end > position}
        case Interruption():
            run.status, item.question, item.turn_end = RunStatus.INTERRUPTED, None, None
        case UserPrompt():
            item.is_suspended, item.turn_end = run.status == RunStatus.INTERRUPTED, None
            if item.question:
                run.status, item.question = RunStatus.INTERRUPTED, None  # until the model responds
        case AgentEnd(call_id) if call_id in item.pending_agents:
            del item.pending_agents[call_id]
            run.status = RunStatus.INTERRUPTED  # until the model responds
        case Compaction():
            run.compaction_count += 1


def _find_declined_option(call: ToolCall) -> tuple[str, str]:
    """Return the labels of the first option and of the chosen one, if `call` asks one question and they differ."""
    questions, answers = call.input.questions or [], (call.result and call.result.answers) or {}
    labels = [option.label for option in questions[0].options] if len(questions) == 1 else []
    answer = next(iter(answers.values()), None)
    return (labels[0], str(answer)) if answer in labels[1:] else ("", "")


@once
def _collect_asking_prompts(package: Package) -> set[Document]:
    return {
        prompt
        for prompt in package.prompts
        if any(step.effect.type == "ask" for step in package.flow(prompt, include_doubtful=True))
    }
