"""The MCP servers, LSP servers and monitors that a package declares."""

from enum import StrEnum

from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import parent
from packlint.project.base_package import BasePackage
from packlint.project.location import PLUGIN, PROJECT
from packlint.project.manifest_nodes import DataNode, find_manifest_node, resolve_package_path


class ServerKind(StrEnum):
    """Each value is the manifest key that declares servers of that kind."""

    MCP = "mcpServers"
    LSP = "lspServers"
    MONITOR = "monitors"


_DEFAULT_FILES = frozendict(
    {ServerKind.MCP: ".mcp.json", ServerKind.LSP: ".lsp.json", ServerKind.MONITOR: "monitors/monitors.json"}
)
_PLACEHOLDER_URL = compile_lazily(r"^\w+://(?:[\w-]+\.)*invalid(?:[:/]|$)")
_USER_VARIABLE = compile_lazily(r"\$\{(?!CLAUDE_)\w+\}")


def get_server_tables(package: BasePackage, kind: ServerKind) -> list[DataNode]:
    """Return each map of servers, or list of monitors, of `kind` that the host reads."""
    return _index_server_tables(package)[kind]


@once
def _index_server_tables(package: BasePackage) -> dict[ServerKind, list[DataNode]]:
    return {kind: _find_server_tables(package, kind) for kind in ServerKind}


def _find_server_tables(package: BasePackage, kind: ServerKind) -> list[DataNode]:
    key = kind.value
    declarations: list[DataNode] = []
    paths = [f"{parent(package.root)}/.mcp.json"] if package.kind == PROJECT and kind is ServerKind.MCP else []
    if package.kind == PLUGIN:
        paths = [f"{package.root}/{_DEFAULT_FILES[kind]}"]
        if (manifest := find_manifest_node(package)) and kind is not ServerKind.MONITOR:
            declarations = manifest.get_child(key).items
        elif manifest:
            candidates = (manifest.get_child("experimental", key), manifest.get_child(key))
            declarations = [node for node in candidates if node.value is not None]
            paths = [] if declarations else paths  # declared monitors replace the default file
    declared_paths = (resolve_package_path(package, node.text) for node in declarations if node.text.endswith(".json"))
    paths += filter(None, declared_paths)
    tables = [DataNode(file) for path in dict.fromkeys(paths) if (file := package.data_file(path))]
    if kind is ServerKind.MCP:  # the outer `mcpServers` key is optional
        tables = [table if table.get_child(key).value is None else table.get_child(key) for table in tables]
    inline_type = list if kind is ServerKind.MONITOR else dict
    return tables + [node for node in declarations if isinstance(node.value, inline_type)]


def list_servers(package: BasePackage, kind: ServerKind) -> list[DataNode]:
    tables = get_server_tables(package, kind)
    return [server for table in tables for server in table.members if isinstance(server.value, dict)]


def list_overridden_servers(package: BasePackage) -> list[DataNode]:
    """Return each MCP server that a later declaration with the same name replaces."""
    servers = list_servers(package, ServerKind.MCP)
    last_servers = {server.key: server for server in servers}
    return [server for server in servers if last_servers[server.key] is not server]


@once
def build_mcp_prefixes(package: BasePackage) -> dict[str, str]:
    """Map the unscoped tool prefix of each of a plugin's MCP servers to the plugin-scoped prefix that the host uses."""
    servers = list_servers(package, ServerKind.MCP) if package.kind == PLUGIN else []
    names = [_sanitize_name(server.key) for server in servers]
    return {f"mcp__{name}": f"mcp__plugin_{_sanitize_name(package.name)}_{name}" for name in names}


@once
def collect_user_server_prefixes(package: BasePackage) -> tuple[str, ...]:
    """Return `mcp__<server>__` for each MCP server of a plugin that users probably declare in their own settings."""
    readme_lines = package.source(f"{package.root}/README.md").text.split("\n")
    added_names = {word.strip("`") for line in readme_lines if "claude mcp add" in line for word in line.split()}
    return tuple(
        f"mcp__{_sanitize_name(server.key)}__"
        for server in list_servers(package, ServerKind.MCP)
        if server.key in added_names or _is_server_template(server)
    )


def _is_server_template(server: DataNode) -> bool:
    """Return whether `server` has a placeholder URL, or a user's variable as its command or its first argument."""
    url, program = server.get_child("url"), (server.get_child("command"), *server.get_child("args").members[:1])
    is_placeholder = url.value == "" or bool(_PLACEHOLDER_URL.match(url.text))
    return is_placeholder or any(_USER_VARIABLE.fullmatch(node.text) for node in program)


def _sanitize_name(name: str) -> str:
    return "".join(char if char.isascii() and (char.isalnum() or char == "-") else "_" for char in name)
