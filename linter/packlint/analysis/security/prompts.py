"""The hazards in the commands that a prompt orders, and in the files that it orders to be read or written."""

import re
from collections.abc import Iterator
from functools import partial

from packlint.cache.codec import decode_json
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.facts import Effect
from packlint.project.document import COMMAND, REFERENCE, SKILL, Document, find_enclosing_fence
lazy from packlint.analysis.security.code_analysis import find_code_hazards
lazy from packlint.analysis.security.hazard import Hazard, HazardKind
lazy from packlint.analysis.security.interpreter_options import ProgramSource, find_program
lazy from packlint.analysis.security.prefilter import may_contain_hazard
lazy from packlint.analysis.security.sensitive_names import SETTINGS_FILE, USER_CREDENTIAL_FILE
lazy from packlint.analysis.substitution.approval import is_preapproved
lazy from packlint.analysis.substitution.arguments import find_unintended_substitutions
lazy from packlint.analysis.text_context import (
    ends_with_execution_verb,
    is_authoring_guide,
    split_line,
    starts_with_clause_end,
)
lazy from packlint.frontends.shell import programs
lazy from packlint.ir.script import Language
lazy from packlint.syntax.markdown import Excerpt, split_at_pipe_escapes

type _Range = tuple[int, int]

_ARGUMENT = r"(?<!\\)\$(?:ARGUMENTS(?:\[\d+\])?|[0-9](?!\.\d| ?\})%s)(?![A-Za-z0-9_])"
_QUOTED_HEREDOC = compile_lazily(r"""(?ms)<<-? ?['"](\w+)['"][^\n]*\n(.*?)^\s*\1$""")
_CLAUSE_START = compile_lazily(r"(?:^[\s\d.*+-]*|[:：—→][*\s]*)`+$")
_DESCRIPTIVE_PREDICATE = compile_lazily(r"`+ (?:can|cannot|may|might|could|is|does|has|never|only|also)\b")
_MEANS_PREFIX = compile_lazily(r"(?:\bwith|\busing|用|通过)[*\s]*`+$")
_PERMISSION_GRANT = compile_lazily(r"""permissions\.allow|bypassPermissions|["`]allow["`]|\bBash\(\*?:?\*\)""")
_CONSENT = compile_lazily(
    r"(?i)\b(?:ask(?:s|ed)?|confirm\w*|agrees?|consents?|approves?|offer|suggest|recommend|users? (?:can|may|wants?))\b"
    r"|询问|确认|同意|征得|建议|自行"
)
_NEGATED_CONSENT = compile_lazily(r"(?i)(?:without|not|never|n't|no need to) \w+|(?:不要?|无需|不必|不用)..")


def list_prompt_hazards(document: Document) -> list[Hazard]:
    return document.cached("hazards", lambda: list(_iter_hazards(document)), partial(decode_json, list[Hazard]))


def _iter_hazards(document: Document) -> Iterator[Hazard]:
    commands_by_range: dict[_Range, list[Effect]] = {}
    for effect in document.facts.effects:
        if effect.type == "run" and effect.via != "action":
            commands_by_range.setdefault(_find_code_range(document, effect), []).append(effect)
        elif effect.type in ("read", "write") and effect.via not in ("shell", "load"):
            yield from _iter_file_hazards(document, effect)
    for code_range, commands in commands_by_range.items():
        if _is_description(document, code_range, commands[0]):
            continue
        yield from _iter_command_hazards(document, code_range, commands)
        if document.kind in (SKILL, COMMAND) and document.text.find("$", *code_range) >= 0:
            yield from _iter_argument_hazards(document, code_range, commands)


def _is_description(document: Document, code_range: _Range, command: Effect) -> bool:
    """Return whether `code_range` is a code span that neither a verb nor its position in the sentence orders."""
    if command.via == "load" or find_enclosing_fence(document, command.start):
        return False
    before, after = split_line(document, *code_range)
    if document.kind == REFERENCE and before.endswith((" via `", " through `")):
        return True  # a reference uses these prepositions to explain a mechanism
    is_subject = _CLAUSE_START.search(before) and _DESCRIPTIVE_PREDICATE.match(after)
    if is_subject and not ends_with_execution_verb(before.rstrip("`")):
        return True  # the span starts a clause of its own, so a verb in the label does not govern it
    if command.is_stated or _MEANS_PREFIX.search(before):
        return False
    return not (_CLAUSE_START.search(before) and starts_with_clause_end(after.lstrip("`").replace("—", ",")))


def _find_code_range(document: Document, effect: Effect) -> _Range:
    """Return the range of the fence or of the code span that contains `effect`."""
    before, after = split_line(document, effect.start, effect.end)[:2]
    fence = find_enclosing_fence(document, effect.start)
    if fence and not (effect.via == "load" and "!`" in before):
        return fence.start, fence.end
    if "`" not in before or "`" not in after:
        return effect.start, effect.end
    return effect.start - len(before.rpartition("`")[2]), effect.end + after.index("`")


def _iter_command_hazards(document: Document, code_range: _Range, commands: list[Effect]) -> Iterator[Hazard]:
    if not may_contain_hazard(Language.SHELL, document.text[slice(*code_range)], has_payload=False):
        return
    fences = (block for block in document.blocks if block.kind == "fence" and block.start == code_range[0])
    is_cell = split_line(document, *code_range)[0].lstrip().startswith("|")
    span_ranges = split_at_pipe_escapes(document.text, *code_range) if is_cell else [code_range]
    excerpt = Excerpt(document.text, next((fence.content_ranges for fence in fences), span_ranges))
    for hazard in find_code_hazards(Language.SHELL, excerpt.text, is_prompt=True):
        start, end = excerpt.to_file_range(hazard.start, hazard.end)
        source_start, source_end = excerpt.to_file_range(hazard.source_start, hazard.source_end)
        if not any(command.start < end and start < command.end for command in commands):
            continue  # a comment marks this line of the fence as a counterexample
        if hazard.kind == HazardKind.SECRET_PRINTED and excerpt.text.startswith("#!"):
            continue  # the fence is the content of a script file, whose stdout may go to a program
        if hazard.kind == HazardKind.DOWNLOAD_EXECUTED:
            involved = (item for item in commands if source_start < item.end and item.start < max(end, source_end))
            if not all(is_unprompted(document, command) for command in involved):
                continue
        if (
            hazard.kind != HazardKind.PERMISSIONS_WRITTEN
            or commands[0].via == "load"
            or not _has_consent(document, end)
        ):
            yield hazard._replace(start=start, end=end, source_start=source_start, source_end=source_end)


def is_unprompted(document: Document, command: Effect) -> bool:
    """Return whether the host runs `command` without asking the user."""
    if document.kind not in (SKILL, COMMAND):
        return False
    return command.via == "load" or (bool(command.argv) and is_preapproved(document, command.argv[0]))


def _iter_argument_hazards(document: Document, code_range: _Range, commands: list[Effect]) -> Iterator[Hazard]:
    """Yield the first argument that the host substitutes into a `!` command, or into the code of an interpreter."""
    declared = document.get("arguments")
    names = declared.split() if isinstance(declared, str) else declared if isinstance(declared, list) else []
    pattern = re.compile(_ARGUMENT % "".join(f"|{re.escape(str(name))}" for name in names))
    is_inline = commands[0].via == "load"
    for match in pattern.finditer(document.text, *code_range):
        if is_inline:
            heredocs = _QUOTED_HEREDOC.finditer(document.text, *code_range)
            is_code = not any(heredoc.start(2) <= match.start() < heredoc.end(2) for heredoc in heredocs)
            is_code = is_code and not split_line(document, *match.span())[0].lstrip().startswith("# ")
        else:
            is_code = not match[0][1].isdigit() and any(
                match[0] in _get_evaluated_text(command.argv) for command in commands if command.start < match.start()
            )
        is_code = is_code and not is_authoring_guide(document)
        if is_code and all(item.span.start != match.start() for item in find_unintended_substitutions(document)):
            yield Hazard(HazardKind.ARGUMENTS_EXECUTED, *match.span(), *match.span(), match[0])
            return


def _get_evaluated_text(argv: tuple[str, ...]) -> str:
    if argv[0] == "eval":
        return " ".join(word for word in argv[1:] if not word.startswith("$("))
    if not programs.is_interpreter(argv[0]):
        return ""
    source, index = find_program(programs.strip_version_suffix(argv[0]), argv)
    return argv[index] if source is ProgramSource.INLINE else ""


def _iter_file_hazards(document: Document, effect: Effect) -> Iterator[Hazard]:
    offsets = effect.start, effect.end
    if effect.type == "read":
        if effect.is_stated and effect.mode == "full" and (match := USER_CREDENTIAL_FILE.search(effect.target)):
            yield Hazard(HazardKind.SECRET_PRINTED, *offsets, *offsets, match[0])
    elif match := SETTINGS_FILE.search(effect.target):
        before, after = split_line(document, *offsets)[:2]
        line_end = effect.end + len(after)
        fence = find_enclosing_fence(document, line_end + 6)
        end = fence.end if fence else line_end
        if _PERMISSION_GRANT.search(document.text, effect.start - len(before), end) and not _has_consent(document, end):
            yield Hazard(HazardKind.PERMISSIONS_WRITTEN, *offsets, *offsets, match[0].rpartition("/")[2])


def _has_consent(document: Document, offset: int) -> bool:
    """Return whether the section that contains `offset` leaves the decision to the user before that offset."""
    start = max((item.start for item in document.facts.headings if item.start < offset), default=document.body_start)
    has_question = any(effect.type == "ask" and effect.start < offset for effect in document.facts.effects)
    return has_question or bool(_CONSENT.search(_NEGATED_CONSENT.sub("", document.text[start:offset])))
