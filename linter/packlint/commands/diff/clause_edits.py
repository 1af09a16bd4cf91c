"""Reduces the edits of a package to the clauses that they remove and add.

A clause that both revisions have, in the same passage or moved, says nothing about what an edit changes.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby

from packlint.analysis.paraphrases import (
    find_block,
    find_section,
    list_cues,
    list_hidden_ranges,
    list_sentences,
    mask_code,
    normalize_wording,
)
from packlint.commands.diff.change import Change
from packlint.commands.diff.sentence_edits import Passage, collect_terms, iter_edits, list_words
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.pairing import Pairing
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document, find_enclosing_fence
from packlint.syntax.markdown import Block

_MIN_MOVED_COVERAGE = 0.4  # of the terms of a sentence, in the text that another edit adds
_MIN_MOVED_WORD_COUNT = 5  # a shorter clause, such as "stop", recurs by chance
_MAX_RELATED_EDITS = 4
_MAX_INDEXED_EDITS = 20  # a term that more edits add identifies none of them
_MAX_PARTIAL_CLAUSE_COUNT = 5
_MIN_OPENING_LENGTH = 4  # words
_MAX_GAP_LENGTH = 80  # characters
_MAX_JOINING_WORD_COUNT = 3
_MAX_SIBLING_DISTANCE = 8  # edits
_MAX_ALIGNED_WORD_COUNT = 400
_CLAUSE = compile_lazily(r"[^\s,;:()，；：（）—|→](?:(?!->)[^,;:()，；：（）—|→])*[,;:，；：]?")
_CODE_LINE_CLAUSE = compile_lazily(r"#.*|\S(?:(?!\s#\s).)*")
_QUOTATION_OR_OPTION = compile_lazily(r'"[^"\n]*"|“[^”]*”|「[^」]*」|--[a-z][\w-]*')
_CODE_SPAN = compile_lazily(r"`([^`]+)`")
_CUE_IN_CODE = compile_lazily(r"`(AskUserQuestion|STOP|HALT)`")


@dataclass(eq=False)
class Clause:
    """Part of a sentence between punctuation marks, or a line of code."""

    document: Document
    start: int
    end: int
    sentence: OffsetRange
    block: Block
    text: str
    prose: str  # `text` in lowercase, with its code spans masked
    unquoted: str  # `prose` with its quotations and options masked
    counterpart: Clause | None = None  # the same clause in the other revision
    has_moved: bool = False  # `counterpart` is in another edit

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(word[0] for word in list_words(self.text))

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for clauses that differ only in case, spacing and the punctuation of their prose."""
        code = [self.text] if self.block.kind == "fence" else self.code_spans
        return (*self.words, *(" ".join(text.split()) for text in code))

    @cached_property
    def code_spans(self) -> list[str]:
        return _CODE_SPAN.findall(self.text)

    @property
    def terms(self) -> frozenset[str]:
        return collect_terms(self.text)

    @cached_property
    def is_command(self) -> bool:
        """True for a line of a shell block, other than a comment."""
        fence = find_enclosing_fence(self.document, self.start)
        return bool(fence and fence.is_shell) and not self.text.startswith("#")

    @property
    def span(self) -> Span:
        return self.document.span(self.start, self.end)

    @property
    def sentence_text(self) -> str:
        return " ".join(self.document.text[slice(*self.sentence)].replace("**", "").split())

    @property
    def titles(self) -> list[str]:
        """The lead-in, the table header and the heading above this clause, with their code spans masked."""
        blocks = (self.block.lead_in, self.block.header, self.block.heading)
        return [mask_code(self.document.text[block.start : block.end]) for block in blocks if block]


@dataclass(eq=False)
class ClauseEdit:
    """A replaced passage and its replacement. `before` is None in a new file, and `after` in a deleted one."""

    before: Passage | None
    after: Passage | None
    old_clauses: list[Clause]
    new_clauses: list[Clause]
    siblings: list[ClauseEdit] = field(default_factory=list)  # the nearest edits of its section, itself included

    @cached_property
    def removed(self) -> list[Clause]:
        return [clause for clause in self.old_clauses if not clause.counterpart]

    @cached_property
    def added(self) -> list[Clause]:
        return [clause for clause in self.new_clauses if not clause.counterpart]

    @cached_property
    def old_terms(self) -> frozenset[str]:
        return collect_clause_terms(self.old_clauses)

    @cached_property
    def new_terms(self) -> frozenset[str]:
        return collect_clause_terms(self.new_clauses)

    @cached_property
    def lost_terms(self) -> frozenset[str]:
        return collect_clause_terms(self.removed) - self.new_terms

    @cached_property
    def gained_terms(self) -> frozenset[str]:
        return collect_clause_terms(self.added) - self.old_terms

    @cached_property
    def old_words(self) -> list[str]:
        return [word for clause in self.old_clauses for word in clause.words]

    @cached_property
    def new_words(self) -> list[str]:
        return [word for clause in self.new_clauses for word in clause.words]

    @property
    def is_alignable(self) -> bool:
        return len(self.old_words) + len(self.new_words) <= _MAX_ALIGNED_WORD_COUNT

    @cached_property
    def hunks(self) -> list[tuple[str, int, int, int, int]]:
        """The opcode of each run of words that the edit changes. It is empty if the passage is too long to align."""
        if not self.is_alignable:
            return []
        opcodes = SequenceMatcher(None, self.old_words, self.new_words, autojunk=False).get_opcodes()
        return [opcode for opcode in opcodes if opcode[0] != "equal"]

    @cached_property
    def old_prose(self) -> str:
        return join_prose(self.removed)

    @cached_property
    def new_prose(self) -> str:
        return join_prose(self.added)

    @cached_property
    def is_deletion(self) -> bool:
        """True if the edit adds no more than a term and a few words, such as those that join the remaining clauses."""
        old, new = (Counter(word for clause in side for word in clause.words) for side in (self.removed, self.added))
        new_words = [word for word in (new - old).elements() if not word.isdigit()]
        gained = measure_terms(self.gained_terms)
        is_substitution = gained >= max(measure_terms(self.lost_terms), 1) and bool(self.lost_terms)
        is_substitution |= any(cue not in self.old_prose for cue in list_cues("<requirement>", self.new_prose))
        return gained <= 1 and not is_substitution and measure_terms(new_words) <= _MAX_JOINING_WORD_COUNT

    @cached_property
    def is_insertion(self) -> bool:
        """True if the edit keeps most terms, and gains at least twice as many as it loses."""
        lost, gained = measure_terms(self.lost_terms), measure_terms(self.gained_terms)
        return 3 * lost <= measure_terms(self.old_terms) and gained >= max(2 * lost, 0.5)

    @cached_property
    def is_partial(self) -> bool:
        """True if the edit replaces a few clauses, and keeps the opening or another clause of their sentence.

        A change of meaning tends to leave the condition as it is, and a rewording to restate the whole sentence.
        """
        if len(self.removed) > _MAX_PARTIAL_CLAUSE_COUNT:
            return False
        openings = {
            clause.words[:_MIN_OPENING_LENGTH] for clause in self.added if len(clause.words) >= _MIN_OPENING_LENGTH
        }
        return any(
            (clause.counterpart and not clause.has_moved and len(clause.words) > 1)
            or clause.words[:_MIN_OPENING_LENGTH] in openings
            for sentence in group_by_sentence(self.old_clauses)
            if not all(clause.counterpart for clause in sentence)
            for clause in sentence
        )

    @property
    def new_span(self) -> Span:
        assert self.after
        return self.after.document.span(self.after.offset, self.after.offset)


def collect_clause_terms(clauses: Iterable[Clause]) -> frozenset[str]:
    return frozenset().union(*(clause.terms for clause in clauses))


def measure_terms(terms: Iterable[str]) -> float:
    """Return the approximate number of words in `terms`. A Chinese word is in about two pairs of characters."""
    return sum(1 if term.isascii() else 0.5 for term in terms)


def group_by_sentence(clauses: Iterable[Clause]) -> Iterator[list[Clause]]:
    return (list(group) for _, group in groupby(clauses, lambda clause: (clause.document, clause.sentence)))


def join_prose(clauses: Iterable[Clause]) -> str:
    """Return the prose of `clauses`, separated so that no cue and no negation reaches from one to the next."""
    return " ; ".join(clause.prose for clause in clauses)


class PackageEdits:
    def __init__(self, documents: Iterable[tuple[Document | None, Document | None]]) -> None:
        self.edits = [edit for old, new in documents for edit in _iter_document_edits(old, new)]
        sections: defaultdict[object, list[ClauseEdit]] = defaultdict(list)
        self._edits_by_document: defaultdict[Document, list[tuple[Passage, ClauseEdit]]] = defaultdict(list)
        self._documents: dict[tuple[str, bool], Document] = {}  # by path, and whether it is the old revision
        for edit in self.edits:
            _pair_clauses(edit.old_clauses, edit.new_clauses, is_move=False)
            side = edit.before or edit.after
            assert side
            sections[side.document, find_section(side.document, side.offset)].append(edit)
            for passage in filter(None, (edit.before, edit.after)):
                self._edits_by_document[passage.document].append((passage, edit))
                self._documents[passage.document.path, passage is edit.before] = passage.document
        for section in sections.values():
            for index, edit in enumerate(section):
                edit.siblings = section[max(index - _MAX_SIBLING_DISTANCE, 0) : index + _MAX_SIBLING_DISTANCE + 1]
        old_clauses = [clause for edit in self.edits for clause in edit.old_clauses]
        new_clauses = [clause for edit in self.edits for clause in edit.new_clauses]
        _pair_moved_sentences(old_clauses, new_clauses)
        _pair_clauses(old_clauses, new_clauses, is_move=True)

    def __iter__(self) -> Iterator[ClauseEdit]:
        """Yield the edits of the files that both revisions have."""
        return (edit for edit in self.edits if edit.before and edit.after)

    def find_edit(self, document: Document, offset: int) -> ClauseEdit | None:
        """Return the edit that has `offset` of `document`, which may be of either revision."""
        entries = self._edits_by_document.get(document, [])
        index = bisect_right(entries, offset, key=lambda entry: entry[0].offset) - 1
        return entries[index][1] if index >= 0 and offset < entries[index][0].end else None

    def list_edits_of(self, change: Change) -> list[ClauseEdit]:
        """Return the edits in which the old and the new span of `change` start, in that order."""
        spans = ((change.old_span, True), (change.span, False))
        starts = ((self._documents.get((span.path, is_old)), span.start) for span, is_old in spans if span)
        return list(filter(None, (self.find_edit(document, start) for document, start in starts if document)))

    def iter_added_clauses(self, document: Document, start: int, end: int) -> Iterator[tuple[ClauseEdit, Clause]]:
        """Yield each added clause of `document` that overlaps the range from `start` to `end`, with its edit."""
        entries = self._edits_by_document.get(document, [])
        first = bisect_right(entries, start, key=lambda entry: entry[0].end)
        for _, edit in entries[first : bisect_left(entries, end, key=lambda entry: entry[0].offset)]:
            index = bisect_right(edit.added, start, key=lambda clause: clause.end)
            last = bisect_left(edit.added, end, key=lambda clause: clause.start)
            yield from ((edit, clause) for clause in edit.added[index:last])

    def list_destinations(self, edit: ClauseEdit, clauses: list[Clause]) -> list[ClauseEdit]:
        """Return the other edits to which the old `clauses` of `edit` may have moved, in other words."""
        return _list_related_edits(edit, clauses, self._edits_by_added_term)

    def list_sources(self, edit: ClauseEdit, clauses: list[Clause]) -> list[ClauseEdit]:
        """Return the other edits from which the new `clauses` of `edit` may have moved, in other words."""
        return _list_related_edits(edit, clauses, self._edits_by_removed_term)

    @cached_property
    def _edits_by_added_term(self) -> dict[str, list[ClauseEdit]]:
        return _index_edits((edit, _collect_unpaired_terms(edit.new_clauses)) for edit in self.edits)

    @cached_property
    def _edits_by_removed_term(self) -> dict[str, list[ClauseEdit]]:
        return _index_edits((edit, _collect_unpaired_terms(edit.old_clauses)) for edit in self.edits)


def _collect_unpaired_terms(clauses: list[Clause]) -> frozenset[str]:
    """Return the terms and the code spans of those `clauses` that the other side of their edit lacks."""
    unpaired = [clause for clause in clauses if clause.has_moved or not clause.counterpart]
    return collect_clause_terms(unpaired).union(*map(_quote_code_spans, unpaired))


def _quote_code_spans(clause: Clause) -> list[str]:
    return [f"`{code}`" for code in clause.code_spans]


def _index_edits(entries: Iterable[tuple[ClauseEdit, frozenset[str]]]) -> dict[str, list[ClauseEdit]]:
    index: dict[str, list[ClauseEdit]] = {}
    for edit, terms in entries:
        for term in terms:
            index.setdefault(term, []).append(edit)
    return index


def _list_related_edits(
    edit: ClauseEdit, clauses: list[Clause], index: dict[str, list[ClauseEdit]]
) -> list[ClauseEdit]:
    """Return the other edits in `index` that have many of the terms of `clauses`, or one of their code spans."""
    terms = collect_clause_terms(clauses)
    counts = Counter(other for term in sorted(terms) for other in index.get(term, [])[:_MAX_INDEXED_EDITS])
    related = [
        other for other, count in counts.most_common(_MAX_RELATED_EDITS) if count >= _MIN_MOVED_COVERAGE * len(terms)
    ]
    code_spans = (code for clause in clauses for code in _quote_code_spans(clause))
    related += (other for code in code_spans for other in index.get(code, [])[:_MAX_RELATED_EDITS])
    return [other for other in dict.fromkeys(related) if other is not edit]


def _pair_clauses(old: list[Clause], new: list[Clause], *, is_move: bool) -> None:
    """Set the `counterpart` of each unpaired clause that has an equal one on the other side."""
    unpaired: defaultdict[tuple[str, ...], deque[Clause]] = defaultdict(deque)
    for clause in new:
        if not clause.counterpart and (not is_move or len(clause.words) >= _MIN_MOVED_WORD_COUNT):
            unpaired[clause.key].append(clause)
    for clause in old:
        if not clause.counterpart and (equal := unpaired.get(clause.key)):
            _link_clauses(clause, equal.popleft(), is_move=is_move)


def _pair_moved_sentences(old: list[Clause], new: list[Clause]) -> None:
    """Pair the clauses of each sentence that is removed whole and added whole, however short they are."""
    removed, added = (
        [tuple(group) for group in group_by_sentence(side) if not any(clause.counterpart for clause in group)]
        for side in (old, new)
    )
    pairing = Pairing(removed, added)
    pairing.pair_by_key(lambda sentence: tuple(clause.key for clause in sentence))
    for before, after in pairing.pairs.items():
        for one, other in zip(before, after, strict=True):
            _link_clauses(one, other, is_move=True)


def _link_clauses(old: Clause, new: Clause, *, is_move: bool) -> None:
    old.counterpart, new.counterpart = new, old
    old.has_moved = new.has_moved = is_move


def _iter_document_edits(old: Document | None, new: Document | None) -> Iterator[ClauseEdit]:
    passages: Iterable[tuple[Passage | None, Passage | None]]
    if old and new:
        passages = _join_neighbours(iter_edits(old, new))
    else:
        before, after = (Passage(side, 0, list_sentences(side)) if side else None for side in (old, new))
        passages = [(before, after)]
    for before, after in passages:
        yield ClauseEdit(before, after, list_clauses(before) if before else [], list_clauses(after) if after else [])


def _join_neighbours(edits: Iterable[tuple[Passage, Passage]]) -> list[tuple[Passage, Passage]]:
    """Join each deletion or insertion to a replacement one short sentence away, which the alignment has split."""
    joined: list[tuple[Passage, Passage]] = []
    for edit in edits:
        gap = edit[0].document.text[joined[-1][0].end : edit[0].offset] if joined else ""
        is_one_sided = bool(joined) and sum(not side.sentences for side in (*joined[-1], *edit)) == 1
        if is_one_sided and len(gap) <= _MAX_GAP_LENGTH and "#" not in gap:
            before, after = map(_join_passages, joined.pop(), edit, strict=True)
            edit = before, after
        joined.append(edit)
    return joined


def _join_passages(first: Passage, second: Passage) -> Passage:
    sentences = list_sentences(first.document)
    start, end = (bisect_left(sentences, (offset,)) for offset in (first.offset, second.end))
    return Passage(first.document, sentences[start][0], sentences[start:end])


@once
def _get_live_text(document: Document) -> str:
    """Return the text of `document` with spaces for its inline comments and its struck-out text."""
    parts: list[str] = []
    offset = 0
    for start, end in sorted(list_hidden_ranges(document)):
        if start >= offset:
            parts += (document.text[offset:start], " " * (end - start))
            offset = end
    return "".join(parts) + document.text[offset:]


def list_clauses(passage: Passage) -> list[Clause]:
    document, clauses = passage.document, []
    for start, end in passage.sentences:
        sentence, block = _get_live_text(document)[start:end], find_block(document, start)
        prose = normalize_wording(mask_code(_CUE_IN_CODE.sub(r" \1 ", sentence).replace("\n", " ")))
        unquoted = _QUOTATION_OR_OPTION.sub(lambda match: "_" * len(match[0]), prose)
        for match in (_CODE_LINE_CLAUSE if block.kind == "fence" else _CLAUSE).finditer(prose):
            first, last = match.span()
            texts = sentence[first:last], match[0], unquoted[first:last]
            clauses.append(Clause(document, start + first, start + last, (start, end), block, *texts))
    return [clause for clause in clauses if clause.words]
