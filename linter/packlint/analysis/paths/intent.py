"""Decides whether a path refers to a file of the package. Most refer to user files, outputs or examples."""

import posixpath

from packlint.analysis.package import Package
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import parent
from packlint.core.placeholders import PLACEHOLDER
from packlint.project.document import AGENT, COMMAND, REFERENCE, SKILL
from packlint.project.path_resolver import COMMON_PROJECT_FILES
lazy from packlint.analysis.paths import absence_cues, text_cues
lazy from packlint.analysis.paths.references import PathReference, PathRole
lazy from packlint.analysis.text_context import is_authoring_guide

_REFERENCE_DIRECTORIES = ("references", "reference")
# A user's project may have directories with these names too.
BUNDLE_DIRECTORIES = (*_REFERENCE_DIRECTORIES, "resources", "assets", "templates", "examples", "workflows", "scripts")
_REPOSITORY_FILES = ("contributing.md", "changelog.md", "license.md", "security.md", "code_of_conduct.md")
_BUILD_DIRECTORIES = frozenset(
    ("node_modules", ".venv", "venv", "dist", "build", ".build", "target", "__pycache__", ".cache")
)
_WILDCARD = compile_lazily(r"[*\[{<…$]|\.\.\.")
_TEMPLATE_DIRECTORY = compile_lazily(r"(?:template|scaffold|skeleton|starter)[^/]*/$|/(?:assets|templates)/[^/]+/$")


def get_first_directory(path: str) -> str:
    directory, slash, _ = path.removeprefix("./").partition("/")
    return directory if slash else ""


def is_template_directory(path: str) -> bool:
    """Return whether the directory `path`, which ends in a slash, is named as the template of a project."""
    return bool(_TEMPLATE_DIRECTORY.search(path))


def is_pattern(path: str) -> bool:
    return bool(_WILDCARD.search(path) or PLACEHOLDER.search(path))


def is_skill_reference_path(reference: PathReference) -> bool:
    """Return whether `reference` is `references/...` in a SKILL.md, which cannot be a user file."""
    return reference.document.kind == SKILL and get_first_directory(reference.path).lower() in _REFERENCE_DIRECTORIES


def is_in_authoring_guide(package: Package, reference: PathReference) -> bool:
    """Return whether the document of `reference`, or the skill that contains it, is about writing plugins."""
    document = reference.document
    skill = package.paths.find_skill_directory(document) if document.kind == REFERENCE else None
    return is_authoring_guide(document) or (
        bool(skill) and is_authoring_guide(package.get_document(f"{skill}/SKILL.md"))
    )


def is_output(package: Package, full_path: str) -> bool:
    return posixpath.basename(full_path) in _collect_written_names(package)


def is_write_target(package: Package, path: str) -> bool:
    """Return whether a document of `package` writes to `path`, with the same spelling."""
    return path in _collect_write_targets(package)


@once
def _collect_write_targets(package: Package) -> set[str]:
    effects = (effect for document in package.documents for effect in document.facts.possible)
    return {effect.target for effect in effects if effect.type == "write"}


@once
def _collect_written_names(package: Package) -> set[str]:
    return set(map(posixpath.basename, _collect_write_targets(package)))


def is_build_output(package: Package, path: str) -> bool:
    *directories, name = package.relative(path).split("/")
    return name in (".venv", "node_modules") or not _BUILD_DIRECTORIES.isdisjoint(directories)


def may_be_absent(package: Package, reference: PathReference, full_path: str) -> bool:
    return (
        is_build_output(package, full_path)
        or is_output(package, full_path)
        or absence_cues.is_described_as_optional(reference)
        or package.tree.is_in_absent_submodule(full_path)
    )


def is_package_path(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether the unresolved, percent-decoded relative `path` refers to a file of the package."""
    return (
        _is_package_link(package, reference, path) if reference.is_link else _is_package_file(package, reference, path)
    )


def _is_package_link(package: Package, reference: PathReference, path: str) -> bool:
    document, first_directory, extension = (
        reference.document,
        get_first_directory(path),
        posixpath.splitext(path)[1].lower(),
    )
    is_address = "@" in path or path.startswith("www.") or extension in (".com", ".org", ".io", ".net")
    is_file = bool(extension) or first_directory in (*_REFERENCE_DIRECTORIES, "..")
    is_user_file = (
        (path.lower() in COMMON_PROJECT_FILES and document.kind in (AGENT, COMMAND))
        or path.lower().removeprefix("./") in _REPOSITORY_FILES
        or (first_directory.startswith(".") and first_directory != "..")
    )
    if not reference.is_active or not is_file or is_address or is_user_file:
        return False
    if (
        text_cues.is_template(document)
        or "path/to/" in path
        or (first_directory != ".." and is_in_authoring_guide(package, reference))
    ):
        return False
    # A page copied from another repository keeps its links to that repository's directories.
    may_be_copied = document.kind == REFERENCE and first_directory not in ("", "..", *BUNDLE_DIRECTORIES)
    return not may_be_copied or package.tree.is_directory(f"{parent(document.path)}/{first_directory}")


def _is_package_file(package: Package, reference: PathReference, path: str) -> bool:
    document, first_directory, extension = (
        reference.document,
        get_first_directory(path),
        posixpath.splitext(path)[1].lower(),
    )
    if (
        not extension
        or first_directory not in (*BUNDLE_DIRECTORIES, "..", "")
        or (not first_directory and not path.startswith("./"))
    ):
        return False
    skill = package.paths.find_skill_directory(document)
    # Outside a skill, only `references/` in a prompt certainly belongs to the package.
    if not skill and (document.kind == REFERENCE or first_directory not in _REFERENCE_DIRECTORIES):
        return False
    if (
        text_cues.is_attributed_to_user(reference, 60)
        or is_in_authoring_guide(package, reference)
        or text_cues.is_template(document)
    ):
        return False
    if first_directory in _REFERENCE_DIRECTORIES:
        return reference.is_active or reference.via == "code"
    if first_directory in ("..", ""):
        return (
            reference.is_active and reference.role == PathRole.READ and extension == ".md" and not reference.is_in_shell
        )
    if text_cues.follows_reference_cue(reference):
        return True
    has_directory = package.tree.is_directory(f"{skill}/{first_directory}")
    if extension in SCRIPT_SUFFIXES:
        return has_directory and reference.is_active and (reference.is_stated or reference.is_in_shell)
    is_read = reference.via != "bare" and (has_directory or extension == ".md")
    return reference.is_active and (is_read or (document.kind == SKILL and has_directory))
