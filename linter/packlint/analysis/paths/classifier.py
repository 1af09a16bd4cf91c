"""Classifies each path reference. A reference has at most one problem, so one defect gives one diagnostic."""

import posixpath

from packlint.analysis.installers import is_installed_by_copy
from packlint.analysis.package import Package
from packlint.core.diagnostics import Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.project.document import AGENT, COMMAND, REFERENCE, find_enclosing_fence
from packlint.project.location import PLUGIN, PROJECT
from packlint.project.path_resolver import COMMON_PROJECT_FILES, decode_percent_escapes
from packlint.project.siblings import find_skills_with_file
lazy from packlint.analysis.illustrations import is_counterexample, is_in_example_column
lazy from packlint.analysis.paths import text_cues
lazy from packlint.analysis.paths.absolute_paths import classify_absolute_path
lazy from packlint.analysis.paths.file_search import get_file_search
lazy from packlint.analysis.paths.file_tests import list_alternative_paths
lazy from packlint.analysis.paths.intent import (
    BUNDLE_DIRECTORIES,
    get_first_directory,
    is_in_authoring_guide,
    is_output,
    is_package_path,
    is_pattern,
    is_skill_reference_path,
    may_be_absent,
)
lazy from packlint.analysis.paths.missing import build_missing_problem
lazy from packlint.analysis.paths.problems import PathProblem, PathProblemKind
lazy from packlint.analysis.paths.references import PathReference, PathRole, find_path_references
lazy from packlint.analysis.paths.severity import compute_severity
lazy from packlint.analysis.text_context import list_model_documents

_PLUGIN_DIRECTORIES = (*BUNDLE_DIRECTORIES, "skills", "agents", "commands", "hooks")
_PATH_REMAINDER = compile_lazily(r"( [^`\"'\n]{1,200})([`\"'])")
_PLACEHOLDER_DIRECTORY = compile_lazily(r"[A-Z_]{3,}")


def list_path_problems(package: Package, kind: PathProblemKind) -> list[PathProblem]:
    return [problem for problem in _classify_all_references(package) if problem.kind == kind]


def group_path_problems(package: Package, kind: PathProblemKind, *, by_file: bool) -> list[list[PathProblem]]:
    """Group the problems of `kind` by document, and by intended file if `by_file`. Errors sort first."""
    groups: dict[tuple[str, str], list[PathProblem]] = {}
    for problem in list_path_problems(package, kind):
        groups.setdefault((problem.reference.document.path, problem.file if by_file else ""), []).append(problem)
    return [
        sorted(
            group,
            key=lambda item: (compute_severity(item) == Severity.INFO, not item.is_error, not item.reference.is_active),
        )
        for group in groups.values()
    ]


@once
def _classify_all_references(package: Package) -> list[PathProblem]:
    problems = (
        _classify_reference(package, reference)
        for document in list_model_documents(package)
        for reference in find_path_references(document)
    )
    reported = (problem for problem in problems if problem and not _is_illustration(problem.reference))
    return sorted(reported, key=lambda problem: problem.reference.span)


def _is_illustration(reference: PathReference) -> bool:
    document, start = reference.document, reference.start
    return is_counterexample(document, start) or (not reference.is_link and is_in_example_column(document, start))


def _classify_reference(package: Package, reference: PathReference) -> PathProblem | None:
    if reference.is_absolute:
        return classify_absolute_path(package, reference)
    if "/ " in reference.path:  # a code span that wraps after a slash
        reference = reference._replace(path=reference.path.replace("/ ", "/"))
    resolved = package.paths.resolve(reference.document, reference.path, is_link=reference.is_link)
    if resolved.files:
        return (
            _classify_resolved_path(package, reference, resolved.files[0], resolved.base)
            if reference.is_active_or_mentioned
            else None
        )
    if _is_truncated_at_space(package, reference) or _resolves_from_link_target(package, reference):
        return None
    if _is_program_with_arguments(package, reference):
        return None
    if any(package.paths.resolve(reference.document, path).files for path in list_alternative_paths(reference)):
        return None
    expanded = package.paths.expand_variables(reference.document, reference.path)
    if expanded != reference.path:
        return (
            _classify_unresolved_anchored_path(package, reference, expanded)
            if is_within(expanded, package.tree.root)
            else None
        )
    return (
        None
        if reference.role == PathRole.OPERAND or is_pattern(reference.path)
        else _classify_unresolved_relative_path(package, reference)
    )


def _is_truncated_at_space(package: Package, reference: PathReference) -> bool:
    """Return whether `reference` is the first word of a delimited path that has spaces and exists."""
    document = reference.document
    rest = _PATH_REMAINDER.match(document.text, reference.end)
    if not rest or document.text[reference.start - 1 : reference.start] != rest[2]:
        return False
    return bool(package.paths.resolve(document, reference.path + rest[1]).files)


def _is_program_with_arguments(package: Package, reference: PathReference) -> bool:
    """Return whether `reference` is a command line whose first word is a file that exists."""
    program, space, _ = reference.path.partition(" ")
    file = package.paths.resolve(reference.document, program).file if space else None
    return bool(file and package.tree.is_file(file))


def _resolves_from_link_target(package: Package, reference: PathReference) -> bool:
    """Return whether the `../` path exists from the target of a symlink that is the directory of its document."""
    if not reference.path.startswith("../"):
        return False
    directory = parent(reference.document.path)
    real_directory = package.tree.resolve_links(directory)
    return real_directory != directory and package.tree.exists(posixpath.normpath(f"{real_directory}/{reference.path}"))


def _classify_resolved_path(package: Package, reference: PathReference, file: str, base: str) -> PathProblem | None:
    """Classify a path that the lenient resolver maps to `file`, relative to `base`."""
    document = reference.document
    if package.kind == PLUGIN and not is_within(file, package.root):
        is_used = (reference.is_active or base == "variable") and not is_in_authoring_guide(package, reference)
        return PathProblem(PathProblemKind.OUTSIDE_PACKAGE, reference, file, True) if is_used else None
    if (
        base == "variable"
        or not reference.is_active
        or reference.role == PathRole.OPERAND
        or is_pattern(reference.path)
    ):
        return None
    skill = package.paths.find_skill_directory(document)
    is_from_project = package.kind == PROJECT and reference.path.removeprefix("./").startswith(".claude/")
    # Outside a skill, a reference file may be documentation for maintainers.
    if is_from_project or not is_within(file, package.root) or (document.kind == REFERENCE and not skill):
        return None
    is_skill_relative = bool(skill) and (base in ("file", "skill") or reference.is_link)
    if not (
        is_skill_relative or get_first_directory(reference.path) in (*_PLUGIN_DIRECTORIES, "..")
    ) or not package.tree.is_file(file):
        return None
    if reference.is_in_shell:
        return (
            PathProblem(PathProblemKind.RELATIVE, reference, file, reference.via == "load")
            if _is_run_from_project(package, reference)
            else None
        )
    return _classify_resolved_prose_path(
        package, reference, file, has_wrong_base=base == "root" or (base == "name" and reference.is_link)
    )


def _classify_resolved_prose_path(
    package: Package, reference: PathReference, file: str, *, has_wrong_base: bool
) -> PathProblem | None:
    has_no_base_directory = reference.document.kind in (
        AGENT,
        COMMAND,
    )  # the host gives a base directory to skills only
    if not (has_no_base_directory or has_wrong_base):
        return None
    if reference.role == PathRole.PROGRAM or package.kind != PLUGIN or not (reference.is_stated or reference.is_link):
        return None
    # These are links for human readers of the repository.
    is_cross_reference = reference.is_link or package.get_document(file).kind in (AGENT, COMMAND)
    if is_cross_reference and not reference.is_link and not text_cues.follows_read_imperative(reference):
        return None
    if is_cross_reference and not reference.is_required and not (reference.is_link and has_wrong_base):
        return None
    if text_cues.is_declared_root_relative(reference) or is_in_authoring_guide(package, reference):
        return None
    kind = PathProblemKind.RELATIVE if has_no_base_directory else PathProblemKind.WRONG_BASE
    return PathProblem(kind, reference, file, is_speculative=_may_be_located_by_caller(package, reference, file))


def _may_be_located_by_caller(package: Package, reference: PathReference, file: str) -> bool:
    """Return whether `reference` is in an agent, and a prompt that names that agent has the anchored path of `file`."""
    agent, path = reference.document, f"${{CLAUDE_PLUGIN_ROOT}}/{package.relative(file)}"
    return agent.kind == AGENT and any(
        prompt.kind != AGENT and path in prompt.text and agent.name in prompt.text for prompt in package.prompts
    )


def _is_run_from_project(package: Package, reference: PathReference) -> bool:
    """Return whether the command of `reference` runs with the user's project as its working directory."""
    if reference.via == "load":
        return True
    if reference.document.kind == REFERENCE:
        return False  # the model knows its directory, and no variable is substituted there
    is_bare_name = "/" not in reference.path and reference.is_first_word
    if is_bare_name and (
        not find_enclosing_fence(reference.document, reference.start) or text_cues.has_qualified_occurrence(reference)
    ):
        return False  # an abbreviation, in prose or after the full path
    if package.kind != PLUGIN and "project" not in text_cues.get_surrounding_text(reference, 200).lower():
        return False  # the Agent Skills specification prescribes relative paths
    if reference.path.startswith(".claude/skills/") and package.kind != PLUGIN:
        return False  # the skill is copied there
    return not (text_cues.runs_in_other_directory(reference) or is_in_authoring_guide(package, reference))


def _classify_unresolved_anchored_path(package: Package, reference: PathReference, expanded: str) -> PathProblem | None:
    """Classify an unresolved path that starts with a variable for the plugin or skill directory."""
    document, search, full_path = reference.document, get_file_search(package), posixpath.normpath(expanded)
    variable, _, rest = reference.path.partition("/")
    is_host_variable = "CLAUDE_" in variable  # the value of any other variable is inferred
    is_known = (
        is_host_variable
        or variable.strip("${}") in document.facts.variables
        or variable in ("{baseDir}", "${SKILL_ROOT}", "${SKILL_DIR}", "$SKILL_DIR")
    )
    if not is_known or text_cues.is_computed(document, variable) or is_pattern(expanded[len(package.tree.root) :]):
        return None
    if package.kind == PROJECT and not is_within(full_path, package.root):
        return None
    if not is_host_variable and text_cues.is_reassigned(reference, variable):
        return None
    if case_variant := search.find_case_variant(full_path):
        return PathProblem(PathProblemKind.WRONG_CASE, reference, case_variant, is_host_variable)
    if (
        not reference.is_active_or_mentioned
        or is_in_authoring_guide(package, reference)
        or may_be_absent(package, reference, full_path)
    ):
        return None
    if package.kind == PLUGIN and not is_within(full_path, package.root):
        return PathProblem(PathProblemKind.OUTSIDE_PACKAGE, reference, full_path, is_host_variable)
    if other_file := search.find_in_other_directory(rest, document, is_package_file=True):
        # The caller of an agent supplies the value of an author-defined variable.
        is_set_by_caller = document.kind == AGENT and not is_host_variable
        return (
            None
            if is_set_by_caller
            else PathProblem(PathProblemKind.WRONG_BASE, reference, other_file, is_host_variable)
        )
    return (
        build_missing_problem(package, reference, full_path, is_certain=is_host_variable)
        if reference.is_active or posixpath.splitext(full_path)[1]
        else None
    )


def _classify_unresolved_relative_path(package: Package, reference: PathReference) -> PathProblem | None:
    path, document, search = decode_percent_escapes(reference.path), reference.document, get_file_search(package)
    skill = package.paths.find_skill_directory(document)
    if not reference.is_active_or_mentioned or not (reference.is_link or _may_be_shipped(reference, path, skill)):
        return None
    document_directory = parent(document.path)
    directory = document_directory if reference.is_link or path.startswith("..") else skill or package.root
    full_path = posixpath.normpath(f"{directory}/{path}")
    for base in dict.fromkeys((directory, document_directory)) if reference.is_link or skill else ():
        if (case_variant := search.find_case_variant(posixpath.normpath(f"{base}/{path}"))) and not is_output(
            package, full_path
        ):
            is_user_file = not reference.is_link and (
                text_cues.is_attributed_to_user(reference) or package.tree.is_directory(case_variant)
            )
            return (
                None
                if is_user_file
                else PathProblem(
                    PathProblemKind.WRONG_CASE,
                    reference,
                    case_variant,
                    reference.is_link or is_skill_reference_path(reference),
                )
            )
    if file := _resolve_checkout_path(package, reference, path):
        return PathProblem(PathProblemKind.RELATIVE, reference, file)
    if not is_package_path(package, reference, path) or may_be_absent(package, reference, full_path):
        return None
    if _is_in_working_directory(package, reference, path):
        return None
    if not reference.is_link and _is_in_named_directory(package, reference, path):
        return None
    if other_file := search.find_in_other_directory(path, document, is_package_file=path.startswith("..")):
        is_unreachable = reference.is_active and (
            reference.is_link or not _has_location_cue(package, reference, path, other_file)
        )
        file = search.prefer_own_file(other_file, path, document)
        # Prose abbreviates the path of a file whose directory it gives elsewhere.
        is_literal = reference.is_link or reference.is_in_shell or text_cues.follows_read_imperative(reference)
        problem = PathProblem(PathProblemKind.WRONG_BASE, reference, file, is_speculative=not is_literal)
        return problem if is_unreachable else None
    if package.kind == PLUGIN and not is_within(full_path, package.root):
        return PathProblem(PathProblemKind.OUTSIDE_PACKAGE, reference, full_path, True)
    if not reference.is_link and (
        text_cues.is_attributed_to_other_skill(reference) or _is_in_sibling_skill(package, reference, path)
    ):
        return None
    return build_missing_problem(package, reference, full_path, is_certain=is_skill_reference_path(reference))


def _is_in_working_directory(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether `path` exists in the project that contains the `.claude` directory of `reference`."""
    project, separator, _ = reference.document.path.rpartition("/.claude/")
    if not separator or reference.is_link or package.kind == PLUGIN:
        return False
    return package.tree.exists(posixpath.normpath(f"{project}/{path}"))


def _is_in_named_directory(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether a word before `reference` on its line names a directory beside its skill that has `path`."""
    skill = package.paths.find_skill_directory(reference.document)
    if not skill or path.startswith("."):
        return False
    names = text_cues.list_preceding_names(reference)
    return any(package.tree.exists(f"{posixpath.dirname(skill)}/{name}/{path}") for name in names)


def _is_in_sibling_skill(package: Package, reference: PathReference, path: str) -> bool:
    """Return whether a skill of another plugin of the marketplace has `path`, and the text speaks of a skill."""
    if not package.catalogue or path.startswith("."):
        return False
    has_skill_noun = "skill" in text_cues.get_surrounding_text(reference)
    return any(
        has_skill_noun or text_cues.mentions_skill(reference, posixpath.basename(skill))
        for skill in find_skills_with_file(package, path)
    )


def _may_be_shipped(reference: PathReference, path: str, skill: str | None) -> bool:
    """Return whether `path`, which is not a link target, has the syntax of a file in the package."""
    if "/" in path:
        return not _PLACEHOLDER_DIRECTORY.fullmatch(get_first_directory(path))
    return (
        reference.is_active
        and bool(skill)
        and path.lower().endswith(".md")
        and path.lower() not in COMMON_PROJECT_FILES
    )


def _has_location_cue(package: Package, reference: PathReference, path: str, file: str) -> bool:
    """Return whether the surrounding text names the skill that contains `file`, or the base directory of `path`."""
    if file.removesuffix(f"/{path}").rpartition("/")[2] in text_cues.list_preceding_names(reference)[-1:]:
        return True
    owner = package.paths.find_skill_directory(package.get_document(file)) or ""
    if owner != package.paths.find_skill_directory(reference.document) and text_cues.mentions_skill(
        reference, posixpath.basename(owner)
    ):
        return True
    if text_cues.loads_skill(reference, posixpath.basename(owner)):
        return True
    if file == f"{package.root}/{path}" and text_cues.is_declared_root_relative(reference):
        return True
    start = posixpath.basename(file.removesuffix(path).rstrip("/"))
    return f"{start}/`" in text_cues.get_surrounding_text(reference, 800)


def _resolve_checkout_path(package: Package, reference: PathReference, path: str) -> str:
    """Return the shipped file that `path` names relative to the repository or to `.claude`, or ""."""
    if package.kind != PLUGIN or reference.document.kind == REFERENCE or not reference.is_required:
        return ""
    path = path.removeprefix("./")
    start = ".claude/" if path.startswith(".claude/skills/") else f"plugins/{package.name}/"
    file = f"{package.root}/{path.removeprefix(start)}"
    if (
        not path.startswith(start)
        or not package.tree.is_file(file)
        or "${CLAUDE_PLUGIN_ROOT}" in text_cues.get_surrounding_text(reference)
        or text_cues.runs_in_plugin_checkout(reference)
    ):
        return ""
    if start == ".claude/" and is_installed_by_copy(package):
        return ""
    return "" if is_in_authoring_guide(package, reference) or may_be_absent(package, reference, file) else file
