"""Rules for executed scripts: existence, executable bit, shebang and line endings."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Fix, Related, Severity, Span
from packlint.rule import rule
from packlint_rules._shared.script_paths import check_missing_scripts, check_relative_scripts, rank_by_fallbacks
lazy from packlint.analysis.executed_scripts import (
    ShebangProblemKind,
    find_shebang_problem,
    is_broken_by_crlf,
    is_only_interpreted,
    is_windows_program,
    list_host_script_runs,
    list_prompt_script_runs,
)
lazy from packlint.analysis.host_commands import ScriptReference, list_hook_commands
lazy from packlint.analysis.paths.host_scripts import is_made_executable
lazy from packlint.frontends.shell.script_arguments import RunMode
lazy from packlint.syntax.source import Source

_USE_ENV = "start the file with `#!/usr/bin/env <interpreter>`"
# (message, repair). `{program}` is `ShebangProblem.program`.
_SHEBANG_MESSAGES = frozendict(
    {
        ShebangProblemKind.BYTE_ORDER_MARK: (
            "a byte order mark hides the `#!` line",
            "save the file as UTF-8 without one",
        ),
        ShebangProblemKind.MISPLACED: (
            "the `#!` line is not the very start of the file",
            "remove all that stands before it",
        ),
        ShebangProblemKind.MISSING: ("the script is run directly, but has no `#!` line", _USE_ENV),
        ShebangProblemKind.NON_PORTABLE_INTERPRETER: (
            "the interpreter `{program}` will not be found on other machines",
            _USE_ENV,
        ),
        ShebangProblemKind.UNSPLIT_ENV_ARGUMENTS: (
            "Linux looks for one program named `{program}`",
            "put `-S` after `env`",
        ),
    }
)


def _get_shebang_line_span(source: Source) -> Span:
    return source.span(0, len(source.text.partition("\n")[0][:200]))


def _build_run_labels(script: ScriptReference | None) -> tuple[Related, ...]:
    return (Related(script.span, "run here"),) if script else ()


@rule("hook-script-missing", severity=Severity.ERROR)
def check_hook_script_missing(package: Package) -> Iterator[Finding]:
    """A hook runs a script that the package does not ship.

    Why: the hook fails each time it fires. A failed guard does not block, so what it was to stop goes through.
    A build output that git ignores is a warning, or a note if the repository has a release workflow. An ignored
    script of a committed `settings.local.json` is a note. A script in an uninitialized git submodule is not reported,
    nor is one that a start-up hook or the command itself builds. A path that resolves only on Windows is a warning.
    So is a script with a working fallback in another branch of its command; if that has the same stem, it is a note.
    In a `.claude` below the repository's root, a script that the repository has elsewhere is a note. So is one that a
    build script copies or bundles into a plugin that no marketplace of the repository lists.
    A project's git-ignored script before `||` is opt-in, and is not reported.

    It is at most a warning if the path comes from a variable, is an operand of another script, follows a command that
    may create the file, or is in a build directory such as `dist`.

    Bad:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
    Good:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
        a.sh: date
    """
    return check_missing_scripts(package, list_hook_commands(package))


@rule("hook-script-relative", severity=Severity.ERROR)
def check_hook_script_relative(package: Package) -> Iterator[Finding]:
    """A plugin's hook names one of the plugin's scripts by a path from the project, or from a home folder.

    Why: hooks run in the user's project, so it works only in the author's checkout. A path in `.claude` is a note if
    the repository has an installer that copies the package there. So is one in the README's `git clone` target.
    A path that the command tests for, or passes to a tool such as `eslint`, may be the user's file, and is a warning.
    A fallback or an earlier command lowers the severity as for `hook-script-missing`.

    Bad:
        hooks/hooks.json: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ./a.sh"}]}]}}
        a.sh: date
    Good:
        hooks/hooks.json:
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"}]}]}}
        a.sh: date
    """
    return check_relative_scripts(package, list_hook_commands(package))


@rule("script-not-executable", severity=Severity.ERROR)
def check_script_not_executable(package: Package) -> Iterator[Finding]:
    """A file that a hook, a server or a prompt runs directly, or a program in `bin/`, is not executable.

    Why: it ends in "Permission denied" on Linux and macOS. On Windows the mode that counts is the one in git. It is
    an error where the host runs the file, and otherwise a warning. A file that a start-up hook passes to `chmod` is
    not reported. A fallback in the same command lowers the severity as for `hook-script-missing`. A program in `bin/`
    is a note if code there passes it to an interpreter and no prompt runs it by name. A data file, such as JSON, that
    starts a line of a code block is not reported.

    Bad:
        bin/tally: #!/bin/sh
    Good:
        bin/tally*: #!/bin/sh
    """
    runs: dict[str, tuple[Span, Severity]] = {}
    for path, mode, script in list_host_script_runs(package):
        if mode is not RunMode.DIRECT or package.tree.is_executable(path):
            continue
        if not script:  # nothing may run a program in `bin/`
            runs[path] = (
                package.source(path).span(),
                Severity.INFO if is_only_interpreted(package, path) else Severity.WARNING,
            )
        elif not is_made_executable(package, script, path):
            runs[path] = (script.span, rank_by_fallbacks(package, script, path) or Severity.ERROR)
    for path, mode, prompt, effect in list_prompt_script_runs(package):
        if mode is RunMode.DIRECT and "chmod " not in prompt.text:
            # The model can retry with an interpreter; the host, which executes a `!` command, cannot.
            runs.setdefault(
                path, (prompt.span_of(effect), Severity.ERROR if effect.via == "load" else Severity.WARNING)
            )
    for path, (span, severity) in runs.items():
        if not package.tree.is_executable(path) and not is_windows_program(package.source(path)):
            name = package.relative(path)
            repair = f"run `chmod +x {name}`, or on Windows `git update-index --chmod=+x {name}`"
            fix = Fix(safe=True, make_executable=path)
            yield Finding(span, f"`{name}` is run directly, but is not executable", repair, severity=severity, fix=fix)


@rule("script-shebang", severity=Severity.ERROR)
def check_script_shebang(package: Package) -> Iterator[Finding]:
    """A script that is run directly has no `#!` line that works on another machine.

    Why: without one, a shell reads Python or JavaScript as its own language, and a server does not start at all.
    A hook's shell script with a hidden or misplaced `#!` line still runs, under `/bin/sh`, and is a warning.

    Bad:
        bin/tally*: #!/home/me/venv/bin/python
    Good:
        bin/tally*: #!/usr/bin/env python3
    """
    for path, mode, script in list_host_script_runs(package):
        source = package.source(path)
        if mode is RunMode.DIRECT and (problem := find_shebang_problem(source, script)):
            message, repair = _SHEBANG_MESSAGES[problem.kind]
            yield Finding(
                _get_shebang_line_span(source),
                message.format(program=problem.program),
                repair,
                _build_run_labels(script),
                Severity.WARNING if problem.has_shell_fallback else None,
            )


@rule("script-line-endings", severity=Severity.ERROR)
def check_script_line_endings(package: Package) -> Iterator[Finding]:
    """A shell script, or one that is run by its `#!` line, has Windows line endings.

    Why: on Linux and macOS the carriage return becomes part of the interpreter's name, or of each command.

    Bad:
        bin/tally*: #!/bin/sh⟨U+000D⟩
    Good:
        bin/tally*: #!/bin/sh
    """
    runs: dict[str, tuple[Related, ...]] = {
        path: (Related(prompt.span_of(effect), "run here"),)
        for path, _, prompt, effect in list_prompt_script_runs(package)
    }
    runs |= {
        path: _build_run_labels(script)
        for path, mode, script in list_host_script_runs(package)
        if mode is not RunMode.INTERPRETER
    }
    for path, related in runs.items():
        source = package.source(path)
        if is_broken_by_crlf(source):
            repair = f"save it with LF, and add `{package.relative(path)} text eol=lf` to .gitattributes"
            # Among LF line endings, a carriage return may be data in a string or a here-document.
            fix = Fix(safe=source.raw.count(b"\r\n") == source.raw.count(b"\n"), use_lf=path)
            yield Finding(_get_shebang_line_span(source), "the script has CRLF line endings", repair, related, fix=fix)
