"""Rules for the component paths in a manifest."""

import posixpath
import re
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.paths import is_within, parent
from packlint.core.suggestions import nearest
from packlint.host import get_host_spec
from packlint.project.document import SKILL
from packlint.project.unlisted_skills import is_inactive_name
from packlint.rule import rule
from packlint_rules._shared.script_paths import rank_absent_path
lazy from packlint.analysis.host_validator import runs_host_validator
lazy from packlint.analysis.name_candidates import list_entry_names
lazy from packlint.project.manifest_nodes import (
    DataNode,
    find_manifest_node,
    list_declared_path_nodes,
    list_manifest_nodes,
    resolve_package_path,
)

_PATH_KEYS = ("skills", "hooks", "mcpServers", "lspServers", "themes", "monitors")


@rule("missing-component-path", severity=Severity.ERROR)
def check_missing_component_path(package: Package) -> Iterator[Finding]:
    """A manifest names a component by a path that leads to nothing the host can load.

    Why: the host reports a load failure, and the plugin runs without that component. A SKILL.md that loads by default
    is a warning. So is a build output that git ignores, which is a note if the repository has a release workflow.
    A missing `experimental.evals` directory affects only `claude plugin eval`, and is a warning.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "commands": ["./extra/sav.md"]}
        extra/save.md: Save the draft.
    Good:
        .claude-plugin/plugin.json: {"name": "kit", "commands": ["./extra/save.md"]}
        extra/save.md: Save the draft.
    """
    for manifest_node in list_manifest_nodes(package):
        yield from _check_evals_path(package, manifest_node.get_child("experimental", "evals"))
        for key in (*_PATH_KEYS, *get_host_spec().replaced_directories):
            # The host ignores a hooks path in a marketplace entry, whether or not the file exists.
            for declared_path in (
                () if key == "hooks" and manifest_node.pointer else list_declared_path_nodes(manifest_node, key)
            ):
                # Schema validation reports a malformed path.
                is_well_formed = declared_path.text.startswith("./") and (
                    key != "agents" or declared_path.text.endswith(".md")
                )
                if is_well_formed and (problem := _find_path_problem(package, key, declared_path.text)):
                    severity = _rank_path_problem(package, resolve_package_path(package, declared_path.text))
                    yield Finding(
                        declared_path.span, f"`{declared_path.text}` {problem[0]}", problem[1], severity=severity
                    )


def _check_evals_path(package: Package, node: DataNode) -> Iterator[Finding]:
    path = posixpath.normpath(f"{package.root}/{node.text}")
    if node.text and not package.tree.exists(path) and not package.tree.is_in_absent_submodule(path):
        message = f"`{node.text}` does not exist, so `claude plugin eval` finds no cases"
        yield Finding(node.span, message, "write the path from the plugin's root", severity=Severity.WARNING)


def _rank_path_problem(package: Package, path: str | None) -> Severity | None:
    """Return a lower severity if `path` is a skill that the host loads by default, or an absent build output."""
    if any(component.kind == SKILL and component.path == path for component in package.components):
        return Severity.WARNING
    return rank_absent_path(package, path)


def _find_path_problem(package: Package, key: str, raw_path: str) -> tuple[str, str] | None:
    tree, path = package.tree, resolve_package_path(package, raw_path)
    if path is None or ".." in raw_path.split("/"):
        return "has `..` in it, which the host refuses", "keep the component inside the plugin, and name it directly"
    if "\\" in raw_path:
        return "has a backslash, which works only on Windows", "use `/`"
    if not tree.exists(path) and not tree.is_in_absent_submodule(path):
        suggestion = nearest(posixpath.basename(path), list_entry_names(package, parent(path)))
        suggestion_repair = f"did you mean `./{package.relative(f'{parent(path)}/{suggestion}')}`?"
        return "does not exist", suggestion_repair if suggestion else "add it, or drop the path"
    if key == "skills" and tree.is_file(path):
        return "is a file, but `skills` takes folders", "name the folder that holds SKILL.md"
    # `undiscovered-skill` reports each file under `skills/`.
    if key == "skills" and path != package.root and not is_within(path, f"{package.root}/skills"):
        has_skill = any(is_within(skill.path, path) for skill in package.components)
        if not has_skill and any(file.lower().endswith("/skill.md") for file in tree.walk(path)):
            return "has no SKILL.md in it or one folder down", "name the folder that holds the skills' folders"
    if key == "commands" and tree.is_file(path) and not path.endswith(".md"):
        return "is not a `.md` file, so the host ignores it", "give it the extension `.md`"
    return None


@rule("shadowed-default-folder", severity=Severity.WARNING)
def check_shadowed_default_folder(package: Package) -> Iterator[Finding]:
    """A manifest key replaces a default folder that still holds components.

    Why: `commands`, `agents`, `outputStyles`, `workflows`, themes and monitors replace their default folder. What
    stays there and is not listed never loads. A file or a directory whose name starts with `_` or `.`, or is one
    such as `archive`, is not reported. Nor is a list with an item that is not a path, which is an `invalid-manifest`.
    Nor is a file named after another host that has its own manifest, such as `agents/cursor-review.md`.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "commands": ["./extra"]}
        commands/save.md: Save the draft.
    Good:
        .claude-plugin/plugin.json: {"name": "kit", "commands": ["./commands", "./extra"]}
        commands/save.md: Save the draft.
    """
    manifest = find_manifest_node(package)
    # Marketplace entries with a common root each list only their own components.
    if not manifest or (not package.manifest and package.root == parent(parent(package.location.catalogue_path))):
        return
    for key, (directory, suffix) in get_host_spec().replaced_directories.items():
        declaration = manifest.get_child(*key.split("."))
        if declaration.value is None:
            continue
        if (
            isinstance(declaration.value, list)
            and suffix == ".md"
            and not all(item.text for item in declaration.members)
        ):
            continue  # `invalid-manifest` reports an item that is not a path
        raw_paths = [
            declared_path.text
            for manifest_node in list_manifest_nodes(package)
            for declared_path in list_declared_path_nodes(manifest_node, key)
        ]
        if not all(text.startswith("./") for text in raw_paths):
            continue
        listed_paths = [path for text in raw_paths if (path := resolve_package_path(package, text))]
        reference_paths = [document.path for document in package.references]
        shadowed_paths = [
            path
            for path in package.tree.walk(f"{package.root}/{directory}")
            if path.endswith(suffix) and not path.lower().endswith("/readme.md") and path not in reference_paths
            if not any(is_within(path, declared_path) for declared_path in listed_paths)
            and not package.is_excluded(path)
            and not any(map(is_inactive_name, package.relative(path).split("/")))
            and not _is_for_other_host(package, path)
        ]
        if shadowed_paths:
            predicate = f" and {len(shadowed_paths) - 1} more never load" if shadowed_paths[1:] else " never loads"
            message = (
                f"`{key}` replaces the folder `{directory}/`, so `{package.relative(shadowed_paths[0])}`{predicate}"
            )
            related = (Related(package.source(shadowed_paths[0]).span(), "not loaded"),)
            yield Finding(declaration.key_span, message, "list what is left out, or drop the key", related)


def _is_for_other_host(package: Package, path: str) -> bool:
    """Return whether a word of `path` is the HOST of a `.HOST-plugin` directory of `package`."""
    words = set(re.split(r"[/._-]", package.relative(path))) - {"claude"}
    return any(f".{word}-plugin" in package.tree.list_children(package.root) for word in words)


@rule("hooks-file-declared-twice", severity=Severity.WARNING)
def check_hooks_file_declared_twice(package: Package) -> Iterator[Finding]:
    """A manifest names `hooks/hooks.json`, which loads by default.

    Why: hosts such as 2.1.247 take it for a duplicate and fail the load. Newer ones tolerate it.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "hooks": "./hooks/hooks.json"}
        hooks/hooks.json: {"hooks": {}}
    Good:
        .claude-plugin/plugin.json: {"name": "kit"}
        hooks/hooks.json: {"hooks": {}}
    """
    default_path = f"{package.root}/hooks/hooks.json"
    for declared_path in list_declared_path_nodes(DataNode(package.manifest), "hooks") if package.manifest else ():
        if resolve_package_path(package, declared_path.text) == default_path and package.tree.is_file(default_path):
            message = "`hooks/hooks.json` loads by default, and hosts such as 2.1.247 fail when it is named again"
            yield Finding(declared_path.span, message, "drop the path")


@rule("experimental-key-at-top", severity=Severity.WARNING)
def check_experimental_key_at_top(package: Package) -> Iterator[Finding]:
    """A manifest has `themes` or `monitors` outside `experimental`.

    Why: `claude plugin validate` warns that the host will stop reading them there. It still reads them, so this
    is a note unless the repository runs that command.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "monitors": []}
    Good:
        .claude-plugin/plugin.json: {"name": "kit", "experimental": {"monitors": []}}
    """
    for key in get_host_spec().experimental_components:
        if package.manifest and package.manifest.get(key) is not None:
            message = f"the host will stop reading `{key}` at the top level"
            severity = None if runs_host_validator(package) else Severity.INFO
            yield Finding(package.manifest.key_span(key), message, "move it under `experimental`", severity=severity)
