"""A path as a prompt writes it, split into the parts that are known and the parts that are supplied at run time."""

from functools import lru_cache
from typing import NamedTuple

from packlint.core.placeholders import PLACEHOLDER


class Literal(NamedTuple):
    text: str
    tag: str = "literal"


class Placeholder(NamedTuple):
    """A variable or a template slot: `$OUT`, `{chapter}`, `<title>`, `NNNN`."""

    text: str
    tag: str = "placeholder"


class Concat(NamedTuple):
    parts: tuple[Literal | Placeholder, ...]
    tag: str = "concat"

    @property
    def text(self) -> str:
        return "".join([part.text for part in self.parts])


type Value = Literal | Placeholder | Concat


@lru_cache(maxsize=4096)
def parse_value(text: str) -> Value:
    """Return the `Value` whose `text` is `text`. No placeholder contains a slash or a backslash."""
    parts: list[Literal | Placeholder] = []
    offset = 0
    for match in PLACEHOLDER.finditer(text.replace("\\", "/")):
        if match.start() > offset:
            parts.append(Literal(text[offset : match.start()]))
        parts.append(Placeholder(match[0]))
        offset = match.end()
    if offset < len(text) or not parts:
        parts.append(Literal(text[offset:]))
    return parts[0] if len(parts) == 1 else Concat(tuple(parts))


def substitute_placeholders(value: Value, replacement: str) -> str:
    """Return the text of `value` with `replacement` for each placeholder."""
    parts = value.parts if isinstance(value, Concat) else (value,)
    return "".join([replacement if isinstance(part, Placeholder) else part.text for part in parts])
