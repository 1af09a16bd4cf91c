"""Finds changes other than steps: prompts, tools, tokens, hooks and the version."""

from collections.abc import Iterator

from packlint.analysis.outline import Renames
from packlint.analysis.package import Package
from packlint.analysis.tokens.load import load_of
from packlint.commands.diff.change import Change, format_name_list
from packlint.commands.diff.revisions import RevisionPair
from packlint.core.pairing import Pairing
from packlint.frontends.shell.invocation import parse_invocation
from packlint.ir.facts import ALWAYS
from packlint.project.document import AGENT, Document
from packlint.project.hooks import Hook
from packlint.project.tools import parse_tool_rules, tool_name

# Smaller changes usually come from rewording. `packlint tokens --against` reports them exactly.
_MIN_TOKEN_CHANGE, _MIN_CHANGE_RATIO = 25, 0.01
# Files that a plugin's users never load or run.
_MAINTAINER_PATH_PREFIXES = (
    "readme",
    "changelog",
    "license",
    "contributing",
    "packlint",
    "docs/",
    "tests/",
    "evals/",
    ".git",
)


def iter_prompt_changes(revisions: RevisionPair) -> Iterator[Change]:
    prompts = revisions.prompts
    for old in prompts.removed:
        yield Change("prompt-removed", "removed", f"the {old.kind} `{old.name}`", None, old.span())
    for new in prompts.added:
        yield Change("prompt-added", "added", f"the {new.kind} `{new.name}`", new.span())
    for old, new in prompts.pairs.items():
        was_edited = revisions.new.relative(new.path) in revisions.changed_files
        if was_edited and (old.kind, old.name) != (new.kind, new.name):
            detail = f"the {old.kind} `{old.name}` is now the {new.kind} `{new.name}`"
            yield Change("prompt-renamed", "renamed", detail, new.span(), old.span())


def iter_invocation_changes(old: Document, new: Document) -> Iterator[Change]:
    """Yield a change if the model may now start a prompt that only the user could start."""
    key = "disable-model-invocation"
    if old.frontmatter.get(key) in (True, "true") and new.frontmatter.get(key) not in (True, "true"):
        detail = f"the {new.kind} `{new.name}` has lost `{key}`"
        yield Change("guard-removed", "the model may now invoke it", detail, new.key_span(key), old.key_span(key))


def iter_tool_changes(old: Document, new: Document) -> Iterator[Change]:
    allow_key, deny_key = ("tools", "disallowedTools") if new.kind == AGENT else ("allowed-tools", "disallowed-tools")
    span, old_span = new.key_span(allow_key), old.key_span(allow_key)
    before, after = _list_tools(old, "tools" if old.kind == AGENT else "allowed-tools"), _list_tools(new, allow_key)
    if new.kind == AGENT and bool(before) != bool(after):
        if after:
            yield Change(
                "tool-lost",
                "limited to the tools",
                format_name_list([f"`{tool}`" for tool in after], 8),
                span,
                old_span,
            )
        else:
            yield Change("tool-gained", "gained tools", "all of them, as it no longer has a list", span, old_span)
        before = after
    old_denied, new_denied = _list_tools(old, deny_key), _list_tools(new, deny_key)
    for code, verb, names in (
        ("tool-gained", "gained", _subtract_tools(after, before) + _subtract_tools(old_denied, new_denied)),
        ("tool-lost", "lost", _subtract_tools(before, after) + _subtract_tools(new_denied, old_denied)),
    ):
        for name in dict.fromkeys(names):
            yield Change(code, f"{verb} the tool", f"`{name}`", span, old_span)


def _list_tools(prompt: Document, key: str) -> list[str]:
    entries = parse_tool_rules(prompt.frontmatter.get(key))
    return [tool_name(entry) + "".join(entry.partition("(")[1:]) for entry in entries]


def _subtract_tools(tools: list[str], others: list[str]) -> list[str]:
    """Return the `tools` that `others` does not cover. `Bash` covers `Bash(git *)`."""
    return [tool for tool in tools if tool not in others and tool_name(tool) not in others]


def iter_token_changes(revisions: RevisionPair, old: Document, new: Document, tokenizer: str) -> Iterator[Change]:
    if _has_identical_load(revisions, old, new):
        return
    before = load_of(revisions.old, old, tokenizer, conditional_reads=False).resident
    after = load_of(revisions.new, new, tokenizer, conditional_reads=False).resident
    if abs(after - before) >= max(_MIN_TOKEN_CHANGE, before * _MIN_CHANGE_RATIO):
        detail = f"from {before:,} to {after:,} {tokenizer} tokens ({after - before:+,})"
        yield Change("tokens-changed", "resident load", detail, new.span())


def _has_identical_load(revisions: RevisionPair, old: Document, new: Document) -> bool:
    """Return whether the loaded content is identical, in which case no tokenizer needs to be loaded."""

    def list_loaded_content(package: Package, prompt: Document) -> list[object]:
        reads = (step for step in package.flow(prompt) if step.files and step.when == ALWAYS)
        files = ((step.effect, package.get_document(file)) for step in reads for file in step.files)
        return [prompt.raw, *((effect, file.path, file.raw) for effect, file in files)]

    is_preloading = AGENT in (old.kind, new.kind) and new.frontmatter.get("skills")
    return not is_preloading and list_loaded_content(revisions.old, old) == list_loaded_content(revisions.new, new)


def iter_hook_changes(revisions: RevisionPair) -> Iterator[Change]:
    before, after = revisions.old.hooks, revisions.new.hooks
    old_names = [_format_hook(hook, revisions.renames) for hook in before]
    new_names = [_format_hook(hook, Renames()) for hook in after]
    pairing = Pairing(range(len(before)), range(len(after)))
    pairing.pair_by_key(old_names.__getitem__, new_names.__getitem__)
    for index in pairing.removed:
        old_span = before[index].span()
        path = f"{revisions.new.root}/{revisions.renames.file(revisions.old.relative(old_span.path))}"
        span = revisions.new.source(path).span() if revisions.new.tree.is_file(path) else None
        yield Change("hook-removed", "removed the hook", old_names[index], span, old_span)
    for index in pairing.added:
        yield Change("hook-added", "added the hook", new_names[index], after[index].span())


def _format_hook(hook: Hook, renames: Renames) -> str:
    arguments = hook.handler.get("args")
    words = str(hook.handler.get("command") or "").replace('"', "").replace("'", "").split()
    command = parse_invocation(words + list(map(str, arguments if isinstance(arguments, list) else ())), renames.script)
    matcher = "|".join(sorted(str(hook.group.get("matcher") or "").strip("*").split("|")))
    return f"`{command or hook.handler.get('type')}` on `{hook.event}`" + f" of `{matcher}`" * bool(matcher)


def iter_version_changes(revisions: RevisionPair) -> Iterator[Change]:
    """Report changed content under an unchanged version.

    The host offers an update only when the version differs. Without a version, every commit is an update.
    """
    old, new = revisions.old, revisions.new
    version = new.get_manifest_value("version") or new.catalogue_entry.get("version")
    if not version or version != (old.get_manifest_value("version") or old.catalogue_entry.get("version")):
        return
    names = sorted({*revisions.modified_files, *revisions.removed_files})
    names = [name for name in names if not name.lower().startswith(_MAINTAINER_PATH_PREFIXES)]
    # Any other new file may be one that git ignores.
    names += [new.relative(prompt.path) for prompt in revisions.prompts.added]
    if names and (source := new.manifest if new.get_manifest_value("version") and new.manifest else new.catalogue):
        span = source.value_span(*(() if source is new.manifest else ("plugins", new.location.entry_index)), "version")
        detail = f"`{version}`, though {format_name_list([f'`{name}`' for name in names], 2)} changed"
        yield Change("version-unchanged", "the version is still", detail, span)
