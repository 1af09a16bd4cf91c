"""Ranks a committed secret by its file and by the text around it."""

from packlint.analysis.package import Package
from packlint.analysis.shipped_files import is_sample_file, is_test_file
from packlint.analysis.text_context import get_lead_in_text
from packlint.core.diagnostics import Severity
from packlint.core.file_types import is_markdown
from packlint.core.host_names import is_example_host
from packlint.core.lazy_regex import compile_lazily
from packlint.core.path_roles import is_scanner_data_path
from packlint.core.secrets.formats import UNKNOWN_FORMAT, URL_PASSWORD
from packlint.core.third_party_code import is_third_party_code
from packlint.project.document import REFERENCE, find_enclosing_fence
from packlint.syntax.source import Source
lazy from packlint.analysis.scripts.reachability import is_run_by_host, list_script_entries
lazy from packlint.frontends.python.string_literals import is_in_test_literal

_MAX_URL_LENGTH = 2000
_MAX_HEADER_LENGTH = 600
_LOADED_CONFIGURATION_FILES = ("/.mcp.json", "/plugin.json", "/.env")
_TEMPLATE_FILE_NAME = compile_lazily(r"[._-](?:example|sample|template)(?:\.\w+)?$")
_TEST_DATA_CUE = compile_lazily(r"(?i)fake|dummy|not (?:a )?real|redact|mask|scrub|sanit|assert|expect|mock|patch")
# An unclosed list in brackets, or a YAML block sequence.
_OPEN_SAMPLE_LIST = compile_lazily(
    r"""(?i)(?<![a-z])(?:examples|samples|positives|should_?match)["']?\s*[:=]"""
    r"(?:\s*\[[^\[\]{}]*|(?: *\n *- [^\n]*+)++)\Z"
)
_PATTERN_KEY = compile_lazily(r"""(?i)(?<![a-z])(?:pattern|regexp?)s?["']?\s*[:=]""")
_URL = compile_lazily(
    r"""://(?:[^\s"'<>/@]*+@)?(?P<host>[\w.-]++)(?P<path>[^\s"'`<>|?,]*+)(?P<query>\?[^\s"'`<>|]*+)?"""
)
# The value is literal. Code that signs each request at run time has a credential in its URL, not a shared link.
_SIGNATURE_PARAMETER = compile_lazily(
    r"(?i)(?:[?&;]|\\u0026)(?:[a-z]+[-_]){0,2}(?:signature|sign|sig)=(?:[\w+/-]|%[0-9a-f]{2})"
)
_MEDIA_SUFFIX = compile_lazily(r"(?i)\.(?:png|jpe?g|gif|webp|avif|svg|mp[34]|webm|mov)$")
_MEDIA_SIGNATURE_LABELS = ("?token=", "&token=", ";token=")
# The line with which a page credits the site that it was copied from.
_ATTRIBUTION = compile_lazily(
    r"(?im)^[ >*_<!-]*+(?:[^\n]{0,60}[·|] *)?(?:(?:source(?:[ _]url)?|quelle|fuente|fonte|nguồn|источник|来源|來源|原文"
    r"|出典|출처)[*_]*[:：]|(?:copied|downloaded|fetched|scraped|mirrored) from )[^\n]*?(?:https?://|\d{4}-\d\d-\d\d)"
)
# An arrow or a cell border, then the marker that a redactor substitutes for the value.
_REDACTED_RESULT = compile_lazily(
    r"""(?i)[`"' ]*+(?:-+>|=>|→|\|)[^\n|]{0,40}?(?:[\[<{]|\*{3})(?:redacted|masked|scrubbed)"""
)
_SAMPLE_CAPTION = compile_lazily(
    r"(?i)(?:example|sample) (?:request|response)|(?:request|response|code) (?:example|sample)|(?:请求|响应|返回)示例"
)

# A member that maps a file's path to its MD5, SHA-1 or SHA-2 digest. The file's suffix may end in `token`.
_FILE_DIGEST = compile_lazily(r"""[\w.-]/[\w.-]*\w\.\w+["']? ?[:=] ?["']?(?:[0-9a-f]{32}){1,4}(?:[0-9a-f]{8})?\Z""")
_PUBLIC_KEY_LABEL = compile_lazily(
    r"""(?i)(?<![a-z])(?:(?:(?<![\w-])|next_|expo_)public|publishable|anon|search[_-]?only|docsearch)[_-]?(?:api[_-]?key|token)\W{1,5}\Z"""
)
_ASSIGNMENT_OPERATOR = compile_lazily(r"""= ?["']?\Z""")
_AUTHORED_PAGES = ("/CLAUDE.md", "/AGENTS.md", "/README.md")


def rank_secret(package: Package, source: Source, start: int, end: int, kind: str) -> Severity:
    """Return the severity of the value from `start` to `end`, which `find_live_secrets` describes as `kind`."""
    path, text = source.path, source.text
    has_known_format = kind not in (UNKNOWN_FORMAT, URL_PASSWORD)
    is_scanner_data = is_scanner_data_path(package.relative(path)) and not is_run_by_host(package, path)
    # The id of a temporary AWS key is in audit logs, and grants nothing without its secret and its session token.
    if is_scanner_data or is_test_file(package, path) or (has_known_format and text.startswith("ASIA", start)):
        return Severity.INFO
    if is_sample_file(package, path):
        is_fake = _TEST_DATA_CUE.search(text, max(start - 200, 0), end + 200)
        return Severity.INFO if is_fake or _is_in_code_sample(package, path, start) else Severity.WARNING
    context = text[max(start - 400, 0) : start]
    is_listed_sample = _OPEN_SAMPLE_LIST.search(context)
    if is_listed_sample and _PATTERN_KEY.search(context):
        return Severity.INFO
    if is_markdown(path) and _REDACTED_RESULT.match(text, end):
        return Severity.INFO
    if is_markdown(path) and (text.startswith(("...", "…"), end) or _is_api_sample(package, path, start)):
        return Severity.INFO if kind == UNKNOWN_FORMAT else Severity.WARNING
    if not has_known_format and path.endswith(_LOADED_CONFIGURATION_FILES):
        return Severity.ERROR
    if not has_known_format and _is_in_public_url(text, start):
        return Severity.INFO
    if kind != UNKNOWN_FORMAT:
        return Severity.WARNING if is_listed_sample else Severity.ERROR
    is_public = _PUBLIC_KEY_LABEL.search(context) or _FILE_DIGEST.search(context[-100:] + text[start:end])
    return Severity.WARNING if not is_public and _is_used_by_package(package, source, start) else Severity.INFO


def _is_used_by_package(package: Package, source: Source, offset: int) -> bool:
    """Return whether `offset` is in a prompt, a file that one reads or runs, a command, or the package's own code."""
    path = source.path
    if _TEMPLATE_FILE_NAME.search(path) or is_test_input(source, offset):
        return False
    if not is_markdown(path):
        # A bundler may inline a credential from the environment of the build.
        return not is_third_party_code(package.relative(path), source.text) or any(
            entry.script.path == path for entry in list_script_entries(package)
        )
    document = package.get_document(path)
    if fence := find_enclosing_fence(document, offset):
        return fence.is_shell
    is_assigned = _ASSIGNMENT_OPERATOR.search(source.text, max(offset - 3, 0), offset)
    if document.kind != REFERENCE or path.endswith(_AUTHORED_PAGES) or is_assigned:
        return True
    return any(reference.path == path for reference in package.references)


def is_test_input(source: Source, offset: int) -> bool:
    return source.path.endswith(".py") and is_in_test_literal(source.text, offset)


def _is_in_public_url(text: str, offset: int) -> bool:
    """Return whether `offset` is in a URL on an example host, or in the query of a signed URL."""
    urls = _URL.finditer(text, max(offset - _MAX_URL_LENGTH, 0), offset + _MAX_URL_LENGTH)
    url = next((url for url in urls if url.start() <= offset < url.end()), None)
    if url is None:
        return False
    if is_example_host(url["host"]):
        return True
    is_media_signature = _MEDIA_SUFFIX.search(url["path"]) and text.endswith(_MEDIA_SIGNATURE_LABELS, 0, offset)
    return offset > url.end("path") and bool(is_media_signature or _SIGNATURE_PARAMETER.search(url["query"]))


def _is_in_code_sample(package: Package, path: str, offset: int) -> bool:
    fence = find_enclosing_fence(package.get_document(path), offset) if is_markdown(path) else None
    return fence is not None and not fence.is_shell


def _is_api_sample(package: Package, path: str, offset: int) -> bool:
    """Return whether `offset` is in a reference that was copied from a site, or in its sample request or response."""
    document = package.get_document(path)
    if document.kind != REFERENCE:
        return False
    if _ATTRIBUTION.search(document.text, 0, _MAX_HEADER_LENGTH):
        return True
    fence = find_enclosing_fence(document, offset)
    return fence is not None and bool(_SAMPLE_CAPTION.search(get_lead_in_text(document, fence)))
