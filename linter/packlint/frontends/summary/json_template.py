"""Finds the fields of JSON-like text: a `printf` format, a here-document, or an object constructor of `jq`."""

from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily
from packlint.core.limits import MAX_DEPTH
from packlint.ir.script import ARRAY_ELEMENT

_START = compile_lazily(r"""\s*(?:\[\s*)?\{(?:\s|\\n)*(?:"[^"\n]*"\s*:|\w+\s*[:,]|\}\s*$)""")
_TOKEN = compile_lazily(r'"(?:[^"\\]|\\.)*"|\$?\{[\w-]+\}|\\[nt]|[{}\[\](),:]|[^\s"{}\[\](),:\\]+')
_INTERPOLATION = compile_lazily(r"[${%]|\\\(")


class TemplateField(NamedTuple):
    keys: tuple[str, ...]
    is_open: bool
    literal: str | None = None


def parse_json_template(text: str) -> list[TemplateField]:
    """Return the fields of `text`, or an empty list if it does not start like a JSON object or an array of objects."""
    if not _START.match(text):
        return []
    parser = _TemplateParser([token for token in reversed(_TOKEN.findall(text)) if token[0] != "\\"])
    parser.parse_value(())
    return parser.fields


class _TemplateParser:
    def __init__(self, reversed_tokens: list[str]) -> None:
        self._tokens = reversed_tokens
        self.fields: list[TemplateField] = []

    def _accept_token(self, token: str) -> bool:
        if is_next := self._tokens[-1:] == [token]:
            self._tokens.pop()
        return is_next

    def _skip_expression(self) -> list[str]:
        """Consume and return the tokens before the next delimiter at this nesting level."""
        skipped, depth = list[str](), 0
        while self._tokens and (depth or self._tokens[-1] not in (",", "}", "]")):
            skipped.append(self._tokens.pop())
            depth += (skipped[-1] in ("{", "[", "(")) - (skipped[-1] in ("}", "]", ")") and depth > 0)
        return skipped

    def parse_value(self, keys: tuple[str, ...]) -> None:
        if len(keys) < MAX_DEPTH and self._accept_token("{"):
            is_open = self._parse_members(keys)
        elif len(keys) < MAX_DEPTH and self._accept_token("["):
            while self._tokens and self._tokens[-1] not in ("]", "}"):
                self.parse_value((*keys, ARRAY_ELEMENT))
                self._accept_token(",")
            is_open = not self._accept_token("]")
        else:
            self.fields.append(_build_scalar_field(keys, self._skip_expression()))
            return
        self.fields.append(TemplateField(keys, bool(self._skip_expression()) or is_open))

    def _parse_members(self, keys: tuple[str, ...]) -> bool:
        """Parse up to the closing brace. Return whether the object may have other members."""
        is_open = False
        while self._tokens and self._tokens[-1] not in ("}", "]"):
            name = self._tokens[-1].strip('"')
            if name and name not in ("(", "[", ",") and not _INTERPOLATION.search(name):
                self._tokens.pop()
                self._accept_token(":")
                self.parse_value((*keys, name))
            else:
                is_open |= bool(self._skip_expression())
            self._accept_token(",")
        return not self._accept_token("}") or is_open


def _build_scalar_field(keys: tuple[str, ...], tokens: list[str]) -> TemplateField:
    if len(tokens) != 1:
        return TemplateField(keys, True)
    if tokens[0][0] == '"':
        return TemplateField(keys, False, None if _INTERPOLATION.search(tokens[0]) else tokens[0][1:-1])
    if tokens[0] in ("true", "false"):
        return TemplateField(keys, False, tokens[0])
    return TemplateField(keys, not (tokens[0] == "null" or tokens[0].isdigit()))
