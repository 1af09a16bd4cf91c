"""Detection of placeholders such as `[待定]` and `（暂名）`."""

from collections.abc import Iterator

from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.patterns import compile_lazily

# 待 also begins ordinary words, and `[待续](link)` is a link.
_PLACEHOLDER = compile_lazily(
    r"\[待(?![遇客人机命续])[^][\n]*\](?!\()|【待[定补填写确][^【】\n]*】|\{占位[^{}\n]*\}|<占位[^<>\n]*>"
    r"|[（(][^（）()\n]{0,12}(?:暂名|待补充)[^（）()\n]{0,12}[）)]"
)


def iter_placeholders(text: str, file: str, first_line: int = 1) -> Iterator[Json]:
    if not any(word in text for word in ("待", "占位", "暂名")):
        return
    for number, line in enumerate(text.split("\n"), first_line):
        for match in _PLACEHOLDER.finditer(line):
            yield {
                "file": file,
                "line": number,
                "pattern": match[0],
                "context": line[max(0, match.start() - 60) : match.end() + 60].strip(),
                "suggested_fill_phase": "plan",
            }
