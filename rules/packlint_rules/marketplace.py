"""Rules for marketplace.json, and for the consistency of its entries with their plugins."""

import posixpath
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import iter_ancestors, parent
from packlint.core.suggestions import did_you_mean
from packlint.host import get_host_spec
from packlint.project.catalogue import get_catalogue_index, resolve_local_source
from packlint.project.location import CATALOGUE_PATH, MANIFEST_PATH, MARKETPLACE
from packlint.project.unlisted_skills import find_unlisted_skills
from packlint.rule import rule
from packlint_rules._shared.data_findings import iter_schema_findings
from packlint_rules._shared.script_paths import rank_absent_path
from packlint_rules._shared.versions import check_entry_version, is_calendar_version, parse_version_numbers
from packlint_rules.manifest.plugin import is_first_party, is_official_sounding_name, normalize_name_words
lazy from packlint.analysis.name_candidates import list_entry_names
lazy from packlint.analysis.text_context import get_first_line_span
lazy from packlint.project.manifest_nodes import (
    DataNode,
    find_catalogue_entry_node,
    find_catalogue_node,
    list_catalogue_entries,
)

_MAX_FORGOTTEN_SKILLS = 3  # a marketplace that omits more publishes a selection
_FIRST_PARTY_LIKE_NAME = compile_lazily(r"(claude|anthropic)-?(marketplace|plugins)")


def _rank_catalogue_finding(package: Package) -> Severity | None:
    """Return `info` if an enclosing marketplace lists `package` as a plugin or has its name: users add that one."""
    catalogues = (
        package.data_file(f"{directory}/{CATALOGUE_PATH}")
        for directory in iter_ancestors(package.root, package.tree.root)
    )
    name = package.catalogue.get("name") if package.catalogue else None
    is_nested = any(
        package.root in get_catalogue_index(catalogue).entries_by_root or (name and catalogue.get("name") == name)
        for catalogue in catalogues
        if catalogue
    )
    return Severity.INFO if is_nested else None


@rule("invalid-marketplace", severity=Severity.ERROR)
def check_invalid_marketplace(package: Package) -> Iterator[Finding]:
    """A field of marketplace.json is missing, or has a type or a form that the host rejects.

    Why: users cannot add the marketplace, or cannot install that entry. In a marketplace.json inside a plugin that an
    enclosing marketplace lists, or one with that marketplace's name, this is a note.

    Bad:
        .claude-plugin/marketplace.json: {"name": "shop", "plugins": []}
    Good:
        .claude-plugin/marketplace.json: {"name": "shop", "owner": {"name": "Kit"}, "plugins": []}
    """
    if catalogue := find_catalogue_node(package):
        for finding in iter_schema_findings(catalogue, "plugin#marketplace"):
            yield finding._replace(severity=_rank_catalogue_finding(package))


@rule("misplaced-marketplace", severity=Severity.WARNING)
def check_misplaced_marketplace(package: Package) -> Iterator[Finding]:
    """A repository lists its plugins in a root `marketplace.json` or in a plugin.json, and has no root marketplace.

    Why: the host reads only `.claude-plugin/marketplace.json`, so adding the repository fails.

    Bad:
        marketplace.json: {"name": "shop", "owner": {"name": "A"}, "plugins": [{"name": "kit", "source": "./"}]}
    Good:
        .claude-plugin/marketplace.json:
            {"name": "shop", "owner": {"name": "A"}, "plugins": [{"name": "kit", "source": "./"}]}
    """
    root = package.tree.root
    if not package.manifest or package.tree.exists(f"{root}/{CATALOGUE_PATH}"):
        return
    for path in ("marketplace.json", MANIFEST_PATH):
        file = package.data_file(f"{root}/{path}")
        # Only the first plugin of the list reports the file.
        if file and file.get("plugins", 0, "name") == package.name:
            message = f"the host does not look for a marketplace in `{path}`"
            yield Finding(file.key_span("plugins"), message, f"move it to `{CATALOGUE_PATH}`")


@rule("reserved-marketplace-name", severity=Severity.ERROR)
def check_reserved_marketplace_name(package: Package) -> Iterator[Finding]:
    """A marketplace has a name that the host keeps for itself or for Anthropic.

    Why: the host refuses to add it. `claude plugin validate` lets most such names pass.

    Bad:
        .claude-plugin/marketplace.json: {"name": "official-claude-plugins"}
    Good:
        .claude-plugin/marketplace.json: {"name": "kit-plugins"}
    """
    catalogue = find_catalogue_node(package)
    if not catalogue or is_first_party(package):
        return
    name_node, reserved = catalogue.get_child("name"), get_host_spec().reserved_marketplace_names
    name, repair = name_node.text.lower(), "choose a name of your own"
    if name in reserved["first_party"]:
        message = f"the name `{name_node.text}` works only in a repository under github.com/anthropics"
        yield Finding(name_node.span, message, repair, severity=Severity.WARNING)
    elif name in reserved["always"] or name.startswith(tuple(reserved["prefixes"])):
        yield Finding(name_node.span, f"the host keeps the name `{name_node.text}` for itself", repair)
    elif is_official_sounding_name(name) or _FIRST_PARTY_LIKE_NAME.match(normalize_name_words(name)):
        yield Finding(name_node.span, f"the name `{name_node.text}` passes for one of Anthropic's marketplaces", repair)


@rule("duplicate-marketplace-entry", severity=Severity.ERROR)
def check_duplicate_marketplace_entry(package: Package) -> Iterator[Finding]:
    """Two entries of a marketplace have one name.

    Why: users install by name, so one of them cannot be had.

    Bad:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit"}, {"name": "kit"}]}
    Good:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit"}, {"name": "kit-pro"}]}
    """
    seen: dict[str, DataNode] = {}
    for name in (entry.get_child("name") for entry in list_catalogue_entries(package)):
        if name.text and (first := seen.setdefault(name.text, name)) is not name:
            related = (Related(first.span, "the first entry"),)
            yield Finding(name.span, f"`{name.text}` is listed twice", "rename or remove one entry", related)


@rule("bad-plugin-source", severity=Severity.ERROR)
def check_bad_plugin_source(package: Package) -> Iterator[Finding]:
    """An entry's local source is malformed, or is no folder of the marketplace.

    Why: the install fails. `claude plugin validate` does not check that the folder exists. `metadata.pluginRoot`
    applies only to a bare name. In a marketplace.json inside a plugin that an enclosing marketplace lists, or one with
    that marketplace's name, this is a note. A build output that git ignores is a warning, or a note if the repository
    has a release workflow.

    Bad:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./plugins/kit"}]}
    Good:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./"}]}
    """
    for entry in list_catalogue_entries(package):
        source = entry.get_child("source")
        if isinstance(source.value, str) and (problem := _find_source_problem(package, entry, source.text)):
            message = f"the source `{source.text}` {problem[0]}"
            directory = resolve_local_source(package.catalogue, entry.value) if package.catalogue else None
            severity = _rank_catalogue_finding(package) or rank_absent_path(package, directory)
            yield Finding(source.span, message, problem[1], severity=severity)


def _find_source_problem(package: Package, entry: DataNode, raw_path: str) -> tuple[str, str] | None:
    assert package.catalogue
    directory = resolve_local_source(package.catalogue, entry.value)
    if "://" in raw_path or raw_path.startswith("git@"):
        return "is a URL, but a string must be a local path", 'write `{"source": "url", "url": "..."}`'
    if ".." in raw_path.replace("\\", "/").split("/"):
        return "has `..` in it, which the host refuses", "write the path from the folder above `.claude-plugin`"
    is_bare = "/" not in raw_path and package.catalogue.get("metadata", "pluginRoot")
    if not directory or not (raw_path == "." or raw_path.startswith("./") or is_bare):
        return "does not start with `./`", f"write `./{raw_path.lstrip('/')}`"
    if package.tree.is_file(directory):
        return "is a file", "name the plugin's folder"
    if not package.tree.exists(directory) and not package.tree.is_in_absent_submodule(directory):
        prefixed = resolve_local_source(package.catalogue, {"source": raw_path.removeprefix("./")})
        if prefixed and package.tree.is_directory(prefixed):
            return "does not exist: `pluginRoot` applies only to a bare name", f"write `./{package.relative(prefixed)}`"
        siblings = list_entry_names(package, parent(directory))
        return "does not exist", did_you_mean(
            posixpath.basename(directory), siblings, "add the plugin, or drop the entry"
        )
    return None


@rule("unlisted-skill", severity=Severity.WARNING)
def check_unlisted_skill(package: Package) -> Iterator[Finding]:
    """A marketplace lists its skills explicitly, and no entry lists this one.

    Why: no install gets the skill. It is still checked. A git-ignored skill is not reported, nor is one whose
    directory starts with `_` or `.`, or has a name such as `template` or `drafts`. More than three are notes.

    Bad:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./", "skills": ["./skills/cite"]}]}
        skills/cite/SKILL.md: Cite the source.
        skills/save/SKILL.md: Save the draft.
    Good:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./", "skills": ["./skills"]}]}
        skills/cite/SKILL.md: Cite the source.
        skills/save/SKILL.md: Save the draft.
    """
    if package.kind != MARKETPLACE or not package.catalogue:
        return
    directories = find_unlisted_skills(package.tree, package.catalogue)
    severity = Severity.INFO if len(directories) > _MAX_FORGOTTEN_SKILLS else None
    for directory in directories:
        message = f"no entry of the marketplace lists `{package.relative(directory)}`, so it does not ship"
        span = get_first_line_span(package.source(f"{directory}/SKILL.md"))
        yield Finding(span, message, "list it in an entry of marketplace.json, or remove it", severity=severity)


@rule("version-drift", severity=Severity.WARNING)
def check_version_drift(package: Package) -> Iterator[Finding]:
    """A marketplace entry and the plugin's manifest state different versions.

    Why: the manifest's version wins. If only the entry was raised, users are told that they are up to date and never
    get the release. An entry that is only behind the manifest is a note. So is a pair in which only one version
    is a date, since the two schemes have no common order.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "version": "1.0.0"}
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./", "version": "1.1.0"}]}
    Good:
        .claude-plugin/plugin.json: {"name": "kit", "version": "1.1.0"}
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./"}]}
    """
    entry_version = str(package.catalogue_entry.get("version"))
    manifest_version = str(package.get_manifest_value("version"))
    is_behind = parse_version_numbers(entry_version) < parse_version_numbers(manifest_version)
    has_different_schemes = is_calendar_version(entry_version) != is_calendar_version(manifest_version)
    severity = Severity.INFO if is_behind or has_different_schemes else None
    return (finding._replace(severity=severity) for finding in check_entry_version(package))


@rule("entry-conflicts-with-manifest", severity=Severity.ERROR)
def check_entry_conflicts_with_manifest(package: Package) -> Iterator[Finding]:
    """An entry with `"strict": false` declares components for a plugin that has its own manifest.

    Why: the host takes the two for rival manifests and does not load the plugin.

    Bad:
        .claude-plugin/marketplace.json: {"plugins": [{"source": "./", "strict": false, "skills": "./more"}]}
    Good:
        .claude-plugin/marketplace.json: {"plugins": [{"source": "./", "skills": "./more"}]}
    """
    entry = find_catalogue_entry_node(package)
    if entry and package.manifest and entry.get_child("strict").value is False:
        keys = ", ".join(f"`{key}`" for key in get_host_spec().entry_component_keys if key in entry.value)
        if keys:
            message = f"the entry is not strict and declares {keys}, but the plugin has a plugin.json"
            related = (Related(package.manifest.span(), "the manifest"),)
            yield Finding(
                entry.get_child("strict").span, message, "drop `strict`, or move them to plugin.json", related
            )


@rule("ignored-entry-key", severity=Severity.WARNING)
def check_ignored_entry_key(package: Package) -> Iterator[Finding]:
    """A marketplace entry declares something that the host does not take from an entry.

    Why: an entry's `hooks` work only inline. Beside a plugin.json, its servers, options and channels are unused.

    Bad:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./", "hooks": "./more.json"}]}
    Good:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./"}]}
    """
    entry = find_catalogue_entry_node(package)
    if not entry:
        return
    hooks = entry.get_child("hooks")
    is_default_path = all(posixpath.normpath(item.text) == "hooks/hooks.json" for item in hooks.items)
    if isinstance(hooks.value, str | list) and not is_default_path:
        message = "the host takes an entry's `hooks` only as an inline map"
        yield Finding(hooks.key_span, message, "write them inline, or name the file in plugin.json")
    for key in get_host_spec().entry_keys_ignored_with_manifest if package.manifest else ():
        if (
            key in entry.value
            and package.get_manifest_value(key) is None
            and entry.get_child(key).text not in ("./.mcp.json", "./.lsp.json")
        ):
            message = f"the entry's `{key}` is unused, because the plugin has a plugin.json"
            yield Finding(entry.get_child(key).key_span, message, "move it to plugin.json")


@rule("entry-name-mismatch", severity=Severity.WARNING, default=False)
def check_entry_name_mismatch(package: Package) -> Iterator[Finding]:
    """A marketplace entry and the plugin's manifest give different names.

    Why: users install by the entry's name, but call the plugin's skills and agents by the manifest's.

    Bad:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "toolkit", "source": "./"}]}
    Good:
        .claude-plugin/marketplace.json: {"plugins": [{"name": "kit", "source": "./"}]}
    """
    entry = find_catalogue_entry_node(package)
    if entry and package.manifest and entry.get_child("name").text not in ("", package.name):
        message = f"the entry is named `{entry.get_child('name').text}`, but the manifest says `{package.name}`"
        related = (Related(package.manifest.value_span("name"), "the manifest's name"),)
        yield Finding(entry.get_child("name").span, message, "use one name in both", related)
