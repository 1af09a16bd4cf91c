"""Shell code that fails on macOS or on Linux."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.rule import rule
lazy from packlint.analysis.shell.portability import (
    VersionFaultKind,
    iter_bash_version_faults,
    iter_fixed_temporary_names,
    iter_non_portable_commands,
)
lazy from packlint.frontends.shell.portability import describe_failure

_MAX_NON_PORTABLE_FILES = 5


@rule("non-portable-command", severity=Severity.WARNING)
def check_non_portable_command(package: Package) -> Iterator[Finding]:
    """Shell code uses a utility that macOS lacks, or an option that only its GNU or only its BSD version has.

    Code that has a fallback, tests the platform or first probes the option on a dummy operand is not reported. Nor is
    a package, or a script in a comment, that says that it needs one system.
    Three scripts that use procfs or systemd say that it needs Linux, and a "Requirements" section that names one system
    excludes the other. A command with a default value, one whose empty result the next line replaces, or one that the
    model runs and can correct, is a note. So is one whose result is never used. If more than five files of a package
    fail, the first gets a warning and the rest get notes. A BSD option is a note if another script of its directory
    uses launchd or AppleScript without testing the platform. So is a `realpath` whose result is used only if it
    succeeds. A GNU option after a guard that exits unless `CLAUDE_CODE_REMOTE` is true is not reported.
    A utility that the README or the skill lists among the programs that it requires is a note. So is a `find`,
    `realpath`, `setsid` or BSD `date` command that discards stderr, which is often an optional step.

    In a sed script, macOS reads `\\s`, `\\S`, `\\w`, `\\W`, `\\b`, `\\<` and `\\>` as literal characters, and without
    `-E` also `\\+`, `\\?` and `\\|`. It rejects a `}` directly after a command, and reads a `;` as part of a label.
    Such a command is a note if it formats the script's own help, if it is the fallback for a missing `jq` or
    interpreter, or if it only trims or collapses whitespace, before `xargs` or in a script that blocks nothing.

    The `mktemp` of macOS does not replace an `XXXXXX` before a suffix, so it fails while the file of an earlier run
    exists. That is a note if the script deletes or moves files.

    Why: macOS ships the BSD utilities and Linux the GNU ones. The command fails on the other system, often silently.

    Bad:
        skills/tag/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/tag.sh"`.
        skills/tag/tag.sh: git describe | grep -oP '[0-9.]+'

    Good:
        skills/tag/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/tag.sh"`.
        skills/tag/tag.sh: git describe | grep -oE '[0-9.]+'
    """
    return _summarize_platform_findings(list(_iter_non_portable_findings(package)))


def _summarize_platform_findings(findings: list[Finding]) -> Iterator[Finding]:
    """Yield `findings`. If they are in many files, the package targets one platform, and only one is a warning."""
    warnings = [finding for finding in findings if finding.severity is None]
    is_pervasive = len({finding.span.path for finding in warnings}) > _MAX_NON_PORTABLE_FILES
    for finding in findings:
        if not is_pervasive or finding.severity:
            yield finding
        elif finding is warnings[0]:
            yield finding._replace(repair=f"{finding.repair}; or say in the README what the scripts require")
        else:
            yield finding._replace(severity=Severity.INFO)


def _iter_non_portable_findings(package: Package) -> Iterator[Finding]:
    for span, option, is_tolerable in iter_non_portable_commands(package):
        severity = Severity.INFO if is_tolerable else None
        yield Finding(span, describe_failure(option), option.alternative, severity=severity)
    for span, is_deleted in iter_fixed_temporary_names(package):
        message = "the `mktemp` of macOS replaces only trailing `X`s, so it fails while this file exists"
        repair = "end the template with `XXXXXX`, or create the file in a directory from `mktemp -d`"
        yield Finding(span, message, repair, severity=Severity.INFO if is_deleted else None)


@rule("needs-bash-4", severity=Severity.WARNING)
def check_needs_bash_4(package: Package) -> Iterator[Finding]:
    """A shell script uses a feature that bash 3.2 lacks, and nothing says that it needs a later version.

    Why: macOS ships bash 3.2, which has no associative arrays, `mapfile` or `${name,,}`. Under `set -u` it also
    rejects the expansion of an empty array. It cannot parse a `case` pattern without a `(` inside `$(...)`, and it
    reads the first byte of a non-ASCII character after `$name` as part of the name, which is a warning only in an
    assignment, or in a top-level command under `set -u`.

    If more than five scripts of a package fail, the first gets a warning and the rest get notes. A package
    in which three scripts use procfs or systemd, or whose "Requirements" section names only Linux, is not reported.
    Nor is code after a guard that exits unless a Linux-only program such as `bwrap` is installed, code after a
    probe such as `if declare -A map 2>/dev/null`, a `shopt` whose failure is handled, or a builtin with its
    older equivalent as a fallback, as in `wait -n || wait`. Nor is a script that downloads only Linux binaries.

    Bad:
        skills/count/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/count.sh"`.
        skills/count/count.sh: mapfile -t names < names.txt

    Good:
        skills/count/SKILL.md: Run `bash "${CLAUDE_SKILL_DIR}/count.sh"`.
        skills/count/count.sh: while read -r name; do names+=("$name"); done < names.txt
    """
    return _summarize_platform_findings(list(_iter_bash_version_findings(package)))


def _iter_bash_version_findings(package: Package) -> Iterator[Finding]:
    for span, text, kind, is_cosmetic in iter_bash_version_faults(package):
        match kind:
            case VersionFaultKind.MISSING_FEATURE:
                message = f"the bash 3.2 of macOS does not have `{text}`"
                repair = "write it for bash 3.2, or test `BASH_VERSINFO` and state the requirement"
            case VersionFaultKind.EMPTY_ARRAY:
                message = f"under `set -u`, the bash 3.2 of macOS stops at `{text}` when the array is empty"
                repair = f'write `{text[:-1]}+"{text}"}}`'
            case VersionFaultKind.CASE_IN_SUBSTITUTION:
                message = "the bash 3.2 of macOS ends the enclosing `$(...)` at the `)` of this pattern"
                repair = "start each pattern of this `case` with `(`"
            case VersionFaultKind.MULTIBYTE_AFTER_VARIABLE:
                message = f"the bash 3.2 of macOS reads the character after `{text}` as part of the name"
                repair = f"write `${{{text[1:]}}}`"
        yield Finding(span, message, repair, severity=Severity.INFO if is_cosmetic else None)
