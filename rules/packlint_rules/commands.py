"""Command lines that the package's own programs reject."""

import posixpath
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity, Span
from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.suggestions import did_you_mean
from packlint.core.text import quote_code, truncate_name_list
from packlint.project.document import REFERENCE, find_enclosing_fence
from packlint.rule import rule
lazy from packlint.analysis.cli_usage.invocations import find_usage_problems
lazy from packlint.analysis.cli_usage.script_usage import Evidence, list_unknown_words
lazy from packlint.analysis.text_context import (
    ends_with_execution_verb,
    get_line_text,
    get_text_before_code_span,
    has_run_order,
)

_CAPTURE_ASSIGNMENT = compile_lazily(r'\s*\w+="?\$\(.*\)"?\s*$')


def _rank_command(package: Package, span: Span) -> Severity | None:
    """Return `warning` for a command in a reference's prose, which may be a fragment or describe another version.

    It is an `info` unless the sentence orders the command.
    """
    document = package.get_document(span.path)
    is_prose = is_markdown(span.path) and document.kind == REFERENCE and not find_enclosing_fence(document, span.start)
    if not is_prose or package.contract.governs_flow:
        return None
    is_mention = not ends_with_execution_verb(get_text_before_code_span(document, span.start))
    return Severity.INFO if is_mention else Severity.WARNING


def _rank_bare_program(package: Package, span: Span) -> Severity:
    """Return `info` unless the block at `span` has other commands or follows an order to run it."""
    document = package.get_document(span.path)
    fence = find_enclosing_fence(document, span.start)
    if not fence:
        return Severity.INFO
    runs = (
        effect for effect in document.facts.effects if effect.type == "run" and fence.start <= effect.start < fence.end
    )
    lines = [get_line_text(document, effect.start) for effect in runs]
    # A block that only computes a variable for the program shows how to locate it.
    assignment_count = sum(bool(_CAPTURE_ASSIGNMENT.match(line)) for line in lines)
    is_executed = len(lines) - assignment_count > 1 or (not assignment_count and has_run_order(document, fence))
    return Severity.WARNING if is_executed else Severity.INFO


def _rank_inference(package: Package, *, is_inferred: bool) -> Severity | None:
    return Severity.WARNING if is_inferred and not package.contract.governs_flow else None


def _rank_evidence(package: Package, span: Span, evidence: Evidence) -> Severity | None:
    if evidence is Evidence.WEAK:
        return Severity.WARNING if package.contract.governs_flow else Severity.INFO
    if evidence is Evidence.PROBABLE:
        return _rank_command(package, span) or Severity.WARNING
    return _rank_command(package, span) or _rank_inference(package, is_inferred=evidence is Evidence.INFERRED)


def _check_usage(package: Package, kind: str) -> Iterator[Finding]:
    for problem in find_usage_problems(package):
        if problem.kind == kind:
            label = "its grammar is declared here" if problem.is_declared_in_contract else "declared here"
            related = (Related(problem.declaration_span, label),)
            severity = _rank_command(package, problem.span) or _rank_inference(package, is_inferred=problem.is_inferred)
            if problem.is_bare_program and not package.contract.governs_flow:
                severity = _rank_bare_program(package, problem.span)
            if problem.is_shorthand and not package.contract.governs_flow:
                severity = Severity.INFO
            yield Finding(problem.span, problem.message, problem.repair, related, severity)


def _check_script_usage(package: Package, *, is_flag: bool) -> Iterator[Finding]:
    for span, word, script, declared, evidence in list_unknown_words(package):
        if word.startswith("-") == is_flag:
            names = list(dict.fromkeys(symbol.name for symbol in declared))
            message = f"`{posixpath.basename(script.path)}` has no {'flag' if is_flag else 'sub-command'} `{word}`"
            repair = did_you_mean(word, names, f"use one of {truncate_name_list(list(map(quote_code, names)), 12)}")
            related = (Related(script.span(*declared[0][1:]), "declared here"),)
            yield Finding(span, message, repair, related, _rank_evidence(package, span, evidence))


@rule("unknown-subcommand", severity=Severity.ERROR)
def check_unknown_subcommand(package: Package) -> Iterator[Finding]:
    """A command names a sub-command that the package's own program does not have.

    Why: the program stops with a usage error, and the model guesses or skips the step. The grammar of argparse, click
    and typer programs is read from their source, which is never run, and so are the words that a Node.js or shell
    script compares its first argument with, if it rejects any other word. Where the source does not show the grammar,
    nothing is reported, unless the contract declares it under `programs`. In a reference's prose, a command that the
    sentence orders is a warning, and one that it only mentions is a note.

    Without a contract, every rule of this family gives at most a warning if the program is inferred: it is behind a
    wrapper, a module name, a variable that the prompt does not set, or a relative path after `cd`. So it does if the
    script also inspects `sys.argv` itself, or evaluates code. A program that may recover from a usage error is not
    checked: it catches `SystemExit` and continues, or it overrides the parser's `error` with a method that returns.

    Bad:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_subparsers().add_parser("export")
            parser.parse_args()
        skills/save/SKILL.md: Run `python3 ${CLAUDE_PLUGIN_ROOT}/scripts/notes.py dump`.

    Good:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_subparsers().add_parser("export")
            parser.parse_args()
        skills/save/SKILL.md: Run `python3 ${CLAUDE_PLUGIN_ROOT}/scripts/notes.py export`.
    """
    yield from _check_usage(package, "command")
    yield from _check_script_usage(package, is_flag=False)


@rule("unknown-flag", severity=Severity.ERROR)
def check_unknown_flag(package: Package) -> Iterator[Finding]:
    """A command passes a flag that the package's own program does not have at that place.

    Why: the program stops with a usage error. A prefix that argparse accepts, such as `--form` for `--format`, is no
    fault. A command that a reference's prose orders is a warning, and one that it only mentions is a note. Prose may
    mention a sub-command's flag without the sub-command.

    Node.js and shell scripts are checked too, except for a word that is the value of the flag before it. A script with
    no code that rejects unknown flags ignores the flag and continues. Without a contract that is a note. It is a
    warning if the flag has a value, if the script has a close spelling of it, or if it is `--dry-run`, `--json`,
    `--no-*` or `--skip-*`. If the usage comment documents the flag, it names the default mode and is not reported,
    unless the code handles an undocumented spelling of it.

    A flag that a sentence orders for a script is a warning if it is next to the script's name or a reference to it,
    as in "run `a.py` with `--force`". In any other sentence it may be for another program, and is a note.

    Bad:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--output")
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" --file notes.md
            ```

    Good:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--output")
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" --output notes.md
            ```
    """
    yield from _check_usage(package, "flag")
    yield from _check_script_usage(package, is_flag=True)


@rule("missing-argument", severity=Severity.ERROR)
def check_missing_argument(package: Package) -> Iterator[Finding]:
    """A command leaves out a flag, value, argument or sub-command that the package's own program requires.

    Why: the program stops with a usage error. A fragment that prose names is not held to this, nor is a command with
    `...`, `[options]` or a variable that may hold the rest. A program with no arguments at all may only give a
    location or a prefix, so it is a note. It is a warning after an order to run it, or beside other commands.
    Assignments such as `DIR=$(find ...)` before it only locate it, so it stays a note.
    A block that its lead-in calls a command prefix is not reported. A sub-command with no flag after it is a note in
    prose, unless a verb such as "run" directly precedes the command.

    Bad:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--output", required=True)
            parser.add_argument("--verbose", action="store_true")
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" --verbose
            ```

    Good:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--output", required=True)
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" --output notes.md
            ```
    """
    return _check_usage(package, "missing")


@rule("invalid-choice", severity=Severity.ERROR)
def check_invalid_choice(package: Package) -> Iterator[Finding]:
    """A command gives a value that is not among the choices of the package's own program.

    Why: the program stops with a usage error. Placeholders and variables are not judged. Nor is a word for the
    kind of value, such as `your-format`, or a slash-separated list that consists mostly of choices.

    Bad:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--format", choices=["json", "text"])
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" --format yaml
            ```

    Good:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--format", choices=["json", "text"])
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" --format json
            ```
    """
    return _check_usage(package, "choice")


@rule("unexpected-argument", severity=Severity.ERROR)
def check_unexpected_argument(package: Package) -> Iterator[Finding]:
    """A command has a word that the package's own program has no place for, or two flags that exclude each other.

    Why: the program stops with a usage error.

    Bad:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--output")
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" notes.md
            ```

    Good:
        scripts/notes.py:
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("--output")
            parser.parse_args()
        skills/save/SKILL.md:
            ```bash
            python3 "${CLAUDE_PLUGIN_ROOT}/scripts/notes.py" --output notes.md
            ```
    """
    return _check_usage(package, "unexpected")
