"""Imports and helper scripts that the installed package lacks."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.rule import rule
lazy from packlint.analysis.scripts.dependencies import ImportFault, list_failing_imports
lazy from packlint.analysis.scripts.helper_programs import iter_missing_helpers

_UNRESOLVED_IMPORT_MESSAGES = frozendict(
    {
        ImportFault.MISSING_FILE: ("`{}` does not exist", "correct the path, or add the file"),
        ImportFault.UNBUILT_FILE: (
            "`{}` does not exist, and git ignores it",
            "commit it, or build it first",
        ),
        ImportFault.OUTSIDE_PLUGIN: (
            "`{}` is outside the plugin, so an install does not copy it",
            "move or copy it into the plugin",
        ),
        ImportFault.PLUGIN_DIRECTORY_NAME: (
            "`{}` is the plugin's directory, which is named after the version once it is installed",
            "put the plugin's root on `sys.path`, and import without this prefix",
        ),
    }
)


@rule("undeclared-import", severity=Severity.WARNING)
def check_undeclared_import(package: Package) -> Iterator[Finding]:
    """A script always imports a third-party module that nothing in the package declares or mentions.

    A dependency file, inline script metadata, or the name near a word such as "install" or "requires" counts, also
    in the repository's `docs/PLUGIN.md` or `docs/PLUGIN/`. An import in a function, a branch or a `try` block is not
    reported. Nor is one that Bun installs on first use, or one in the npm scope of a declared package, or a module
    that an application provides, such as Blender's `bpy`.

    A warning needs a command that runs the script by its path or with an interpreter on PATH, such as `python3` or
    `node`. In a virtual environment, or with an interpreter from a variable, this is a note. So it is if the module
    may be a transitive dependency: the prompt installs other Python distributions, or a dependency file of the
    package covers the script, or its inline metadata (PEP 723) lists other distributions.

    Why: the script stops at its first line on a machine that lacks the module, and nothing says what to install.

    Bad:
        skills/save/SKILL.md: Run `python3 "${CLAUDE_SKILL_DIR}/save.py"`.
        skills/save/save.py: import yaml

    Good:
        skills/save/SKILL.md: Run `uv run --with pyyaml "${CLAUDE_SKILL_DIR}/save.py"`.
        skills/save/save.py: import yaml
    """
    for fault, span, name, entry_span, _ in list_failing_imports(package):
        if fault in (ImportFault.UNDECLARED, ImportFault.POSSIBLY_INSTALLED):
            message = f"`{name}` is not in the standard library or the package, and nothing says to install it"
            repair = "declare it as a dependency, and say in the prompt or the README how to install it"
            severity = Severity.INFO if fault is ImportFault.POSSIBLY_INSTALLED else None
            yield Finding(span, message, repair, (Related(entry_span, "it is reached from here"),), severity)


@rule("unresolved-import", severity=Severity.ERROR)
def check_unresolved_import(package: Package) -> Iterator[Finding]:
    """A script imports or sources a local file that the installed plugin does not have under that name.

    Why: an install copies only the plugin's directory, and renames it. The script stops before it does anything.
    A file that git ignores and a build may write is a warning. Not reported are a `source` whose failure is ignored
    or whose `||` branch defines a substitute, a per-user file such as `.env`, and a file that has a shipped template
    or that the package creates.

    It is a warning if the path rests on a shell variable or an edit of `sys.path`, or if earlier code may fetch or
    build the file. So it is if a skill with no plugin manifest imports from an absent sibling, which may be installed
    separately. Nothing is reported if the variable has several values or an override, if the script tests for the
    file or is a symbolic link, or if TypeScript imports only types.

    Bad:
        skills/save/SKILL.md: Run `node "${CLAUDE_SKILL_DIR}/save.mjs"`.
        skills/save/save.mjs: import "./format.mjs";

    Good:
        skills/save/SKILL.md: Run `node "${CLAUDE_SKILL_DIR}/save.mjs"`.
        skills/save/save.mjs: import "./format.mjs";
        skills/save/format.mjs: export {};
    """
    for fault, span, name, entry_span, is_inferred in list_failing_imports(package):
        if fault in _UNRESOLVED_IMPORT_MESSAGES:
            message, repair = _UNRESOLVED_IMPORT_MESSAGES[fault]
            related = (Related(entry_span, "it is reached from here"),)
            severity = Severity.WARNING if is_inferred or fault is ImportFault.UNBUILT_FILE else None
            yield Finding(span, message.format(name), repair, related, severity)


@rule("helper-script-missing", severity=Severity.WARNING)
def check_helper_script_missing(package: Package) -> Iterator[Finding]:
    """A script runs another by a path from its own directory or the plugin's root, and no file has that name.

    Why: that command fails, usually since the file was renamed or removed. A file that the script tests for, a build
    output and a file that the package creates are not reported. A run whose failure is ignored, as with `|| true`, is a
    note.

    Bad:
        skills/save/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/save.sh"`.
        skills/save/save.sh: python3 "$(dirname "$0")/format.py"

    Good:
        skills/save/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/save.sh"`.
        skills/save/save.sh: python3 "$(dirname "$0")/format.py"
        skills/save/format.py: print("Saved")
    """
    for span, name, is_failure_ignored in iter_missing_helpers(package):
        severity = Severity.INFO if is_failure_ignored else None
        yield Finding(span, f"`{name}` does not exist", "correct the path, or add the file", severity=severity)
