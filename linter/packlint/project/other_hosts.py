"""Recognizes a directory that has files of Codex, Cursor, Gemini CLI, OpenCode or Copilot."""

from packlint.cache.content_cache import ContentCache
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import iter_ancestors
from packlint.syntax.source import Source
from packlint.vfs.file_system import FileSystem

# The first component of each glob in `packlint_schemas/hosts`. A constant, so that discovery loads no host data.
_ROOT_ENTRIES = frozenset(
    (
        *(".agents", ".codex", ".codex-plugin", "AGENTS.override.md", ".cursor", ".cursor-plugin", ".gemini"),
        *("gemini-extension.json", "GEMINI.md", ".opencode", "opencode.json", "opencode.jsonc", ".plugin"),
    )
)
_GITHUB_ENTRIES = frozenset(("agents", "hooks", "instructions", "plugin", "prompts", "skills"))
# Many other tools have a `plugin.json`, so it is Copilot's only beside one of these.
_PLUGIN_ENTRIES = frozenset((".claude-plugin", "agents", "skills"))
_CONTENT_ENTRIES = frozenset((".github", "AGENTS.md", "plugin.json", "agents", "commands", "hooks", "rules", "skills"))
_MAX_SAMPLED_AGENTS = 3
_OPENCODE_AGENT = compile_lazily(r"---\n(?:(?!---).*\n)*?mode: *(?:subagent|primary)\b")
_HOST_DIRECTORY_NAMES = frozenset(
    ("codex", "copilot", "cursor", "gemini", "kimi", "kiro", "opencode", "qwen", "windsurf")
)
_MANIFESTS_WITH_OWN_HOOK_FORMAT = ("gemini-extension.json", ".cursor-plugin/plugin.json")
_FOREIGN_MANIFESTS = (
    *_MANIFESTS_WITH_OWN_HOOK_FORMAT,
    *(".codex-plugin/plugin.json", ".github/plugin/plugin.json", ".plugin/plugin.json"),
)


def is_host_root(file_system: FileSystem, directory: str) -> bool:
    names = file_system.list_directory(directory)
    has_root_manifest = "plugin.json" in names and not _PLUGIN_ENTRIES.isdisjoint(names)
    return (
        has_root_manifest
        or not _ROOT_ENTRIES.isdisjoint(names)
        or (".github" in names and not _GITHUB_ENTRIES.isdisjoint(file_system.list_children(f"{directory}/.github")))
    )


def find_enclosing_host_roots(file_system: FileSystem, path: str) -> list[str]:
    """Return the ancestors of `path` from which another host may load it."""
    return [
        directory
        for directory in iter_ancestors(path, file_system.root)
        if path[len(directory) + 1 :].partition("/")[0] in _ROOT_ENTRIES | _CONTENT_ENTRIES
        and is_host_root(file_system, directory)
    ]


def is_in_other_host_directory(relative_path: str) -> bool:
    """Return whether the skill at `relative_path` is under a directory named for another host, and not in `.claude`."""
    return names_other_host(relative_path.split("/")[:-2])  # a skill's own directory is named for its subject


def names_other_host(directories: list[str]) -> bool:
    """Return whether one of the path segments `directories` is another host's name, and none is `.claude`."""
    return ".claude" not in directories and any(name.removeprefix(".") in _HOST_DIRECTORY_NAMES for name in directories)


def is_foreign_skill_set(directory_name: str) -> bool:
    """Return whether `directory_name` labels the skills for another host, as `skills-codex` and `for-cursor` do."""
    words = set(directory_name.lower().replace("_", "-").split("-"))
    return not words.isdisjoint(_HOST_DIRECTORY_NAMES) and not words.isdisjoint(("skills", "for"))


def has_copilot_marketplace(file_system: FileSystem, root: str) -> bool:
    """Return whether `root` has no `.claude-plugin`, and its repository has a marketplace for Copilot."""
    has_marketplace = file_system.is_file(f"{file_system.root}/.github/plugin/marketplace.json")
    return has_marketplace and not file_system.exists(f"{root}/.claude-plugin")


def has_foreign_hook_format(file_system: FileSystem, root: str) -> bool:
    """Return whether `root` has the manifest of a host that reads `hooks/hooks.json` with its own event names."""
    return any(file_system.is_file(f"{root}/{path}") for path in _MANIFESTS_WITH_OWN_HOOK_FORMAT)


def has_foreign_manifest(file_system: FileSystem, root: str) -> bool:
    return any(file_system.is_file(f"{root}/{path}") for path in _FOREIGN_MANIFESTS)


def has_foreign_agents(file_system: FileSystem, root: str) -> bool:
    """Return whether `root` is a Gemini CLI extension, a Copilot plugin or a directory named for another host.

    Its `agents` then have the format of that host. So do agents with OpenCode's `mode` key, and agents outside
    `.claude` that all have Copilot's `.agent.md` suffix.
    """
    names = file_system.list_children(root)
    if ".claude-plugin" in names or "agents" not in names:
        return False
    if "gemini-extension.json" in names or root.rpartition("/")[2] in _HOST_DIRECTORY_NAMES:
        return True
    agent_paths = [f"{root}/agents/{name}" for name in file_system.list_children(f"{root}/agents")]
    if "plugin.json" in names and any(path.endswith(".agent.md") for path in agent_paths):
        return True
    agent_paths = [path for path in agent_paths if path.endswith(".md") and not path.endswith("/README.md")]
    if agent_paths and not root.endswith("/.claude") and all(path.endswith(".agent.md") for path in agent_paths):
        return True
    agents = [Source(file_system, ContentCache(), path) for path in agent_paths]
    return any(_OPENCODE_AGENT.match(agent.text) for agent in agents[:_MAX_SAMPLED_AGENTS])
