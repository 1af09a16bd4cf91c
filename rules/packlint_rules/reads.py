"""Reads of missing sections, unnecessary full reads, and reference files that nothing reads."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Related, Severity, Span
from packlint.core.memoize import once
from packlint.core.suggestions import did_you_mean
from packlint.project.document import Document
from packlint.project.path_resolver import decode_percent_escapes
from packlint.rule import rule
lazy from packlint.analysis.illustrations import is_see_also
lazy from packlint.analysis.reads import (
    find_orphan_references,
    has_section,
    iter_full_reads,
    iter_section_reads,
    mentions_section,
)
lazy from packlint.analysis.text_context import is_user_manual
lazy from packlint.analysis.tokens.counter import count_range
lazy from packlint.config.contract import Contract
lazy from packlint.ir.facts import ALWAYS

_DEFAULT_BIG_FILE_TOKENS = 2000  # used if the contract sets no `tokens.big_file`
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")


def _governs_flow(contract: Contract) -> bool:
    return contract.governs_flow


@once
def _collect_heading_titles(document: Document) -> frozenset[str]:
    return frozenset(heading.title for heading in document.facts.headings)


def check_section_exists(package: Package, path: str, name: str, span: Span) -> Iterator[Finding]:
    document = package.get_document(path)
    name = decode_percent_escapes(name)
    if document.read_error or has_section(document, name):
        return
    title = name.lstrip("# ")
    repair = did_you_mean(title, _collect_heading_titles(document), "name one of its headings")
    severity = Severity.ERROR if package.contract.governs_flow else None
    related = (Related(document.span(), "the file that is read"),)
    yield Finding(span, f"`{package.relative(path)}` has no section `{title}`", repair, related, severity)


@rule("dead-section", severity=Severity.WARNING)
def check_dead_section(package: Package) -> Iterator[Finding]:
    """A prompt reads a section that its file does not have. Under a contract this is an error.

    A heading is found by its title, its anchor, its number, the start of its title, or a form such as `2.x`. A line in
    a code block is not a heading. With no contract, a pointer that no verb orders is a note. So is a title that
    the file has in its text, a title with a placeholder such as `XX` or `phase-N`, a code span that only an arrow
    joins to the path, and a section of a command or an agent that is named without its directory.

    Why: the model finds nothing and goes on without it, or reads the whole file.

    Bad:
        skills/edit/SKILL.md: Read the "Tone" section of `style.md`.
        skills/edit/style.md: ## Voice

    Good:
        skills/edit/SKILL.md: Read the "Voice" section of `style.md`.
        skills/edit/style.md: ## Voice
    """
    for document in package.documents:
        by_file: dict[str, list[Finding]] = {}
        for path, section, span, is_ordered in iter_section_reads(package, document):
            for finding in check_section_exists(package, path, section, span):
                is_harmless = not finding.severity and (
                    not is_ordered
                    or is_see_also(document, span.start)
                    or is_user_manual(package, document)
                    or mentions_section(package.get_document(path), section)
                )
                by_file.setdefault(path, []).append(
                    finding._replace(severity=Severity.INFO) if is_harmless else finding
                )
        # Report once per target file: one rewrite of it can break every link in an index.
        for findings in by_file.values():
            first, *others = sorted(findings, key=lambda finding: finding.severity == Severity.INFO)
            yield first._replace(related=(*first.related, *(Related(other.span, other.message) for other in others)))


@rule("big-read", severity=Severity.ERROR, default=lambda contract: contract.get("tokens", "big_file") is not None)
def check_big_read(package: Package) -> Iterator[Finding]:
    """A prompt always reads the whole of a file that is above the contract's `tokens.big_file`.

    Beside Bash the model has no Grep tool to find a heading, so give it a command that prints the section, such as
    `sed -n '/^## Voice/,/^## /p' style.md`, and approve that in `allowed-tools`.

    Why: every run pays for all of it, though a step seldom needs more than one section.

    Bad:
        packlint.yaml: {tokens: {big_file: 8}}
        skills/edit/SKILL.md: Read `style.md`.
        skills/edit/style.md: ## Voice, tense, person, rhythm, register, spelling and punctuation

    Good:
        packlint.yaml: {tokens: {big_file: 8}}
        skills/edit/SKILL.md: Read the "Voice" section of `style.md`.
        skills/edit/style.md: ## Voice, tense, person, rhythm, register, spelling and punctuation
    """
    limit = package.contract.get("tokens", "big_file")
    limit = _DEFAULT_BIG_FILE_TOKENS if limit is None else limit
    for step, path in iter_full_reads(package, conditional_reads=False):
        file = package.get_document(path)
        # A token is at least a byte, so a small file needs no tokenizer.
        if step.when == ALWAYS and len(file.raw) > limit and not path.endswith(_TABLE_SUFFIXES):
            token_count = count_range(file, package.contract.tokenizer)
            if token_count > limit:
                message = f"`{package.relative(path)}` is always read whole: {token_count:,} tokens, above {limit:,}"
                yield Finding(
                    step.span, message, "read only the section that the step needs, or only when it is needed"
                )


@rule("table-read-whole", severity=Severity.ERROR, default=_governs_flow)
def check_table_read_whole(package: Package) -> Iterator[Finding]:
    """A prompt reads a shipped data table whole, where a search would do.

    Why: a step needs a few rows, and a table only grows.

    Bad:
        skills/name/SKILL.md: Read `names.csv`.
        skills/name/names.csv: name,origin

    Good:
        skills/name/SKILL.md: Search `names.csv` for the origin.
        skills/name/names.csv: name,origin
    """
    for step, path in iter_full_reads(package, conditional_reads=True):
        if path.endswith(_TABLE_SUFFIXES) and step.effect.is_explicit and "template" not in package.relative(path):
            message = f"the table `{package.relative(path)}` is read whole"
            yield Finding(step.span, message, "search it for the rows that the step needs")


@rule("orphan-reference", severity=Severity.WARNING, default=_governs_flow)
def check_orphan_reference(package: Package) -> Iterator[Finding]:
    """No prompt leads to a Markdown file in a `references` folder.

    Why: it is dead weight, or the step that used to read it has been lost.

    Bad:
        skills/edit/SKILL.md: Edit the text.
        skills/edit/references/style.md: Be brief.

    Good:
        skills/edit/SKILL.md: Read `references/style.md`, then edit the text.
        skills/edit/references/style.md: Be brief.
    """
    repair = "read it from the step that needs it, delete it, or list it under `unread` in the loading map"
    for path in find_orphan_references(package):
        yield Finding(Span(f"{package.root}/{path}"), "no prompt leads to this reference", repair)
