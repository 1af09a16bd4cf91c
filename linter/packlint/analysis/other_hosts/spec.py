"""The typed form of `x-host` in each file of `packlint_schemas/hosts`."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from packlint_schemas import load_json

HOST_IDS = ("codex", "cursor", "gemini", "opencode", "copilot")


class ComponentSpec(NamedTuple):
    """Files that the host loads because of another file, such as the skills of a manifest."""

    key: str  # the key whose paths replace `default`, or ""
    kind: str
    default: str
    glob: str  # relative to each path; "" if the path is the file itself


class ValueLint(NamedTuple):
    """A value that is well-formed, but that the host drops, truncates or misreads."""

    pointer: str
    test: Literal["present", "lacks_keys", "lacks_words", "matches", "longer_than", "more_items_than", "less_than"]
    operand: Any
    message: str  # follows the host's name
    repair: str
    unless_key: str = ""  # a top-level key whose presence makes the value harmless
    is_cosmetic: bool = False  # it affects only what the host displays


class FileSpec(NamedTuple):
    """One kind of file. A pointer is keys joined by `/`, in which `*` is any key or index."""

    source: str  # where the facts come from
    format: str
    globs: Sequence[str] = ()
    requires_any: Sequence[str] = ()  # globs; without a file that matches one, `globs` match another tool's file
    has_generic_name: bool = False  # the file is another tool's if the README never names the host
    ignored_names: Sequence[str] = ()
    expected_suffix: str = ""  # the host loads a matching file only if it has this suffix
    schema: str = ""  # a key of `$defs`
    schema_if_referenced: str = ""  # replaces `schema` if a path in another file names this file
    is_manifest: bool = False
    is_marketplace: bool = False
    components: Sequence[ComponentSpec] = ()
    lints: Sequence[ValueLint] = ()
    paths: Sequence[str] = ()  # pointers to paths
    variable_paths: Sequence[str] = ()  # pointers to strings that are paths if they start with a root variable
    path_bases: Sequence[Literal["root", "file"]] = ("root",)  # the directories that `paths` may start in
    requires_dot_prefix: bool = False  # `paths` must start with `./` and have no `..`
    events: str = ""  # the pointer to the map of hook events
    commands: Sequence[str] = ()  # pointers to shell commands
    runs_in_root: bool = False  # the working directory of `commands` is the root
    reads_claude_format: bool = False  # a file that is shared with Claude Code is converted
    has_imports: bool = False  # `@path`
    has_file_substitutions: bool = False  # `{file:path}`
    reads_first_only: bool = False  # of the files that match `globs`
    max_bytes: int = 0
    max_bytes_setting: str = ""  # the key in the host's settings that replaces `max_bytes`
    max_body_characters: int = 0


class OtherHost(NamedTuple):
    id: str
    name: str
    files: Mapping[str, FileSpec]
    events: Sequence[str] = ()
    root_variables: Sequence[str] = ()


@cache
def load_other_hosts() -> list[OtherHost]:
    hosts = []
    for host_id in HOST_IDS:
        fields = load_json(f"hosts/{host_id}.schema")["x-host"]
        files = {kind: _parse_file_spec(spec) for kind, spec in fields["files"].items()}
        hosts.append(OtherHost(host_id, **fields | {"files": files}))
    return hosts


def _parse_file_spec(fields: dict[str, Any]) -> FileSpec:
    return FileSpec(**fields)._replace(
        components=[ComponentSpec(**component) for component in fields.get("components", ())],
        lints=[ValueLint(**lint) for lint in fields.get("lints", ())],
    )
