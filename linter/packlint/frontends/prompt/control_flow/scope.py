"""Decides whether the condition in a lead-in governs the shell block that it introduces, or only a detail of it."""

import re

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.control_flow.cases import Case
from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_terms
from packlint.ir.regions import OffsetRange, Segment

_OPTION_SPAN = compile_lazily(r"`(--?[A-Za-z][\w-]*)[^`]*`")


def is_outside_condition(text: str, masked: str, sentence: OffsetRange, case: Case, code: str) -> bool:
    """Return True if `code`, which `sentence` introduces, runs whether or not the condition of `case` holds."""
    clause = next((item for item in case.body if isinstance(item, Segment)), None)
    if not clause or clause.start < sentence[0] or case.outcome:
        return False
    consequence, main_clause = masked[clause.start : clause.end], masked[sentence[0] : min(clause.start, case.start)]
    if compile_cues(r"[\s,，]*(?:<connective>\s*|also\s+)?<option_change>\s*\ue000").match(consequence):
        # "Add `--all` if …" changes one option, unless the block is the variant that has the option.
        options = _OPTION_SPAN.findall(text, clause.start, clause.end)
        if options and compile_cues(r"\b(?:and|then)\s+[a-z]|[并再]").search(consequence):
            return False  # in "If …, add `--all` and test:", the block is a second consequence
        if options:
            return not any(re.search(rf"(?<![\w\[-]){re.escape(option)}(?![\w-])", code) for option in options)
    if compile_cues(r"<skip>|\b(?:run|execute|do)\b|运行|执行|\b(?:ask|offer|confirm)|问|确认").search(consequence):
        return False
    # A command cannot be the way to stop or to warn, so it evaluates the condition.
    if compile_cues(r"\W*(?:<connective>\s*)?(?:<exit>\W*$|<warning_order>)").match(consequence):
        return not compile_cues("abort|exit|kill|stop|echo").search(code)
    if not main_clause.strip(" \n,，") or compile_cues("<condition>").search(main_clause):
        return False
    if compile_cues(r"\s*<adjunct>").match(consequence) and not case.is_leading:
        return True  # "Run the build, replacing the target if needed:"
    has_own_consequence = extract_terms(consequence) and not compile_cues(r"\s*<step_list>").match(consequence)
    if case.is_leading and text[case.start - 1] in "(（" and has_own_consequence:
        return True  # "Run the build (if no target is given, use `all`):"
    # In "Check the branch, and switch if needed:", the block belongs to the clause that describes its first command.
    command = extract_terms(next((line for line in code.splitlines()[1:] if line.strip()[:1] not in ("", "#")), ""))
    conditional_terms = extract_terms(text[clause.start : clause.end])
    if command & conditional_terms or compile_cues(r"\buse\b").search(consequence):
        return False
    is_inspection = not case.is_leading and compile_cues(r"\s*<inspection>").match(main_clause)
    return bool(is_inspection or command & extract_terms(main_clause))
