"""The entities, tokens and parses of one file's blocks, each computed on first use."""

from functools import cached_property
from itertools import chain

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt.clause import ParsedSentence, parse_sentence
from packlint.frontends.prompt.entities import Entity, extract_entities
from packlint.frontends.prompt.tokenizer import (
    COLON,
    Sentence,
    Token,
    tokenize_block,
)
from packlint.syntax.markdown import Block

_OPENING_QUOTE = compile_lazily(r'(?<![^\s*>:(_：])"(?:[A-Za-z][^\s`]* |[^\s`"]{0,8}[\u4e00-\u9fff])')
_QUESTION_REST = compile_lazily(r"\s{0,20}(?:```(?!bash|z?sh)\w*\n[^`]{0,300}|(?![\s`]{3})[^\n]{0,300})")
_SHELL_FENCE = compile_lazily(r"```(?:bash|z?sh|shell|console)(\n[^`]*+)")
_FIRST_WORD = compile_lazily(r"\n[ \t]*+(?:\$ )?([a-z][\w-]++) (?!=)")
_SHELL_KEYWORDS = frozenset(("if", "then", "elif", "else", "for", "while", "until", "do", "done", "case", "exit"))
_MAX_QUESTION_LENGTH = 400  # characters


class ParsedText:
    """One file's text, with the entities, tokens and parses of each block computed on first use."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._entities: dict[Block, list[Entity]] = {}
        self._sentences: dict[Block, list[Sentence]] = {}
        self._tokens: dict[Block, list[Token]] = {}
        self._parses: dict[Token, ParsedSentence] = {}  # by the first token of the sentence

    @cached_property
    def fenced_programs(self) -> frozenset[str]:
        """The first word of each line that has arguments, in the shell fences of the file."""
        return frozenset(_FIRST_WORD.findall("".join(_SHELL_FENCE.findall(self.text)))) - _SHELL_KEYWORDS

    def get_entities(self, block: Block) -> list[Entity]:
        if block not in self._entities:
            self._entities[block] = extract_entities(self.text, block)
        return self._entities[block]

    def get_sentences(self, block: Block) -> list[Sentence]:
        if block not in self._sentences:
            self._sentences[block] = tokenize_block(self.text, block, self.get_entities(block))
        return self._sentences[block]

    def get_tokens(self, block: Block) -> list[Token]:
        if block not in self._tokens:
            sentences = self.get_sentences(block)
            self._tokens[block] = sentences[0] if len(sentences) == 1 else [*chain.from_iterable(sentences)]
        return self._tokens[block]

    def get_parse(self, sentence: Sentence) -> ParsedSentence:
        if sentence[0] not in self._parses:
            self._parses[sentence[0]] = parse_sentence(sentence)
        return self._parses[sentence[0]]

    def get_question_text(self, sentence: Sentence) -> str:
        """Return `sentence`, extended to the end of a quotation that it opens or introduces with a colon."""
        start, end = sentence[0].start, sentence[-1].end
        is_open = sentence[-1].cue == COLON or self.text.count('"', start, end) % 2
        rest = _QUESTION_REST.match(self.text, end) if is_open else None
        return " ".join(self.text[start : rest.end() if rest else end].split())[:_MAX_QUESTION_LENGTH]

    def is_in_straight_quotes(self, block: Block, offset: int) -> bool:
        """Return True if `offset` is inside a quotation of several words, such as `Say "run it again"`."""
        quote = self.text.rfind('"', max(block.start, offset - _MAX_QUESTION_LENGTH), offset)
        if quote < 0 or not _OPENING_QUOTE.match(self.text, quote, offset):
            return False
        return (
            self.text.count("`", quote, offset) % 2 == 0
            and self.text.find('"', offset, min(block.end, offset + _MAX_QUESTION_LENGTH)) > 0
        )

    def get_source_text(self, tokens: list[Token]) -> str:
        return " ".join(self.text[tokens[0].start : tokens[-1].end].split())[:120] if tokens else ""

    def is_quoted(self, start: int, offset: int) -> bool:
        """Return True if `offset` is inside a quotation that opens at or after `start`, such as a message for the
        user.
        """
        rfind = self.text.rfind
        return any(rfind(opener, start, offset) > rfind(closer, start, offset) for opener, closer in ("“”", "「」"))

    def get_question_condition(self, sentence: Sentence) -> str:
        """Return the text of `sentence` if it is a question, as in "Need a chart? Read X.", or else ""."""
        return self.get_source_text(sentence) if self.text.startswith(("?", "？"), sentence[-1].end) else ""
