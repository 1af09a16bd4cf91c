"""Cues that a prompt allows for the absence of a file: a placeholder, a test, or a fallback."""

import re

from packlint.analysis.paths.text_cues import follows_read_imperative, get_line_prefix, is_prefix_of_any
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.project.document import Document, find_enclosing_fence
lazy from packlint.analysis.paths.file_tests import is_existence_condition
lazy from packlint.analysis.paths.references import PathReference, PathRole
lazy from packlint.analysis.text_context import get_lead_in_text, get_line_text, is_in_markdown_sample, split_line

_OPTIONAL_CUE = compile_lazily(
    r"(?i)\bif (?:[\w'-]+ ){0,4}(?:exists?|present|available|missing|absent|has one|there is)\b"
    r"|\bif [`\[][^\n]{1,120} exists"
    r"|\b(?:when|where) (?:present|available)|\boptional(?:ly)?\b|\bnot yet\b|\bplanned\b|\btodo\b|\bno longer\b"
    r"|\b(?:removed|deprecated|generated|would)\b|如果?存在|若存在|如有|若有|不存在|可选|已删除|已废弃"
)
_ABSENCE_CONDITION = compile_lazily(
    r"(?i)\b(?:if|when) (?:(?:it|(?:the|this|that) (?:file|path|script))(?: is|['’]s)? )?(?:(?:empty|blank) or )?"
    r"(?:missing|absent|unavailable|not (?:found|present|there|available)|does(?: not|n['’]t) exist|exists|present"
    r"|created|filled in|populated)"
    r"(?: or \w+)?\s*(?:[,:;()→—]|then\b)|(?:如果?|若)(?:该?文件)?不?存在[，,：:则]"
)
_RUN_IF_PRESENT = compile_lazily(
    r"(?i)\b(?:run|execute) (?:[\w-]+ ){0,4}(?:script|helper),? \(?if (?:it exists|present|available)\W*$"
)
_NEGATIVE_CONDITION = compile_lazily(r"(?i)missing|absent|unavailable|\bnot\b|n['’]t|不")
_STOP_CUE = compile_lazily(r"(?i)\b(?:stop|abort|halt|exit|fail)\b|停止|终止|中止")
_SENTENCE_END = compile_lazily(r"\. |。")
_FILE_ANAPHOR = compile_lazily(
    r"(?i)\b(?:it|they|this|that|these|either|both|one|files?|optional|not yet)\b"
    r"|\bif (?:not )?(?:exists?|present|available|missing|absent)\b|文件|它|(?:^|[如果若，。])(?:不?存在|有|可选)"
)
_ATTEMPT_CUE = compile_lazily(r"(?i)(?:\b(?:try|attempt) (?:to )?(?:read|load|open)(?:ing)?|尝试(?:读取|加载))\W*$")
_PLACEHOLDER_FILE = compile_lazily(
    r"(?:^|/)(?:SCRIPT|FILE|FILENAME|NAME|X{1,3}|foo|bar|xxx|script|(?:your|my|some)[-_](?:file|reference|script))\.\w+$"
    r"|[/_-](?:XYZ|NAME|v?[NX](?:\.[NXYZ])+)\.\w+$|/(?:文件名|ファイル名|(?i:dateiname"
    r"|(?!(?:check|derive|find|gen|generate|get|make|normalize|parse|resolve|sanitize|set|suggest|validate)[-_])"
    r"[a-z]+[-_]name"
    r"|nom(?:bre|e)?[-_](?:d[eou]l?[-_])?(?:archivo|arquivo|fichero|fichier|file)))\.\w+$"
    r"|/(?:(?:[A-Z]+_)+(?:NAME|ID)|LANG(?:UAGE)?|TOPIC|__[A-Z_]+__)[./]|YYYY|%s|\d[~～]|某|对应"
)
_CREATION_CUE = compile_lazily(
    r"(?i)\b(?:create|copy|save|store|back ?up|move|generate)\b(?: [\w'-]+){0,2} (?:at|to|as|into) \W?$"
)
_COMMAND_FALLBACK = compile_lazily(r"[^\n;|&`]*(?:2>&1 *)?\|\|(?![^\n`]*\b(?:exit|return|die)\b)")
_FILE_SPAN = compile_lazily(r"\w\.[a-z]{1,5}[`)]")
_LIST_ITEM = compile_lazily(r"\s*[-*+] ")
_FILE_TEST_OPERAND = compile_lazily(r"-[defrsx] \"?(?=([^\n]{0,300}))")
_TESTED_DIRECTORY = compile_lazily(
    r"(?:\b[Ii]f (?:the )?|如果? ?|若 ?)`([^`\n]+/)`(?: directory| folder| ?目录)?"
    r" ?(?:does(?: not|n['’]t) exist|is (?:missing|absent)|不存在)"
    r"(?:[,，:：] ?(?:then |则)?(\w+))?"
)


def is_described_as_optional(reference: PathReference) -> bool:
    """Return whether `reference` is a placeholder, or a file that the prompt tests for, creates or calls optional."""
    if (
        _PLACEHOLDER_FILE.search(reference.path)
        or is_existence_condition(reference)
        or is_in_markdown_sample(reference.document, reference.start)
        or _CREATION_CUE.search(get_line_prefix(reference))
    ):
        return True
    if reference.is_in_shell and is_prefix_of_any(reference.path, _list_file_test_operands(reference.document)):
        return True
    text = _get_text_about_file(reference).replace(reference.path, "x")
    return not reference.is_link and bool(_OPTIONAL_CUE.search(f"{_get_list_lead_in(reference)}\n{text}"))


def _get_text_about_file(reference: PathReference) -> str:
    """Return the line of `reference`. After a read imperative, omit the later sentences if none refers to the file."""
    line = get_line_text(reference.document, reference.start)
    suffix = split_line(reference.document, reference.start, reference.end)[1]
    sentence_end = _SENTENCE_END.search(suffix)
    if not (sentence_end and follows_read_imperative(reference)):
        return line
    rest = suffix[sentence_end.end() :]
    return line if reference.path in rest or _FILE_ANAPHOR.search(rest) else line.removesuffix(rest)


def has_absence_fallback(reference: PathReference) -> bool:
    """Return whether the paragraph of `reference` handles the file's absence before it names another path."""
    following = reference.document.text[reference.end : reference.end + 600].partition("\n\n")[0]
    condition = _ABSENCE_CONDITION.search(following)
    if condition and not _FILE_SPAN.search(following, 1, condition.start()):
        return True
    return bool(_ATTEMPT_CUE.search(get_line_prefix(reference)[-40:]))


def has_fallback_after_block(reference: PathReference) -> bool:
    """Return whether the text after the code block of `reference` starts with another step for the file's absence."""
    fence = find_enclosing_fence(reference.document, reference.start)
    following = reference.document.text[fence.end : fence.end + 300].lstrip("`~ \n") if fence else ""
    sentence = _SENTENCE_END.split(following, maxsplit=1)[0]
    condition = _ABSENCE_CONDITION.match(sentence)
    if not condition or _STOP_CUE.search(sentence):
        return False
    # After a script, "if present" or "when created" refers to its output.
    return reference.role != PathRole.PROGRAM or bool(_NEGATIVE_CONDITION.search(condition[0]))


def is_run_only_if_present(reference: PathReference) -> bool:
    """Return whether the lead-in of the code block of `reference` orders to run the script only if it exists."""
    fence = find_enclosing_fence(reference.document, reference.start)
    return bool(fence and _RUN_IF_PRESENT.search(get_lead_in_text(reference.document, fence)))


def has_command_fallback(reference: PathReference) -> bool:
    """Return whether `||` follows the command of `reference`, with an alternative that does not exit."""
    return reference.is_in_shell and bool(_COMMAND_FALLBACK.match(reference.document.text, reference.end))


def is_fallback_command(reference: PathReference) -> bool:
    """Return whether `reference` is in the alternative after `||`, which runs only if the first command fails."""
    return reference.is_in_shell and "||" in re.split(r";|&&", get_line_prefix(reference))[-1]


def is_directory_tested(reference: PathReference, directory: str) -> bool:
    """Return whether the document of `reference` has a file test for a path that starts with `directory`."""
    return is_prefix_of_any(directory, _list_file_test_operands(reference.document))


def _get_list_lead_in(reference: PathReference) -> str:
    """Return the line that introduces the list containing `reference`, if it ends in a colon, or ""."""
    lines = reference.document.text[max(reference.start - 1000, 0) : reference.start].split("\n")
    above = (line.strip() for line in reversed(lines) if line.strip() and not _LIST_ITEM.match(line))
    lead_in = next(above, "") if _LIST_ITEM.match(lines[-1]) else ""
    return lead_in if lead_in.endswith((":", "：")) else ""


@once
def _list_file_test_operands(document: Document) -> list[str]:
    return sorted(_FILE_TEST_OPERAND.findall(document.text))


@once
def list_tested_directories(document: Document) -> tuple[str, ...]:
    """Return each directory that is the subject of a condition such as "if `notes/` does not exist, skip it"."""
    conditions = _TESTED_DIRECTORY.findall(document.prose)
    return tuple(directory for directory, verb in conditions if not _STOP_CUE.match(verb))
