"""Rules for committed secrets and invisible characters."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Edit, Finding, Fix, Related, Severity
from packlint.core.secrets.formats import find_live_secrets
from packlint.rule import rule
from packlint.syntax.source import Source
lazy from packlint.analysis.scripts.reachability import list_loaded_scripts
lazy from packlint.analysis.security.invisible_context import is_character_set, rank_invisible_run
lazy from packlint.analysis.security.secret_context import is_test_input, rank_secret
lazy from packlint.analysis.shipped_files import is_sample_file, iter_secret_candidates
lazy from packlint.analysis.text_artifacts import iter_invisible_runs
lazy from packlint.core.secrets.formats import UNKNOWN_FORMAT

_MAX_UNGROUPED_WARNINGS = 10


@rule("committed-secret", severity=Severity.ERROR)
def check_committed_secret(package: Package) -> Iterator[Finding]:
    """A file of the package holds what looks like a live key, token or password.

    Why: everyone who installs the plugin gets it. No report shows the secret or its line.

    A key of a known format, a private key and the password of a URL are errors. They are notes in a test or test data
    (`tests-fixtures/`, `__mocks__/`, `ApiTests.cs`), in the rules or the corpus of a secret scanner, and in a list of
    `examples` that follows the pattern that it illustrates. They are warnings in any other such list, before an
    ellipsis in Markdown, and in API documentation: a reference whose header credits the site that it was copied from,
    or its block captioned as a sample request or response. Under `docs/` or `examples/` a key is a warning, or a note
    if it is in a code sample or the text calls it fake. The password of a URL on a reserved host such as `example.com`
    is a note, as is the id of a temporary AWS key. A script that a hook or a server runs is not test data, whatever its
    name. A value in Markdown that an arrow or the next table cell maps to a marker such as `[REDACTED]` is a note.

    A value in no known format is an error in `.mcp.json`, plugin.json and `.env`. It is a warning where the package
    uses it: in its own code or configuration, in a prompt, a reference that one reads or a README, and in a shell
    block or an assignment of another page.
    It is a note in vendored or bundled code that the package does not run, in a code sample in Markdown, in API
    documentation, before an ellipsis, in a file such as `.env.example`, in a URL that is signed or on a reserved host,
    and in a string literal of a Python function or list named as a test. So is a file's checksum, and a key named as
    public, such as `PUBLIC_API_KEY`. A slug, a lock file's digest and a Firebase download token are not reported.
    If a file has more than ten such warnings, the first lists the rest, which become notes.

    Bad:
        .mcp.json: {"docs": {"command": "docs", "env": {"API_KEY": "q7Rk2mVx9Lp4Tz8Wn3Hb6Yc1"}}}
    Good:
        .mcp.json: {"docs": {"command": "docs", "env": {"API_KEY": "${DOCS_API_KEY}"}}}
    """
    for source in iter_secret_candidates(package):
        yield from _group_unknown_formats(list(_iter_secret_findings(package, source)))


def _group_unknown_formats(findings: list[Finding]) -> Iterator[Finding]:
    """Yield the `findings` of one file. Of many warnings of no known format, the first lists the rest.

    The rest remain as notes, so that suppressing the first does not suppress them.
    """
    generic = [item for item in findings if item.severity == Severity.WARNING and item.message.endswith(UNKNOWN_FORMAT)]
    grouped_spans = {item.span for item in generic} if len(generic) > _MAX_UNGROUPED_WARNINGS else set()
    for finding in findings:
        if finding.span not in grouped_spans:
            yield finding
        elif finding is generic[0]:
            yield finding._replace(
                message=f"{finding.message}, and so do {len(generic) - 1} more values in this file",
                related=tuple(Related(item.span, "and here") for item in generic[1:]),
            )
        else:
            yield finding._replace(severity=Severity.INFO)


def _iter_secret_findings(package: Package, source: Source) -> Iterator[Finding]:
    is_sample = is_sample_file(package, source.path)
    for start, end, kind in _find_secrets(source, is_sample):
        repair = "revoke it, and read it from the environment or from a `sensitive` option in `userConfig`"
        severity = rank_secret(package, source, start, end, kind)
        yield Finding(source.span(start, end), f"this looks like {kind}", repair, severity=severity, conceal=True)


def _find_secrets(source: Source, is_sample: bool) -> list[tuple[int, int, str]]:
    return source.cached(f"secrets {is_sample}", lambda: find_live_secrets(source.text, known_formats_only=is_sample))


@rule("invisible-unicode", severity=Severity.ERROR)
def check_invisible_unicode(package: Package) -> Iterator[Finding]:
    """A prompt or a script holds characters that a reviewer cannot see.

    Why: tag characters and direction overrides can hide orders, and a zero-width space breaks a name or a path. One
    that is not inside an ASCII word, as in a page converted from HTML, or whose line calls it zero-width, is a note.
    Outside a word, repeating it changes nothing. The slash between two words of prose does not make them one word.
    Byte order marks at the start of a line, which joining files leaves, are a note. In a string literal of a Python
    function named as a test or a self-test, invisible characters are a warning.
    An invisible operator of mathematics, a left-to-right embedding, and a right-to-left embedding
    on a line of Arabic or Hebrew are ranked as a zero-width space is. A direction control in a reference is a note if
    it bounds a range or the line names it, unless it is in a shell block, or is an override in a sentence.

    Bad:
        skills/save/SKILL.md: Save the dr⟨U+200B⟩aft.
    Good:
        skills/save/SKILL.md: Save the draft.
    """
    for document in package.documents:
        for span in iter_invisible_runs(document):
            run = document.text[span.start : span.end]
            count = f"{len(run)} invisible characters, from" if run[1:] else "an invisible character,"
            severity = rank_invisible_run(package, document, span)
            message = f"the prompt holds {count} U+{ord(run[0]):04X}"
            yield Finding(span, message, "delete them", severity=severity, fix=Fix((Edit(span, ""),)))
    for script in list_loaded_scripts(package):
        # Code has uses for a zero-width character or a set to remove, but none for an override or tag text.
        for span in iter_invisible_runs(script) if b"\xe2\x80\xae" in script.raw or b"\xf3\xa0" in script.raw else ():
            run = script.text[span.start : span.end]
            if script.language and not is_character_set(script.text, span) and ("\u202e" in run or len(run) > 2):
                message = f"the script holds invisible characters, from U+{ord(run[0]):04X}"
                severity = (
                    Severity.WARNING if is_test_input(package.source(script.path), span.start) else Severity.ERROR
                )
                yield Finding(span, message, "delete them, or write them as escape sequences", severity=severity)
