"""Tests whether a step may be for another actor: advice, a message, a document's content or an automated job.

A cue of `addressees.ini` opens a scope, which lasts until a word returns to the model's own actions. The step is in
the scope if its sentence, or one of its lead-ins, ends without such a word.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    find_sentence_index,
    has_wording,
    list_cues,
    list_sentences,
    normalize_wording,
    remove_cues,
)
from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.context_resolver import is_quotation
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.prompt.lexicon import ACTION_FRAMES
from packlint.ir.facts import Effect
from packlint.project.document import Document
from packlint.syntax.markdown import Block

_CODE_SPAN = compile_lazily(r"`[^`]*(?:`|$)")
_ASIDE = compile_lazily(r'[(（][^()（）]*[)）]|"[^"]*"|“[^“”]*”')
_OPEN_ASIDE = compile_lazily(r"[(（][^()（）]*$")
_OPEN_QUOTATION = compile_lazily(r'(?:^|[:：])\s*"\w')
_STEP_NUMBER = compile_lazily(r"^[^:：]*\d\W+")
_FINAL_COLON = compile_lazily(r"[:：](?=[* ]*\r?\n)")
_COMMAND_NAME = compile_lazily(r"/(?:[a-z0-9-]+:)?([a-z0-9_-]+)")
_COMMA = compile_lazily(r"[,，]")
_STEP_TITLE = compile_lazily(r"\*\*[^*]+\*\*\s*[:：—–-]|\*\*[^*]+[:：]\*\*")
_SHORT_LABEL = compile_lazily(r"\W*(?:(?:[a-z0-9_.+]+\b\W*){1,4}|[\w /]{1,10}\W*)")
_ENUMERATED_LINE = compile_lazily(r"[\s>]*[(（]?\w[)）、.]")
_MAX_SENTENCE_LENGTH = 400  # characters
_MAX_TEXT_LENGTH = 2000  # characters, with code spans and asides
_MAX_RUN_DISTANCE = 200  # characters
_MAX_LEAD_INS = 12

# Each pair is the cue that opens a scope, and the cue that closes it.
_DELEGATION = ("<delegated_verb>", "<series_end>")
_SCOPES = (
    _DELEGATION,
    ("<user_subject>", "<series_end>"),
    ("<automation_subject>|<speech_verb>|<displayed_text>", "<phrase_end>"),
)


def may_be_for_other_actor(document: Document, effect: Effect) -> bool:
    """Return whether the sentence, lead-ins or table column of `effect` may give it to an actor but the model."""
    block = find_block(document, effect.start)
    if _is_in_message_column(document, block, effect.start):
        return True
    before, after = _split_sentence(document, effect)
    if block.kind == "row":
        before, after = before.rpartition("|")[2], after.partition("|")[0]
    if has_wording("<takeover>", f"{before} {after}"):
        return False
    if effect.type == "write" and has_wording(r"^\W*<displayed_text> <destination_preposition> _?$", before):
        return False  # "Output the instructions to `a.md`" displays nothing
    if _is_in_scope(before, [_DELEGATION]):
        return True
    if _is_run_later(document, block.end if block.kind == "fence" else effect.end):
        return False
    is_displayed = effect.type == "run" and _is_in_scope(before, [(r"<display_verb>\s*_?$", "<new_clause>")])
    if has_wording(r"^\s*<command_noun>", after):  # "Offer the exact `make` command"
        is_displayed |= _is_in_scope(f"{before} command", [("<displayed_text>$", "<phrase_end>")])
    if is_displayed or _is_in_scope(before, _SCOPES) or _is_offer(before, after) or _has_user_postscript(after):
        return True
    if _precedes_invocation(document, effect) or _continues_message(document, block, effect.start, before):
        return True
    scopes = [*_SCOPES]
    if not _has_write(document, block, effect):  # a command after "Add these lines to X:" may be the write itself
        scopes.append(("<document_content>", "<phrase_end>"))
    if block.kind != "fence":  # after "Show the user the diff:" or "The script does X:", a fence has the command for it
        scopes.append(("<presentation>|<program_subject>", "<phrase_end>"))
    for lead_in in _iter_lead_ins(document, block, effect.start):
        if has_wording("<takeover>", lead_in):
            return False
        if lead_in.count('"') % 2 and _OPEN_QUOTATION.search(lead_in):
            return True
        has_colon = lead_in.rstrip().endswith((":", "："))
        if _is_in_scope(lead_in, scopes if has_colon and not _orders_command(lead_in, effect) else (_DELEGATION,)):
            return True
    return False


def has_pronoun_subject(document: Document, offset: int, names: set[str]) -> bool:
    """Return whether the clause at `offset` opens its sentence with a pronoun for one of `names`, just mentioned."""
    start = (find_prose_sentence(document, offset) or (offset,))[0]
    if not has_wording(
        r"^\W*<agent_pronoun>(?!.*(?:<scope_end>|[,，]|<second_person>))", _normalize(document.text[start:offset])
    ):
        return False
    previous = list_sentences(document)[find_sentence_index(document, start - 1)]
    words = list_cues(r"[a-z][a-z0-9_-]+", document.text[slice(*previous)])
    return find_block(document, start).start <= previous[0] < start and not names.isdisjoint(words)


def _orders_command(lead_in: str, effect: Effect) -> bool:
    """Return whether `lead_in` opens with an order for `effect` itself: "Push the branch; CI will deploy it:"."""
    command = " ".join(effect.argv[:2])
    verbs = [verb for verb, frames in ACTION_FRAMES.items() if any(frame.command == command for frame in frames)]
    verbs += [*filter(str.isalpha, effect.argv[1:2]), *["publish"] * (command == "git push")]
    opening = compile_cues("<opening_verbs>").match(lead_in)
    has_verb = opening is not None and not set(verbs).isdisjoint(opening[0].replace(",", " ").split())
    has_chinese_verb = any(not verb.isascii() and lead_in.startswith(verb) for verb in verbs)
    is_order = has_verb or has_chinese_verb or has_wording(r"^\W*<execution_verb> <forward_reference>", lead_in)
    return is_order and not has_wording("<failure>.*[,;，；—]|<condition>|<temporal_clause_end>", lead_in)


def _has_write(document: Document, block: Block, effect: Effect) -> bool:
    """Return whether `effect` is a write, or is in a code block that has one."""
    effects = document.facts.possible
    first, last = (bisect_left(effects, offset, key=lambda other: other.start) for offset in (block.start, block.end))
    return any(other.type == "write" for other in (effects[first:last] if block.kind == "fence" else [effect]))


def _normalize(text: str) -> str:
    """Return `text` in the lexicon's spelling, with `_` for each code span and without closed asides and quotations."""
    words = _ASIDE.sub(" ", _CODE_SPAN.sub("_", text[-_MAX_TEXT_LENGTH:]))
    return remove_cues("<refused_takeover>|[,，]?\\s*<final_halt>", words[-_MAX_SENTENCE_LENGTH:]).lstrip()


def _is_in_scope(text: str, scopes: Sequence[tuple[str, str]]) -> bool:
    """Return whether `text` opens one of `scopes` at the start of a clause, and does not close it."""
    text = _OPEN_ASIDE.sub(lambda aside: _COMMA.sub(" ", aside[0]), text)
    return any(
        not has_wording(closer, text[match.end() :])
        and has_wording("<main_clause_start>", text[: match.start()])
        and not has_wording(r"<negation>[\w ]{0,8}$|<dispensation>$", text[: match.start()])
        for opener, closer in scopes
        for match in compile_cues(opener).finditer(text)
    )


def _split_sentence(document: Document, effect: Effect) -> tuple[str, str]:
    """Return the normalized words of the sentence before and after `effect`. Both are empty in a fence."""
    start, end = find_prose_sentence(document, effect.start) or (effect.start, effect.start)
    # In "**Suggest fixes**: write `a.md`", the title names the step that follows it.
    title = _STEP_TITLE.match(document.text, max(start - 2, find_block(document, start).start), effect.start)
    title = title or _STEP_TITLE.match(document.text, start, effect.start)
    if title and not has_wording("<other_actor_word>|<takeover>", title[0]):
        start = title.end()
    before, after = document.text[start : effect.start], document.text[effect.end : end]
    return _normalize(before), _normalize(after.partition("`")[2] if before.count("`") % 2 else after)


def _is_run_later(document: Document, offset: int) -> bool:
    """Return whether an order such as "Then run it" closely follows the command that ends at `offset`."""
    following = normalize_wording(document.text[offset : offset + _MAX_RUN_DISTANCE])
    return any(
        has_wording(r"<main_clause_start>|[.。]\s*$", following[: match.start()])
        and not _is_in_scope(_normalize(following[: match.start()]).rpartition(". ")[2], _SCOPES)
        for match in compile_cues("<later_run>").finditer(following)
    )


def _is_offer(before: str, after: str) -> bool:
    """Return whether the words `before` and `after` a step make it a question for the user: "Write `a.md` too?"."""
    return has_wording(r"^[^:：—→]*[?？]\W*$", after) and has_wording(r"^\W*(?:<offer>|(?:[a-z]+ )?\W*_?$)", before)


def _has_user_postscript(after: str) -> bool:
    """Return whether the words `after` a step give it to the user, as in "`make` is for the user to run"."""
    is_adjacent = has_wording(r"^[^,，]{0,30}<user_postscript>", after)
    return is_adjacent and not has_wording("<clause_conjunction>|<scope_end>", after)


def _precedes_invocation(document: Document, effect: Effect) -> bool:
    """Return whether `effect` is to be done "before running `/this-prompt`", when the model has not loaded it yet."""
    sentence = document.text[slice(*find_prose_sentence(document, effect.start) or (0, 0))]
    invocations = list_cues(r"<own_invocation>\W*/[\w:-]+", sentence)
    return any(document.name in _COMMAND_NAME.findall(invocation) for invocation in invocations)


def _continues_message(document: Document, block: Block, offset: int, before: str) -> bool:
    """Return whether `offset` is in the second sentence of an unquoted message: "Tell the user: it failed. Run X."."""
    start = (find_prose_sentence(document, offset) or (0,))[0]
    previous = _get_last_sentence(document, block.start, start) if start > block.start else ""
    is_continued = previous.endswith(".") and not has_wording(r"<scope_end>|<condition>|<action_verb>", before)
    return is_continued and _is_in_scope(previous, [("<message_label>", "<new_clause>")])


def is_only_listed(document: Document, effect: Effect) -> bool:
    """Return whether `effect` is outside fences and numbered steps, and no verb before it or in a lead-in orders it."""
    block = find_block(document, effect.start)
    if effect.is_stated or block.kind == "fence" or block.marker == "number":
        return False
    texts = (_normalize(document.text[block.start : effect.start]), *_iter_lead_ins(document, block, effect.start))
    return not any(has_wording("<step_verb>|<run_verb>|<action_verb>", text) for text in texts)


def _is_in_message_column(document: Document, block: Block, offset: int) -> bool:
    titles = block.header.cells if block.header else ()
    return any(
        cell.start <= offset < cell.end
        and has_wording(r"^\W*<message_column>\W*$", _normalize(document.text[title.start : title.end]))
        for title, cell in zip(titles, block.cells, strict=False)
    )


def _iter_lead_ins(document: Document, block: Block, offset: int) -> Iterator[str]:
    """Yield the normalized last sentence of each text that introduces `offset` in `block`, innermost first."""
    text = document.text
    line_start = text.rfind("\n", block.start, offset)
    if block.kind == "paragraph" and line_start > 0 and _ENUMERATED_LINE.match(text, line_start):
        colons = [match.end() for match in _FINAL_COLON.finditer(text, block.start, offset)]
        yield _get_last_sentence(document, block.start, max(colons, default=block.start))
    current = block
    for _ in range(_MAX_LEAD_INS):
        if not (lead_in := _find_lead_in(document, current)):
            break
        yield _get_last_sentence(document, lead_in.start, lead_in.end)
        current = lead_in
    if heading := current.heading:
        title = _normalize(_STEP_NUMBER.sub("", text[heading.start : heading.end])).rstrip()
        # Numbered items under "Suggest fixes" are the model's own procedure.
        is_listed = current.marker == "bullet" or (current.marker and has_wording("<addressee>|<manual_label>", title))
        if is_listed or (current.kind == "fence" and current.previous is heading):
            yield f"{title}:"


def _get_last_sentence(document: Document, start: int, end: int) -> str:
    """Return the normalized last sentence from `start` to `end`. For "For example:", return the one before it."""
    end = start + len(document.text[start:end].rstrip("* \r\n"))
    sentence = find_prose_sentence(document, end - 1) if start < end else None
    words = _normalize(document.text[sentence[0] : end]) if sentence else ""
    if sentence and sentence[0] > start and has_wording(r"^<neutral_lead_in>\W*$", words):
        return _get_last_sentence(document, start, sentence[0]).rstrip(".。:：") + ":"
    if sentence and document.text[start : sentence[0]].rstrip().endswith((";", "；")):
        previous = find_prose_sentence(document, start + len(document.text[start : sentence[0]].rstrip()) - 1)
        return _normalize(document.text[previous[0] : end]) if previous else words
    return words


def _find_lead_in(document: Document, block: Block) -> Block | None:
    """Return the paragraph that introduces `block`: the one above a fence, quotation or label, or that of its list."""
    text, previous = document.text, block.previous
    if block.marker or block.kind == "row":
        return block.lead_in
    if is_quotation(text, block):
        previous = find_quotation_lead_in(document, block)
    elif _is_label(document, block):
        # The labels of several variants, such as "macOS:" and "Linux:", share the lead-in of the first.
        while previous and previous.kind == "fence" and previous.previous and _is_label(document, previous.previous):
            previous = previous.previous.previous
    elif block.kind != "fence" and not text.startswith(("`", '"', "“", "「"), block.start):
        return block.lead_in
    if not (previous and previous.kind == "paragraph" and previous.lead_in is block.lead_in):
        return block.lead_in
    has_colon = text[previous.start : previous.end].rstrip("* \r\n").endswith((":", "："))
    return previous if has_colon or block.kind == "fence" else block.lead_in


def find_quotation_lead_in(document: Document, block: Block) -> Block | None:
    """Return the block before the block quote that contains `block`."""
    lead_in = block.previous
    while lead_in and is_quotation(document.text, lead_in):
        lead_in = lead_in.previous
    return lead_in


def _is_label(document: Document, block: Block) -> bool:
    """Return whether `block` is a paragraph of a few words that orders nothing."""
    text = _normalize(document.text[block.start : block.end])
    is_short = block.kind == "paragraph" and not block.marker and len(text) < 40 and _SHORT_LABEL.fullmatch(text)
    return bool(is_short) and not has_wording("<step_verb>|<run_verb>|<scope_end>|<condition>|<action_verb>", text)
