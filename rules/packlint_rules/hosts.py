"""What Codex, Cursor, Gemini CLI, OpenCode and Copilot reject or drop. These rules run where their files exist."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity
from packlint.core.suggestions import did_you_mean
from packlint.project.document import Document
from packlint.project.location import OTHER_HOSTS
from packlint.rule import rule
from packlint_rules._shared.data_findings import build_replacement_fix, build_schema_finding
lazy from packlint.analysis.other_hosts import drift, validation
lazy from packlint.analysis.other_hosts.files import HostFile, list_host_files
lazy from packlint.analysis.other_hosts.paths import PathFault, iter_path_faults
lazy from packlint.analysis.other_hosts.stale_copies import iter_stale_copies
lazy from packlint.analysis.text_context import get_first_line_span
lazy from packlint.project.manifest_nodes import DataNode


def _list_files(package: Package) -> list[HostFile]:
    return list_host_files(package) if package.kind == OTHER_HOSTS else []


@rule("host-invalid-file", severity=Severity.ERROR)
def check_host_invalid_file(package: Package) -> Iterator[Finding]:
    """Another host cannot parse one of its files, or rejects a key or a value in it.

    Why: the host drops the manifest, hook, agent, command or skill, often with no message. A file that was written
    for Claude Code, and that the host finds in the same default location, gets one warning. A file that
    defines nothing is a note: a blank configuration, a template, a SKILL.md inside another skill, or a hooks
    file with only Claude Code's `modules`.

    Bad:
        .gemini/commands/save.toml: description = "Saves notes"

    Good:
        .gemini/commands/save.toml: prompt = "Save the notes."
    """
    for file in _list_files(package):
        for finding in _check_file_format(package, file):
            yield finding._replace(severity=Severity.INFO) if validation.is_placeholder(package, file) else finding


def _check_file_format(package: Package, file: HostFile) -> Iterator[Finding]:
    name = file.host.name
    if error := validation.find_syntax_error(file):
        span = file.source.span(error.offset, min(error.offset + 1, len(file.source.text)))
        yield Finding(span, f"{name} cannot parse this file: {error.message}", "correct the syntax")
    violations = validation.find_schema_violations(package, file)
    findings = [build_schema_finding(DataNode(file.source), violation) for violation in violations]
    if findings and isinstance(file.source, Document) and file.source.frontmatter.status == "absent":
        repair = "start the file with its frontmatter, between two `---` lines"
        findings = [Finding(findings[0].span, "the file does not start with frontmatter", repair)]
    findings = [finding._replace(message=f"{name} rejects this: {finding.message}") for finding in findings]
    if findings and file.is_shared:
        related = tuple(Related(finding.span, finding.message) for finding in findings[1:])
        yield findings[0]._replace(related=related, severity=Severity.WARNING)
    else:
        yield from findings


@rule("host-unknown-event", severity=Severity.WARNING)
def check_host_unknown_event(package: Package) -> Iterator[Finding]:
    """Hooks are declared for an event that the other host does not have.

    Why: they never run. In a `hooks/hooks.json` that is shared with Claude Code this is a note, unless the other
    host's manifest names that file, and either that host has none of its events or Claude Code lacks this one.

    Bad:
        .cursor/hooks.json: {"version": 1, "hooks": {"PostToolUse": [{"command": "date"}]}}

    Good:
        .cursor/hooks.json: {"version": 1, "hooks": {"postToolUse": [{"command": "date"}]}}
    """
    for file in _list_files(package):
        for event in validation.list_unknown_events(file):
            repair = did_you_mean(event.key, file.host.events, f"use one of: {', '.join(file.host.events)}")
            message = f"{file.host.name} has no event `{event.key}`, so these hooks never run there"
            is_shared = file.is_shared or validation.is_claude_only_event(package, file, event)
            yield Finding(event.key_span, message, repair, severity=Severity.INFO if is_shared else None)


@rule("host-bad-path", severity=Severity.ERROR)
def check_host_bad_path(package: Package) -> Iterator[Finding]:
    """A path in another host's manifest, marketplace, hook or instruction file cannot be loaded.

    Why: the host goes on without the component. Codex also ignores a path that lacks the `./` prefix or has a `..`
    segment. Build outputs and files that git ignores are not reported. A missing `skills` directory in a plugin with no
    skill is a note, as is a default path without `./`. So is a missing `.mcp.json`, `.app.json` or `hooks/hooks.json`,
    if the plugin has that configuration nowhere else. So is a file that a project below the repository's root lacks, if
    the repository has it elsewhere: an installer may copy both.

    Bad:
        .codex-plugin/plugin.json: {"name": "kit", "skills": "./codex-skills"}

    Good:
        .codex-plugin/plugin.json: {"name": "kit", "skills": "./codex-skills"}
        codex-skills/save/SKILL.md: Save the notes.
    """
    for file in _list_files(package):
        for path, fault in iter_path_faults(package, file):
            match fault:
                case PathFault.MISSING | PathFault.UNUSED | PathFault.SUPPLIED:
                    reason, repair = (
                        "it does not exist",
                        f"add `{package.relative(path.resolved)}`, or correct the path",
                    )
                case PathFault.NO_DOT_PREFIX | PathFault.REDUNDANT:
                    reason, repair = "it does not start with `./`", f"write `./{path.written.lstrip('/')}`"
                case PathFault.PARENT_SEGMENT:
                    reason, repair = "it has a `..` segment", "write it from the root, starting with `./`"
                case PathFault.NOT_EXECUTABLE:
                    reason, repair = "it is not executable", "run `chmod +x` on it, or name its interpreter"
            message = f"{file.host.name} cannot load `{path.written}`: {reason}"
            severity = Severity.INFO if fault in (PathFault.UNUSED, PathFault.SUPPLIED, PathFault.REDUNDANT) else None
            yield Finding(path.span, message, repair, severity=severity)


@rule("host-ignored-value", severity=Severity.WARNING)
def check_host_ignored_value(package: Package) -> Iterator[Finding]:
    """Another host accepts a file, but truncates, ignores or misreads a part of it.

    Why: nothing fails, so the loss goes unseen. Codex cuts a skill's description at 1,024 characters and AGENTS.md at
    32 KiB. Gemini CLI counts hook timeouts in milliseconds, and does not replace `$ARGUMENTS`. A long AGENTS.md in a
    plugin or a skill below the repository's root is a note: an install does not load it as instructions. So is
    one in a repository that has no file for Codex, and no Markdown or configuration file that mentions it.

    Bad:
        .gemini/commands/save.toml: prompt = "Save $ARGUMENTS."

    Good:
        .gemini/commands/save.toml: prompt = "Save {{args}}."
    """
    for file in _list_files(package):
        name = file.host.name
        for lint, node in validation.iter_lint_matches(file):
            span = node.span if lint.test == "less_than" else node.key_span
            severity = Severity.INFO if lint.is_cosmetic or (file.is_shared and file.spec.events) else None
            yield Finding(span, f"{name} {lint.message}", lint.repair, severity=severity)
        if cut := validation.find_truncation(package, file):
            message = f"this file has {cut.size:,} {cut.unit}, and {name}'s limit of {cut.limit:,} ends here"
            span = file.source.span(cut.offset, cut.offset + 1)
            is_unused = validation.is_packaged_instruction_file(package, file) or not validation.is_host_targeted(
                package, file
            )
            severity = Severity.INFO if is_unused else None
            yield Finding(span, message, "move detail to files that it names", severity=severity)


@rule("host-ignored-file", severity=Severity.WARNING)
def check_host_ignored_file(package: Package) -> Iterator[Finding]:
    """Another host never loads a file: it has the wrong suffix, or `AGENTS.override.md` replaces it.

    Why: its instructions never reach the model. An override that git ignores, or that names or contains AGENTS.md,
    is not reported. Nor is a file that a GitHub Actions workflow names.

    Bad:
        .cursor/rules/style.md: Use tabs.

    Good:
        .cursor/rules/style.mdc: Use tabs.
    """
    files = _list_files(package)
    for first, *others in validation.group_misnamed_files(package) if files else ():
        suffix = first.spec.expected_suffix
        message = f"{first.host.name} loads only `*{suffix}` files from this directory"
        related = tuple(Related(other.source.span(), "also ignored") for other in others)
        yield Finding(first.source.span(), message, f"convert it to a `{suffix}` file", related)
    for file in files:
        for name in validation.list_shadowed_names(package, file):
            related = (Related(package.source(f"{package.root}/{name}").span(), "not read"),)
            message = f"{file.host.name} reads this file instead of `{name}`, not in addition to it"
            yield Finding(
                file.source.span(), message, f"merge it into `{name}`, or tell the model to read that", related
            )


@rule("host-drift", severity=Severity.WARNING)
def check_host_drift(package: Package) -> Iterator[Finding]:
    """Another host's copy of a manifest, a marketplace or a prompt disagrees with the original.

    Why: users of that host miss a release, a plugin, or a file that the skill names. Manifests are compared by
    `version`, and a marketplace entry with its manifest by `name`. A copy that lacks lines of its original is
    reported only if most copies in its directory, and at least three, are identical to theirs. A different
    `version` is a note, since each host reads only its own manifest.

    Bad:
        .claude-plugin/plugin.json: {"name": "kit", "version": "1.1.0"}
        .codex-plugin/plugin.json: {"name": "kit", "version": "1.0.0"}

    Good:
        .claude-plugin/plugin.json: {"name": "kit", "version": "1.1.0"}
        .codex-plugin/plugin.json: {"name": "kit", "version": "1.1.0"}
    """
    files = _list_files(package)
    for file in files:
        name = file.host.name
        if versions := drift.find_version_drift(package, file):
            copy, original = versions
            message = f"{name}'s manifest has version {copy.text}, and Claude Code's has {original.text}"
            fix = build_replacement_fix(copy, original.text, safe=False)
            related = (Related(original.span, "the other"),)
            yield Finding(copy.span, message, "use one version", related, Severity.INFO, fix=fix)
        for listed, declared in drift.iter_name_mismatches(package, file):
            message = f"{name}'s marketplace lists `{listed.text}`, but its manifest is named `{declared.text}`"
            yield Finding(listed.span, message, "use one name", (Related(declared.span, "the manifest's name"),))
        for root in drift.list_unlisted_plugins(package, file):
            message = (
                f"`{package.relative(root)}` has a manifest for {name}, but only Claude Code's marketplace lists it"
            )
            yield Finding(file.source.key_span("plugins"), message, "add an entry for it")
        for path in drift.list_uncopied_files(package, file):
            start = file.source.text.find(path)
            message = f"this copy of the skill names `{path}`, which only the original has"
            yield Finding(
                file.source.span(start, start + len(path)), message, "copy the file too, or link the directory"
            )
    for prompt, missing_line, added_line_count, identical_count in iter_stale_copies(package) if files else ():
        message = f"{identical_count} copies here match their originals, and this one lacks {added_line_count} lines"
        related = (Related(missing_line, "the first line that the copy lacks"),)
        yield Finding(get_first_line_span(prompt), message, "copy the original again, or link to it", related)
