"""Ranks a path problem by its effect on a run. One that is true but harmless is `info`."""

import posixpath
import re

from packlint.core.diagnostics import Severity
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.project.document import AGENT, REFERENCE, SKILL, Document, find_enclosing_fence
lazy from packlint.analysis.illustrations import (
    is_aside,
    is_parenthetical_pointer,
    is_reference_list_entry,
    is_see_also,
)
lazy from packlint.analysis.paths import absence_cues, text_cues
lazy from packlint.analysis.paths.file_tests import is_condition_subject
lazy from packlint.analysis.paths.intent import BUNDLE_DIRECTORIES, get_first_directory, is_template_directory
lazy from packlint.analysis.paths.problems import PathProblem, PathProblemKind
lazy from packlint.analysis.paths.references import PathReference, PathRole, find_path_references
lazy from packlint.analysis.text_context import get_lead_in_text, get_line_text, split_line
lazy from packlint.project.tools import parse_tool_rules

_WORKING_DIRECTORY_CUE = compile_lazily(
    r"(?i)\b(?:from|in|at|inside) (?:the )?(?:(?:root|top) of (?:the )?)?(?:your |current |target |user['’]s )?"
    r"(?:project|repo|repository)(?:['’]s)?(?: root| directory| folder)?[,:.]|[在从](?:用户的?)?(?:项目|仓库)根?目录"
)
_SERVER_PATH = compile_lazily(r"(?i)/home/(?!.*/(?:\.claude|documents|desktop|projects?|code|dev|git|repos?|src)\b)")
_HOME_DIRECTORY = compile_lazily(r"/(?:Users|home)/[^/]+/")
_ANY_VERSION_CACHE_PATH = compile_lazily(r"/plugins/cache/.*[*<]")
_MAINTENANCE_NAME = compile_lazily(r"maintain|maintenance")
_OWN_SKILL_CUE = compile_lazily(r"(?i)\b(?:this|the) skill['’]s\b|本 ?(?:skill|技能) ?的")
_DIRECTORY_SPAN = compile_lazily(r"(?:\b(?:is|are|lives?|ships?)(?: also)? (?:in|under)|在|位于) ?`(\w[\w./-]*)`")
_NOT_SHIPPED_CUE = compile_lazily(
    r"(?i)\bnot (?:in|part of|shipped with|bundled with) (?:this|the) (?:skill|plugin)"
    r"|(?:技能|插件)(?:目录)?[内中里]?\W{0,2}不包?含\W{0,2}(?:该|此|这个)?脚本"
)
_SKILL_BASE_CUE = compile_lazily(
    r"(?i)\bpaths\b[^.\n]{0,60}\brelative to (?:the|this) (?:`?[\w-]+`? )?skill\b"
    r"|路径[^。\n]{0,20}相对于?[^。\n]{0,20}(?:技能|skill)"
)
_SKILL_NAME = compile_lazily(r"(?<![\w/-])([a-z][a-z0-9-]++)[`*]* ?(?:[Ss]kill\b(?!s?/)|技能)")
_INDEX_ENTRY_PREFIX = compile_lazily(r"\s*(?:\||(?:[-*+]|\d+\.) (?:.*(?:[:：→—–]| -))?[\s*`]*$)")
_OBLIGATION_PREFIX = compile_lazily(r"(?i)(?:\bmust (?!not\b)(?:\w+ ){1,4}|必须\w{1,4} ?)`$")
_LINK_TEXT = compile_lazily(r"\[[^\[\]]*\]\($")
_SOURCE_CUE = compile_lazily(
    r"(?i)\b(?:sources?|adapted from|derived from|based on|inspired by|ported from|origin)\b\W*$"
    r"|(?:来源|出处|源自|改编自)\W*$"
)


def is_in_marketplace_clone(path: str) -> bool:
    """Return whether `path` goes through the host's clone of a marketplace, which has the whole repository."""
    return "plugins/marketplaces/" in path or "../marketplaces/" in path


def compute_severity(problem: PathProblem) -> Severity:
    if problem.is_speculative or _is_harmless(problem) or not _is_needed_by_step(problem):
        return Severity.INFO
    reference = problem.reference
    if problem.kind == PathProblemKind.OUTSIDE_PACKAGE:
        # A link, or a path from the author's own variable, may be meant for a checkout of the repository.
        is_literal = "CLAUDE_" in reference.path or not (reference.is_link or _is_anchored(reference))
    else:
        is_literal = not reference.is_inferred
    # A run may never reach a reference, and the host substitutes no variable there.
    is_error = problem.is_error and is_literal and reference.document.kind != REFERENCE
    return Severity.ERROR if is_error and not absence_cues.has_command_fallback(reference) else Severity.WARNING


def is_unused_list_entry(reference: PathReference) -> bool:
    """Return whether `reference` is in a list such as "References", and its document names the file nowhere else."""
    document, name = reference.document, posixpath.basename(reference.path.rstrip("/"))
    return is_reference_list_entry(document, reference.start) and (
        document.text.count(name) == get_line_text(document, reference.start).count(name)
    )


def _is_anchored(reference: PathReference) -> bool:
    return reference.path.startswith(("$", "{"))


def _is_sample_operand(reference: PathReference) -> bool:
    """Return whether `reference` is an operand of a command other than `cd`, and is not named after its skill."""
    document = reference.document
    is_own = f"/{posixpath.basename(parent(document.path))}" in reference.path
    is_directory_change = document.text.endswith(("cd ", 'cd "'), 0, reference.start)
    return reference.role == PathRole.OPERAND and not (is_own or is_directory_change)


def _is_in_command(reference: PathReference) -> bool:
    return _is_in_shell_block(reference) or (reference.is_in_shell and (reference.is_stated or reference.via == "load"))


def _is_ordered_by_step(reference: PathReference) -> bool:
    """Return whether `reference` is a word of a command that may run, or the object of a verb such as "read"."""
    return reference.is_active and (
        _is_in_command(reference) or reference.is_stated or text_cues.follows_read_imperative(reference)
    )


def _is_offered_for_reading(reference: PathReference) -> bool:
    """Return whether `reference` is a link, follows "see", "if" or "must", or is in a list or a table of files."""
    before = split_line(reference.document, reference.start, reference.end)[0]
    return (
        reference.is_link
        or text_cues.follows_reference_cue(reference)
        or is_condition_subject(reference)
        or bool(_INDEX_ENTRY_PREFIX.match(before) or _OBLIGATION_PREFIX.search(before[-60:]))
    )


def _is_needed_by_step(problem: PathProblem) -> bool:
    """Return whether there is evidence that a run uses the path, and that the path means a file of the package."""
    reference, document = problem.reference, problem.reference.document
    is_command, is_ordered = _is_in_command(reference), _is_ordered_by_step(reference)
    if reference.is_inferred and not (
        reference.is_required or text_cues.follows_read_imperative(reference) or _is_offered_for_reading(reference)
    ):
        return False
    if problem.kind == PathProblemKind.IN_HOME_DIRECTORY:
        # The operands of a command are often sample values, and so is a path in prose.
        is_used = is_command and reference.is_required and not _is_sample_operand(reference)
        return is_ordered and (bool(problem.file) or (is_used and not absence_cues.is_described_as_optional(reference)))
    if problem.kind == PathProblemKind.OUTSIDE_PACKAGE and "/.." in reference.path and not is_ordered:
        return False
    if problem.kind == PathProblemKind.OUTSIDE_PACKAGE and reference.is_link:
        return is_ordered and text_cues.is_object_of_read_verb(reference) and not text_cues.is_skill_link(reference)
    if problem.kind == PathProblemKind.MISSING and not (is_ordered or _is_offered_for_reading(reference)):
        return False
    if _is_anchored(reference):
        return is_ordered or (problem.is_certain and document.kind != REFERENCE)
    if not (reference.is_link or is_command) and text_cues.names_other_base(reference):
        return False
    match problem.kind:
        case PathProblemKind.MISSING if document.kind == REFERENCE:
            is_bundled = reference.is_link or get_first_directory(reference.path).startswith("reference")
            return is_bundled and reference.is_required and text_cues.is_object_of_read_verb(reference)
        case PathProblemKind.MISSING if (reference.is_link and document.kind != AGENT) or problem.is_certain:
            return reference.is_active
        case PathProblemKind.WRONG_BASE:
            return is_ordered and (document.kind == SKILL or (document.kind != REFERENCE and reference.is_required))
    return is_ordered and (is_command or reference.is_required or text_cues.follows_read_imperative(reference))


def _is_harmless(problem: PathProblem) -> bool:
    reference, document = problem.reference, problem.reference.document
    if is_in_marketplace_clone(reference.path) or _ANY_VERSION_CACHE_PATH.search(reference.path):
        return True
    if is_absence_handled(problem) or _is_located_elsewhere(problem):
        return True
    if problem.kind == PathProblemKind.IN_HOME_DIRECTORY and absence_cues.is_fallback_command(reference):
        return True
    if problem.kind == PathProblemKind.RELATIVE and document.kind == AGENT and reference.is_link:
        return True  # a link is relative to the agent's file, whose path its caller may pass
    if problem.kind == PathProblemKind.IN_HOME_DIRECTORY and not problem.file:
        # `/home/NAME` is as often a directory of a server or a container, and a reference records sample runs.
        return document.kind == REFERENCE or bool(_SERVER_PATH.match(reference.path))
    if problem.kind == PathProblemKind.RELATIVE and _MAINTENANCE_NAME.search(document.name):
        return True  # it runs in a checkout of the plugin's own repository
    if problem.kind == PathProblemKind.WRONG_BASE and _is_in_project_template(problem):
        return True
    if problem.kind == PathProblemKind.MISSING and _is_located_by_lead_in(reference):
        return True
    if problem.kind == PathProblemKind.RELATIVE and _has_declared_skill_base(reference):
        return True
    if problem.kind in (PathProblemKind.RELATIVE, PathProblemKind.WRONG_BASE) and _is_base_discussed(problem):
        return True
    if reference.is_in_shell:
        return problem.kind == PathProblemKind.RELATIVE and _is_resolved_by_skill_directory(problem)
    if problem.kind == PathProblemKind.RELATIVE and _is_in_named_skill(problem):
        return True
    if problem.kind == PathProblemKind.WRONG_BASE and _is_implied_by_skill_directory(problem):
        return True
    if text_cues.follows_read_imperative(reference):
        return False
    if problem.kind in (PathProblemKind.MISSING, PathProblemKind.WRONG_BASE) and (
        _is_citation(problem) or text_cues.is_write_destination(reference)
    ):
        return True
    if problem.kind in (PathProblemKind.RELATIVE, PathProblemKind.WRONG_BASE) and (
        _is_source_code_pointer(problem) or is_parenthetical_pointer(document, reference.start)
    ):
        return True
    if is_see_also(document, reference.start):
        return True
    if problem.kind != PathProblemKind.MISSING and is_unused_list_entry(reference):
        return True
    if problem.kind == PathProblemKind.OUTSIDE_PACKAGE:
        return reference.is_link and not reference.is_required
    # The file is shipped, and only the reader who follows the pointer needs it.
    is_misdirected = problem.kind in (PathProblemKind.RELATIVE, PathProblemKind.WRONG_BASE) and not problem.is_certain
    return is_misdirected and not reference.is_required and is_aside(document, reference.start)


def is_absence_handled(problem: PathProblem) -> bool:
    """Return whether the file may not exist for a user, and the prompt tests for it or has a step for that case."""
    reference = problem.reference
    if problem.kind == PathProblemKind.IN_HOME_DIRECTORY and not problem.file:
        home = _HOME_DIRECTORY.match(reference.path)
        if home and absence_cues.is_directory_tested(reference, home[0]):
            return True
    elif problem.kind not in (PathProblemKind.MISSING, PathProblemKind.OUTSIDE_PACKAGE):
        return False
    if reference.path.startswith(absence_cues.list_tested_directories(reference.document)):
        return True
    if reference.role == PathRole.PROGRAM and absence_cues.is_run_only_if_present(reference):
        return True
    if reference.is_in_shell:
        is_optional_read = reference.role == PathRole.READ and absence_cues.has_command_fallback(reference)
        return is_optional_read or absence_cues.has_fallback_after_block(reference)
    return reference.path in _collect_paths_with_fallback(reference.document)


@once
def _collect_paths_with_fallback(document: Document) -> set[str]:
    return {
        reference.path for reference in find_path_references(document) if absence_cues.has_absence_fallback(reference)
    }


def _is_located_elsewhere(problem: PathProblem) -> bool:
    """Return whether a path in prose abbreviates one that its document also gives from a valid base."""
    reference, document = problem.reference, problem.reference.document
    if (
        problem.kind not in (PathProblemKind.RELATIVE, PathProblemKind.WRONG_BASE)
        or reference.via == "load"
        or reference.path.startswith(("$", "{", "."))
        or not problem.file.endswith(f"/{reference.path}")
        or find_enclosing_fence(document, reference.start)
    ):
        return False
    relative_path = posixpath.relpath(problem.file, parent(document.path))
    if document.kind == SKILL and relative_path != reference.path and relative_path in document.text:
        return True
    return bool(re.search(rf"(?:PLUGIN_(?:ROOT|DIR)\}}?\"?)/{re.escape(reference.path)}", document.text))


def _is_base_discussed(problem: PathProblem) -> bool:
    """Return whether the document of a relative path says where its directory or the plugin is.

    The wordings for that are open-ended, so any mention counts. A shell block is run as written, whatever the prose.
    """
    reference, document = problem.reference, problem.reference.document
    if _is_anchored(reference) or reference.via == "load" or _is_in_shell_block(reference):
        return False
    if text_cues.uses_root_variable(document) or text_cues.names_first_directory(reference):
        return True
    # A skill has a base directory, which the model prefers to a root that is mentioned for another purpose.
    return problem.kind == PathProblemKind.RELATIVE and text_cues.mentions_plugin_root(document)


def _is_in_shell_block(reference: PathReference) -> bool:
    return reference.is_in_shell and bool(find_enclosing_fence(reference.document, reference.start))


def _is_located_by_lead_in(reference: PathReference) -> bool:
    """Return whether the paragraph before the code block of `reference` locates the script outside the skill."""
    document = reference.document
    fence = find_enclosing_fence(document, reference.start)
    if not fence or _is_anchored(reference):
        return False
    lead_in = get_lead_in_text(document, fence)
    own_name, directory = (
        posixpath.basename(parent(document.path)),
        posixpath.dirname(posixpath.normpath(reference.path)),
    )
    return bool(_NOT_SHIPPED_CUE.search(lead_in)) or any(
        path.rstrip("/").endswith(f"/{directory}") and own_name not in path.split("/")
        for path in _DIRECTORY_SPAN.findall(lead_in)
    )


def _has_declared_skill_base(reference: PathReference) -> bool:
    """Return whether `reference` is a read in a skill's file that declares its paths relative to the skill."""
    document = reference.document
    is_in_skill = "skills" in document.path.split("/")[-4:-2]
    return (
        is_in_skill and not reference.is_in_shell and bool(_SKILL_BASE_CUE.search(document.prose, 0, reference.start))
    )


def _is_in_named_skill(problem: PathProblem) -> bool:
    """Return whether the line names, an earlier step calls or the agent preloads the skill of the file.

    The host gives the model the directory of a skill that it loads.
    """
    reference, document = problem.reference, problem.reference.document
    names = _SKILL_NAME.findall(get_line_text(document, reference.start))
    calls = (effect for effect in document.facts.effects if effect.type == "call" and effect.start < reference.start)
    loaded_names = [*(call.target for call in calls), *parse_tool_rules(document.get("skills"))]
    names += [f"skills/{name.rpartition(':')[2]}" for name in loaded_names]
    return any(f"/{name}/" in problem.file for name in names)


def _is_in_project_template(problem: PathProblem) -> bool:
    """Return whether the path starts at a template of a project, which a step copies to the working directory."""
    base = problem.file.removesuffix(problem.reference.path.removeprefix("./"))
    return is_template_directory(base)


def _is_implied_by_skill_directory(problem: PathProblem) -> bool:
    """Return whether the path is `skills/...`. The base directory that the host gives a skill has that segment."""
    reference = problem.reference
    return reference.path.startswith("skills/") and "/skills/" in reference.document.path


def _is_source_code_pointer(problem: PathProblem) -> bool:
    """Return whether the path only tells a maintainer where something is implemented."""
    reference = problem.reference
    return (
        not problem.is_certain
        and reference.role == PathRole.READ
        and (reference.path.endswith(SCRIPT_SUFFIXES) or get_first_directory(reference.path) == "hooks")
    )


def _is_citation(problem: PathProblem) -> bool:
    """Return whether the path only credits a source, or is a cross-reference that no step depends on."""
    reference, document = problem.reference, problem.reference.document
    if problem.is_certain or reference.is_required:
        return False
    if _SOURCE_CUE.search(_LINK_TEXT.sub("", split_line(document, reference.start, reference.end)[0])):
        return True
    if problem.kind == PathProblemKind.WRONG_BASE:
        return document.kind == REFERENCE or not reference.is_stated
    if document.kind == REFERENCE:
        return get_first_directory(reference.path) not in BUNDLE_DIRECTORIES
    # A prompt that was copied from another repository keeps its links to that repository's documentation.
    *directories, name = reference.path.removeprefix("./").split("/")
    is_bundled = not directories or name == "SKILL.md" or not set(directories).isdisjoint(BUNDLE_DIRECTORIES)
    return reference.is_link and not is_bundled


def _is_resolved_by_skill_directory(problem: PathProblem) -> bool:
    """Return whether the model can resolve the path from the base directory that the host gives a skill."""
    reference = problem.reference
    preceding_text = reference.document.prose[max(reference.start - 200, 0) : reference.start]
    return (
        reference.document.kind == SKILL
        and reference.via != "load"
        and (
            is_within(problem.file, parent(reference.document.path))
            or problem.file == posixpath.normpath(f"{parent(reference.document.path)}/{reference.path}")
        )
        and (bool(_OWN_SKILL_CUE.search(preceding_text)) or not _WORKING_DIRECTORY_CUE.search(preceding_text))
    )
