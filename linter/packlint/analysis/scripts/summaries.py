"""The summary and the imports of a script, cached by its content. Each is computed on first use."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, override

from packlint.analysis.package import Package
from packlint.cache.codec import decode_json
from packlint.core.memoize import once
from packlint.syntax.source import Source
lazy from packlint.frontends.script import detect_language, extract_imports, summarize_script
lazy from packlint.ir.script import Import, Language, ScriptSummary


class Script(Source):
    @override
    def cached[T](self, name: str, compute: Callable[[], T], decode: Callable[[Any], T] | None = None) -> T:
        return super().cached(name, partial(self.compute_shared, f"{self.language} {name}", compute), decode)

    @cached_property
    def language(self) -> Language | None:
        """None for a binary, and for a language that has no front end."""
        return detect_language(self.path, self.raw)

    @cached_property
    def summary(self) -> ScriptSummary:
        return self.cached(
            f"{self.language} summary",
            lambda: summarize_script(self.language, self.text),
            partial(decode_json, ScriptSummary),
        )

    @cached_property
    def imports(self) -> list[Import]:
        """The imports with a literal name. A Python or JavaScript script is not parsed for them."""
        if self.language == Language.SHELL and b"source " not in self.raw and b". " not in self.raw:
            return []
        return self.cached(
            f"{self.language} imports",
            lambda: extract_imports(self.language, self.text),
            partial(decode_json, list[Import]),
        )


@once
def _get_script_table(package: Package) -> dict[str, Script]:
    return {}


def get_script(package: Package, path: str) -> Script:
    scripts = _get_script_table(package)
    if path not in scripts:
        scripts[path] = Script(package.tree, package.content_cache, path)
    return scripts[path]
