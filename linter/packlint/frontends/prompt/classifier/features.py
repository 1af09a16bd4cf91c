"""Describes an operand to the classifier: what the grammar made of it, the words around it, and its own form.

A feature is a string `slot:value`. Features come only from the operand's sentence, block, lead-ins, headings and
table row, so an edit elsewhere in the file never changes a reading.
"""

from functools import lru_cache

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.entities import EntityKind, is_known_command, is_query_command
from packlint.frontends.prompt.lexicon import PHRASE_TRIE, fold_text
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.tokenizer import Token
from packlint.ir.facts import ACTIVE_MODALITIES
from packlint.ir.instruction import Instruction

# An English word, or each pair of adjacent Chinese characters.
_TERM = compile_lazily(r"(?=([a-z]{2,20}|[\u4e00-\u9fff]{2}))(?:[a-z]++|.)")
_CODE_SPAN = compile_lazily(r"`[^`]*+`")
_PLACEHOLDER = compile_lazily(r"[<{$]")
_LEFT_WINDOW, _RIGHT_WINDOW = 10, 6  # tokens
_MAX_TITLE_LENGTH = 80  # characters
_MAX_TITLE_TERMS = 10


def extract_features(operand: Operand, token: Token, readings: list[Instruction]) -> set[str]:
    """Return the features of `token`, a member of `operand`. `readings` are the grammar's instructions for it."""
    mood = operand.clause.subject.mood if operand.clause else "inherited" if operand.is_inherited else "none"
    has_verb = mood == "imperative"
    return {
        "bias",
        *_list_reading_features(readings),
        *_list_clause_features(operand, mood),
        *_list_window_features(operand),
        *_list_block_features(operand, has_verb),
        *_list_form_features(operand, token, has_verb),
    }


def _list_reading_features(readings: list[Instruction]) -> list[str]:
    features = []
    for reading in readings:
        is_active = reading.modality in ACTIVE_MODALITIES
        verdict = ("certain" if reading.is_certain else "doubtful") if is_active else "inactive"
        slot, cues = reading.operation.type, reading.evidence.cues
        features += [f"{slot}:{verdict}", f"{slot}:={'+'.join(cues)}", *[f"{slot}:{cue}" for cue in cues]]
    return features or ["no_reading"]


def _list_clause_features(operand: Operand, mood: str) -> list[str]:
    frame, role, block = operand.frame, operand.role, operand.block_state.block
    verb = operand.verb.text if operand.verb else ""
    position = block.marker or block.kind
    clauses = operand.block_state.parsed_text.get_parse(operand.sentence).clauses
    return [
        f"frame:{frame} {role}",
        f"frame:{frame} {mood}",
        f"verb:{verb}",
        f"verb:{verb} {role}",
        f"mood:{mood}",
        f"role:{role} {min(operand.distance, 4)}",
        f"distance:{min(len(operand.between) // 2, 6)} {operand.clause is not None}",
        f"separator:{operand.separator}",
        f"position:{position}",
        f"position:{position} {mood} {operand.is_block_initial}",
        f"position:{position} {any(clause.is_imperative for clause in clauses[:4])}",
        f"members:{min(len(operand.group.members), 4)}",
        f"length:{len(operand.sentence).bit_length()}",
    ]


def _list_words(tokens: list[Token]) -> list[str]:
    return [token.cue if token.entity else token.text for token in tokens]


def _list_window_features(operand: Operand) -> list[str]:
    sentence, group = operand.sentence, operand.group
    before = sentence[max(group.first - _LEFT_WINDOW, 0) : group.first]
    after = operand.get_following_tokens(_RIGHT_WINDOW)
    left, right = ["^", "^", *_list_words(before)], [*_list_words(after), "$", "$"]
    next_cue = after[0].cue if after else "$"
    return [
        f"previous:{left[-1]}",
        f"previous:{left[-2]} {left[-1]}",
        f"next:{right[0]}",
        f"next:{right[0]} {right[1]}",
        f"previous_cue:{operand.previous_cue}",
        f"next_cue:{next_cue}",
        f"cues:{operand.previous_cue} {next_cue}",
        f"first:{_list_words(sentence[:1])[0]}",
        f"first_cue:{sentence[0].cue}",
        f"last_cue:{sentence[-1].cue}",
        f"depth:{group.members[0].depth > 0}",
        *[f"left:{word}" for word in left[2:]],
        *[f"right:{word}" for word in right[:-2]],
        *[f"left_cue:{token.cue}" for token in before if token.cue],
        *[f"right_cue:{token.cue}" for token in after if token.cue],
    ]


@lru_cache(maxsize=4096)
def _list_title_features(slot: str, title: str) -> list[str]:
    """Return a feature for each of the last terms of `title`, and for the cue group of each term that has one."""
    features = []
    for term in _TERM.findall(fold_text(_CODE_SPAN.sub("", title)))[-_MAX_TITLE_TERMS:]:
        features.append(f"{slot}:{term}")
        entry = PHRASE_TRIE.get(term) if term.isascii() else PHRASE_TRIE.get(term[0], (None, {}))[1].get(term[1])
        if entry and entry[0]:
            features.append(f"{slot}_cue:{entry[0]}")
    return features


def _list_block_features(operand: Operand, has_verb: bool) -> list[str]:
    state, context = operand.block_state, operand.context
    block, text = state.block, state.parsed_text.text
    features = [
        f"modality:{context.modality}",
        f"inherited:{context.verb and context.verb.cue} {context.verb_is_heading} {operand.clause is not None}",
        f"context:{context.is_summary} {context.is_message} {context.noun}",
        f"block_length:{(block.end - block.start).bit_length()}",
        f"container:{block.lead_in and block.lead_in.marker} {text.endswith('> ', 0, block.start)}",
    ]
    heading = block.heading if block.heading and block.heading.level > 1 else None
    titles = (
        ("heading", heading),
        ("verbless_heading", None if has_verb else heading),
        ("lead_in", block.lead_in),
        ("column", state.column_title),
        ("section", heading.heading if heading and heading.level > 2 else None),
        ("outer_lead_in", block.lead_in and block.lead_in.lead_in),
    )
    for slot, title in titles:
        if title:
            features += _list_title_features(slot, text[max(title.start, title.end - _MAX_TITLE_LENGTH) : title.end])
    if block.kind == "cell":
        row_start = text.rfind("\n", 0, block.start) + 1
        features.append(f"column_index:{min(text.count('|', row_start, block.start), 4)}")
        features += _list_title_features("row", text[max(row_start, block.start - _MAX_TITLE_LENGTH) : block.start])
    sentence_start = operand.sentence[0].start
    opening = text[block.start : min(sentence_start, block.start + _MAX_TITLE_LENGTH // 2)]
    return [*features, *_list_title_features("opening", opening)] if len(opening) > 2 else features


def _list_form_features(operand: Operand, token: Token, has_verb: bool) -> list[str]:
    text = token.text
    features = [f"syntax:{token.syntax} {has_verb}"]
    if token.cue == EntityKind.PATH:
        directory, _, name = text.lower().rpartition("/")
        suffix = name.rpartition(".")[2]
        return [
            *features,
            f"suffix:{suffix}",
            f"suffix:{suffix} {has_verb} {bool(directory)}",
            f"name:{name}",
            f"parent:{directory.rpartition('/')[2]}",
            f"root:{directory.partition('/')[0]}",
            f"pattern:{bool(_PLACEHOLDER.search(name))} {bool(_PLACEHOLDER.search(directory))} {'*' in text}",
            *_list_title_features("path", text[-_MAX_TITLE_LENGTH:]),
        ]
    features.append(f"known:{is_known_command(text)} {has_verb}")
    if token.cue == EntityKind.COMMAND:
        words = text.split() or [""]
        return [
            *features,
            f"program:{words[0].rpartition('/')[2]}",
            f"program:{' '.join(words[:2])}",
            f"fenced:{words[0] in operand.block_state.parsed_text.fenced_programs}",
            f"query:{is_query_command(text)}",
            f"words:{min(len(words), 6)} {' -' in text}",
            f"pattern:{bool(_PLACEHOLDER.search(text))}",
        ]
    return [
        *features,
        f"shape:{text[0] in '/@'} {':' in text} {'-' in text} {text.islower()} {token.syntax}",
        f"slash:{text[0] == '/'} {operand.frame}",
        f"ending:{text[-2:]}",
        *_list_title_features("name", text[-_MAX_TITLE_LENGTH:]),
    ]
