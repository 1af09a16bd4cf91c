"""The evidence that an absent file is a defect: an unambiguous base, a real step, and nothing that generates it."""

import posixpath
import re

from packlint.analysis.package import Package
from packlint.core.file_types import SCRIPT_SUFFIXES, is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.project.document import REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.illustrations import is_in_example_element, is_in_quotation, is_list_entry
lazy from packlint.analysis.paths import text_cues
lazy from packlint.analysis.paths.generated import is_created_locally
lazy from packlint.analysis.paths.host_scripts import is_ignored_build_output
lazy from packlint.analysis.paths.intent import BUNDLE_DIRECTORIES, get_first_directory
lazy from packlint.analysis.paths.problems import PathProblem, PathProblemKind
lazy from packlint.analysis.paths.references import PathReference, PathRole, find_path_references
lazy from packlint.vfs.gitignore import GitignoreMatcher

_OUTPUT_DIRECTORY = compile_lazily(r"""\s(?:-o|--out[\w-]*|>>?)[ =]["']?([^\s"']{1,300})/""")
_NUMBER_PLACEHOLDER = compile_lazily(r"(?<=[a-z])(?:N+|X+)(?![A-Za-z])")
_EXTERNAL_DIRECTORY = compile_lazily(r"(?i)(?!.*(?:skill|plugin|basedir))[/~<]")
_STATE_PATH = compile_lazily(r"\.(?:db|sqlite3?|log|jsonl|pid|lock)$|(?:^|/)\.?(?:state|cache|logs?|te?mp)(?:[./]|$)")
_INSTALLED_PLUGIN = compile_lazily(r"/plugins/cache/[^/\s]+/([\w.-]+)")
_MODULE_RUNNER = compile_lazily(r"""\b(?:node|tsx|bun) +["']?\Z""")


def build_missing_problem(
    package: Package, reference: PathReference, path: str, *, is_certain: bool
) -> PathProblem | None:
    """Return the problem for `reference`, whose expected absolute `path` does not exist, or None for a pattern."""
    if _matches_numbered_file(package, path) or _is_resolved_by_runtime(package, reference, path):
        return None
    is_anchored = reference.path.startswith(("$", "{"))
    has_evidence = (
        (is_anchored or (_has_unambiguous_base(package, reference, path) and _is_in_own_text(reference)))
        and posixpath.basename(reference.document.path).lower() != "readme.md"
        and not _may_be_generated(package, reference, path)
        and not _names_other_installation(package, reference)
        and (
            is_anchored
            or (is_certain and reference.document.kind != REFERENCE)
            or not _has_same_name_file(package, path)
        )
    )
    is_certain = is_certain and not _may_be_output(package, reference, path)
    return PathProblem(PathProblemKind.MISSING, reference, path, is_certain, is_speculative=not has_evidence)


def _has_same_name_file(package: Package, path: str) -> bool:
    """Return whether `package` has another file with the name of `path`, to which the text may refer."""
    name = posixpath.basename(path)
    return name not in ("SKILL.md", "README.md") and bool(package.paths.find_files_by_name(package.root, name))


def _names_other_installation(package: Package, reference: PathReference) -> bool:
    """Return whether `reference` starts with a variable for which its paragraph gives another plugin's directory.

    The host substitutes only the braced form, so the model supplies the value of `$CLAUDE_PLUGIN_ROOT`.
    """
    if not reference.path.startswith("$") or reference.path.startswith("${CLAUDE_"):
        return False
    plugin_names = _INSTALLED_PLUGIN.findall(text_cues.get_surrounding_text(reference))
    return bool(plugin_names) and package.name not in plugin_names


def _is_resolved_by_runtime(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether the program `path` exists with a suffix that its JavaScript runtime or Windows supplies."""
    if reference.role != PathRole.PROGRAM:
        return False
    runner = _MODULE_RUNNER.search(reference.document.text, max(reference.start - 20, 0), reference.start)
    candidates = [f"{path}.exe", *([f"{path}.js"] if runner else ())]
    if runner and not runner[0].startswith("node"):
        candidates.append(f"{path.removesuffix('.js')}.ts")
    return any(map(package.tree.is_file, candidates))


def _may_be_output(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether `path` is a program that a build writes, or an operand that its program may create."""
    if reference.role == PathRole.PROGRAM:
        return is_ignored_build_output(package, path)
    return reference.role == PathRole.OPERAND and bool(_STATE_PATH.search(package.relative(path)))


def _matches_numbered_file(package: Package, path: str) -> bool:
    """Return whether the name of `path` has a placeholder, as in `pNN.png`, that matches a shipped file's number."""
    directory, name = posixpath.split(path)
    parts = _NUMBER_PLACEHOLDER.split(name)
    if len(parts) == 1:
        return False
    pattern = re.compile(r"\d+".join(map(re.escape, parts)))
    return any(map(pattern.fullmatch, package.tree.list_children(directory)))


@once
def _collect_external_programs(document: Document) -> set[str]:
    """Return the program paths that a code block runs after `cd` to a directory outside the package."""
    changes = [effect for effect in document.facts.possible if effect.argv[:1] in (("cd",), ("pushd",))]
    paths = set()
    for reference in find_path_references(document) if changes else ():
        if reference.role == PathRole.PROGRAM and (fence := find_enclosing_fence(document, reference.start)):
            targets = [effect.argv[-1] for effect in changes if fence.start <= effect.start < reference.start]
            if targets and _EXTERNAL_DIRECTORY.match(targets[-1]):
                paths.add(reference.path)
    return paths


def _is_project_script(package: Package, reference: PathReference) -> bool:
    """Return whether `reference` is a script that runs after `cd`, or exists from the root of the repository."""
    if reference.path in _collect_external_programs(reference.document):
        return True
    path = posixpath.normpath(f"{package.tree.root}/{reference.path}")
    return reference.path.endswith(SCRIPT_SUFFIXES) and package.tree.is_file(path)


def _has_unambiguous_base(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether the relative `reference` can only mean `path`, and not a file of the user or another package."""
    if not is_within(path, package.root):
        return False  # a skill that is installed separately
    directory = get_first_directory(reference.path)
    if reference.is_link:
        return is_markdown(path) or bool(directory) or path.endswith(SCRIPT_SUFFIXES)
    if _is_project_script(package, reference) or text_cues.is_declared_project_relative(reference):
        return False
    if directory == "scripts" and reference.role == PathRole.READ and reference.is_stated and not reference.is_in_shell:
        return False  # a skill runs its own scripts, and reads those of the project
    if directory not in BUNDLE_DIRECTORIES:
        return True
    skill = package.paths.find_skill_directory(reference.document)
    if package.tree.is_directory(f"{skill or package.root}/{directory}"):
        return True
    # The package has no such directory, so any other that the document names is the more likely base.
    parents = re.findall(rf"([\w-]{{1,100}})/{directory}/", reference.document.text)
    return all(name.isupper() or name == posixpath.basename(skill or package.root) for name in parents)


def _is_in_own_text(reference: PathReference) -> bool:
    """Return whether `reference` is outside every sample, diagram and quotation, and is not a passing mention."""
    document, start = reference.document, reference.start
    if is_in_example_element(document, start):
        return False
    if find_enclosing_fence(document, start):
        return reference.is_in_shell or reference.is_required
    if reference.via == "bare" and not (reference.is_stated or text_cues.follows_reference_cue(reference)):
        return is_list_entry(document, start)
    return get_first_directory(reference.path) in BUNDLE_DIRECTORIES or not is_in_quotation(document, start)


def _may_be_generated(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether `path` is created locally, or is data that is in an output directory or ignored by git."""
    if is_created_locally(package, path):
        return True
    if reference.role == PathRole.PROGRAM or is_markdown(path):
        return False
    output_directories = _OUTPUT_DIRECTORY.findall(reference.document.text)
    return parent(reference.path) in output_directories or GitignoreMatcher(package.tree).is_file_ignored(path)
