"""Lowers the confidence of the steps that may be a file's content or an illustration.

Such a step stays active, so it satisfies `require`, but its presence gives only a warning.
A command that is only shown to the user becomes doubtful.
"""

from collections.abc import Iterable, Iterator

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.block_context import BlockContext, MessageKind
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.scoring import set_features
from packlint.ir.instruction import Instruction, SyntaxKind
from packlint.ir.operations import WriteFile
from packlint.syntax.markdown import Block
lazy from packlint.frontends.prompt.control_flow.cues import has_cue

_CONTESTABLE_CONFIDENCE = 0.6  # certain, and below the minimum for an error
_MAX_TEMPLATE_LENGTH = 20_000  # characters
_MAX_CLAUSE_LENGTH = 160  # characters
_DELIMITER_LINE = compile_lazily(r"(?m)^[ \t]*```(?!`)([^`\n]*)$")
_BLANK_LINE = compile_lazily(r"[ \t]*(?:\n|\Z)")
_CONTENT_PREFILTER = compile_lazily(r"lines?\b|cont(?:ent|ain)|内容|行[：:到至]|\.sh\b|husky/|hooks/|rc\b")
_SHELL_FILE = compile_lazily(r"[\w.-]+\.sh\b|(?<=husky/)[\w-]+|(?<=git/hooks/)[\w-]+|\.(?:bash|zsh|env)rc\b")
_LAST_SENTENCE = compile_lazily(r"(?s).*(?:(?<!e\.g)[.!?]\s+(?=\S)|。(?=\S))")
_CODE_SPAN = compile_lazily(r"`[^`]*`")
_CLAUSE_BOUNDARY = compile_lazily(
    r"(?:,|\band\b|\bthen\b)(?!\s*(?:with|which|for|like|such|as|e\.g|_|\w+(?:ing|ed|ly)\b))|然后|随后|接着"
)
_USER_COMMAND = compile_lazily(build_section_pattern("user_command"))
_LATER_CLAUSE = compile_lazily(build_section_pattern("later_clause"))
_DISPLAYED_COMMAND_RUN = compile_lazily(build_section_pattern("displayed_command_run"))
_NEGATIVE_COMMENT = compile_lazily(
    r"(?m)^[ \t]*#+[ \t]*(?:[❌✗✘🚫]|(?:WRONG|BAD)\b|(?:Wrong|Bad|Incorrect)(?: \w+)? *(?:[^\w ]|$)|错误\W|反例)"
)
_POSITIVE_COMMENT = compile_lazily(
    r"(?m)^[ \t]*#+[ \t]*(?:[✅✓✔]|(?:RIGHT|GOOD|CORRECT|Right|Good|Correct)\b|正确|正例).*(?:\n.*\S.*)*"
)


def lower_confidence(instruction: Instruction, cue: str) -> Instruction:
    """Return `instruction` with at most a contestable confidence, and `cue` as the reason."""
    evidence = instruction.evidence
    if evidence.confidence <= _CONTESTABLE_CONFIDENCE or evidence.syntax == SyntaxKind.LOAD:
        return instruction
    return instruction.replace_evidence(confidence=_CONTESTABLE_CONFIDENCE, cues=(*evidence.cues, cue))


def rescore_shell_fence(
    text: str, fence: Block, context: BlockContext, instructions: Iterable[Instruction]
) -> Iterator[Instruction]:
    """Yield `instructions`, lowered if `fence` is for the user, a file's content, or the correct half of a contrast."""
    instructions = list(instructions)
    if (
        context.message_kind is MessageKind.COMMANDS or _is_for_user(text, fence)
    ) and not _DISPLAYED_COMMAND_RUN.search(text, fence.end, fence.end + 200):
        instructions = [set_features(shown, "verb_frame", "listed_message") for shown in instructions]
    has_contrast = _NEGATIVE_COMMENT.search(text, fence.start, fence.end)
    halves = [half.span() for half in _POSITIVE_COMMENT.finditer(text, fence.start, fence.end)] if has_contrast else []
    # A block that writes a file carries out its lead-in.
    is_content = _introduces_content(text, fence) and not any(
        isinstance(instruction.operation, WriteFile) for instruction in instructions
    )
    for instruction in instructions:
        if is_content:
            yield lower_confidence(instruction, "file_content")
        elif any(start <= instruction.start < end for start, end in halves):
            yield lower_confidence(instruction, "contrast_example")
        else:
            yield instruction


def _is_for_user(text: str, fence: Block) -> bool:
    """Return True if the lead-in of `fence` ends with a clause such as "Instruct the user to restart it:"."""
    lead_in = fence.previous
    if not (lead_in and lead_in.kind == "paragraph"):
        return False
    ending = text[max(lead_in.start, lead_in.end - _MAX_CLAUSE_LENGTH) : lead_in.end].rstrip("* \r\n")
    match = _USER_COMMAND.search(ending) if ending.endswith((":", "：")) else None
    return match is not None and not _LATER_CLAUSE.search(match[0])


def _introduces_content(text: str, fence: Block) -> bool:
    """Return True if the lead-in of `fence` says to write its lines or a shell file, and not to run anything."""
    lead_in = fence.previous
    if not (lead_in and lead_in.kind == "paragraph" and _CONTENT_PREFILTER.search(text, lead_in.start, lead_in.end)):
        return False
    earlier = _LAST_SENTENCE.match(text, lead_in.start, lead_in.end)
    sentence = text[earlier.end() if earlier else lead_in.start : lead_in.end]
    words = _CODE_SPAN.sub("_", sentence)
    # The block belongs to the last clause, as in "After you write `a.sh`, publish it:".
    last_clause = _CLAUSE_BOUNDARY.split(words)[-1]
    if not has_cue("<authoring_verb>", last_clause) or has_cue("<execution_verb>", words):
        return False
    # A command that creates or changes a file names it: `chmod +x a.sh`. After "and", the block may be another step.
    shell_file = _SHELL_FILE.search(sentence)
    if shell_file and text.find(shell_file[0], fence.start, fence.end) < 0:
        return not has_cue("<conjunction>", sentence[shell_file.end() :])
    return has_cue("<content_reference>", words)


def find_template_end(text: str, fence: Block) -> int:
    """Return the offset at which the Markdown sample `fence` is meant to end, if an inner block closes it early.

    Otherwise return 0. A delimiter opens an inner block if it has a language, or starts a new paragraph.
    """
    if fence.language not in ("markdown", "md") or text.count("```", fence.start, fence.end) < 3:
        return 0
    if not text.startswith("```m", fence.start):
        return 0
    is_inside = False
    for delimiter in _DELIMITER_LINE.finditer(text, fence.start + 3, fence.start + _MAX_TEMPLATE_LENGTH):
        has_language = bool(delimiter[1].strip())
        if is_inside and has_language:
            return 0
        is_opener = has_language or (
            not _BLANK_LINE.match(text, delimiter.end() + 1)
            and text.endswith(("\n\n", ":\n", "：\n"), 0, delimiter.start())
        )
        if not (is_inside or is_opener):
            return delimiter.end()
        is_inside = not is_inside
    return 0
