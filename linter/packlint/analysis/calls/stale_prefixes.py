"""Finds a plugin's own slash commands under a prefix other than its name, such as a former name."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.project.catalogue import get_catalogue_index
from packlint.project.document import Document
lazy from packlint.analysis.calls.unresolved import is_in_upstream_context
lazy from packlint.analysis.installers import is_installed_by_copy
lazy from packlint.analysis.text_context import ends_with_execution_verb, split_line

_SLASH_COMMAND = compile_lazily(r"(?a)/(?<![\w/.:@-]/)([a-z][\w-]*+):([a-z][\w-]*+)(?![:/])")
# Another plugin may share a command or two, such as `setup`, with this one.
_MIN_OWN_COMMAND_COUNT = 3
_MIN_OWN_COMMAND_SHARE = 0.75


class StalePrefix(NamedTuple):
    prefix: str
    command: str  # the name that follows the first of `spans`
    spans: list[Span]  # each occurrence of `prefix`, the most consequential first


class _CommandUse(NamedTuple):
    prompt: Document
    offset: int  # of the prefix
    name: str


def _extract_slash_commands(prompt: Document) -> list[tuple[int, str, str]]:
    """Return (offset of the prefix, prefix, name) for each `/prefix:name` in `prompt`."""
    return [(match.start(1), match[1], match[2]) for match in _SLASH_COMMAND.finditer(prompt.text)]


def _is_stale(package: Package, prefix: str, names: set[str]) -> bool:
    """Return whether the commands `names`, written with `prefix`, are those of `package`, and do not resolve."""
    own_count = sum(bool(package.find_skill(name)) for name in names)
    if own_count < max(_MIN_OWN_COMMAND_COUNT, _MIN_OWN_COMMAND_SHARE * len(names)):
        return False
    if package.catalogue and prefix in get_catalogue_index(package.catalogue).names:
        return False
    return not any(package.find_skill(f"{prefix}:{name}") for name in names) and not is_installed_by_copy(package)


def _rank_use(use: _CommandUse) -> int:
    """Return 0 for a command that the body tells someone to run, 2 for one in a title or the frontmatter, else 1."""
    before = split_line(use.prompt, use.offset, use.offset)[0]
    if use.offset < use.prompt.body_start or before.startswith("#"):
        return 2
    return 0 if ends_with_execution_verb(before.rstrip("/`")) else 1


def iter_stale_prefixes(package: Package) -> Iterator[StalePrefix]:
    """Yield each prefix that the prompts of the plugin `package` use in place of the plugin's name."""
    uses_by_prefix = defaultdict[str, list[_CommandUse]](list)
    for prompt in package.prompts:
        for offset, prefix, name in prompt.cached("slash commands", partial(_extract_slash_commands, prompt)):
            uses_by_prefix[prefix].append(_CommandUse(prompt, offset, name))
    uses_by_prefix.pop(package.name, None)
    for prefix, all_uses in uses_by_prefix.items():
        uses = [use for use in all_uses if not is_in_upstream_context(use.prompt, use.offset)]
        if _is_stale(package, prefix, {use.name for use in uses}):
            own_uses = sorted((use for use in uses if package.find_skill(use.name)), key=_rank_use)
            if _rank_use(own_uses[0]) < 2:
                spans = [prompt.span(offset, offset + len(prefix)) for prompt, offset, _ in own_uses]
                yield StalePrefix(prefix, own_uses[0].name, spans)
