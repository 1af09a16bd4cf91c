"""Splits prose into sentences of tokens: cue phrases, entities, punctuation and other words."""

from functools import cache
from itertools import pairwise

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.entities import Entity, EntityKind, get_tool_names
from packlint.frontends.prompt.lexicon import PHRASE_TRIE, PHRASES_BY_FEATURE, WORD_PATTERN, PhraseTrie, fold_text
from packlint.ir.instruction import SyntaxKind
from packlint.syntax.markdown import Block

FULL_STOP, SEMICOLON, COMMA, LIST_SEPARATOR, COLON, ARROW, DASH, OPEN_PAREN, CLOSE_PAREN = (
    ".",
    ";",
    ",",
    "、",
    ":",
    "→",
    "—",
    "(",
    ")",
)
_PUNCTUATION = frozendict(
    {
        **dict.fromkeys(".!?。！？", FULL_STOP),
        **dict.fromkeys(";；", SEMICOLON),
        **dict.fromkeys(",，", COMMA),
        **dict.fromkeys("、/", LIST_SEPARATOR),
        **dict.fromkeys(":：", COLON),
        **dict.fromkeys(("→", "->", "⇒", "➜"), ARROW),
        **dict.fromkeys(("—", "——", "–", "-", "--"), DASH),
        **dict.fromkeys("(（", OPEN_PAREN),
        **dict.fromkeys(")）", CLOSE_PAREN),
    }
)
_IGNORED_CHARACTERS = frozenset("_~>#[]\"'“”‘’\\|`├└│─\ufe0f")
_TOKEN_TRIE: PhraseTrie = {mark: (cue, {}) for mark, cue in _PUNCTUATION.items()} | PHRASE_TRIE
# A line that matches starts a new sentence, even if the previous line has no final punctuation.
_NEW_STATEMENT = compile_lazily(
    r"\n(?:(?<![,，、:：]\n)[ \t>]*+(?=\*\*|[^\x00-\x7f“（]|[-*] |\d+[.)] )|(?<=[`)*]\n)(?=[A-Z][a-z]))"
)
_JOINED_NAME = compile_lazily(r"[a-z][a-z0-9]*(?:[:-]+[a-z0-9]+)+")
ACTION_VERB_CUES = frozenset(
    ("read", "see", "follow", "search", "write", "store", "convert", "output", "input", "run", "call", "use")
)


class Token:
    __slots__ = ("cue", "depth", "end", "entity", "start", "text")

    def __init__(self, cue: str, text: str, start: int, end: int, entity: Entity | None = None) -> None:
        self.cue = cue  # a cue group, an `EntityKind`, a punctuation mark, or empty for any other word
        self.text = text
        self.start = start
        self.end = end
        self.entity = entity
        self.depth = 0  # the number of enclosing parentheses

    @property
    def is_chinese(self) -> bool:
        return "\u4e00" <= self.text[:1] <= "\u9fff"

    def has_feature(self, feature: str) -> bool:
        return (self.text.lower() if self.entity else self.text) in PHRASES_BY_FEATURE[feature]

    @property
    def syntax(self) -> SyntaxKind | None:
        return self.entity.syntax if self.entity else None

    def __repr__(self) -> str:
        return f"{self.text}/{self.cue}"


type Sentence = list[Token]
# Lookups within a sentence are quadratic, so a longer sentence is split.
_MAX_SENTENCE_TOKENS = 400
_MAX_SENTENCE_ENTITIES = 60
_SENTENCE_MARKS = frozenset((FULL_STOP, OPEN_PAREN))
_MAX_PHRASE_WORDS = 6
_COMPONENT_NOUNS = frozenset(("agent", "skill"))
# The cues of words that are also common names of components: "query", "review", "orchestrator".
_NAMEABLE_CUES = ACTION_VERB_CUES | {"other_verb", "main"}


def tokenize_block(text: str, block: Block, entities: list[Entity]) -> list[Sentence]:
    tokens: list[Token] = []
    offset = block.start
    for entity in entities:
        if offset < entity.start:
            _append_word_tokens(text, offset, entity.start, tokens)
            if offset == block.start and 0 < len(tokens) < 5 and text.endswith(".** ", offset, entity.start):
                tokens[-1].cue = COLON  # the full stop of a bold label: "**Output path.** `a.md`"
        tokens.append(_build_entity_token(entity))
        offset = entity.end
    if offset < block.end:
        _append_word_tokens(text, offset, block.end, tokens)
    return _split_sentences(tokens)


def _build_entity_token(entity: Entity) -> Token:
    if entity.kind == EntityKind.QUOTE and _JOINED_NAME.fullmatch(entity.value):
        entity = entity._replace(kind=EntityKind.NAME, syntax=SyntaxKind.QUOTED)
    return Token(entity.kind, entity.value, entity.start, entity.end, entity)


@cache
def _get_lowercase_tool_names() -> frozenset[str]:
    return frozenset(name.lower() for name in get_tool_names())


def _append_word_tokens(text: str, start: int, end: int, tokens: list[Token]) -> None:
    source = text[start:end]
    if source == " ":  # between adjacent entities, or at the edge of a cell
        return
    lowered = source.lower() if source.isascii() else fold_text(source)
    if "\n" in source:
        lowered = _insert_full_stops(text, start, lowered)
    lowered = lowered.replace("*", " ")  # emphasis does not split a phrase: "do **not**"
    words, tool_names = WORD_PATTERN.findall(lowered), _get_lowercase_tool_names()
    index = last = 0  # of the next word in `words`, and of the last word's end in `lowered`
    word_count, first_index = len(words), len(tokens)
    while index < word_count:  # the hottest loop
        word = words[index]
        first = lowered.find(word, last)
        last = first + len(word)
        index += 1
        cue: str | None = ""
        if word in _TOKEN_TRIE:
            cue, subtrie = _TOKEN_TRIE[word]
            if subtrie and index < word_count and words[index] in subtrie:
                cue, phrase_end = _match_longest_phrase(words, index - 1)
                for later in words[index:phrase_end]:
                    last = lowered.find(later, last) + len(later)
                word, index = lowered[first:last], phrase_end
                word = " ".join(word.split()) if word.isascii() else word.replace("  ", "")
            if cue in _COMPONENT_NOUNS and tokens and tokens[-1].text.isascii():
                _tag_noun_modifier(tokens, text)
        elif word in _IGNORED_CHARACTERS:
            continue
        elif "/" in word:
            cue = _find_alternative_verbs_cue(word)
        token = Token(cue or "", word, start + first, start + last)
        if (word in tool_names or "-" in word or ":" in word) and len(word) > 3 and word == words[index - 1]:
            _tag_bare_entity(token, source[first:last], words, index - 1)
        tokens.append(token)
    if not source.isascii():
        _tag_loanword_callees(tokens[first_index:], text)
    if " **" in source:
        _tag_bold_callees(tokens[first_index:], text)


def _is_bold_word(token: Token, text: str) -> bool:
    return text.startswith("**", token.end) and text.endswith("**", 0, token.start)


def _tag_noun_modifier(tokens: list[Token], text: str) -> None:
    """Tag the last of `tokens`, which "agent" or "skill" follows, as a name. A cue word needs markup or a verb."""
    word = tokens[-1]
    is_indefinite = len(tokens) > 1 and tokens[-2].text in ("a", "an")  # 'a "fresh" agent'
    if (
        word.cue == EntityKind.QUOTE
        and word.entity
        and word.text.isalpha()
        and word.text.islower()
        and not is_indefinite
    ):
        word.cue, word.entity = EntityKind.NAME, word.entity._replace(kind=EntityKind.NAME, syntax=SyntaxKind.QUOTED)
    elif not word.cue:
        _tag_plain_word_as_name(word, text)
    elif word.cue in _NAMEABLE_CUES and len(tokens) > 1:
        before = tokens[-2]
        if (before.is_chinese and before.cue in ("call", "use")) or (
            _is_bold_word(word, text) and (before.cue == "call" or before.text == "the")
        ):
            _tag_plain_word_as_name(word, text)


def _tag_bold_callees(tokens: list[Token], text: str) -> None:
    """Tag the bold word after a call verb as a name: "delegate to **planner**"."""
    for verb, word in pairwise(tokens):
        if verb.cue == "call" and (not word.cue or word.cue in _NAMEABLE_CUES) and _is_bold_word(word, text):
            _tag_plain_word_as_name(word, text)


def _tag_loanword_callees(tokens: list[Token], text: str) -> None:
    """Tag the English word after a Chinese call verb as a name: "派 reviewer 审查"."""
    for verb, word in pairwise(tokens):
        if verb.cue == "call" and verb.is_chinese and word.text.isascii() and word.cue in ("", "other_verb"):
            _tag_plain_word_as_name(word, text)


def _find_alternative_verbs_cue(word: str) -> str:
    """Return the cue of the first verb in a `word` such as "create/update", or "" if one of its parts is no verb."""
    cues = [PHRASE_TRIE[part][0] if part in PHRASE_TRIE else None for part in word.split("/")]
    return cues[0] or "" if all(cue in ACTION_VERB_CUES or cue == "other_verb" for cue in cues) else ""


def _tag_plain_word_as_name(token: Token, text: str) -> None:
    """Tag a word such as the one before "agent" as a name. Unless it is bold, only the linker can confirm it."""
    if token.text.replace("-", "").isalpha() and not token.has_feature("forward_reference"):
        syntax = SyntaxKind.BARE if _is_bold_word(token, text) else SyntaxKind.WORD
        token.text = text[token.start : token.end]
        token.cue, token.entity = (
            EntityKind.NAME,
            Entity(EntityKind.NAME, token.start, token.end, token.text, token.start, syntax),
        )


def _match_longest_phrase(words: list[str], start: int) -> tuple[str, int]:
    """Return the group and the end index of the longest cue phrase that starts at `words[start]`."""
    node, best = PHRASE_TRIE, ("", start + 1)
    for end, word in enumerate(words[start : start + _MAX_PHRASE_WORDS], start + 1):
        if word not in node:
            break
        group, node = node[word]
        if group is not None:
            best = group, end
    return best


def may_have_cue(text: str, cues: frozenset[str], features: tuple[str, ...]) -> bool:
    """Return False if no token of `text` has one of `cues` or `features`. It is faster than tokenizing `text`."""
    if not text.isascii():
        return True
    words = WORD_PATTERN.findall(text.lower())
    phrases = set(words)
    for index, word in enumerate(words):
        if word in PHRASE_TRIE:
            cue, end = _match_longest_phrase(words, index)
            if cue in cues:
                return True
            phrases.add(" ".join(words[index:end]))
    return not all(PHRASES_BY_FEATURE[feature].isdisjoint(phrases) for feature in features)


def _insert_full_stops(text: str, start: int, lowered: str) -> str:
    stops = [match.start() - start for match in _NEW_STATEMENT.finditer(text, start, start + len(lowered) + 3)]
    boundaries = [-1, *(offset for offset in stops if offset < len(lowered)), len(lowered)]
    return "。".join(lowered[before + 1 : offset] for before, offset in pairwise(boundaries)) if stops else lowered


def _tag_bare_entity(token: Token, source: str, words: list[str], index: int) -> None:
    if source in get_tool_names():
        is_compound = not source[1:].islower()
        is_unambiguous_tool = not token.cue and source in ("Bash", "Glob")
        is_unambiguous_tool |= source == "Grep" and index > 0 and words[index - 1].endswith(("use", "用"))
        if is_compound or is_unambiguous_tool or _match_longest_phrase(words, index + 1)[0] == "tool":
            token.text = source
            token.cue, token.entity = (
                EntityKind.TOOL,
                Entity(EntityKind.TOOL, token.start, token.end, source, token.start, SyntaxKind.BARE),
            )
    elif not token.cue and ("-" in source or ":" in source) and _JOINED_NAME.fullmatch(source):
        token.cue, token.entity = (
            EntityKind.NAME,
            Entity(EntityKind.NAME, token.start, token.end, source, token.start, SyntaxKind.BARE),
        )


def _split_sentences(tokens: list[Token]) -> list[Sentence]:
    sentences: list[Sentence] = []
    depth = start = entity_count = 0
    is_long = len(tokens) > _MAX_SENTENCE_TOKENS
    for index, token in enumerate(tokens):
        if not (depth or token.cue in _SENTENCE_MARKS or token.entity or is_long):
            continue
        cue = token.cue
        if depth:
            depth -= cue == CLOSE_PAREN
            token.depth = depth
            cue = token.cue = SEMICOLON if cue == FULL_STOP else cue
        if cue == OPEN_PAREN:
            depth += 1
        elif token.entity:
            entity_count += 1
        if cue == FULL_STOP or entity_count > _MAX_SENTENCE_ENTITIES or index - start > _MAX_SENTENCE_TOKENS:
            if start < index:
                sentences.append(tokens[start:index])
            start, entity_count = index + (cue == FULL_STOP), 0
    if start < len(tokens):
        sentences.append(tokens[start:])
    return sentences


def any_has_feature(tokens: list[Token], feature: str) -> bool:
    phrases = PHRASES_BY_FEATURE[feature]
    for token in tokens:  # noqa: SIM110  # `any` with a generator takes twice as long
        if (token.text.lower() if token.entity else token.text) in phrases:
            return True
    return False


def collect_cues(tokens: list[Token]) -> set[str]:
    return {token.cue for token in tokens}


def join_words(tokens: list[Token]) -> str:
    """Return the lowercase text of `tokens`, with a space before each word but a Chinese one."""
    return "".join([token.text if token.is_chinese else f" {token.text.lower()}" for token in tokens])
