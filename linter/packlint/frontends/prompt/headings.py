"""Computes the context that the title of a heading gives its section."""

from functools import lru_cache

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.block_context import BlockContext
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.parsed_text import ParsedText
from packlint.frontends.prompt.tokenizer import (
    ACTION_VERB_CUES,
    COLON,
    Token,
    any_has_feature,
    collect_cues,
    may_have_cue,
)
from packlint.ir.facts import ALWAYS, CONDITIONAL, EXAMPLE, FORBIDDEN, MENTIONED
from packlint.syntax.markdown import Block

# A title with none of these cues and features sets no context.
_TITLE_CUES = frozenset(("not", "bad", "goal", "example", "read", "see", "output", "input", "write", "if", "for"))
_TITLE_FEATURES = ("retired", "negative_label", "alternative")
# One of several alternative steps, such as "Step 5a: Solo mode".
_LETTERED_MODE = compile_lazily(
    r"(?i)(?:step |步骤 ?)?\d+\.?[a-z][\s.:：)—-]+((?:\w+ (?:mode|path|route)|\w{1,6}模式))\W*$"
)


@lru_cache(maxsize=8192)
def parse_heading_title(text: str) -> BlockContext:
    """Return the context that a heading with the title `text` sets. It is memoized because titles recur across
    files.
    """
    if mode := _LETTERED_MODE.match(text):
        return BlockContext(CONDITIONAL, mode[1], None, True)
    if not may_have_cue(text, _TITLE_CUES, _TITLE_FEATURES):
        return BlockContext()
    parsed_text = ParsedText(text)
    tokens = parsed_text.get_tokens(Block("heading", 0, len(text)))
    cues = collect_cues(tokens)
    title = _strip_numbering(tokens)
    if not title:
        return BlockContext()
    if title[0].has_feature("out_of_scope"):
        return BlockContext(MENTIONED)
    is_step = tokens[0].cue == "step"
    parenthetical = [token for token in title if token.depth]
    is_deprecated = any_has_feature(parenthetical, "retired") or (
        len(parenthetical) < 4 and [t.cue for t in parenthetical] == ["not", "run"]
    )
    if is_deprecated or _forbids_section(parenthetical):
        return BlockContext(FORBIDDEN)
    if not is_step and _is_negative_heading(title):
        return BlockContext(FORBIDDEN, has_remedies=any_has_feature(title, "mistake_noun"))
    words = [token for token in title if token.depth == 0 and token.text.isalnum()]
    if (
        words
        and not is_step
        and any_has_feature([words[0], words[-1]], "example_noun")
        and words[0].cue not in ACTION_VERB_CUES
    ):
        return BlockContext(EXAMPLE)
    if len(words) < 3 and "goal" in cues and not is_step:
        return BlockContext(is_summary=True)
    has_path = EntityKind.PATH in cues or "`" in text
    # In "Artifacts to analyze", the last verb governs the section.
    candidates = title[-1:] if [token.cue for token in title[-2:]] == ["to", "read"] else title
    verbs = (
        token
        for token in candidates
        if (token.cue in ("read", "see", "output", "input") and not token.depth)
        or (token.cue == "write" and token is title[0] and not has_path)
    )
    is_conditional = any(token.cue == "if" and not token.has_feature("weak_condition") for token in title)
    is_conditional |= title[0].cue == "for" or (
        title[0].has_feature("alternative") and len(title) > 1 and len(title[1].text) == 1 and title[1].text.isalnum()
    )
    if is_conditional and "always" not in cues:
        return BlockContext(CONDITIONAL, parsed_text.get_source_text(title), next(verbs, None), True)
    return BlockContext(ALWAYS, "", next(verbs, None), True)


def _strip_numbering(tokens: list[Token]) -> list[Token]:
    index = 0
    while index < len(tokens) and (tokens[index].cue in ("step", COLON, "、", "—") or is_numeral(tokens[index])):
        index += 1
    return tokens[index:]


def is_numeral(token: Token) -> bool:
    return token.text[:1].isdigit() or token.has_feature("numeral")


def _forbids_section(parenthetical: list[Token]) -> bool:
    """Return True for the parenthetical of "Safety rules (never do these)"."""
    return [token.cue for token in parenthetical[:-1]] == ["not", "run"] and parenthetical[-1].text == "these"


def _is_negative_heading(title: list[Token]) -> bool:
    words = [token for token in title if token.depth == 0 and token.cue not in ("(", ")")]
    return (
        grammar.is_negative_label(words)
        and not any_has_feature(words[:1], "light_verb")
        and not any_has_feature(words[:1], "skipping")
    )
