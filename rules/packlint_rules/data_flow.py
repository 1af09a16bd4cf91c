"""Files, placeholders, JSON fields and status tokens that pass between steps, agents and scripts."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.suggestions import did_you_mean
from packlint.project.document import REFERENCE, Document
from packlint.rule import rule
lazy from packlint.analysis.data_flow.field_evidence import is_certain_drift
lazy from packlint.analysis.data_flow.fields import list_field_drift
lazy from packlint.analysis.data_flow.file_order import (
    is_deleted_on_every_path,
    is_read_of_absent_file,
    iter_early_reads,
    iter_reads_after_delete,
    iter_reads_of_skipped_writes,
    may_belong_to_later_call,
)
lazy from packlint.analysis.data_flow.handoffs import is_stated_handoff, iter_unwritten_results, list_path_mismatches
lazy from packlint.analysis.data_flow.status_tokens import iter_omitted_tokens, list_token_mismatches
lazy from packlint.analysis.data_flow.templates import is_sent_to_agent, iter_unfilled_placeholders


def _rank_access(document: Document) -> Severity | None:
    """Return `info` for a reference, whose sections are often separate recipes and not one sequence of steps."""
    return Severity.INFO if document.kind == REFERENCE else None


@rule("handoff-path-mismatch", severity=Severity.WARNING)
def check_handoff_path_mismatch(package: Package) -> Iterator[Finding]:
    """A step reads a file under another name or directory than the one that an earlier step or agent writes.

    It is reported only if nothing writes the path that is read, nothing reads the path that is written, and the two
    share their directory or their name. It is a note in a reference, or if a program may create the file that is read.
    It is also a note if the paths differ only in a number. A name pattern such as `phase-N.md` is not reported.
    A file that an earlier step's script writes counts too, and is a warning if both names have the same words.

    Why: the reader finds no file, and stops or continues without its input.

    Bad:
        skills/plan/SKILL.md: Write the risks to `.plan/risk_list.md`. Then read `.plan/risks.md`.

    Good:
        skills/plan/SKILL.md: Write the risks to `.plan/risks.md`. Then read `.plan/risks.md`.
    """
    for read, write in list_path_mismatches(package):
        message = f"nothing writes `{read.path}`; the file that is written is `{write.path}`"
        related = (Related(write.span, "written here"),)
        severity = None if is_stated_handoff(read, write) else Severity.INFO
        yield Finding(read.span, message, "use one path in both steps", related, severity)


@rule("unwritten-agent-file", severity=Severity.WARNING)
def check_unwritten_agent_file(package: Package) -> Iterator[Finding]:
    """A step reads a file that it expects from an agent, and that agent only replies.

    Why: the result is in the agent's reply, so the file is missing or left over from another run.

    Bad:
        skills/audit/SKILL.md: Dispatch the `kit:scanner` agent. Read `out/scan.md`, which the scanner wrote.
        agents/scanner.md: Reply with the findings.

    Good:
        skills/audit/SKILL.md: Dispatch the `kit:scanner` agent. Read `out/scan.md`, which the scanner wrote.
        agents/scanner.md: Write the findings to `out/scan.md`.
    """
    for read, agent in iter_unwritten_results(package):
        message = f"`{read.path}` is expected from the agent `{agent.name}`, which writes no file"
        repair = "use the agent's reply, or tell the agent to write the file and give it the Write tool"
        yield Finding(read.span, message, repair, (Related(agent.span(), "the agent"),))


@rule("read-before-write", severity=Severity.WARNING)
def check_read_before_write(package: Package) -> Iterator[Finding]:
    """A step reads a file that only a later step creates, or that only a step that one mode skips creates.

    A read that allows for a missing file, and a file that the later step only updates, are not reported. A write
    under `tmp` creates its file. A warning needs a command or a verb such as "read", with no earlier clause in its
    sentence that may produce the file. A read in one section of an agent that is called again after the write is a
    note. The reads of one line are one finding.

    Why: the step fails on the missing file, or uses the one from an earlier run.

    Bad:
        commands/spec.md:
            1. Validate with `jq . build/spec.json`.
            2. Create `build/spec.json`.

    Good:
        commands/spec.md:
            1. Create `build/spec.json`.
            2. Validate with `jq . build/spec.json`.
    """
    findings_by_line: dict[tuple[str, int, Severity | None], list[Finding]] = {}
    for read, write, _ in iter_early_reads(package):
        message = f"`{read.path}` is read before the step that creates it"
        related = (Related(write, "created here"),)
        is_certain = is_read_of_absent_file(read) and not may_belong_to_later_call(package, read, write)
        severity = _rank_access(read.document) if is_certain else Severity.INFO
        finding = Finding(read.span, message, "move this step after the write", related, severity)
        findings_by_line.setdefault((read.span.path, read.document.line(read.span.start), severity), []).append(finding)
    for first, *others in findings_by_line.values():
        labels = (Related(other.span, other.message) for other in others if other.span != first.span)
        yield first._replace(related=(*first.related, *labels))
    for read, skip, mode in iter_reads_of_skipped_writes(package):
        message = f"`{read.path}` is always read, but `{mode}` skips the step that writes it"
        repair = f"write the file under `{mode}` too, or say what this step does without it"
        yield Finding(read.span, message, repair, (Related(skip, "skipped here"),))


@rule("read-after-delete", severity=Severity.WARNING)
def check_read_after_delete(package: Package) -> Iterator[Finding]:
    """A step, or an agent that it calls, reads a file that an earlier step deletes.

    It is a note in a reference, if the read is conditional, or if the deletion may be one option of a menu.

    Why: the data is gone when the step needs it.

    Bad:
        commands/notes.md: Write `tmp/notes.md`. Run `rm -r tmp`. Read `tmp/notes.md`.

    Good:
        commands/notes.md: Write `tmp/notes.md`. Read `tmp/notes.md`. Run `rm -r tmp`.
    """
    for read, deletion, _ in iter_reads_after_delete(package):
        message = f"`{read.path}` is read after it is deleted"
        related = (Related(deletion, "deleted here"),)
        severity = _rank_access(read.document) if is_deleted_on_every_path(read, deletion) else Severity.INFO
        yield Finding(read.span, message, "delete it after its last use", related, severity)


@rule("unfilled-placeholder", severity=Severity.WARNING)
def check_unfilled_placeholder(package: Package) -> Iterator[Finding]:
    """A template has a placeholder that is not among those that its caller fills.

    It is reported only if the caller lists most of the template's placeholders, and neither file explains this one.
    A placeholder that a script of the skill names, together with the template, is filled by that script.
    It is a note unless a skill or a command sends the template to an agent: a model fills the rest of its own output
    itself.

    Why: the subagent receives the marker itself, or a value that the model invents.

    Bad:
        skills/review/SKILL.md: Read `brief.md` and fill in `{FILE}` and `{TERMS}`.
        skills/review/brief.md: Review {FILE} against {GLOSSARY}.

    Good:
        skills/review/SKILL.md: Read `brief.md` and fill in `{FILE}` and `{TERMS}`.
        skills/review/brief.md: Review {FILE} against {TERMS}.
    """
    for span, placeholder, caller, unused in iter_unfilled_placeholders(package):
        message = f"`{package.relative(caller.path)}` fills this template, but never `{placeholder}`"
        repair = f"did you mean `{unused[0]}`?" if len(unused) == 1 else "give its value in the caller, or remove it"
        severity = None if is_sent_to_agent(package, caller) else Severity.INFO
        yield Finding(span, message, repair, (Related(caller, "the template is filled here"),), severity)


@rule("field-drift", severity=Severity.WARNING)
def check_field_drift(package: Package) -> Iterator[Finding]:
    """Prose, `jq` or a script reads a JSON field that the producing script or agent never emits.

    A script's fields come from its source, and a prompt's from its JSON sample. An object with computed keys may have
    any field. A read or a sample in a reference is a note, and so is a field whose name is a string in the producing
    script, which may emit it on another path. After prose names another data file, only a sentence that refers to the
    output is about the producer. A file that both a prompt and a script write is not checked.
    Prose is a warning only if it can mean no other producer: no other script has the name as a string, and no other
    command follows the producer's step. After a heading, the sentence must also refer to the output.

    Why: the value is null or the script raises an error, and a decision that depends on it goes the wrong way.

    Bad:
        commands/count.md: Run `python3 "${CLAUDE_PLUGIN_ROOT}/count.py" | jq .total`.
        count.py: import json; print(json.dumps({"count": 3}))

    Good:
        commands/count.md: Run `python3 "${CLAUDE_PLUGIN_ROOT}/count.py" | jq .count`.
        count.py: import json; print(json.dumps({"count": 3}))
    """
    for drift in list_field_drift(package):
        span, field, shape, alternatives, _ = drift
        repair = did_you_mean(field.rpartition(".")[2], alternatives, "emit the field, or read one that is emitted")
        repair = f"did you mean `{drift.renamed_field}`?" if drift.renamed_field else repair
        related = (Related(shape.span, "the JSON that is emitted"),)
        severity = None if is_certain_drift(package, drift) else Severity.INFO
        yield Finding(span, f"`{shape.producer}` never emits the field `{field}`", repair, related, severity)


@rule("status-token-drift", severity=Severity.WARNING)
def check_status_token_drift(package: Package) -> Iterator[Finding]:
    """A caller waits for a status token that its agent spells otherwise, or a closed list of tokens omits one.

    A warning needs a condition that tests the token. The label of a list item or a table row is a note, as is a
    difference in case alone. A label in a code block is not reported.

    Why: the branch for that status is never taken, or a loop that waits for it never ends.

    Bad:
        skills/ship/SKILL.md: Dispatch the `kit:checker` agent. If it returns `CHECKS_PASSED`, merge.
        agents/checker.md: End your reply with `CHECKS_OK`.

    Good:
        skills/ship/SKILL.md: Dispatch the `kit:checker` agent. If it returns `CHECKS_OK`, merge.
        agents/checker.md: End your reply with `CHECKS_OK`.
    """
    for span, token, agent, agent_span, agent_token, is_certain in list_token_mismatches(package):
        message = f"the agent `{agent.name}` never returns `{token}`; it returns `{agent_token}`"
        related = (Related(agent_span, "returned here"),)
        yield Finding(span, message, "use one spelling in both files", related, None if is_certain else Severity.INFO)
    for span, token, source in iter_omitted_tokens(package):
        message = f"this list omits `{token}`, which `{package.relative(source.path)}` has"
        yield Finding(span, message, "list the same tokens in both files", (Related(source, "the longer list"),))
