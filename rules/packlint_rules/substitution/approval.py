"""`!` commands that lack approval, which stops the skill from loading."""

from collections.abc import Iterator

from packlint.core.diagnostics import Finding, Related, Severity
from packlint.project.document import Document
from packlint.rule import file_rule
lazy from packlint.analysis.substitution.approval import find_unapproved_command, iter_unmatched_rules
lazy from packlint.analysis.substitution.load_failures import LoadFault, list_load_failures


@file_rule("inline-command-not-approved", severity=Severity.WARNING)
def check_inline_command_not_approved(document: Document) -> Iterator[Finding]:
    """A `!` command runs a script, an interpreter or a tool such as `gh` that `allowed-tools` does not approve.

    Why: the host does not ask about such a command. For each user who has not approved it in their own settings, the
    skill fails to start with "permission check failed".

    Bad:
        skills/deps/SKILL.md: Outdated packages: !`npm outdated`

    Good:
        skills/deps/SKILL.md:
            ---
            description: Updates dependencies.
            allowed-tools: Bash(npm outdated)
            ---
            Outdated packages: !`npm outdated`
    """
    if effect := find_unapproved_command(document):
        program = effect.argv[0]
        message = f"nothing approves `{program}`, so the host refuses to start this {document.kind}"
        yield Finding(document.span_of(effect), message, f"add `Bash({program} *)` to `allowed-tools`")


@file_rule("inline-command-refused", severity=Severity.WARNING)
def check_inline_command_refused(document: Document) -> Iterator[Finding]:
    """A `!` command has a variable, `$(...)`, a command group or `find -exec`, or reads outside the project.

    Why: a rule such as `Bash(find *)` does not approve these, and the host does not ask. In the default permission
    mode the skill fails to start with "permission check failed". A plugin's own files are outside the project.

    Bad:
        skills/name/SKILL.md: Project: !`basename $(pwd)`

    Good:
        skills/name/SKILL.md: Project directory: !`pwd`
    """
    for fault, span, text in list_load_failures(document):
        match fault:
            case LoadFault.COMMAND_GROUP:
                subject, repair = f"a `{text}` group", "remove the grouping, or move the command into a script"
            case LoadFault.FIND_ACTION:
                subject, repair = f"`find {text}`", "use `grep -r`, or move the command into a script"
            case LoadFault.VARIABLE:
                subject, repair = f"`{text}`", "move the command into a script, or make it a step of the body"
            case LoadFault.COMMAND_SUBSTITUTION:
                subject, repair = "`$(...)`", "move the command into a script, or make it a step of the body"
            case LoadFault.OUTSIDE_READ:
                subject, repair = f"`{text}`, which is outside the project", "tell the model to read it instead"
            case LoadFault.UNHANDLED_FAILURE:
                continue
        yield Finding(
            span, f"the host refuses a `!` command with {subject}, so this {document.kind} fails to start", repair
        )


@file_rule("inline-command-may-fail", severity=Severity.WARNING)
def check_inline_command_may_fail(document: Document) -> Iterator[Finding]:
    """A `!` command is expected to fail at times, as `2>/dev/null` or a test before `&&` shows, and has no fallback.

    Why: a command that exits with an error stops the skill from loading, in just the case that the author expected.

    Bad:
        skills/plan/SKILL.md: Current plan: !`cat plan.md 2>/dev/null`

    Good:
        skills/plan/SKILL.md: Current plan: !`cat plan.md 2>/dev/null || true`
    """
    for fault, span, _ in list_load_failures(document):
        if fault is LoadFault.UNHANDLED_FAILURE:
            message = f"this command has no fallback, and the {document.kind} does not start when it fails"
            yield Finding(span, message, "add `|| true`")


@file_rule("unmatched-permission-rule", severity=Severity.WARNING)
def check_unmatched_permission_rule(document: Document) -> Iterator[Finding]:
    """A Bash rule in `allowed-tools` names a script, but matches none of the commands that run it.

    Why: a rule is matched against a command's text, with its interpreter, quotes and arguments. The user is
    asked after all, and for a `!` command the skill fails to start.

    Bad:
        skills/count/SKILL.md:
            ---
            description: Counts words.
            allowed-tools: Bash(python3 ${CLAUDE_SKILL_DIR}/count.py)
            ---
            Count: !`python3 ${CLAUDE_SKILL_DIR}/count.py draft.md`
        skills/count/count.py: print(1)

    Good:
        skills/count/SKILL.md:
            ---
            description: Counts words.
            allowed-tools: Bash(python3 ${CLAUDE_SKILL_DIR}/count.py *)
            ---
            Count: !`python3 ${CLAUDE_SKILL_DIR}/count.py draft.md`
        skills/count/count.py: print(1)
    """
    entries = {command: entry for entry, command in iter_unmatched_rules(document)}
    if entries:
        (command, entry), *others = sorted(entries.items(), key=lambda item: item[0].start)
        related = [Related(document.value_span("allowed-tools"), "the rule is here")]
        related += [Related(document.span_of(other), f"nor does `{rule}` match this") for other, rule in others]
        repair = "write the rule as the command is written, quotes included, and end it with ` *` to allow arguments"
        yield Finding(document.span_of(command), f"`{entry}` does not match this command", repair, tuple(related))
