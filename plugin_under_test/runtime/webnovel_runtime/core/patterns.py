"""Regular expressions that are compiled on first use. A command uses few of the patterns that it imports."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def compile_lazily(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return a proxy with the methods of `re.compile(source, flags)`. The functions of `re` do not accept it."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))
