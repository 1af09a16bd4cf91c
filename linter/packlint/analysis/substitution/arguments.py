"""Classifies each `$0` to `$9` in a prompt, all of which the host replaces with arguments."""

import re
from enum import StrEnum, auto
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import Fence
from packlint.project.document import COMMAND, SKILL, Document, find_enclosing_fence
lazy from packlint.analysis.fix_safety import find_shell_context
lazy from packlint.analysis.illustrations import get_section_title
lazy from packlint.analysis.text_context import get_paragraph_text, is_authoring_guide, split_line
lazy from packlint.frontends.shell.context import Quoting

# The host does not replace `{print $1}` or `$1.50`.
_POSITIONAL = compile_lazily(r"\$(?<![\\$].)[0-9](?![A-Za-z0-9_]|\.\d| ?\})")
# In these languages `$1` is always syntax. In others it may be a capture group or a closure parameter.
_POSITIONAL_PARAMETER_LANGUAGES = ("sql", "perl", "awk", "nginx")
_SUBCOMMAND_HINT = compile_lazily(
    r"""["']?[<\[]?(?:(?:action|verb|sub-?command|command)[>\]] |[\w-]+(?: <[\w-]+>)? ?\|.*[<\[])"""
)
_CHOICES_HINT = compile_lazily(r"""["']?[<\[]?([\w-]+(?:\|[\w-]+)+)""")
_MISSPELT_ARGUMENTS = compile_lazily(
    r"\$\{ARGUMENTS?\}|\$ARGUMENT\b|(?<!`)\{\{ ?(?:args|arguments|ARGS|ARGUMENTS) ?\}\}"
)
_PRICE_SUFFIX = compile_lazily(
    r",\d{3}|/(?:mo|month|yr|year|hr|hour|day|user|seat)\b| (?:per|a|an|each|million|billion)\b|[-–]\$?\d|\+"
)
_PRICE_PREFIX = compile_lazily(
    r"(?:\b(?:costs?|priced?|pays?|under|above|over|worth|only|USD|roughly|tolerance of)\b(?: at| is)?|[~≈<]) ?$"
)
_DECIMAL_PRICE = compile_lazily(r"\$\d+\.\d\d\b")
_SPREADSHEET_COLUMN = compile_lazily(r"\$[A-Z]{1,2}$")
_OPEN_QUOTED_PROGRAM = compile_lazily(r"\b(?:[gm]?awk|perl|sed|(?:ba)?sh -c)\b[^'\n]*(?:'[^'\n]{0,8}'[^'\n]*)?'[^']*\Z")
_OPERAND_PREFIX = compile_lazily(r"""(?:[=~]\s*|["/])$""")
_QUERY = compile_lazily(r"\b(?:select|insert|update|delete)\b.*\b(?:where|values|set)\b", re.I)
_BIND_PARAMETER_CUE = compile_lazily(r"(?i)\bparameteri[sz]ed\b|\b(?:bind|bound) param|\bprepared statement|参数化")
_CAPTURE_GROUP_PREFIX = compile_lazily(r"replace|sub\(|=~|\{\s*$")
_FUNCTION = compile_lazily(r"\w ?\(\)\s*\{|\bfunction \w+\s*\{")
_LOCAL_DECLARATION = compile_lazily(r"\s*local (?:-\w+ )?\w+=")
_HINT_ARGUMENT = compile_lazily(r"<[^<>]*>|\[[^\[\]]*\]|\S+")
_TOP_LEVEL_BAR = compile_lazily(r" \| (?![^<>\[\]]*[>\]])")
_FREE_TEXT_HINT = compile_lazily(
    r"(?i)(?<![a-z])(?:phrase|message|query|description|prompt|text|question|task|topic|request|title|note|idea|term)"
    r"s?(?![a-z])|描述|说明|說明|问题|問題|内容|內容|消息|信息|查询|关键[词字]|主题|话题|需求|任务|标题|文本|提示词|想法"
    r"|説明|質問|メッセージ|설명|질문|내용|메시지"
)
_NON_TEXT_ARGUMENT = compile_lazily(r"(?i)--[\w-]+|(?<![\w-])[\w-]+[_-](?:id|number|file|path|dir|url|slug)s?\b")
_OPTION_WITH_VALUE = compile_lazily(r"(?<![\w-])--?[\w-]+[ =](?:<[^<>]*>|[^\s<>\[\]|]+(?=\]))")
_ARGUMENTS_ASSIGNMENT = compile_lazily(r"\bARGUMENTS?=")


class DollarMeaning(StrEnum):
    """What the author intends by `$N`."""

    FIELD = auto()  # an awk field
    CODE = auto()  # a parameter or capture group of embedded code
    DATA = auto()  # a price, the row of a spreadsheet reference, or a function or SQL parameter that prose quotes
    ARGUMENT = auto()  # an argument of the skill


class UnintendedSubstitution(NamedTuple):
    span: Span
    is_safe_to_escape: bool
    is_executed: bool  # False for a price, a code sample that no shell runs, or an index that no argument reaches


@once
def _classify_positionals(document: Document) -> list[tuple[Span, DollarMeaning]]:
    """Return the span and the intended meaning of each `$N` that the host replaces."""
    if document.kind not in (SKILL, COMMAND) or "$" not in document.text:
        return []
    if document.kind == SKILL and not _takes_arguments(document):
        return []
    matches = list(_POSITIONAL.finditer(document.text, document.body_start))
    if not matches or is_authoring_guide(document):
        return []
    return [(document.span(*match.span()), _classify_positional(document, *match.span())) for match in matches]


def _classify_positional(document: Document, start: int, end: int) -> DollarMeaning:
    before, after = split_line(document, start, end)
    fence = find_enclosing_fence(document, start)
    if _PRICE_SUFFIX.match(after) or (not fence and _BIND_PARAMETER_CUE.search(before + after)):
        return DollarMeaning.DATA
    if _SPREADSHEET_COLUMN.search(before) and not (fence and fence.is_shell):
        return DollarMeaning.DATA
    if not fence and not before.endswith("`") and _DECIMAL_PRICE.search(get_paragraph_text(document, start)):
        return DollarMeaning.DATA
    if _PRICE_PREFIX.search(before):
        return DollarMeaning.DATA if not fence or not fence.is_shell else DollarMeaning.ARGUMENT
    snippet = document.text[max(fence.start, start - 4000) : start] if fence else before.rpartition("`")[2]
    if _OPEN_QUOTED_PROGRAM.search(snippet):
        # After an operator or in a pattern, the author may want the argument put into the program.
        is_operand = _OPERAND_PREFIX.search(before) or "awk" not in snippet
        return DollarMeaning.CODE if is_operand else DollarMeaning.FIELD
    if _QUERY.search(before):
        # An SQL bind parameter is never quoted.
        is_query = (fence or before.count("`") % 2) and not before.endswith(("'", '"'))
        return DollarMeaning.CODE if is_query else DollarMeaning.ARGUMENT
    if not fence and before.count("`") % 2 and _LOCAL_DECLARATION.match(snippet):
        return DollarMeaning.DATA
    is_code = _LOCAL_DECLARATION.match(before) or (fence and _has_own_parameters(fence, snippet, before))
    return DollarMeaning.CODE if is_code else DollarMeaning.ARGUMENT


def _has_own_parameters(fence: Fence, snippet: str, before: str) -> bool:
    if not fence.is_shell:
        is_code = fence.language not in ("", "text", "txt", "markdown", "md", "indented")
        return fence.language in _POSITIONAL_PARAMETER_LANGUAGES or (
            is_code and bool(_CAPTURE_GROUP_PREFIX.search(before))
        )
    body_offsets = [match.end() for match in _FUNCTION.finditer(snippet)]
    is_in_function = bool(body_offsets) and snippet.count("{", body_offsets[-1]) >= snippet.count("}", body_offsets[-1])
    is_option_loop = all(word in snippet for word in ("while", "$#"))
    return is_in_function or is_option_loop or "#!/" in snippet


def _takes_arguments(document: Document) -> bool:
    is_declared = any(document.frontmatter.get(key) for key in ("argument-hint", "arguments"))
    return is_declared or "$ARGUMENTS" in document.text


def is_free_text_hint(hint: str) -> bool:
    """Return whether the `argument-hint` value `hint` asks for free text, such as a message or a query.

    The value of an option does not count: a user who types options also quotes their values.
    """
    return bool(_FREE_TEXT_HINT.search(_NON_TEXT_ARGUMENT.sub("", _OPTION_WITH_VALUE.sub("", hint))))


def _may_receive_argument(document: Document, index: int) -> bool:
    """Return whether a user who follows `argument-hint` may pass an argument at the zero-based `index`."""
    hint = str(document.get("argument-hint") or "")
    is_variadic = "..." in hint or "…" in hint
    argument_count = max(len(alternative.split()) for alternative in _TOP_LEVEL_BAR.split(hint))
    return not hint or index < argument_count or is_variadic or is_free_text_hint(hint)


def _is_awk_field(document: Document, span: Span) -> bool:
    """Return True if `span` is in awk's single-quoted program, and not in a `-v` value or a file operand."""
    context = find_shell_context(document, span.start)
    if not context or context.quoting != Quoting.SINGLE or not context.program.endswith("awk"):
        return False
    before, after = split_line(document, span.start, span.end)
    is_whole_word = before.endswith("'") and after.startswith("'")
    return not is_whole_word and not before.rpartition("'")[0].endswith("=")


def _is_in_command(document: Document, span: Span) -> bool:
    fence = find_enclosing_fence(document, span.start)
    return not fence or (fence.is_shell and not split_line(document, span.start, span.end)[0].lstrip().startswith("#"))


def find_unintended_substitutions(document: Document) -> list[UnintendedSubstitution]:
    """Return each `$N` that the host replaces although it is not intended as an argument."""
    positionals = [
        (span, meaning) for span, meaning in _classify_positionals(document) if meaning != DollarMeaning.ARGUMENT
    ]
    if not positionals or not _takes_arguments(document):
        return []
    return [
        UnintendedSubstitution(
            span,
            meaning == DollarMeaning.FIELD and _is_awk_field(document, span),
            meaning != DollarMeaning.DATA
            and _is_in_command(document, span)
            and _may_receive_argument(document, int(document.text[span.start + 1])),
        )
        for span, meaning in positionals
    ]


def _is_operand_of_subcommand(document: Document, hint: str, span: Span) -> bool:
    """Return whether `span` is in a block for a subcommand, which is the `$0` of the `argument-hint` value `hint`."""
    subcommands = choices[1].split("|") if (choices := _CHOICES_HINT.match(hint)) else ()
    is_subcommand = _SUBCOMMAND_HINT.match(hint) or get_section_title(document, span.start) in subcommands
    return bool(is_subcommand and find_enclosing_fence(document, span.start))


def find_one_based_arguments(document: Document) -> list[Span]:
    """Return the spans of all positional arguments, `$1` first, if `document` counts them from 1."""
    text = document.text
    spans = [span for span, meaning in _classify_positionals(document) if meaning == DollarMeaning.ARGUMENT]
    numbers = {int(text[span.start + 1]) for span in spans}
    if 1 not in numbers or 0 in numbers or "$ARGUMENTS[0]" in text or document.frontmatter.get("arguments"):
        return []
    field = document.frontmatter.find_field("argument-hint")
    if field is None and (
        document.kind != COMMAND or all(find_enclosing_fence(document, span.start) for span in spans)
    ):
        return []
    hint = text[field.start : field.end] if field else ""
    if all(_is_operand_of_subcommand(document, hint, span) for span in spans):
        return []
    argument_count = len(_HINT_ARGUMENT.findall(hint.strip("\"'")))
    if "$ARGUMENTS" in text and max(numbers) < argument_count:
        return []  # `$1` may be intended as the second of several arguments
    spans.sort(key=lambda span: text[span.start + 1] != "1")
    return spans


def find_misspelt_arguments(document: Document) -> list[Span]:
    """Return the spans of variants of `$ARGUMENTS` that the host does not replace."""
    text = document.text
    if document.kind not in (SKILL, COMMAND) or not ("ARGUMENT" in text or "{{" in text) or "$ARGUMENTS" in text:
        return []
    matches = _MISSPELT_ARGUMENTS.finditer(text, document.body_start)
    fences = ((match, find_enclosing_fence(document, match.start())) for match in matches)
    # In a block of another language, double braces are template syntax.
    spans = [document.span(*match.span()) for match, fence in fences if not fence or fence.is_shell or "$" in match[0]]
    return spans if spans and not _ARGUMENTS_ASSIGNMENT.search(text) and not is_authoring_guide(document) else []


def is_in_shell_code(document: Document, span: Span) -> bool:
    """Return whether `span` is in a shell block or in a command of `document`."""
    if fence := find_enclosing_fence(document, span.start):
        return fence.is_shell
    return any(effect.argv and effect.start <= span.start < effect.end for effect in document.facts.effects)
