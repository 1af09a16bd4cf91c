"""Host variables that are not substituted, or not quoted."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.lazy_regex import compile_lazily
from packlint.core.suggestions import did_you_mean, nearest
from packlint.host import get_host_spec
from packlint.project.document import Document
from packlint.rule import file_rule, rule
lazy from packlint.analysis.fix_safety import build_fix
lazy from packlint.analysis.shell.variables import is_exported_by_hook, is_substituted_by_model
lazy from packlint.analysis.substitution.variables import (
    UnsubstitutedVariable,
    VariableProblem,
    explains_variable,
    has_fallback_path,
    is_contributor_note,
    is_empty_value_tolerated,
    is_executed,
    is_in_synopsis,
    is_tested_for_emptiness,
    is_value_given_by_prompt,
    iter_unavailable_options,
    iter_unquoted_paths,
    iter_unsubstituted_variables,
)
lazy from packlint.analysis.text_context import list_model_documents

_PRESENCE_TEST = compile_lazily(r"[`*]* (?:is (?:not )?(?:set|unset|empty|configured|present|provided)|exists)\b")


@rule("variable-not-substituted", severity=Severity.WARNING)
def check_variable_not_substituted(package: Package) -> Iterator[Finding]:
    """A host variable is written in a form, or in a file, where the host does not replace it.

    Why: only the exact text `${CLAUDE_PLUGIN_ROOT}` is replaced, and only in a skill, a command or an agent. The shell
    does not have the variable, so `$CLAUDE_PLUGIN_ROOT/run.py` becomes `/run.py`. A form with a fallback, such as
    `${CLAUDE_PROJECT_DIR:-$PWD}`, is left alone unless the path that it gives is a shipped file's. So is literal text,
    such as `\\$CLAUDE_PLUGIN_ROOT` or the pattern in `grep '$CLAUDE_PLUGIN_ROOT'`. A mention is a note. So is a
    variable that a hook exports, that a shell comment discusses, that the text allows to be empty, or whose block or
    sentence has another path. In a reference, so is one that is explained, is outside a command, is in a usage
    synopsis, or that the host replaces in the leading prompt, unless that prompt passes the reference to a subagent. A
    warning needs a step that depends on the value: an `echo` in a prompt that also has the exact form is a note, and so
    is a quoted `"$CLAUDE_PROJECT_DIR"` as a whole operand, except of a file utility such as `find`. So is a plugin's
    variable in a project's own notes under `.claude`, a skill's own page at `$CLAUDE_SKILL_DIR` in prose, and a
    variable that the text says may be empty, unless the step then stops.

    Bad:
        skills/count/SKILL.md: Run `python3 "$CLAUDE_PLUGIN_ROOT/scripts/count.py"`.
        scripts/count.py: print(1)

    Good:
        skills/count/SKILL.md: Run `python3 "${CLAUDE_PLUGIN_ROOT}/scripts/count.py"`.
        scripts/count.py: print(1)
    """
    for document in list_model_documents(package):
        yield from _check_document_variables(package, document)


def _check_document_variables(package: Package, document: Document) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[UnsubstitutedVariable]] = {}
    for variable in iter_unsubstituted_variables(package, document):
        groups.setdefault(_describe_problem(variable), []).append(variable)
    for (message, repair), variables in groups.items():
        edits = [(variable.edit, variable.is_edit_safe) for variable in variables if variable.edit]
        executed = (variable for variable in variables if is_executed(document, variable.span.start))
        failing = next((variable for variable in executed if not _is_recoverable(package, document, variable)), None)
        first = failing or variables[0]
        related = tuple(Related(variable.span, "and here") for variable in variables if variable is not first)
        skill = package.paths.find_skill_directory(document)
        readers = (document, package.get_document(f"{skill}/SKILL.md")) if skill else (document,)
        is_harmless = (
            failing is None
            or not first.name.startswith(("CLAUDE_PLUGIN", "CLAUDE_SKILL", "CLAUDE_PROJECT", "CLAUDE_SESSION"))
            or is_tested_for_emptiness(document, first.name)
            or is_exported_by_hook(package, first.name)
            or is_contributor_note(package, document, first.name)
            or (
                first.problem == VariableProblem.IN_REFERENCE
                and any(
                    is_substituted_by_model(reader, first.name) or explains_variable(reader, first.name)
                    for reader in readers
                )
            )
        )
        severity = Severity.INFO if is_harmless else None
        yield Finding(first.span, message, repair, related, severity, build_fix(edits) if edits else None)


def _is_recoverable(package: Package, document: Document, variable: UnsubstitutedVariable) -> bool:
    """Return whether the command at `variable` needs no value, or the shell or the model has another source for it."""
    if is_empty_value_tolerated(document, variable) or has_fallback_path(document, variable.span.start):
        return True
    return variable.problem == VariableProblem.IN_REFERENCE and (
        is_in_synopsis(document, variable) or is_value_given_by_prompt(package, document, variable.name)
    )


def _describe_problem(variable: UnsubstitutedVariable) -> tuple[str, str]:
    """Return the message and the repair for `variable`."""
    text, braced = variable.text, f"${{{variable.name}}}"
    match variable.problem:
        case VariableProblem.UNKNOWN_NAME:
            suggestion = nearest(variable.name, get_host_spec().substituted_variables, 0)
            return f"the host has no variable `{variable.name}`", f"did you mean `${{{suggestion}}}`?"
        case VariableProblem.IN_REFERENCE:
            repair = "give the full path in the prompt that leads here, or write it from the skill's folder"
            return f"`{text}` is not replaced in a file that the model reads, nor set in its shell", repair
        case VariableProblem.OUTSIDE_PLUGIN:
            return f"`{text}` is replaced only in a plugin", "start from `${CLAUDE_SKILL_DIR}`"
        case VariableProblem.SKILL_DIRECTORY_IN_AGENT:
            return "an agent has no skill folder for `${CLAUDE_SKILL_DIR}`", "start from `${CLAUDE_PLUGIN_ROOT}`"
        case VariableProblem.INEXACT_FORM:
            return f"the host replaces only `{braced}`, and the shell has no `{text}`", f"write `{braced}`"
        case VariableProblem.WORKING_DIRECTORY_FALLBACK:
            return f"the host replaces only `{braced}`, so the fallback is always taken", f"write `{braced}`"


@rule("unknown-user-config", severity=Severity.ERROR)
def check_unknown_user_config(package: Package) -> Iterator[Finding]:
    """A prompt uses `${user_config.KEY}` for an option that is not declared, or that is sensitive.

    Why: the model does not get the value. The host keeps sensitive values out of prompts. An undeclared option is
    a warning, and so is a sensitive one in a sentence that only tests whether it is set.

    Bad:
        skills/greet/SKILL.md: Write in this tone: ${user_config.tone}

    Good:
        .claude-plugin/plugin.json:
            {"name": "kit", "version": "1.0.0", "description": "A kit.", "author": {"name": "Kit"},
             "userConfig": {"tone": {"type": "string", "title": "Tone", "description": "How to sound."}}}
        skills/greet/SKILL.md: Write in this tone: ${user_config.tone}
    """
    for key, span, is_sensitive, declared_keys in iter_unavailable_options(package):
        if is_sensitive:
            message = f"`{key}` is sensitive, so the host never puts it in a prompt"
            is_presence_test = _PRESENCE_TEST.match(package.source(span.path).text, span.end)
            severity = Severity.WARNING if is_presence_test else None
            yield Finding(span, message, "use it in a hook or an MCP server", severity=severity)
        else:
            repair = did_you_mean(key, declared_keys, "declare it under `userConfig` in the manifest")
            yield Finding(span, f"the plugin declares no option `{key}`", repair, severity=Severity.WARNING)


def _check_unquoted_paths(document: Document, via: str) -> Iterator[Finding]:
    for path, span, fix in iter_unquoted_paths(document, via):
        yield Finding(span, f"the shell splits `{path}` if the folder's path has a space", f'write `"{path}"`', fix=fix)


@file_rule("unquoted-root-in-command", severity=Severity.WARNING)
def check_unquoted_root_in_command(document: Document) -> Iterator[Finding]:
    """A `!` command has a host folder such as `${CLAUDE_PLUGIN_ROOT}` outside quotes.

    Why: for a user whose home folder has a space in it, the command fails and the skill does not start.

    Bad:
        skills/count/SKILL.md:
            ---
            description: Counts words.
            allowed-tools: Bash(python3 *)
            ---
            Today's count: !`python3 ${CLAUDE_PLUGIN_ROOT}/scripts/count.py`
        scripts/count.py: print(1)

    Good:
        skills/count/SKILL.md:
            ---
            description: Counts words.
            allowed-tools: Bash(python3 *)
            ---
            Today's count: !`python3 "${CLAUDE_PLUGIN_ROOT}/scripts/count.py"`
        scripts/count.py: print(1)
    """
    return _check_unquoted_paths(document, "load")


@file_rule("unquoted-root-in-block", severity=Severity.WARNING, default=False)
def check_unquoted_root_in_block(document: Document) -> Iterator[Finding]:
    """A command for the model to run has a host folder such as `${CLAUDE_PLUGIN_ROOT}` outside quotes.

    Why: the shell splits a path with a space in it. The model sees the path and can add the quotes, so this rule is
    off unless selected.

    Bad:
        skills/count/SKILL.md: Run `python3 ${CLAUDE_PLUGIN_ROOT}/scripts/count.py`.
        scripts/count.py: print(1)

    Good:
        skills/count/SKILL.md: Run `python3 "${CLAUDE_PLUGIN_ROOT}/scripts/count.py"`.
        scripts/count.py: print(1)
    """
    return _check_unquoted_paths(document, "shell")
