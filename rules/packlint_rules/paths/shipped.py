"""Paths that resolve to no file of the package."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.project.document import REFERENCE
from packlint.rule import rule
from packlint_rules.paths._corrections import build_corrected_path, build_group_finding, correct_path_case
lazy from packlint.analysis.paths.absence_cues import has_command_fallback
lazy from packlint.analysis.paths.classifier import group_path_problems, list_path_problems
lazy from packlint.analysis.paths.file_search import get_file_search
lazy from packlint.analysis.paths.portability import iter_backslash_paths
lazy from packlint.analysis.paths.problems import PathProblemKind
lazy from packlint.analysis.paths.severity import is_absence_handled, is_unused_list_entry
lazy from packlint.analysis.scripts.outputs import is_written_by_script


@rule("missing-file", severity=Severity.ERROR)
def check_missing_file(package: Package) -> Iterator[Finding]:
    """A prompt reads, links to or runs a file that the package does not ship.

    Why: the step fails in mid-task, and the model goes on without the file. It is an error if a prompt always takes the
    step, and the path starts at a `${CLAUDE_...}` folder or in a skill's `references/`. Any other is a warning.
    Examples, outputs, files of the user's project, placeholders such as `file-name.md`, and the subject of a condition
    such as "if `a.md` does not exist" are left alone.

    A warning needs a step that reads or runs the path, a link, a "see", a "must", or an entry in a list or table of
    files. Any other mention is a note, as is a citation, a path whose sentence names another skill or repository, and
    a bare name in a passing remark. So is a command whose lead-in gives the script's directory, or says that the
    script may be absent, and a step whose text says what to do if the file or its directory is missing.

    In a reference, a relative path is a warning only after an unconditional "read". A relative path is a note if the
    package has a file of that name elsewhere, unless it is in a prompt and names the skill's `references/`. A path from
    `$CLAUDE_PLUGIN_ROOT` is a note if its paragraph gives another plugin's install directory.

    A relative path is a note unless its base is unambiguous: it stays in the package, and the skill ships its directory
    or the prompt locates that directory nowhere else. A path in a quotation, a diagram or an `<example>` is a note, and
    so is a file that may be generated: it has a shipped template, or is data in an output directory or ignored by
    git. A path into an uninitialized git submodule is not reported, nor one that exists in the project of a
    `.claude` directory, nor a pattern such as `pNN.png` that matches a shipped file. A script is a note if a block runs
    it after `cd` to an external directory, or if it exists from the repository's root, as a maintainer's does.

    Also notes are a per-user file such as `.env`, a file that a script of the package writes, one in a directory that
    a prompt clones, extracts or installs into, one in an absent directory beside an archive,
    a read with a `||` fallback, and a path that the text locates outside
    the package. A program with a `||` fallback is a warning. So is a git-ignored program that a build may write,
    and an operand that names a database, a log or a cache.

    Bad:
        skills/cite/SKILL.md: Read `references/fromats.md` first.
        skills/cite/references/formats.md: Author, title, year.

    Good:
        skills/cite/SKILL.md: Read `references/formats.md` first.
        skills/cite/references/formats.md: Author, title, year.
    """
    for group in group_path_problems(package, PathProblemKind.MISSING, by_file=True):
        first = group[0]
        suggestion = get_file_search(package).find_similar_name(first.file, first.reference.document)
        repair = f"add `{package.relative(first.file)}`, or drop the reference"
        repair = (
            f"did you mean `{build_corrected_path(package, first.reference, suggestion)}`?" if suggestion else repair
        )
        finding = build_group_finding(group, f"the package ships no `{first.reference.path}`", repair)
        # One fallback makes the file optional in the whole document.
        if finding.severity != Severity.INFO and (
            any(map(is_absence_handled, group)) or is_written_by_script(package, first.file)
        ):
            finding = finding._replace(severity=Severity.INFO)
        yield finding


@rule("path-case", severity=Severity.ERROR)
def check_path_case(package: Package) -> Iterator[Finding]:
    """A path differs from the file's name in letter case.

    Why: it works on macOS and Windows, and fails on Linux. A pointer in a reference is a note, and so is an entry of a
    "References" list that no step uses.

    Bad:
        skills/cite/SKILL.md: Read `references/Formats.md` first.
        skills/cite/references/formats.md: Author, title, year.

    Good:
        skills/cite/SKILL.md: Read `references/formats.md` first.
        skills/cite/references/formats.md: Author, title, year.
    """
    for problem in list_path_problems(package, PathProblemKind.WRONG_CASE):
        reference = problem.reference
        path = correct_path_case(reference.path, problem.file)
        is_error = problem.is_certain and reference.is_active and (reference.is_required or not reference.is_link)
        is_error = is_error and not has_command_fallback(reference)
        is_pointer = reference.document.kind == REFERENCE and not (reference.is_required or reference.is_in_shell)
        is_pointer |= not reference.is_in_shell and is_unused_list_entry(reference)
        yield Finding(
            reference.span,
            f"`{reference.path}` is not found on Linux: the file is `{package.relative(problem.file)}`",
            f"write `{path}`" if path != reference.path else "match the file's letter case",
            severity=Severity.INFO if is_pointer else Severity.ERROR if is_error else Severity.WARNING,
            fix=reference.build_path_fix(path, safe=problem.is_certain) if path != reference.path else None,
        )


@rule("wrong-base-folder", severity=Severity.WARNING)
def check_wrong_base_folder(package: Package) -> Iterator[Finding]:
    """A path names a shipped file, but from a folder other than the one where the model starts.

    Why: the host tells the model the skill's own folder and no other, so the first read fails. A path that starts with
    `skills/`, that no step orders to be read, that is in a reference, or whose sentence names its base, is a note. So
    is a path in prose that does not start at the plugin's root, unless its sentence starts with "read", an entry of a
    "References" list that no step uses, a pointer in parentheses, and prose whose file also has the correct path, names
    the path's first directory alone, or uses `${CLAUDE_PLUGIN_ROOT}`. Not reported are a path in a skill that an
    earlier step loads, and a value of a shell variable whose block tests for the file and also assigns a path that
    exists.

    Bad:
        skills/cite/SKILL.md: Read `references/formats.md` first.
        references/formats.md: Author, title, year.

    Good:
        skills/cite/SKILL.md: Read `${CLAUDE_PLUGIN_ROOT}/references/formats.md` first.
        references/formats.md: Author, title, year.
    """
    for group in group_path_problems(package, PathProblemKind.WRONG_BASE, by_file=True):
        paths = [build_corrected_path(package, problem.reference, problem.file) for problem in group]
        written, file = group[0].reference.path, package.relative(group[0].file)
        location = "starts at the plugin's root" if written.endswith(file) and ".." not in written else f"is `{file}`"
        message = f"`{written}` leads nowhere from here: the file's path {location}"
        yield build_group_finding(group, message, f"write `{paths[0]}`", paths)


@rule("backslash-path", severity=Severity.WARNING)
def check_backslash_path(package: Package) -> Iterator[Finding]:
    r"""The path of a shipped file is written with backslashes.

    Why: it works on Windows alone, while `/` works everywhere. A path that no step reads or runs is a note, and so is
    one in a section whose last mention of a platform is of Windows. A batch or PowerShell file, a directory such as
    `.\docs`, and a path in a paragraph or under a heading about Windows, are not reported.

    Bad:
        skills/cite/SKILL.md: Read `references\formats.md` first.
        skills/cite/references/formats.md: Author, title, year.

    Good:
        skills/cite/SKILL.md: Read `references/formats.md` first.
        skills/cite/references/formats.md: Author, title, year.
    """
    for document in package.documents:
        for path in iter_backslash_paths(package, document):
            message = f"`{path.written_path}` is found on Windows only"
            yield Finding(
                path.span,
                message,
                f"write `{path.posix_path}`",
                severity=None if path.is_used else Severity.INFO,
                fix=path.fix,
            )
