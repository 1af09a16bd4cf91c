"""Finds a literal or a number that an edit replaces with another. A rewording keeps both."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import permutations, product

from packlint.analysis.paraphrases import has_wording, list_affirmed_cues, list_cues, remove_cues
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import Clause, ClauseEdit, PackageEdits, group_by_sentence
from packlint.commands.diff.deleted_text import drop_explanations, is_illustration
from packlint.commands.diff.sentence_edits import collect_terms, format_quotation, list_words
from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import PLACEHOLDER
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.prompt.lexicon import load_table
from packlint.frontends.shell.command_kinds import DESTRUCTIVE_KINDS, classify_command

_CODE_SPAN = compile_lazily(r"`([^`]+)`")
_NUMBER = compile_lazily(r"(?a)(?<![\w.#/§-])\d+(?![\w/)]|\.\d|\.\s)")
# One word, `key: value` or `key="value"`. A path, a command and a message are not values.
_VALUE = compile_lazily(r"""(?:[\w.]+\()?(?:[\w.-]+ ?[:=] ?)?["']?[\w-]+["']?\)?""")
_KEYWORD = compile_lazily(r"[a-z][a-z-]*|\d+")
_RANGE_SEPARATOR = compile_lazily(r"(\.{2,3}|:)")
_OPEN_QUOTE = compile_lazily(r'[^"]*(?:"[^"]*"[^"]*)*"[^"]*$')
_POSITIONAL_ARGUMENT = compile_lazily(r"\$(?:\{|ARGUMENTS\[)?(\d)")
_TOOL_NAME = compile_lazily(r"(?:[A-Z][a-z]+)+")  # which a verb may replace
_QUANTIFIER = r"<negation_marker>|<totality>|\bnone\b"
_MAX_COMPARED_CLAUSES = 20
_MAX_CONTRASTED_CLAUSES = 4


def iter_changed_values(edits: PackageEdits) -> Iterator[Change]:
    for edit in edits:
        yield from _iter_lost_literals(edits, edit)
        yield from _iter_contrasts(edit)
        yield from _iter_negated_participles(edit)
        yield from _iter_swapped_preferences(edit)
        yield from _iter_changed_operands(edit)
        yield from _iter_changed_options(edit)
        old_values, new_values = (_index_values(side[:_MAX_COMPARED_CLAUSES]) for side in (edit.removed, edit.added))
        for context, (clause, old) in old_values.items():
            if context in new_values and _is_replaced(edit, old, new_values[context][1]):
                new_clause, new = new_values[context]
                detail = clause.document.redactor.redact_text(f"from `{old}` to `{new}`")
                old_span = clause.document.span(*clause.sentence)
                yield Change("step-changed", "changed a value", detail, new_clause.span, old_span, is_fallback=True)


def _iter_lost_literals(edits: PackageEdits, edit: ClauseEdit) -> Iterator[Change]:
    """Yield each code span of which `edit`, in replacing part of a sentence, keeps no word."""
    if not edit.is_partial or edit.is_deletion or any(clause.code_spans for clause in edit.added):
        return
    new_terms = frozenset().union(*(other.new_terms for other in edit.siblings))
    for sentence in group_by_sentence(edit.old_clauses):
        for clause in drop_explanations(sentence):
            if clause.counterpart or clause.block.kind in ("heading", "fence") or is_illustration(clause):
                continue
            for code in clause.code_spans:
                terms = collect_terms(code)
                is_lost = terms and terms.isdisjoint(new_terms) and not edits.list_destinations(edit, [clause])
                if is_lost and not (PLACEHOLDER.fullmatch(code) or _TOOL_NAME.fullmatch(code)):
                    detail = format_quotation(clause.document, clause.sentence_text)
                    summary = clause.document.redactor.redact_text(f"no longer names `{code.replace(': ', ':')}`")
                    old_span = clause.document.span(*clause.sentence)
                    yield Change("step-changed", summary, detail, edit.new_span, old_span, is_fallback=True)


def _iter_changed_operands(edit: ClauseEdit) -> Iterator[Change]:
    """Yield a change for each piece of code in which `edit` replaces or swaps operands, whether or not it is a step."""
    old_code, new_code = (_list_code(side[:_MAX_COMPARED_CLAUSES]) for side in (edit.removed, edit.added))
    for (old_words, old), (new_words, new) in product(old_code.items(), new_code.items()):
        if len(old_words) != len(new_words) or old_words in new_code or new_words in old_code:
            continue
        indexes = [index for index, word in enumerate(old_words) if word != new_words[index]]
        if _is_operand_swap(old_words, new_words, indexes) or (
            len(indexes) == 1 and _is_other_operand(old, new, old_words, new_words[indexes[0]], indexes[0])
        ):
            values = (" ".join(words[indexes[0] : indexes[-1] + 1]) for words in (old_words, new_words))
            detail = old.document.redactor.redact_text("from `{}` to `{}`".format(*values))
            yield Change("step-changed", "changed a value", detail, new.span, old.span, is_fallback=True)


def _iter_changed_options(edit: ClauseEdit) -> Iterator[Change]:
    """Yield a change for each piece of code that only loses an option, or has another value after `--option=`."""
    assert edit.before and edit.after
    old_code, new_code = (_list_code(side[:_MAX_COMPARED_CLAUSES]) for side in (edit.removed, edit.added))
    for (old_words, old), (new_words, new) in product(old_code.items(), new_code.items()):
        lost = [word for word in old_words if word not in new_words]
        gained = [word for word in new_words if word not in old_words]
        if old_words[:1] != new_words[:1] or old_words in new_code or new_words in old_code or len(lost) != 1:
            continue
        option, _, value = lost[0].partition("=")
        is_dropped = not gained and bool(old.code_spans) and option not in edit.after.text
        # A placeholder that is gone from the file has been renamed.
        is_revalued = len(gained) == 1 and gained[0].startswith(f"{option}=") and value in new.document.text
        is_revalued = is_revalued and collect_terms(value) != collect_terms(gained[0].removeprefix(option))
        if option.startswith("-") and (is_dropped or is_revalued):
            summary = "changed a value" if gained else "lost an option"
            detail = old.document.redactor.redact_text(
                f"from `{lost[0]}` to `{gained[0]}`" if gained else f"`{lost[0]}`"
            )
            yield Change("step-changed", summary, detail, new.span, old.span, is_fallback=True)


def _is_operand_swap(old: tuple[str, ...], new: tuple[str, ...], indexes: list[int]) -> bool:
    """Return whether the ends of a range, or the values of two options, swap. Other operands may have no order."""
    if len(indexes) == 1:
        parts = _RANGE_SEPARATOR.split(old[indexes[0]].strip("\"'"))
        return "".join(reversed(parts)) == new[indexes[0]].strip("\"'") and len(parts) == 3
    options = {old[index - 1] for index in indexes if index and old[index - 1].startswith("-")}
    has_options = len(indexes) == len(options) == 2 and not any(old[index].startswith("-") for index in indexes)
    return has_options and sorted(old) == sorted(new)


def _is_other_operand(old: Clause, new: Clause, words: tuple[str, ...], value: str, index: int) -> bool:
    """Return whether `value`, which replaces `words[index]` of `old` in `new`, is more than another spelling."""
    values = words[index], value
    is_other_ref = sum("origin/" in value for value in values) == 1
    is_other_ref &= "git" in words or len({value.replace("origin/", "") for value in values}) == 1
    is_other_argument = len({match[1] for word in values if (match := _POSITIONAL_ARGUMENT.search(word))}) == 2
    if (
        is_other_ref
        or is_other_argument
        or (index > 0 and words[index - 1].startswith("-") and all(map(_KEYWORD.fullmatch, values)))
    ):
        return True
    # Two names that the file uses in both revisions are not one renamed placeholder. `HEAD` may be any branch.
    is_operand = index > 0 and not any(value.startswith(("-", "HEAD")) for value in values)
    is_distinct = collect_terms(values[0]) != collect_terms(value) and not _OPEN_QUOTE.match(" ".join(words[:index]))
    is_established = values[0] in new.document.text and value in old.document.text
    return is_operand and is_distinct and is_established and classify_command(words) in DESTRUCTIVE_KINDS


def _list_code(clauses: list[Clause]) -> dict[tuple[str, ...], Clause]:
    """Map the words of each code span and each line of code in `clauses`, outside examples, to its clause."""
    return {
        tuple(code.split()): clause
        for clause in clauses
        if not is_illustration(clause)
        for code in ([clause.text] if clause.block.kind == "fence" else clause.code_spans)
    }


def _iter_contrasts(edit: ClauseEdit) -> Iterator[Change]:
    """Yield a change if a short `edit` trades a way to carry out a step for its opposite, in any other words."""
    if not (edit.removed and 0 < len(edit.added) <= _MAX_CONTRASTED_CLAUSES) or is_illustration(edit.removed[0]):
        return
    for first, second in _list_contrasts():
        old = next((clause for clause in edit.removed if list_affirmed_cues(first, clause.unquoted)), None)
        new = old and next((clause for clause in edit.added if list_affirmed_cues(second, clause.unquoted)), None)
        if (
            old
            and new
            and not any(
                has_wording(second, other.old_prose) or has_wording(first, other.new_prose) for other in edit.siblings
            )
        ):
            detail = f'from "{list_cues(first, old.unquoted)[0]}" to "{list_cues(second, new.unquoted)[0]}"'
            yield Change(
                "step-changed", "changed a value", detail, new.span, old.document.span(*old.sentence), is_fallback=True
            )


def _iter_negated_participles(edit: ClauseEdit) -> Iterator[Change]:
    """Yield a change if a short `edit` adds or drops the "un" of a participle, and no other negation offsets that."""
    if not (edit.removed and 0 < len(edit.added) <= _MAX_CONTRASTED_CLAUSES) or is_illustration(edit.removed[0]):
        return
    # "All are processed" may become "none is unprocessed", or "the unprocessed ones are gone".
    is_requantified = list_cues(_QUANTIFIER, edit.old_prose) != list_cues(_QUANTIFIER, edit.new_prose)
    if is_requantified and not list_cues("<selection>", edit.new_prose):
        return
    for negative, positive in permutations((edit.old_prose, edit.new_prose)):
        for word in list_cues(r"\bun[a-z]{3,}ed\b", negative):
            is_flipped = word not in positive and list_affirmed_cues(rf"\b{word.removeprefix('un')}\b", positive)
            if is_flipped and not any(has_wording("<condition>", text) for text in (negative, positive)):
                words = (word, word.removeprefix("un"))[:: 1 if negative is edit.old_prose else -1]
                detail = 'from "{}" to "{}"'.format(*words)
                old = edit.removed[0]
                yield Change(
                    "step-changed",
                    "changed a value",
                    detail,
                    edit.new_span,
                    old.document.span(*old.sentence),
                    is_fallback=True,
                )


def _iter_swapped_preferences(edit: ClauseEdit) -> Iterator[Change]:
    """Yield a change if `edit` keeps each word of a preference such as "A rather than B", and swaps its two sides."""
    if not (edit.removed and edit.added) or is_illustration(edit.removed[0]):
        return
    sides = edit.old_clauses, edit.new_clauses
    if sorted(edit.old_words) != sorted(edit.new_words) and (edit.lost_terms or edit.gained_terms):
        return
    old, new = (
        compile_cues("<comparison_pivot>").split(" ".join(clause.text for clause in side).lower()) for side in sides
    )
    if len(old) == len(new) == 2:
        (old_first, old_last), (new_first, new_last) = (map(collect_terms, parts) for parts in (old, new))
        if (old_first - old_last) & (new_last - new_first) and (old_last - old_first) & (new_first - new_last):
            clause = edit.added[0]
            detail = format_quotation(clause.document, clause.sentence_text)
            yield Change(
                "step-changed", "swapped a preference", detail, clause.span, edit.removed[0].span, is_fallback=True
            )


@cache
def _list_contrasts() -> list[tuple[str, str]]:
    """Return the cue templates of each pair of opposites, the stricter one first."""
    pairs = [
        [rf"(?<![a-z])(?:{side.replace(', ', '|')})(?![a-z])" for side in value.split(" | ")]
        for value in load_table("paraphrases/edits.ini")["contrasts"].values()
    ]
    return [(first, second) for first, second in pairs]


def _index_values(clauses: Iterable[Clause]) -> dict[tuple[str, ...], tuple[Clause, str]]:
    """Map the other words of each clause that has a value to the clause and the value."""
    values = {}
    for sentence in group_by_sentence(clauses):
        for clause in sentence:
            if clause.block.kind in ("heading", "fence") or is_illustration(clause):
                continue
            codes = [code for code in _CODE_SPAN.finditer(clause.text) if _VALUE.fullmatch(code[1])]
            is_reference = has_wording(r"<step>\s*\d|第\s*\d|\b(?:rule|section|item|option|line)s?\s*\d", clause.prose)
            numbers = [] if is_reference else list(_NUMBER.finditer(clause.unquoted))
            for match in (*codes, *numbers):
                context = f"{clause.text[: match.start()]} value {clause.text[match.end() :]}"
                values[tuple(word[0] for word in list_words(context))] = clause, match[0].strip("`")
    return values


def _is_replaced(edit: ClauseEdit, old: str, new: str) -> bool:
    """Return whether `new` is another value than `old`, and is neither its new name nor a neighbour that has moved."""
    assert edit.before and edit.after
    if remove_cues(r"[\W_]", old).split() == remove_cues(r"[\W_]", new).split() or PLACEHOLDER.search(old):
        return False
    is_setting = old.isdigit() or ": " in old or "=" in old
    # A name that is new to the file, for one that is gone from it, has been renamed.
    is_renamed = old not in edit.after.document.text and new not in edit.before.document.text
    is_option = old.startswith("-") and old.startswith("--") != new.startswith("--")
    return (
        not re.search(rf"(?<![\w.-]){re.escape(old)}(?![\w-])", edit.after.text, re.ASCII)
        and not is_option
        and (is_setting or not is_renamed)
    )
