"""The generated block in a file that the author owns. Its end marker holds a hash of each generated line."""

import re
from collections.abc import Callable
from itertools import groupby
lazy from difflib import SequenceMatcher

from webnovel_runtime.core.hashing import compute_sha256
from webnovel_runtime.core.patterns import compile_lazily

_START_MARKER = "<!-- 以下随定稿自动更新。你自己的话写在这一段之外，不会被改动 -->"
_END_PREFIX = "<!-- 自动更新到此为止 "
_BLOCK = compile_lazily(
    rf"{_START_MARKER}((?:(?!{_START_MARKER}).)*?){_END_PREFIX}([0-9a-f\s]*+)-->(?:\r?\n)?", re.DOTALL
)


def has_generated_block(text: str) -> bool:
    return _END_PREFIX in text


def remove_generated_block(text: str) -> str:
    """Return the author's part of `text`, including any line that the author wrote or changed inside the block."""
    return replace_generated_block(text, [])


def transform_author_text(text: str, transform: Callable[[str], str]) -> str:
    """Apply `transform` outside the block. A transformed line inside it would be taken for the author's."""
    if not (match := _BLOCK.search(text)):
        return transform(text)
    author_text, block = text[: match.start()], match[0]
    author_lines, generated_lines = _split_block(match)
    if author_lines and transform("\n".join(author_lines)) != "\n".join(author_lines):
        author_text += "\n".join([*author_lines, ""])
        block = _render_block(generated_lines, "\n")
    return transform(author_text) + block + transform(text[match.end() :])


def replace_generated_block(text: str, lines: list[str]) -> str:
    """Put `lines` in the block of `text`, or in a new one at its end. The author's lines move above the block."""
    newline = "\r\n" if "\r\n" in text else "\n"
    block = _render_block(lines, newline)
    if not (matches := list(_BLOCK.finditer(text)) if has_generated_block(text) else []):
        separator = "" if not text or text.endswith(newline * 2) else newline * (1 if text.endswith("\n") else 2)
        return text + separator + block if lines else text
    for match in reversed(matches):
        preserved = "".join(line + newline for line in _split_block(match)[0])
        text, block = text[: match.start()] + preserved + block + text[match.end() :], ""
    return text


def _render_block(lines: list[str], newline: str) -> str:
    hashes = " ".join(_hash_line(line) for line in lines if line.strip())
    return newline.join([_START_MARKER, "", *lines, "", f"{_END_PREFIX}{hashes} -->", ""]) if lines else ""


def _split_block(match: re.Match[str]) -> tuple[list[str], list[str]]:
    """Return the author's lines and the generated lines of the block `match`.

    Lines are aligned in sequence, since the author may write a line that equals a generated one. Blank lines are the
    author's if they adjoin one of the author's lines.
    """
    lines = re.split(r"\r?\n", match[1].removeprefix("\r").removeprefix("\n"))
    indexes = [index for index, line in enumerate(lines) if line.strip()]
    hashes, expected_hashes = [_hash_line(lines[index]) for index in indexes], match[2].split()
    if hashes == expected_hashes:
        return [], lines
    blocks = SequenceMatcher(None, hashes, expected_hashes, autojunk=False).get_matching_blocks()
    generated_indexes = {index for start, _, size in blocks for index in indexes[start : start + size]}
    author_lines: list[str] = []
    generated_lines: list[str] = []
    for is_generated, group in groupby(range(len(lines)), generated_indexes.__contains__):
        run = [lines[index] for index in group]
        if is_generated or not "".join(run).strip():
            generated_lines += run
        else:
            author_lines += [*run, ""] if run[-1] else run
            generated_lines.append("")
    return author_lines, generated_lines


def _hash_line(line: str) -> str:
    """Hash `line` without the padding and escapes that Markdown editors reformat."""
    return compute_sha256(re.sub(r"-{3,}", "-", re.sub(r"[\s\\]", "", line)))[:6]
