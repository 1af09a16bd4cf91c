"""Finds the flags that a sentence orders for a script, apart from any command."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import Document
lazy from packlint.analysis.scripts.summaries import Script

# A flag in a code span after a word that orders its use.
_ORDERED_FLAG = compile_lazily(
    r"(?:\b(?:with|[Pp]ass(?:ing)?|[Aa]dd(?:ing)?|[Aa]ppend(?:ing)?|[Uu]s(?:e|ing))(?: the| its)?(?: flag| option)?"
    r"|加上?|带上?|传入?|使用|追加|附加) ?`(--[a-z][\w-]*)(?:[ =][^`\n]*)?`"
)
_SENTENCE_END = compile_lazily(r"[.!?](?=\s)|[。！？；|]|\n(?=\s*(?:\n|[-*#]|\d+\.))")
_CODE_SPAN = compile_lazily(r"`([^`\n]+)`")
_SCRIPT_REFERENCE = compile_lazily(
    r"(?i)\b(?:the|this|that|same) (?:script|command above)|\brun it\b|脚本|重新(?:运行|执行)"
    r"|\bre-?run\b(?!\s+(?!(?:with|it|using|passing|adding|again|once|and|after|(?:the )?(?:same|command))\b)[a-z])"
)
_RUN_VERB = compile_lazily(r"(?i)\b(?:(?:re-?)?run|call|invok|execut|launch|start|us[ei])|运行|执行|调用|跑|用")
_RECIPIENT_PREFIX = compile_lazily(
    r" ?(?:flag |option |参数)?(?:to|on|for|when \w+ing|给|运行|执行|调用)[^,，()（）]{0,120}$"
)
_NEW_SUBJECT = compile_lazily(r"; (?:the|an?|each) [^;,]*$")  # a clause about something else
_NEGATION = compile_lazily(
    r"(?i)\b(?:not|never|no|without|instead of|avoid|prohibit|forbid)\b|n't|不要|不能|禁止|不支持|没有"
)
# All the text between a script's name and the order, as in "`a.py` again with `--force`".
_ADJACENT_GAP = compile_lazily(r"(?:[^`]*`)?(?:[\s,，]*(?:script|it|again|once more|this time|脚本|时|并))*[\s,，]*")
_MAX_REFERENCE_END = 25  # characters after the flag, as in "pass `--force` to the script"


class OrderedFlag(NamedTuple):
    span: Span
    flag: str
    script: Script
    is_adjacent: bool  # the order is next to the script's name or a reference to it, so it is for no other program


def _has_ordered_flag(text: str) -> bool:
    """Return whether `_ORDERED_FLAG` matches in `text`. Only the lines that have a flag in a code span are searched."""
    lines = (line for line in text.split("\n") if "`--" in line)
    return any(map(_ORDERED_FLAG.search, lines))


def iter_ordered_flags(document: Document, scripts: Sequence[Script]) -> Iterator[OrderedFlag]:
    """Yield each flag that a sentence of `document` orders for one of `scripts`."""
    if not document.cached("has ordered flag", lambda: _has_ordered_flag(document.text)):
        return
    text = document.prose
    for match in _ORDERED_FLAG.finditer(text):
        ends = _SENTENCE_END.finditer(text, max(match.start() - 300, 0), match.start())
        start = max((end.end() for end in ends), default=max(match.start() - 300, 0))
        end = _SENTENCE_END.search(text, match.end())
        sentence = text[start : end.start() if end else len(text)]
        prefix = text[start : match.start()]
        if _NEGATION.search(re.split("[,，]", prefix)[-1]) or prefix.count("(") > prefix.count(")"):
            continue
        script = _find_subject(document, sentence, scripts)
        suffix = sentence[match.end() - start :]
        if script and _is_recipient(script, prefix, suffix):
            yield OrderedFlag(document.span(*match.span(1)), match[1], script, _is_adjacent(script, prefix, suffix))


def _is_adjacent(script: Script, prefix: str, suffix: str) -> bool:
    """Return whether the order between `prefix` and `suffix` is next to the name of `script`, or a reference to it."""
    name = script.path.rpartition("/")[2]
    if name in prefix:
        return bool(_ADJACENT_GAP.fullmatch(prefix.rpartition(name)[2]))
    if name in suffix:
        return True  # `_is_recipient` has matched a preposition before it
    gaps = [prefix[reference.end() :] for reference in _SCRIPT_REFERENCE.finditer(prefix)]
    return any(map(_ADJACENT_GAP.fullmatch, gaps)) or bool(_SCRIPT_REFERENCE.search(suffix, 0, _MAX_REFERENCE_END))


def _is_recipient(script: Script, prefix: str, suffix: str) -> bool:
    """Return whether the sentence with `prefix` and `suffix` around a flag passes that flag to `script`."""
    name = script.path.rpartition("/")[2]
    if name in prefix:
        if _NEW_SUBJECT.search(following := prefix.rpartition(name)[2]) and not _SCRIPT_REFERENCE.search(following):
            return False
        return bool(_RUN_VERB.search(prefix.rpartition(name)[0])) or prefix.rstrip("` ").endswith(name)
    # With no name, `_find_subject` has matched a reference such as "the script".
    return name not in suffix or bool(_RECIPIENT_PREFIX.match(suffix.partition(name)[0]))


def _find_subject(document: Document, sentence: str, scripts: Sequence[Script]) -> Script | None:
    """Return the script that `sentence` is about: the one that it names, or else the only program of `document`."""
    code_spans = [code for code in _CODE_SPAN.findall(sentence) if not code.startswith("-")]
    named = [script for script in scripts if script.path.rpartition("/")[2] in sentence]
    if named:
        name = named[0].path.rpartition("/")[2]
        has_other_command = any(name not in code and (" " in code or code[0] == "/") for code in code_spans)
        return named[0] if len(named) == 1 and not has_other_command else None
    if len(scripts) > 1 or code_spans or not _SCRIPT_REFERENCE.search(sentence):
        return None
    name = scripts[0].path.rpartition("/")[2]
    runs_only_script = all(name in " ".join(effect.argv) for effect in document.facts.possible if effect.argv)
    return scripts[0] if runs_only_script or "script" in sentence or "脚本" in sentence else None
