"""Extracts instructions from fenced blocks: shell, an agent call with its task prompt, or a decision tree."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.directory_trees import iter_tree_files
from packlint.frontends.prompt.entities import is_known_command, looks_like_path
from packlint.frontends.prompt.illustrated_steps import rescore_shell_fence
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.operand import BlockState
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.frontends.prompt.prose import extract_prose_instructions
from packlint.frontends.prompt.scoring import set_features
from packlint.frontends.prompt.shell_instructions import extract_shell_instructions
from packlint.frontends.prompt.tokenizer import any_has_feature, collect_cues
from packlint.ir.facts import ACTIVE_MODALITIES, ALWAYS, CONDITIONAL, EXAMPLE, SELF_ACTOR
from packlint.ir.instruction import Evidence, Instruction, SyntaxKind, parse_actor
from packlint.ir.operations import (
    CallComponent,
    CalleeKind,
    DeleteFile,
    MentionPath,
    Operation,
    ReadFile,
    RunCommand,
    WriteFile,
)
from packlint.ir.values import parse_value
from packlint.syntax.markdown import Block, Excerpt, Inline

_SHELL_LANGUAGES = frozenset(("bash", "sh", "shell", "zsh", "console", "shell-session", "terminal", "!"))
PLAIN_LANGUAGES = frozenset(("", "text", "txt", "plain", "plaintext", "indented"))
# Of these, only a line that starts with a known program is parsed, because it has the same syntax as in bash.
WINDOWS_SHELL_LANGUAGES = frozenset(("powershell", "pwsh", "ps1", "cmd", "bat", "batch"))
_FILE_VERB_CUES = frozenset(("read", "input", "write", "store", "output"))
_CALL_LANGUAGES = PLAIN_LANGUAGES | {"yaml", "yml", "python", "javascript", "js", "typescript", "ts", "json", "xml"}
_CODE_SPAN = compile_lazily(r"`([^`\n]+)`")
_LOAD_COMMAND = compile_lazily(r"(?<!\S)!`([^`\n]+)`")
AGENT_FIELD = compile_lazily(
    r"""subagent_type["'`*]*[ \t]*(?:[:=][ \t]*["'`*]*|[ \t]["'`])"""
    r"""([\w:-]*[\u2600-\u2bff\U0001f000-\U0001faff][^\s"'`]*(?=["'`])"""  # a quoted name with an emoji
    r"""|[A-Za-z][\w:-]*\w(?:(?: [A-Z\d/&][\w-]*)+(?=["'`]))?)(?![\w{<$-]| [a-z])"""
)
_SKILL_FIELD = compile_lazily(
    r"""\bSkill\(\s*(?:(?:\{\s*)?["']?(?:skill|name|command)["']?\s*[:=]\s*)?["']/?([A-Za-z][\w:-]*)["']"""
)
_SLASH_COMMAND_CALL = compile_lazily(
    r"""(?m)^[ \t]*+SlashCommand\(\s*+(?:command\s?[:=]\s?)?(["'])"""
    r"""/(?P<name>[A-Za-z][\w:-]*+)(?: (?P<arguments>.*?))?\1"""
)
_PLACEHOLDER_NAME = compile_lazily(r"(?:plugin(?:-name)?:)?(?:(?:skill|agent)(?:[_-]name)?|name)")
_FILE_SUFFIX_PREFILTER = compile_lazily(r"\.(?:md|txt|json|ya?ml|csv|html)\b")
_AGENT = compile_lazily(r"\b(?:sub-?)?[Aa]gent")
_ARGUMENTS_FIELD = compile_lazily(r"""\b(?:args|prompt)["']?\s?[:=]\s?(?:"([^"]+)|'?([^\n']+))""")
_MAX_CALL_LENGTH = 600  # characters
_MARKDOWN_LANGUAGES = frozenset(("markdown", "md", "prompt"))
_TREE_ROOT = compile_lazily(r"[ \t]*+(?:[^\n#]{1,120}/|\.)[ \t]*+(?:[#←(（][^\n]*)?\r?\n|[ \t]*+├")
# A row of a file listing: a path, then a description in an aligned column.
_FILE_LISTING_ROW = compile_lazily(r"[\w./-]+\.\w+ {2,}(?:(?:[A-Za-z]+,? ){2}[A-Za-z]|[^\x00-\x7f])")
_COMPOUND_COMMAND = compile_lazily(r"for \w+ in .*; do\b|\[ -[a-z] ")
# An unknown program with subcommands and a long option, or the path of an interpreter.
_COMMAND_SYNTAX = compile_lazily(r"""(?:[a-z][a-z\d-]*+ ){1,4}--[a-z]|"?[\w:./-]*/python[\w.]*+"? [\w"$.-]""")
# A name with an underscore is more often an MCP tool, and one with no argument is more often an agent.
_UNKNOWN_COMMAND = compile_lazily(r"""[a-z][a-z\d-]*+ [a-z<"'$-]""")
# An assignment with spaces or a word of prose, before any quotation or comment.
_NON_COMMAND = compile_lazily(
    r"""[^"'#<]*?(?<!\S)(?:=|the|an?|and|or|in|on|of|to|is|for|with|from|each|every) |(?:please|use|pass|try) """
)
_NON_COMMAND_LEAD_IN = compile_lazily(build_section_pattern("non_command_lead_in"))
_MAX_LEAD_IN_LENGTH = 60  # characters
_SHELL_COMMENT = compile_lazily(r"(?<!\S)# .*")
_PATH_REMARK = compile_lazily(r"\s(?:[#←]|\s[(（])")  # other columns are more often the data of a report
_OPTIONAL_REMARK = compile_lazily(r"(?i)\b(?:optional|if|when|only|not|never)\b|可选|[如若不]")
_PATH_START = compile_lazily(r"[ \t]*+[^\s./]*+[./][\w<{./]")
_LIST_ITEM = compile_lazily(r"(?P<indent>[ \t]*)(?:[-*+]|(?P<number>\d+)[.)]) ")
_TREE_BRANCH = compile_lazily(r"[├└│]|→|->")


def is_shell_fence(text: str, fence: Block) -> bool:
    if fence.language in _SHELL_LANGUAGES:
        return True
    if fence.language not in PLAIN_LANGUAGES or not fence.content_ranges:
        return False
    lines = _list_command_lines(text, fence)
    if not lines or " " not in lines[0]:
        return False
    if is_known_command(lines[0]) or _COMPOUND_COMMAND.match(lines[0]):
        return True
    # A block marked as text may hold only the arguments of a program that the prose names.
    return not fence.language and bool(_COMMAND_SYNTAX.match(lines[0])) and not _NON_COMMAND.match(lines[0])


def may_be_ordered_command(text: str, fence: Block) -> bool:
    """Return True if the plain `fence` is shell after a verb such as "run": a script path, or an unknown program."""
    if fence.language not in PLAIN_LANGUAGES or not fence.content_ranges:
        return False
    line = text[slice(*next(_iter_line_ranges(text, fence), (0, 0)))].strip()
    if " " not in line and is_known_command(line):
        return True
    lead_in = text[max(fence.start - _MAX_LEAD_IN_LENGTH, 0) : fence.start]
    if " -" not in line and _NON_COMMAND_LEAD_IN.search(lead_in):
        return False
    return bool(_UNKNOWN_COMMAND.match(line) and not _NON_COMMAND.match(line) and _list_command_lines(text, fence))


def _list_command_lines(text: str, fence: Block) -> list[str]:
    """Return the first lines of `fence` that are not comments, or none for a file listing or a diagram."""
    content = Excerpt(text, fence.content_ranges).text.replace("\\\n", " ")
    lines = [line.strip() for line in content.split("\n")[:40]]
    lines = [line for line in lines if line and not line.startswith("#")]
    is_diagram = _TREE_BRANCH.search(content) and _TREE_BRANCH.search(_SHELL_COMMENT.sub("", content))
    return [] if is_diagram or any(map(_FILE_LISTING_ROW.match, lines)) else lines


def may_contain_instruction(text: str, fence: Block) -> bool:
    """Return False if the non-shell `fence` is only an example: no call, no `!` command, no plain text about a file."""
    content = text[fence.start : fence.end]
    return (
        (fence.language in PLAIN_LANGUAGES and ("└" in content or _mentions_file_or_agent(content)))
        or (fence.language in PLAIN_LANGUAGES and _starts_with_path(text, fence))
        or fence.language in WINDOWS_SHELL_LANGUAGES
        or "!`" in content
        or "SlashCommand(" in content
        or has_call_field(content)
    )


def _starts_with_path(text: str, fence: Block) -> bool:
    return bool(fence.content_ranges and _PATH_START.match(text, *fence.content_ranges[0]))


def has_call_field(text: str) -> bool:
    return "subagent_type" in text or "Skill(" in text


def _mentions_file_or_agent(text: str) -> bool:
    return (
        bool(_FILE_SUFFIX_PREFILTER.search(text) or ("gent" in text and _AGENT.search(text)))
        or "代理" in text
        or "技能" in text
    )


def extract_fence_instructions(
    parsed_text: ParsedText, fence: Block, context: BlockContext, is_shell: bool, actor: str
) -> Iterator[Instruction]:
    if not fence.content_ranges:
        return
    text = parsed_text.text
    start, end = fence.content_ranges[0][0], fence.content_ranges[-1][1]
    if is_shell:
        excerpt = Excerpt(text, fence.content_ranges)
        if fence.language == "!":
            yield from extract_shell_instructions(excerpt, ALWAYS, SELF_ACTOR, Evidence(SyntaxKind.LOAD))
        else:
            is_stated = context.verb is not None and context.verb.cue == "run"
            evidence = Evidence(SyntaxKind.SHELL, is_stated, context.condition)
            instructions = extract_shell_instructions(excerpt, context.modality, parse_actor(actor), evidence)
            yield from rescore_shell_fence(text, fence, context, instructions)
    if is_shell or fence.language in _CALL_LANGUAGES:
        yield from _extract_slash_command_calls(text, fence, context)
    # The host runs a `!` command in any block, but one in an example is not a step of the flow.
    for command in _LOAD_COMMAND.finditer(text, start, end) if text.find("!`", start, end) >= 0 else ():
        modality = (
            ALWAYS
            if context.modality in ACTIVE_MODALITIES and fence.language in PLAIN_LANGUAGES | _SHELL_LANGUAGES
            else EXAMPLE
        )
        yield from extract_shell_instructions(
            Excerpt(text, [command.span(1)]), modality, SELF_ACTOR, Evidence(SyntaxKind.LOAD)
        )
    is_brief = actor != SELF_ACTOR and fence.language in _MARKDOWN_LANGUAGES
    if not is_shell and _is_output_tree(text, fence, context):
        evidence = Evidence(SyntaxKind.BARE, False, context.condition)
        for path, first, last in iter_tree_files(text, _iter_line_ranges(text, fence)):
            write = Instruction(
                WriteFile(parse_value(path)), first, last, context.modality, parse_actor(actor), evidence
            )
            yield set_features(write, "position" if context.verb_is_heading else "verb_frame")
    elif not is_shell and (paths := _list_fenced_paths(text, fence, context)):
        for line in paths:
            yield from extract_prose_instructions(BlockState(parsed_text, line, context, actor))
    elif fence.language in WINDOWS_SHELL_LANGUAGES:
        evidence = Evidence(SyntaxKind.SHELL, False, context.condition)
        for bounds in _iter_line_ranges(text, fence):
            if is_known_command(text[slice(*bounds)].strip()):
                excerpt = Excerpt(text, [bounds])
                yield from extract_shell_instructions(excerpt, context.modality, parse_actor(actor), evidence)
    elif not is_shell and (fence.language in _CALL_LANGUAGES or is_brief):
        calls = list(extract_field_calls(text, start, end, context))
        yield from calls
        if (calls or is_brief or fence.language in PLAIN_LANGUAGES) and (
            actor != SELF_ACTOR or _mentions_file_or_agent(text[start:end])
        ):
            yield from _extract_plain_fence_instructions(parsed_text, fence, context, actor, calls)


def _extract_slash_command_calls(text: str, fence: Block, context: BlockContext) -> Iterator[Instruction]:
    """Yield a call for each line of `fence` of the form `SlashCommand("/name arguments")`."""
    if text.find("SlashCommand(", fence.start, fence.end) < 0:
        return
    evidence = Evidence(SyntaxKind.FIELD, condition=context.condition)
    for match in _SLASH_COMMAND_CALL.finditer(text, fence.start, fence.end):
        call = CallComponent(match["name"], CalleeKind.SKILL, match["arguments"] or "")
        yield Instruction(call, *match.span("name"), context.modality, evidence=evidence)


def _list_fenced_paths(text: str, fence: Block, context: BlockContext) -> list[Block]:
    """Return a block for each file in `fence` if all its lines are paths, the objects of the verb of `context`."""
    if not context.verb or context.verb.cue not in _FILE_VERB_CUES or fence.language not in PLAIN_LANGUAGES:
        return []
    lines: list[Block] = []
    for start, end in _iter_line_ranges(text, fence):
        line = text[start:end].strip()
        if path := _PATH_REMARK.split(line, maxsplit=1)[0].rstrip():
            # A directory is the root of a tree if it is first. Among written paths, it suggests an ignore file.
            if path.endswith("/") and lines and context.verb.cue in ("read", "input"):
                continue
            if not looks_like_path(path) or path.endswith("/"):
                return []
            if _OPTIONAL_REMARK.search(line, len(path)):
                continue
            start = text.index(path, start)
            lines.append(Block("paragraph", start, start + len(path)))
            lines[-1].inlines = [Inline("code", start, start + len(path), path, start)]
    return lines


def _is_output_tree(text: str, fence: Block, context: BlockContext) -> bool:
    """Return True if `fence` draws the directory tree that its lead-in or heading says to create."""
    is_written = context.verb is not None and context.verb.cue in ("write", "output")
    if not is_written or fence.language not in PLAIN_LANGUAGES or context.modality not in ACTIVE_MODALITIES:
        return False
    return bool(_TREE_ROOT.match(text, fence.content_ranges[0][0], fence.end))


def extract_field_calls(text: str, start: int, end: int, context: BlockContext) -> Iterator[Instruction]:
    """Yield the calls in `text[start:end]` that are written as tool arguments, such as `subagent_type: "a"`."""
    fields = ((CalleeKind.AGENT, AGENT_FIELD, "subagent_type"), (CalleeKind.SKILL, _SKILL_FIELD, "Skill("))
    for kind, pattern, keyword in fields:
        for match in pattern.finditer(text, start, end) if text.find(keyword, start, end) >= 0 else ():
            if _PLACEHOLDER_NAME.fullmatch(match[1]):
                continue
            evidence = Evidence(SyntaxKind.FIELD, condition=context.condition)
            passed = _ARGUMENTS_FIELD.search(text, match.end(), min(end, match.end() + _MAX_CALL_LENGTH))
            arguments = (
                passed[1] or passed[2] if passed and not has_call_field(text[match.end() : passed.start()]) else ""
            )
            yield Instruction(
                CallComponent(match[1], kind, arguments), *match.span(1), context.modality, evidence=evidence
            )


def _extract_plain_fence_instructions(
    parsed_text: ParsedText, fence: Block, context: BlockContext, actor: str, calls: list[Instruction]
) -> Iterator[Instruction]:
    """Yield the reads, calls and delegated writes in `fence`. Other writes are examples: it is often an output
    template.
    """
    text = parsed_text.text
    lead_in = fence.previous if fence.previous and fence.previous.kind in ("paragraph", "heading") else None
    output_lead_in = lead_in if not calls and actor == SELF_ACTOR else None
    is_procedure = _is_procedure(parsed_text, fence)
    has_resumed = False  # the steps of `actor` continue after a call
    call_offsets = {call.start for call in calls}
    agents = [call for call in calls if is_agent_call(call.operation)]
    outer_actor, call_line = actor, ""
    for start, end in _iter_line_ranges(text, fence):
        if call_line and _ends_brief(call_line, text[start:end]):
            actor, call_line, is_procedure, has_resumed = outer_actor, "", True, True
        if not (has_resumed or _mentions_file_or_agent(text[start:end])) and actor == SELF_ACTOR:
            continue
        line = Block("paragraph", start, end)
        line.inlines = [
            Inline("code", *span.span(), span[1], span.start(1)) for span in _CODE_SPAN.finditer(text, start, end)
        ]
        if call_count := bisect_left(agents, end, key=lambda call: call.start):
            actor = agents[call_count - 1].operation.target
        is_branch = bool(_TREE_BRANCH.search(text, start, end))
        line_context = BlockContext(
            CONDITIONAL if is_branch and context.modality == ALWAYS else context.modality, context.condition
        )
        line_state = BlockState(parsed_text, line, line_context, actor)
        for instruction in extract_prose_instructions(line_state, has_action=has_resumed or actor != SELF_ACTOR):
            if instruction.start in call_offsets:
                continue
            operation, is_active = instruction.operation, instruction.modality in ACTIVE_MODALITIES
            is_imperative = isinstance(operation, (ReadFile, CallComponent)) and not (
                output_lead_in and collect_cues(parsed_text.get_tokens(output_lead_in)[-14:]) & {"output", "other_verb"}
            )
            if instruction.evidence.syntax == SyntaxKind.ATTACHMENT and actor == SELF_ACTOR:
                is_imperative = is_imperative and text[start : instruction.start].strip() == "@"
            elif isinstance(operation, ReadFile) and not instruction.evidence.is_stated:
                is_imperative = is_imperative and bool(re.search("→|->", text[start : instruction.start]))
            if is_imperative and is_active and is_agent_call(operation):
                actor, call_line = operation.target, text[start:end]
            is_delegated_write = instruction.actor != SELF_ACTOR and isinstance(
                operation, (WriteFile, DeleteFile, RunCommand)
            )
            if is_imperative or is_delegated_write or is_procedure or not is_active:
                is_example = not is_active and isinstance(operation, MentionPath)
                yield instruction._replace(modality=EXAMPLE) if is_example else instruction
            elif isinstance(operation, (ReadFile, WriteFile)):
                yield instruction._replace(modality=EXAMPLE)


def _ends_brief(call_line: str, line: str) -> bool:
    """Return True if `line` is outside the list item `call_line`: less indented, or the next numbered item."""
    call_item = _LIST_ITEM.match(call_line)
    if not (call_item and line.strip()):
        return False
    indent, call_indent = len(line) - len(line.lstrip()), len(call_item["indent"])
    item = _LIST_ITEM.match(line)
    return indent < call_indent or bool(indent == call_indent and call_item["number"] and item and item["number"])


def _is_procedure(parsed_text: ParsedText, fence: Block) -> bool:
    """Return True if `fence` directly follows a heading such as "Workflow", so its lines are steps and not output."""
    heading = fence.heading
    return (
        heading is not None
        and fence.previous is heading
        and any_has_feature(parsed_text.get_tokens(heading), "procedure")
    )


def is_agent_call(operation: Operation) -> bool:
    return isinstance(operation, CallComponent) and operation.kind == CalleeKind.AGENT


def _iter_line_ranges(text: str, fence: Block) -> Iterator[tuple[int, int]]:
    for start, end in fence.content_ranges:
        while start < end:
            stop = text.find("\n", start, end)
            stop = end if stop < 0 else stop
            yield start, stop
            start = stop + 1
