"""The existing files of a package that its prompts, hooks, servers and manifests depend on."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import SCRIPT_SUFFIXES, is_markdown
from packlint.core.memoize import once
from packlint.core.paths import is_within
from packlint.project.components import resolve_declared_paths
from packlint.project.document import Document
from packlint.project.location import PROJECT
lazy from packlint.analysis.host_commands import list_hook_commands, list_server_commands
lazy from packlint.analysis.paths import absence_cues
lazy from packlint.analysis.paths.generated import PER_USER_FILE
lazy from packlint.analysis.paths.host_scripts import BUILD_COMMAND, is_installed_later, resolve_script_path
lazy from packlint.analysis.paths.intent import BUNDLE_DIRECTORIES, is_build_output, is_output, is_pattern
lazy from packlint.analysis.paths.references import PathReference, PathRole, find_path_references
lazy from packlint.analysis.text_context import list_model_documents
lazy from packlint.project.manifest_nodes import find_manifest_node

_COMPONENT_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles")


class Dependency(NamedTuple):
    path: str
    span: Span  # where the dependent file names `path`
    is_required: bool  # False for a mention, and for a data file that a script may generate
    reference: PathReference | None = None  # set if the dependent file is a prompt or a reference


@once
def find_dependencies(package: Package) -> list[Dependency]:
    dependencies = [
        *(item for document in list_model_documents(package) for item in _iter_prompt_dependencies(package, document)),
        *_iter_script_dependencies(package),
        *_iter_manifest_dependencies(package),
    ]
    return [
        dependency
        for dependency in dependencies
        if is_within(dependency.path, package.root) and dependency.path != dependency.span.path
        if package.tree.exists(dependency.path) and not package.tree.is_directory(dependency.path)
    ]


def is_optional(package: Package, dependency: Dependency) -> bool:
    """Return whether the file is per-user, generated at run time, or allowed to be absent."""
    path, reference = dependency.path, dependency.reference
    if PER_USER_FILE.search(posixpath.basename(path)):
        return True
    if reference is None:
        return False
    is_built = is_build_output(package, path) and bool(
        BUILD_COMMAND.search(reference.document.text.replace(reference.path, ""))
    )
    return (
        is_built
        or is_output(package, path)
        or absence_cues.is_described_as_optional(reference)
        or is_installed_later(package, None, path)
    )


def _iter_prompt_dependencies(package: Package, document: Document) -> Iterator[Dependency]:
    for reference in find_path_references(document):
        if reference.is_absolute or not reference.is_active_or_mentioned:
            continue
        path = package.paths.resolve(document, reference.path, is_link=reference.is_link).file
        if not path or is_pattern(posixpath.basename(reference.path)):
            continue
        is_bundled = not set(BUNDLE_DIRECTORIES).isdisjoint(package.relative(path).split("/")[:-1])
        is_source = reference.role == PathRole.PROGRAM or is_markdown(path) or path.endswith(SCRIPT_SUFFIXES)
        if reference.is_active or is_source:
            is_required = reference.is_active and (is_source or (is_bundled and package.kind != PROJECT))
            yield Dependency(path, reference.span, is_required, reference)


def _iter_script_dependencies(package: Package) -> Iterator[Dependency]:
    for command in list_hook_commands(package) + list_server_commands(package):
        for script in command.scripts:
            path = resolve_script_path(package, script)
            if path and not script.is_optional and not is_installed_later(package, script, path):
                yield Dependency(path, script.span, True)


def _iter_manifest_dependencies(package: Package) -> Iterator[Dependency]:
    manifest = find_manifest_node(package)
    for value in (value for key in _COMPONENT_KEYS for value in manifest.get_child(key).items) if manifest else ():
        for path in resolve_declared_paths(package.root, value.text) if value.text else ():
            yield Dependency(f"{path}/SKILL.md" if package.tree.is_directory(path) else path, value.span, True)
