"""Rules for components that are misplaced, accidental, or have a duplicate or missing name."""

import posixpath
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity, Span
from packlint.core.paths import is_within, parent
from packlint.project.document import AGENT, COMMAND, SKILL, Document
from packlint.project.location import PLUGIN, PROJECT
from packlint.project.other_hosts import has_copilot_marketplace, has_foreign_agents
from packlint.rule import rule
lazy from packlint.analysis.background_files import is_skipped_agent
lazy from packlint.analysis.calls.named_agents import is_selected_explicitly
lazy from packlint.analysis.forwarding_commands import is_forwarding_command, is_redundant_duplicate
lazy from packlint.analysis.frontmatter_syntax import is_plain_markdown
lazy from packlint.analysis.text_context import get_first_line_span
lazy from packlint.project.manifest_nodes import DataNode, find_manifest_node, is_skill_collection, resolve_package_path

# The keys of a manifest that change what the host loads.
_FUNCTIONAL_KEYS = frozenset(
    (
        *("skills", "agents", "commands", "hooks", "mcpServers", "lspServers", "outputStyles", "workflows", "themes"),
        *("monitors", "experimental", "settings", "userConfig", "channels", "dependencies"),
    )
)
_DEFAULT_DIRECTORIES = ("skills", "agents", "commands", "hooks")
_MISPLACED_DIRECTORIES = frozendict(
    {
        **{f".claude-plugin/{name}": name for name in ("skills", "agents", "commands", "hooks", "output-styles")},
        **{actual: f"{name}s" for name in ("skill", "agent", "command") for actual in (name, f"{name.title()}s")},
        "output_styles": "output-styles",
        "Hooks": "hooks",
    }
)
_MISPLACED_HOOK_FILES = ("hooks.json", ".claude-plugin/hooks.json", "hooks/hook.json", "hook/hooks.json")
_MISPLACED_PLUGIN_FILES = frozendict(
    {
        "plugin.json": ".claude-plugin/plugin.json",
        "claude-plugin/plugin.json": ".claude-plugin/plugin.json",
        ".claude-plugin/manifest.json": ".claude-plugin/plugin.json",
        **dict.fromkeys(_MISPLACED_HOOK_FILES, "hooks/hooks.json"),
        **dict.fromkeys(("mcp.json", ".claude-plugin/.mcp.json", ".claude-plugin/mcp.json"), ".mcp.json"),
        **dict.fromkeys(("lsp.json", ".claude-plugin/.lsp.json"), ".lsp.json"),
        "monitors.json": "monitors/monitors.json",
    }
)


def _get_file_span(package: Package, path: str) -> Span:
    return get_first_line_span(package.source(path))


@rule("misplaced-component", severity=Severity.WARNING)
def check_misplaced_component(package: Package) -> Iterator[Finding]:
    """A manifest, a hooks or server file, or a folder of components is where the host does not look.

    Why: only plugin.json and marketplace.json belong in `.claude-plugin/`, and every other part has one exact name.
    The host passes over the rest without a word. A plugin in the layout of Gemini CLI, Copilot or Antigravity is
    exempt, unless it has `.claude-plugin/` or a marketplace lists it. So is `mcp.json` beside `.cursor-plugin/`, if
    the plugin's manifest declares `mcpServers`, and a root `hooks.json` beside another host's manifest directory,
    unless it uses a `CLAUDE_` variable. A `hooks.json` with no hooks, or in Copilot's or Cursor's format, is a note.
    So is a manifest that declares no component outside the default directories, if a marketplace lists the plugin
    or it is in a subdirectory of its repository.

    Bad:
        .claude-plugin/commands/save.md: Save the draft.
    Good:
        commands/save.md: Save the draft.
    """
    if package.kind not in (PLUGIN, PROJECT) or (not package.catalogue and _is_foreign_plugin(package)):
        return
    for path, actual, expected in _iter_misplaced_files(package):
        manifest = find_manifest_node(package)
        raw_paths = (node.text for node in manifest.iter_strings() if node.text.startswith("./")) if manifest else ()
        declared_paths = {resolve_package_path(package, text) for text in raw_paths} - {package.root}
        if not any(is_within(path, declared_path) for declared_path in declared_paths if declared_path):
            message, severity = (
                f"the host does not read `{actual}`",
                Severity.INFO if _is_redundant(package, path) or _has_no_claude_hooks(package, path) else None,
            )
            yield Finding(_get_file_span(package, path), message, f"move it to `{expected}`", severity=severity)


def _is_foreign_plugin(package: Package) -> bool:
    return (
        has_foreign_agents(package.tree, package.root)
        or (package.kind == PLUGIN and has_copilot_marketplace(package.tree, package.root))
        or _is_antigravity_plugin(package)
    )


def _is_antigravity_plugin(package: Package) -> bool:
    """Return whether `package` has a root manifest, and Antigravity's server file or its named groups of hooks."""
    names = package.tree.list_children(package.root)
    if ".claude-plugin" in names or "plugin.json" not in names:
        return False
    file = package.data_file(f"{package.root}/hooks.json")
    groups = file.data if file and isinstance(file.data, dict) and "hooks" not in file.data else {}
    return "mcp_config.json" in names or any(
        isinstance(group, dict) and any(key[:1].isupper() and isinstance(group[key], list) for key in group)
        for group in groups.values()
    )


def _is_foreign_hook_file(package: Package, path: str) -> bool:
    """Return whether `package` has another host's `.<host>-plugin/`, and `path` uses no variable of Claude Code."""
    names = package.tree.list_directory(package.root).keys() - {".claude-plugin"}
    has_foreign_manifest = any(name.startswith(".") and name.endswith("-plugin") for name in names)
    return has_foreign_manifest and "CLAUDE_" not in package.source(path).text


def _has_no_claude_hooks(package: Package, path: str) -> bool:
    """Return whether `path` is a `hooks.json` that is empty, or has a `version` and only camelCase event names."""
    file = package.data_file(path) if path.endswith("/hooks.json") else None
    if not file or not isinstance(file.data, dict):
        return False
    events = file.data.get("hooks", file.data)
    if not isinstance(events, dict):
        return not events
    has_foreign_format = "version" in file.data and all(event[:1].islower() for event in events)
    return not any(events.values()) or (has_foreign_format and "CLAUDE_" not in file.text)


def _is_redundant(package: Package, path: str) -> bool:
    """Return whether `path` is empty, or is a manifest that adds no component to a listed or nested plugin."""
    is_listed_or_nested = package.catalogue_entry or package.root != package.tree.root
    file = package.data_file(path) if path.endswith(".json") and is_listed_or_nested else None
    if not file or not isinstance(file.data, dict):
        return False
    if not path.endswith(("/plugin.json", "/manifest.json")):
        return not file.data
    return all(
        (member.key == "mcpServers" and member.value in (".mcp.json", "./.mcp.json"))
        or (
            member.key in _DEFAULT_DIRECTORIES
            and package.tree.is_directory(f"{package.root}/{member.key}")
            and all(item.text for item in member.items)  # an inline definition has no file that loads by default
        )
        for member in DataNode(file).members
        if member.key in _FUNCTIONAL_KEYS and member.value
    )


def _is_copy(package: Package, path: str, actual: str, expected: str) -> bool:
    """Return whether `path` in the directory `actual` links into `expected`, or is a skill of another tool's layout."""
    is_linked = is_within(package.tree.resolve_links(path), f"{package.root}/{expected}")
    return is_linked or path.startswith(f"{package.root}/{actual}/skills/")


def _iter_misplaced_files(package: Package) -> Iterator[tuple[str, str, str]]:
    """Yield (absolute path of a file, its actual location, the expected location) for each misplaced component."""
    root, tree = package.root, package.tree
    for actual, expected in _MISPLACED_DIRECTORIES.items():
        is_in_manifest_directory = actual.startswith(".claude-plugin/")
        if is_skill_collection(package) and not is_in_manifest_directory:
            continue  # any directory may be a category of skills
        for path in (
            tree.walk(f"{root}/{actual}") if is_in_manifest_directory or not tree.exists(f"{root}/{expected}") else ()
        ):
            is_prompt = path.endswith(".md") and (
                is_in_manifest_directory or package.source(path).text.startswith("---")
            )
            if (is_prompt or path.endswith("/hooks.json")) and not _is_copy(package, path, actual, expected):
                yield path, f"{actual}/", f"{expected}/"
                break
    if package.kind == PROJECT:
        if tree.is_file(f"{root}/.mcp.json") and not tree.exists(f"{parent(root)}/.mcp.json"):
            yield f"{root}/.mcp.json", ".claude/.mcp.json", ".mcp.json"
        for actual in () if tree.exists(f"{root}/.claude-plugin") else ("hooks.json", "hooks/hooks.json"):
            if tree.is_file(f"{root}/{actual}") and not any(
                DataNode(*table[:2]).value for table in package.hook_tables
            ):
                yield f"{root}/{actual}", f".claude/{actual}", ".claude/settings.json"
        return
    for actual, expected in _MISPLACED_PLUGIN_FILES.items():
        path = f"{root}/{actual}"
        if actual == "mcp.json" and tree.exists(f"{root}/.cursor-plugin") and package.get_manifest_value("mcpServers"):
            continue  # Cursor reads this file, and Claude Code reads the manifest
        is_misplaced = tree.is_file(path) and not tree.exists(f"{root}/{expected}")
        if is_misplaced and actual == "hooks.json" and _is_foreign_hook_file(package, path):
            continue
        if is_misplaced and "//agent-plugins.org/" not in package.source(path).text:  # that standard puts it there
            yield path, actual, expected
    root_skill_path = f"{root}/SKILL.md"
    if tree.is_file(root_skill_path) and not any(skill.kind == SKILL for skill in package.components):
        yield root_skill_path, "SKILL.md", "skills/<name>/SKILL.md"


@rule("accidental-component", severity=Severity.WARNING)
def check_accidental_component(package: Package) -> Iterator[Finding]:
    """A README, or other text with no frontmatter, stands where the host makes an agent or a command of it.

    Why: every `.md` file under a plugin's `agents/` becomes an agent with all tools, and is listed in every session. A
    file that is read as text is a note: another prompt names it or a pattern such as `agents/<name>.md`, or a reference
    or the plugin's CLAUDE.md gives its path. So is a README in `commands/`, an agent that the manifest lists, and one
    that another prompt refers to by its quoted or plugin-qualified name, or that a prompt, a hook's script or the
    README invokes as `@name`.

    Bad:
        agents/README.md: About these agents.
    Good:
        docs/agents.md: About these agents.
    """
    for document in package.prompts:
        file_name = posixpath.basename(document.path)
        is_readme = file_name.lower() == "readme.md"
        if document.kind == AGENT and document.in_plugin and (is_readme or is_plain_markdown(document)):
            message = f"the host loads this file as the agent `{document.name}`"
            message += "" if is_readme else ", with no description and every tool"
            repair = "move it out of `agents/`" + ("" if is_readme else ", or give it frontmatter")
            is_listed = f"/{package.relative(document.path)}" in str(package.get_manifest_value("agents"))
            is_used = not is_readme and (is_listed or is_selected_explicitly(package, document))
            yield Finding(get_first_line_span(document), message, repair, severity=Severity.INFO if is_used else None)
        elif document.kind == COMMAND and is_readme and is_plain_markdown(document):
            message = f"the host loads this file as the command `/{document.name}`"
            yield Finding(get_first_line_span(document), message, "move it out of `commands/`", severity=Severity.INFO)


@rule("duplicate-component-name", severity=Severity.WARNING)
def check_duplicate_component_name(package: Package) -> Iterator[Finding]:
    """Two agents, or two skills or commands, have one name.

    Why: a call by that name reaches only one of them. In a plugin, `/name` runs the command and not the skill. A short
    command that names its namesake, or speaks of a skill, is left alone. One that gives its path is a note, and so is
    one of at least two thirds of the skill's length, which often has the same steps. With no manifest, so is a command
    of any length that names its skill. Two skills with one body are a note, as is an agent's identical `.agent.md`
    copy.

    Bad:
        skills/save/SKILL.md: Save the draft.
        commands/save.md: Save the notes.
    Good:
        skills/save/SKILL.md: Save the draft.
        commands/save-notes.md: Save the notes.
    """
    seen: dict[tuple[bool, str], Document] = {}
    for prompt in package.prompts:
        if is_skipped_agent(prompt):
            continue
        first = seen.setdefault((prompt.kind == AGENT, prompt.name), prompt)
        if first is not prompt and not is_forwarding_command(prompt, first):
            message = f"the {first.kind} in `{package.relative(first.path)}` is also named `{prompt.name}`"
            related = (Related(_get_name_span(package, first), "the other one"),)
            # Outside a plugin the skill takes precedence, which a command that names it intends.
            is_copied = not prompt.in_plugin or is_skill_collection(package)
            is_wrapper = (prompt.kind, first.kind) == (COMMAND, SKILL) and f"`{first.name}`" in prompt.text
            severity = Severity.INFO if (is_copied and is_wrapper) or is_redundant_duplicate(first, prompt) else None
            yield Finding(_get_name_span(package, prompt), message, "rename or remove one of them", related, severity)


def _get_name_span(package: Package, prompt: Document) -> Span:
    is_declared = prompt.kind != COMMAND and prompt.frontmatter.find_field("name")
    return prompt.value_span("name") if is_declared else _get_file_span(package, prompt.path)


@rule("unnamed-root-skill", severity=Severity.WARNING)
def check_unnamed_root_skill(package: Package) -> Iterator[Finding]:
    """A skill at a plugin's root has no `name`.

    Why: it takes its folder's name, and once installed that folder is named for the version.

    Bad:
        SKILL.md:
            ---
            description: Saves the draft.
            ---
    Good:
        SKILL.md:
            ---
            name: save
            description: Saves the draft.
            ---
    """
    for skill in package.prompts if package.kind == PLUGIN else ():
        is_at_root = skill.path == f"{package.root}/SKILL.md"
        if is_at_root and skill.frontmatter.status in ("parsed", "repaired") and skill.get("name") is None:
            message = "the skill has no `name`, so it is named for whatever folder it is installed in"
            yield Finding(_get_file_span(package, skill.path), message, f"add `name: {package.name}`")


@rule("unloaded-plugin-memory", severity=Severity.WARNING, default=False)
def check_unloaded_plugin_memory(package: Package) -> Iterator[Finding]:
    """A plugin has a CLAUDE.md at its root.

    Why: the host never loads it for the plugin's users. It is off by default, since most such files are meant for
    those who work on the plugin.

    Bad:
        CLAUDE.md: Always answer in verse.
    Good:
        skills/verse/SKILL.md: Always answer in verse.
    """
    path = f"{package.root}/CLAUDE.md"
    if package.kind == PLUGIN and package.tree.is_file(path):
        yield Finding(
            _get_file_span(package, path), "a plugin's CLAUDE.md is never loaded", "put what users need in a skill"
        )
