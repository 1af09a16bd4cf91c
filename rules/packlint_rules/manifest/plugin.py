"""Rules for the syntax, schema and name of plugin.json."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.core.suggestions import did_you_mean
from packlint.host import get_host_spec
from packlint.project.catalogue import get_catalogue_index
from packlint.project.location import CATALOGUE_PATH, MARKETPLACE, PLUGIN
from packlint.rule import rule
from packlint_rules._shared.data_findings import iter_schema_findings
from packlint_rules._shared.key_typos import build_typo_finding
from packlint_schemas import load_json
lazy from packlint.analysis.host_validator import runs_host_validator
lazy from packlint.analysis.ignored_values import EMPTY_VALUES
lazy from packlint.analysis.installers import (
    are_settings_left_to_user,
    is_settings_template,
)
lazy from packlint.analysis.key_spelling import find_intended_key
lazy from packlint.project.manifest_nodes import DataNode, find_catalogue_entry_node, find_manifest_node
lazy from packlint.project.servers import ServerKind, get_server_tables
lazy from packlint.syntax.source import DataFile

_DEFAULT_PATHS = frozendict(
    skills="skills",
    commands="commands",
    agents="agents",
    hooks="hooks/hooks.json",
    mcpServers=".mcp.json",
    lspServers=".lsp.json",
    outputStyles="output-styles",
)
_PATH_ONLY_KEYS = ("skills", "agents", "outputStyles", "workflows", "themes", "monitors")
_SEPARATORS = compile_lazily(r"[^a-z0-9]+")
_OFFICIAL_NAME = compile_lazily(r"\bofficial-(claude|anthropic)\b|\b(claude|anthropic)-official\b")


@rule("invalid-json", severity=Severity.ERROR)
def check_invalid_json(package: Package) -> Iterator[Finding]:
    """A manifest, or a hooks, server or settings file, is not valid JSON.

    Why: the host reads strict JSON, with no comments and no trailing commas. It refuses a plugin whose manifest does
    not parse, and drops all that any other such file declares. A blank settings file declares nothing, and is a note.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit",}
    Good:
        .claude-plugin/plugin.json: {"name": "kit"}
    """
    files = [package.catalogue if package.kind == MARKETPLACE else package.manifest, _find_settings_file(package)]
    tables = [table.source for kind in ServerKind for table in get_server_tables(package, kind)]
    for file in dict.fromkeys([*files, *tables, *(table.source for table in package.hook_tables)]):
        if isinstance(file, DataFile) and file.read_error:
            yield Finding(file.span(), f"this file cannot be read: {file.read_error}", "make it a plain JSON file")
        elif isinstance(file, DataFile) and (error := file.syntax_error):
            preceding_text, start = file.text[: error.offset].rstrip(), error.offset
            reason, repair = error.message[:1].lower() + error.message[1:], "correct the syntax"
            if file.text.startswith(("//", "/*"), start):
                reason, repair = "it has a comment", "remove the comment"
            elif "trailing comma" in reason or (
                preceding_text.endswith(",") and file.text.startswith(("}", "]"), start)
            ):
                start = start if "trailing comma" in reason else len(preceding_text) - 1
                reason, repair = "it has a trailing comma", "remove the comma"
            span = file.span(start, min(start + 1, len(file.text)))
            message = f"the file is not valid JSON: {reason.removesuffix(' at').replace(' at; ', '; ')}"
            # Any value of a local settings file may be private, and a syntax error can hide which key it belongs to.
            is_private = file.path.endswith(".local.json")
            is_blank_settings = file.path.endswith(("/settings.json", "/settings.local.json")) and not file.text.strip()
            yield Finding(
                span, message, repair, severity=Severity.INFO if is_blank_settings else None, conceal=is_private
            )


def _find_settings_file(package: Package) -> DataFile | None:
    return package.data_file(f"{package.root}/settings.json") if package.kind == PLUGIN else None


@rule("invalid-manifest", severity=Severity.ERROR)
def check_invalid_manifest(package: Package) -> Iterator[Finding]:
    """A field of plugin.json is missing, or has a type or a form that the host rejects.

    Why: `claude plugin validate` fails, and for most fields the host refuses to load the plugin. A bad
    `network` value is only ignored, so it is a warning.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "agents": "./agents/"}
    Good:
        .claude-plugin/plugin.json: {"name": "kit", "author": {"name": "Kit"}}
    """
    if not package.manifest or package.manifest.syntax_error:
        return
    manifest = DataNode(package.manifest)
    yield from iter_schema_findings(manifest, "plugin")
    if (network := manifest.get_child("network")).value is not None:
        yield from (
            finding._replace(severity=Severity.WARNING) for finding in iter_schema_findings(network, "plugin#network")
        )
    for option in manifest.get_child("userConfig").members:
        default, choices = option.get_child("default"), option.get_child("options").value
        if isinstance(choices, list) and default.text and default.text not in choices:
            yield Finding(default.span, f"the default `{default.text}` is not among the `options`", "use one of them")


def is_first_party(package: Package) -> bool:
    """Return whether the marketplace of `package` has a first-party name and declares Anthropic as its owner."""
    if not package.catalogue:
        return False
    catalogue = DataNode(package.catalogue)
    has_first_party_name = catalogue.get_child("name").text in get_host_spec().reserved_marketplace_names["first_party"]
    owner = catalogue.get_child("owner")
    return has_first_party_name and (
        owner.get_child("name").text == "Anthropic" or owner.get_child("email").text.endswith("@anthropic.com")
    )


def normalize_name_words(name: str) -> str:
    return _SEPARATORS.sub("-", name.lower()).strip("-")


def is_official_sounding_name(name: str) -> bool:
    return bool(_OFFICIAL_NAME.search(normalize_name_words(name)))


@rule("reserved-plugin-name", severity=Severity.WARNING)
def check_reserved_plugin_name(package: Package) -> Iterator[Finding]:
    """A plugin has a name that is kept for Anthropic's own.

    Why: `claude plugin validate` fails, for the plugin and for any marketplace that lists it. It still installs,
    so this is a note where the repository has its own marketplace, and its CI, scripts and contributor
    instructions do not run the validator.

    Bad:
        .claude-plugin/plugin.json: {"name": "claude-invoices"}
    Good:
        .claude-plugin/plugin.json: {"name": "invoices"}
    """
    if package.kind == MARKETPLACE and package.catalogue:
        entries = DataNode(package.catalogue, ("plugins",)).members
        nodes = [entry for entry in entries if not entry.get_child("source").text]
    else:
        nodes = [node for node in (find_catalogue_entry_node(package), find_manifest_node(package)) if node]
    reserved = get_host_spec().reserved_plugin_names
    for name, node in {node.get_child("name").text: node for node in nodes}.items():
        normalized_name = normalize_name_words(name) if name.isascii() else name
        is_reserved = normalized_name in reserved.exact or normalized_name.startswith(tuple(reserved.prefixes))
        if (is_reserved or is_official_sounding_name(name)) and not is_first_party(package):
            message = f"the name `{name}` is reserved: it passes for one of Anthropic's own"
            has_marketplace = package.catalogue or package.tree.is_file(f"{package.tree.root}/{CATALOGUE_PATH}")
            severity = Severity.INFO if has_marketplace and not runs_host_validator(package) else None
            yield Finding(node.get_child("name").span, message, "name the plugin for what it does", severity=severity)


@rule("misspelt-manifest-key", severity=Severity.WARNING)
def check_misspelt_manifest_key(package: Package) -> Iterator[Finding]:
    """A key of a manifest or a marketplace is nearly one that the host knows.

    Why: the host ignores a key that it does not know, and all that stands under it. It is a note where
    the value is empty, is a path that the host loads by default, or is an object where the known key takes paths.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "mcp_servers": {}}
    Good:
        .claude-plugin/plugin.json: {"name": "kit", "mcpServers": {}}
    """
    nodes = [(DataNode(package.manifest), ["manifest", "fields"])] if package.manifest else []
    if package.kind == MARKETPLACE and package.catalogue:
        nodes = [(entry, ["entry", "fields"]) for entry in DataNode(package.catalogue, ("plugins",)).members]
        nodes.append((DataNode(package.catalogue), ["marketplace"]))
    for node, schema_names in nodes:
        definitions = [load_json("plugin.schema")["$defs"][schema_name] for schema_name in schema_names]
        known_keys = [key for definition in definitions for key in definition["properties"]]
        for key in node.value if isinstance(node.value, dict) else ():
            intended_key = None if key in known_keys else find_intended_key(key, known_keys)
            if intended_key and intended_key not in node.value and intended_key not in definitions[0]["required"]:
                child = node.get_child(key)
                is_default_path = child.text.removeprefix("./").rstrip("/") == _DEFAULT_PATHS.get(intended_key)
                is_custom_data = isinstance(child.value, dict) and intended_key in _PATH_ONLY_KEYS
                severity = Severity.INFO if is_default_path or is_custom_data or child.value in EMPTY_VALUES else None
                yield build_typo_finding(node.source, child.key_span, key, intended_key)._replace(severity=severity)


@rule("ignored-plugin-setting", severity=Severity.WARNING)
def check_ignored_plugin_setting(package: Package) -> Iterator[Finding]:
    """A plugin's settings hold a key that only a user or a project can set.

    Why: of a plugin's settings the host applies only `agent` and `subagentStatusLine`. Permissions, hooks and variables
    that stand there do nothing. Only a key that components can depend on is a warning: `permissions`, `sandbox`, `env`,
    `hooks`, `mcpServers`, `model` or `outputStyle`, or one that names a file of the plugin, as a `statusLine` may. Any
    other, such as a user's preference, is a note. So is an empty value, `hooks` in a plugin that also declares hooks
    where they load, a key of the manifest that a prompt refers to as `settings.KEY`, and any key if the README refers
    to the user's settings, or if a script or the file's own description installs it in `.claude`.

    Bad:
        settings.json: {"permissions": {"deny": ["WebFetch"]}}
    Good:
        settings.json: {"agent": "editor"}
    """
    file, manifest = _find_settings_file(package), find_manifest_node(package)
    settings = DataNode(file) if file else manifest.get_child("settings") if manifest else None
    if not settings or not isinstance(settings.value, dict):
        return
    for setting in settings.members:
        if setting.key not in ("$schema", *get_host_spec().plugin_settings):
            repair = "move them to `hooks/hooks.json`" if setting.key == "hooks" else "ask users to set it themselves"
            message = f"the host ignores `{setting.key}` in a plugin's settings"
            has_effect = setting.key in get_host_spec().functional_settings and setting.value not in EMPTY_VALUES
            has_effect = has_effect or any("CLAUDE_PLUGIN_ROOT" in node.text for node in setting.iter_strings())
            is_read_by_prompt = not file and any(f"settings.{setting.key}" in item.text for item in package.prompts)
            is_template = (file and is_settings_template(settings)) or are_settings_left_to_user(package)
            is_harmless = is_read_by_prompt or is_template or (setting.key == "hooks" and bool(package.hooks))
            severity = None if has_effect and not is_harmless else Severity.INFO
            yield Finding(setting.key_span, message, repair, severity=severity)


@rule("unknown-dependency", severity=Severity.WARNING)
def check_unknown_dependency(package: Package) -> Iterator[Finding]:
    """A plugin depends on one that its marketplace does not list.

    Why: the host keeps a plugin disabled while a dependency is absent, and looks for a bare name in the same
    marketplace.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "dependencies": ["ledger"]}
        .claude-plugin/marketplace.json: {"name": "shop", "plugins": [{"name": "kit", "source": "./"}]}
    Good:
        .claude-plugin/plugin.json: {"name": "kit", "dependencies": ["ledger@bank"]}
        .claude-plugin/marketplace.json: {"name": "shop", "plugins": [{"name": "kit", "source": "./"}]}
    """
    manifest = find_manifest_node(package)
    if not manifest or not package.catalogue or not isinstance(manifest.get_child("dependencies").value, list):
        return
    listed_names = get_catalogue_index(package.catalogue).names
    for dependency in manifest.get_child("dependencies").members:
        name, _, marketplace = dependency.text.partition("@^")[0].partition("@")
        name, marketplace = (
            name or dependency.get_child("name").text,
            marketplace or dependency.get_child("marketplace").text,
        )
        if name and name not in listed_names and marketplace in ("", package.catalogue.get("name")):
            repair = did_you_mean(name, listed_names, f"list it, or write `{name}@<its marketplace>`")
            yield Finding(dependency.span, f"the marketplace lists no plugin `{name}`", repair)
