"""Finds names that are meant for a plugin of this marketplace, and that it does not have."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.project.base_package import BasePackage
from packlint.project.catalogue import get_catalogue_index
from packlint.project.document import AGENT
from packlint.project.location import PLUGIN
lazy from packlint.analysis.calls.references import NameForm, NameReference, find_name_references, get_qualified_name
lazy from packlint.analysis.calls.rejected import is_mistaken_prefix
lazy from packlint.analysis.calls.unresolved import UnresolvedCall, is_example_call


def index_sibling_plugins(package: Package) -> dict[str, tuple[str, int]]:
    """Map the name of each local plugin of the marketplace of `package` to its root and its entry's index."""
    return get_catalogue_index(package.catalogue).entries_by_name if package.catalogue else {}


def _has_component(package: Package, plugin: str, name: str) -> bool:
    """Return whether `plugin` has the component `name`, or may have it: an empty directory is often a submodule."""
    root, index = index_sibling_plugins(package)[plugin]
    paths = (f"agents/{name}.md", f"skills/{name}/SKILL.md", f"commands/{name}.md", f"workflows/{name}.js")
    if not package.tree.list_children(root) or any(package.tree.is_file(f"{root}/{path}") for path in paths):
        return True
    if any(package.tree.is_in_absent_submodule(f"{root}/{path}") for path in paths):
        return True
    sibling = BasePackage(package.tree, package.content_cache, package.location._replace(root=root, entry_index=index))
    return any(not {name, f"{plugin}:{name}"}.isdisjoint(component.names) for component in sibling.components)


def _find_misprefixed_agent(package: Package, call: NameReference) -> str | None:
    """Return the plugin's agent that `call` names with a variant of the plugin's name, such as a former one."""
    prefix, _, name = call.name.partition(":")
    if is_mistaken_prefix(package, prefix):
        return None  # `agent-without-prefix` reports it
    is_variant = prefix.startswith(f"{package.name}-") or package.name.startswith(f"{prefix}-")
    is_listed = package.catalogue and prefix in get_catalogue_index(package.catalogue).names
    agent = package.find_agent(name) if is_variant and not is_listed and call.kind == AGENT else None
    return get_qualified_name(package, agent) if agent else None


def iter_unresolved_prefixed_calls(package: Package, kind: str) -> Iterator[UnresolvedCall]:
    """Yield each call of a `kind` that has another plugin's prefix, and that this marketplace cannot resolve."""
    for call in find_name_references(package) if package.kind == PLUGIN else ():
        prefix, _, name = call.name.partition(":")
        if call.kind != kind or not name or prefix == package.name or call.form == NameForm.MENTION:
            continue
        if prefix in index_sibling_plugins(package):
            if not _has_component(package, prefix, name) and not is_example_call(call):
                yield UnresolvedCall(call, None, None, is_certain=False, is_foreign=True)
        elif (suggestion := _find_misprefixed_agent(package, call)) and not is_example_call(call):
            yield UnresolvedCall(call, suggestion, None, is_certain=False)
