"""Finds the numbered steps that change places, whether or not the extractor reads a step in them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise

from packlint.analysis.paraphrases import has_wording, list_cues, normalize_wording, remove_cues
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import ClauseEdit, PackageEdits
from packlint.commands.diff.sentence_edits import collect_terms, format_quotation
from packlint.core.lazy_regex import compile_lazily
from packlint.core.pairing import Pairing, compute_dice_similarity
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.prompt.control_flow.masking import MAX_SENTENCE_LENGTH
from packlint.project.document import Document
from packlint.syntax.markdown import Block

_MIN_SIMILARITY = 0.6
_CLAUSE_BREAK = compile_lazily(r"[,;:，；：。]|\.\s")
_STEP_TITLE = r"^[#\W]*(?:<step>\s*\d|\d+[.)、]\s*\D|第.步)"


def iter_reordered_items(edits: PackageEdits) -> Iterator[Change]:
    documents = dict.fromkeys(
        (edit.before.document, edit.after.document) for edit in edits if edit.before and edit.after
    )
    for edit in edits:
        if _is_permutation(edit):
            old_first, first = edit.old_clauses[0], edit.new_clauses[0]
            spans = first.document.span(*first.sentence), old_first.document.span(*old_first.sentence)
            detail = format_quotation(first.document, first.sentence_text)
            yield Change("step-reordered", "changed its order", detail, *spans, is_fallback=True)
    for old, new in documents:
        yield from _iter_document_reorderings(old, new)


def _is_permutation(edit: ClauseEdit) -> bool:
    """Return whether `edit` swaps two parts of a passage around the same sequence words, as in "B, then A"."""
    assert edit.before and edit.after
    texts = edit.before.text, edit.after.text
    if max(len(edit.before.sentences), len(edit.after.sentences)) > 2 or max(map(len, texts)) > MAX_SENTENCE_LENGTH:
        return False
    # "Before A, do B" is "do B before A", and "A first" is the same wherever it stands.
    old_cues, new_cues = (list_cues("<sequence>", remove_cues("<succession>", text)) for text in texts)
    if has_wording("<negation>", texts[0]) != has_wording("<negation>", texts[1]):
        return False  # "do not B before A" is "A before B"
    old_parts, new_parts = map(_list_ranked_parts, texts)
    if old_cues != new_cues or not (old_parts and new_parts) or old_parts[0][0] != new_parts[0][0]:
        return False
    ranks = [
        (old_rank, new_rank)
        for old_rank, old_terms in old_parts
        for new_rank, new_terms in [max(new_parts, key=lambda part: compute_dice_similarity(old_terms, part[1]))]
        if compute_dice_similarity(old_terms, new_terms) >= _MIN_SIMILARITY
    ]
    return any(one[0] < other[0] and one[1] > other[1] for one, other in combinations(ranks, 2))


def _list_ranked_parts(text: str) -> list[tuple[int, frozenset[str]]]:
    """Return the terms of each clause of `text` but a condition, with the number of sequence words before it."""
    segments = enumerate(compile_cues("<sequence>").split(normalize_wording(text)))
    parts = (
        (rank, collect_terms(part))
        for rank, segment in segments
        for part in _CLAUSE_BREAK.split(segment)
        if not has_wording("<condition>", part)
    )
    return [(rank, terms) for rank, terms in parts if terms]


def _iter_document_reorderings(old: Document, new: Document) -> Iterator[Change]:
    old_lists, new_lists = _group_steps(old), _group_steps(new)
    terms = {
        block: collect_terms(document.text[block.start : block.end])
        for document, lists in ((old, old_lists), (new, new_lists))
        for blocks in lists
        for block in blocks
    }
    pairing = Pairing(*([block for blocks in lists for block in blocks] for lists in (old_lists, new_lists)))
    pairing.pair_by_key(terms.__getitem__)
    pairing.pair_by_score(lambda one, other: compute_dice_similarity(terms[one], terms[other]), _MIN_SIMILARITY)
    list_indexes = {block: index for index, blocks in enumerate(new_lists) for block in blocks}
    for blocks in old_lists:
        pairs = [(block, pairing.pairs[block]) for block in blocks if block in pairing.pairs and terms[block]]
        for (first, moved), (second, anchor) in pairwise(pairs):
            if (
                list_indexes[moved] == list_indexes[anchor]
                and moved.start > anchor.start
                and terms[first] != terms[second]
                and (not _is_substep(old, first) or _share_code_span(old, first, second))
            ):
                titles = [
                    format_quotation(new, new.text[block.start : block.end].strip("#* ")) for block in (moved, anchor)
                ]
                old_span = old.span(first.start, max(second.end, _find_section_end(old, second)))
                detail = f"{titles[0]} now follows {titles[1]}"
                yield Change(
                    "step-reordered", "moved", detail, new.span(moved.start, moved.end), old_span, is_fallback=True
                )
                break


def _is_substep(document: Document, block: Block) -> bool:
    """Return whether `block` is a bullet with a code span, under a numbered item."""
    is_nested = (
        bool(block.marker)
        and block.marker != "number"
        and block.lead_in is not None
        and block.lead_in.marker == "number"
    )
    return is_nested and "`" in document.text[block.start : block.end]


def _share_code_span(document: Document, first: Block, second: Block) -> bool:
    """Return whether two bullets name the same thing. Their order is otherwise arbitrary."""
    one, other = (list_cues("`[^`]+`", document.text[block.start : block.end]) for block in (first, second))
    return not set(one).isdisjoint(other)


def _find_section_end(document: Document, block: Block) -> int:
    return next((item.end for item in document.facts.headings if block.start <= item.start < block.end), block.end)


def _group_steps(document: Document) -> list[list[Block]]:
    """Return the numbered headings under each heading, and the items of each numbered list that is no list of rules."""
    groups: defaultdict[object, list[Block]] = defaultdict(list)
    for block in document.blocks:
        titles = (document.text[title.start : title.end] for title in (block.lead_in, block.heading) if title)
        titles = (title for title in titles if not has_wording(r"^\W*<condition>", title))
        is_step = (
            block.marker == "number"
            or _is_substep(document, block)
            or (block.kind == "heading" and has_wording(_STEP_TITLE, document.text[block.start : block.end]))
        )
        unordered = "<summary_title>|<precondition_title>|<prohibition_title>|<pointer_title>|<choice>|\\boptions\\b"
        if is_step and not any(
            has_wording(unordered, title) and not has_wording("order|顺序", title) for title in titles
        ):
            groups[block.kind, block.lead_in, block.heading].append(block)
    return list(groups.values())
