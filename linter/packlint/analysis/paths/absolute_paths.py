"""Classifies a path into an author's home directory, or to the location of a manual installation."""

from packlint.analysis.installers import is_installed_at
from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import REFERENCE
from packlint.project.location import PLUGIN
lazy from packlint.analysis.paths import text_cues
lazy from packlint.analysis.paths.file_search import get_file_search
lazy from packlint.analysis.paths.intent import is_write_target
lazy from packlint.analysis.paths.problems import PathProblem, PathProblemKind
lazy from packlint.analysis.paths.references import PathReference, PathRole

_HOME_PATH = compile_lazily(r"(?:/Users/|/home/|[A-Za-z]:[\\/]+Users[\\/]+)(\w[\w. -]*)[\\/]")
# The user's own data under `plugins` outlives a version. A shipped file of the same name is its template.
_INSTALL_PATH = compile_lazily(
    r"(?:~|\$\{?HOME\}?)/\.claude/((?:plugins(?!/(?:config|data|state)/)|skills|agents|commands)/.+)"
)
_MOUNT_PATH = compile_lazily(r"/mnt/skills/(?:user|public|examples)/(.+)")  # where claude.ai mounts a skill
_GENERIC_USER_NAME = compile_lazily(
    r"(?i)user|username|you|me|name|yourname|your.+|.*example.*|foo|x+|runner|vscode|node|ubuntu|app|claude"
    r"|linuxbrew|shared|public|jovyan|sandbox|ec2-user|agent"
)
_EXAMPLE_USER_NAMES = ("alice", "bob", "john", "jane", "jdoe", "johndoe", "dev", "developer", "admin", "test")
_EXAMPLE_PROJECT = compile_lazily(r"(?i)[\\/](?:my|your)[-_]?(?:app|project|repo)\b")


def classify_absolute_path(package: Package, reference: PathReference) -> PathProblem | None:
    home = _HOME_PATH.match(reference.path)
    return _classify_home_path(package, reference, home[1]) if home else _classify_install_path(package, reference)


def _classify_home_path(package: Package, reference: PathReference, user: str) -> PathProblem | None:
    file = get_file_search(package).find_by_path_suffix(reference.path.replace("\\", "/"))
    is_example = (user.lower() in _EXAMPLE_USER_NAMES and not reference.is_required) or _EXAMPLE_PROJECT.search(
        reference.path
    )
    is_generic = is_example or _GENERIC_USER_NAME.fullmatch(user)
    return (
        PathProblem(PathProblemKind.IN_HOME_DIRECTORY, reference, file)
        if (file and reference.is_active) or not is_generic
        else None
    )


def _classify_install_path(package: Package, reference: PathReference) -> PathProblem | None:
    """Detect a plugin that refers to its own files at the location of a manual installation."""
    if package.kind != PLUGIN or not reference.is_active:
        return None
    path = f"~/.claude/skills/{mounted[1]}" if (mounted := _MOUNT_PATH.fullmatch(reference.path)) else reference.path
    installed = _INSTALL_PATH.fullmatch(path)
    if not installed or not (file := get_file_search(package).find_by_path_suffix(installed[1])):
        return None
    is_own = not installed[1].startswith("plugins/") or package.name in installed[1]
    is_used = reference.role == PathRole.PROGRAM or not file.endswith("/SKILL.md")
    is_fallback = text_cues.uses_root_variable(reference.document)
    is_data = reference.role == PathRole.READ and package.get_document(file).kind == REFERENCE
    if is_data and not installed[1].startswith("plugins/") and is_write_target(package, reference.path):
        return None  # the user's data, of which the shipped file is a sample
    is_manual_install = path == reference.path and "/plugins/" not in path
    if is_own and is_used and is_manual_install and is_installed_at(package, file, installed[1]):
        return None
    return (
        PathProblem(PathProblemKind.IN_HOME_DIRECTORY, reference, file)
        if is_own and is_used and not is_fallback
        else None
    )
