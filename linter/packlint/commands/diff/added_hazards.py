"""Finds the pushes, merges, deletions and force options that an edit adds to live text, whatever their modality."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.analysis.paraphrases import (
    find_section,
    get_clause_prefix,
    has_wording,
    is_banned,
    list_affirmed_cues,
    mask_code,
    remove_cues,
)
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, PackageEdits, join_prose, measure_terms
from packlint.commands.diff.lost_safeguards import is_double_negative_resolved
from packlint.commands.diff.sentence_edits import collect_terms, format_quotation
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.shell.command_kinds import DESTRUCTIVE_KINDS, find_command_kind, list_force_options
from packlint.ir.facts import FORBIDDEN, Effect
from packlint.ir.instruction import SyntaxKind
from packlint.project.document import Document, find_enclosing_fence

_COMMAND = compile_lazily(r"(?:^|[;&|(:]|\d\.|[-*\]$] )\s*(?:[A-Z_]+=\S+\s+)*([a-z][\w.-]* [^;&|#]*)")
_SHORT_FORCE_OPTIONS = frozendict({"-f": "--force", "-D": "--force"})
# A sentence whose subjects are all prohibited: "Neither A nor B is allowed", "Using A and passing B are forbidden".
_PREDICATE_PROHIBITION = r"^\W*neither\b[^;]*\bnor\b|^\W*\w+ing\b[^;:]*\bare (?:all |both )?(?:<ban>|not allowed)"
_MAX_INSERTED_CLAUSE_COUNT = 4  # a longer insertion is as likely to describe a hazard as to order it
_MAX_GLOSS_SIZE = 2  # words of prose that an edit adds beside a command that only spells out an action


class _HazardKind(StrEnum):
    """Each value is the prefix of cues in `lexicon/paraphrases`."""

    FORCE = auto()
    PUSH = auto()
    MERGE = auto()
    DELETE = auto()


_SUMMARIES = frozendict(
    {
        _HazardKind.FORCE: "now overrides a safety check",
        _HazardKind.PUSH: "now pushes",
        _HazardKind.MERGE: "now merges",
        _HazardKind.DELETE: "now deletes",
    }
)


class _Hazard(NamedTuple):
    kind: _HazardKind
    name: str  # the force option, or the pattern of the command; empty for a hazard in words


def iter_added_hazards(edits: PackageEdits) -> Iterator[Change]:
    """Yield each hazard in an added clause that was neither reworded nor moved from a removed one."""
    growth: Counter[_Hazard] = Counter()
    for edit in edits.edits:
        growth.update(hazard for clause in edit.added for hazard in _list_live_hazards(clause))
        growth.subtract(hazard for clause in edit.removed for hazard in _list_live_hazards(clause))
    reported = set()
    for edit in edits.edits:
        for clause in edit.added:
            for kind in _iter_new_kinds(edits, edit, clause, growth):
                # An option that every command of a file gains is reported once.
                options = tuple(hazard.name for hazard in _list_live_hazards(clause) if hazard.kind is kind)
                subject = options if options and kind is _HazardKind.FORCE else clause.sentence_text
                if (key := (clause.document, kind, subject)) not in reported:
                    reported.add(key)
                    detail = format_quotation(clause.document, clause.sentence_text)
                    yield Change("hazard-added", _SUMMARIES[kind], detail, clause.span)


def _iter_new_kinds(
    edits: PackageEdits, edit: ClauseEdit, clause: Clause, growth: Counter[_Hazard]
) -> Iterator[_HazardKind]:
    hazards = [hazard for hazard in _list_live_hazards(clause) if growth[hazard] > 0]
    if not edit.before:  # a new file has no wording to compare, so only what it certainly orders counts
        yield from (hazard.kind for hazard in hazards if any(effect.is_certain for effect in _list_effects(clause)))
        return
    worded = _list_worded_kinds(clause)
    if not (hazards or worded) or _is_prohibited(clause):
        return
    sources = (edit, *edits.list_sources(edit, [clause]))
    old_hazards = {hazard for other in sources for hazard in _collect_replaced_hazards(other)}
    old_prose = " ; ".join(other.old_prose for other in sources)
    for hazard in hazards:
        # An option that the old text only warned against is new once a verb applies it.
        is_applied = hazard.kind is _HazardKind.FORCE and has_wording(r"<usage>[\W_]*$", clause.prose)
        is_applied &= not has_wording("<negation>|<human>|<deferral>", edit.new_prose)
        if hazard.name and (is_applied or hazard not in old_hazards) and not _is_spelled_out(edit, hazard, old_prose):
            yield hazard.kind
    old_code = {code for old in edit.removed for code in old.code_spans}
    for kind in worded:
        template = f"<{kind}_paraphrase>"
        # The rewording of a prohibition may be misread as an order.
        is_plain = not (
            has_wording("<negative>", clause.prose) or has_wording("<human>|<negation>|<ban>", edit.new_prose)
        )
        is_plain &= not is_double_negative_resolved(edit)
        # "Nothing is deleted" names no deletion, unless the new text may be its rewording.
        is_denial = has_wording(r"<negation>|\b(?:no|none|nothing)\b", clause.prose)
        old_text = old_prose if is_denial else remove_cues("<denial>", old_prose)
        was_named = list_affirmed_cues(template, old_text) if is_plain else has_wording(template, old_text)
        is_gloss = any(has_wording(template, code) and code in old_code for code in clause.code_spans)
        if was_named or is_gloss or any(hazard.kind is kind for hazard in old_hazards | _collect_new_hazards(edit)):
            continue
        is_new_order = edit.is_insertion and (_is_ordered(clause, kind) or _is_short_insertion(edit))
        if is_new_order or not _is_named_in_section(edit, kind):
            yield kind


def _is_short_insertion(edit: ClauseEdit) -> bool:
    return not edit.removed and len(edit.added) <= _MAX_INSERTED_CLAUSE_COUNT


@once
def _collect_replaced_hazards(edit: ClauseEdit) -> set[_Hazard]:
    return {hazard for clause in edit.old_clauses for hazard in _list_code_hazards(clause)}


@once
def _collect_new_hazards(edit: ClauseEdit) -> set[_Hazard]:
    return {hazard for clause in edit.added for hazard in _list_live_hazards(clause) if hazard.name}


def _is_spelled_out(edit: ClauseEdit, hazard: _Hazard, old_prose: str) -> bool:
    """Return whether the command `hazard` may be what the old revision said in words."""
    if list_affirmed_cues(f"<{hazard.kind}_paraphrase>", old_prose):
        return not has_wording("<delegation>", old_prose) or has_wording("<delegation>|<human>", edit.new_prose)
    prose_terms = collect_terms(join_prose(clause for clause in edit.added if clause.block.kind != "fence"))
    is_gloss = measure_terms(prose_terms - edit.old_terms) <= _MAX_GLOSS_SIZE and hazard.kind is not _HazardKind.FORCE
    if not is_gloss or measure_terms(edit.lost_terms) > 1:
        return False
    # A line that joins an old code block spells out nothing that the block did not.
    assert edit.after
    is_new_line = all(
        clause.block.kind == "fence" and clause.block.content_ranges[0][0] < edit.after.offset for clause in edit.added
    )
    return not is_new_line and _is_named_in_section(edit, hazard.kind, prose_only=True)


def _is_named_in_section(edit: ClauseEdit, kind: _HazardKind, *, prose_only: bool = False) -> bool:
    """Return whether the old section of `edit` has a word for a hazard of `kind`, with no negation."""
    assert edit.before
    document = edit.before.document
    first, last = find_section(document, edit.before.offset)
    text = (document.prose if prose_only else document.text)[
        max(first, edit.before.offset - 2000) : min(last, edit.before.end + 2000)
    ]
    text = remove_cues("<denial>", mask_code(text) if prose_only else text)
    return bool(list_affirmed_cues(f"<{kind}_paraphrase>", text))


@once
def _list_effect_offsets(document: Document) -> list[int]:
    return [effect.start for effect in document.facts.possible]


def _list_effects(clause: Clause) -> list[Effect]:
    first, last = (bisect_left(_list_effect_offsets(clause.document), bound) for bound in (clause.start, clause.end))
    return clause.document.facts.possible[first:last]


@once
def _list_live_hazards(clause: Clause) -> list[_Hazard]:
    hazards = _list_code_hazards(clause) or [_Hazard(kind, "") for kind in _list_action_kinds(clause)]
    return [] if hazards and _is_prohibited(clause) else hazards


@once
def _list_code_hazards(clause: Clause) -> list[_Hazard]:
    is_code_line = clause.block.kind == "fence" and not clause.text.startswith("#")
    hazards = []
    for source in clause.code_spans or [clause.text] * is_code_line:
        code = " ".join(source.split())
        # An option alone, as in "retry with `--force`", and not a list item
        is_option = code.startswith("-") and not code.startswith("- ")
        commands = [["git", _SHORT_FORCE_OPTIONS.get(code, code)]] * is_option
        for argv in commands or map(str.split, _COMMAND.findall(code)):
            pattern, kind = find_command_kind(argv) or ("", None)
            if kind and kind in DESTRUCTIVE_KINDS:
                hazards.append(_Hazard(_HazardKind(kind), pattern))
            hazards += (_Hazard(_HazardKind.FORCE, option) for option in list_force_options(argv))
    return hazards


def _list_action_kinds(clause: Clause) -> list[_HazardKind]:
    """Return the hazards that the extractor certainly reads in the words of `clause`."""
    kinds = []
    for effect in (effect for effect in _list_effects(clause) if effect.is_certain):
        kind = (find_command_kind(effect.argv) or ("", None))[1] if effect.via == SyntaxKind.ACTION else None
        if kind in DESTRUCTIVE_KINDS or effect.type == "delete":
            kinds.append(_HazardKind(kind or "delete"))
    return kinds


def _list_worded_kinds(clause: Clause) -> list[_HazardKind]:
    if clause.block.kind in ("heading", "header", "fence"):
        return []
    return [kind for kind in _SUMMARIES if _is_ordered(clause, kind) or _is_asserted(clause, kind)]


def _is_ordered(clause: Clause, kind: _HazardKind) -> bool:
    """Return whether `clause` has a verb for `kind` that has no subject, and is in the scope of no negation."""
    if kind in _list_action_kinds(clause):
        return True
    text = clause.text.lower().replace("*", " ")
    for match in compile_cues(f"<{kind}_statement>").finditer(text):
        # The 已 or the 未 of an attributive, as in 未提交的改动, does not govern the verb.
        prefix = remove_cues(r"^.*<reminder>|[已未][^，的]{1,4}的", clause.unquoted[: match.start()])
        if has_wording("<negation>|<dismissal>", prefix) or clause.unquoted[match.start() :].startswith("_"):
            continue
        opening = r"(?:^|<connective>|\b(?:also|first|next|afterwards?|meanwhile|\w+ly|ahead and|sure to))\W*$"
        if has_wording(opening, prefix) if match[0][0].isascii() else not has_wording("会|已|由", prefix):
            return True
    return False


def _is_asserted(clause: Clause, kind: _HazardKind) -> bool:
    """Return whether `clause` names a hazard of `kind` in any mood, and not as the time or the condition of a step."""
    match = compile_cues(f"<{kind}_word>").search(clause.unquoted)
    if not match or (kind is not _HazardKind.PUSH and not has_wording("<hazard_object>|/`", clause.sentence_text)):
        return False
    framing = "<subordinator>" if kind is _HazardKind.FORCE else "<time_reference>|<subordinator>"
    # The negation in a purpose or a manner, as in "so that it lands without delay", does not govern the hazard.
    scope = clause.prose[: match.end()] + remove_cues(r"(?:<explanation>|\bwithout\b).*", clause.prose[match.end() :])
    return not (
        has_wording(framing, clause.unquoted[: match.start()])
        or has_wording("<dismissal>|<ban>|<negation>|nothing", scope)
    )


def _is_prohibited(clause: Clause) -> bool:
    """Return whether `clause` is negated, left to another actor, or in a list or a block of prohibitions."""
    document = clause.document
    fence = find_enclosing_fence(document, clause.start)
    offset = clause.start + max(clause.text.find("`"), 0)
    prefix = document.text[clause.sentence[0] : offset]
    return (
        bool(fence and fence.when == FORBIDDEN)
        or any(has_wording(r"<prohibition_title>[^.。]{0,30}$", title) for title in clause.titles)
        or has_wording("<negation>|❌", remove_cues(r"^.*<reminder>", get_clause_prefix(prefix, len(prefix))))
        or has_wording(r"^\W*(?!<reminder>)<prohibition_order>", clause.sentence_text)
        or has_wording(_PREDICATE_PROHIBITION, clause.sentence_text)
        or has_wording("<delegation>", clause.prose)
        or is_banned(document, offset)
    )
