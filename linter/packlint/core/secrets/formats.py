"""The table of key formats, and the high-confidence detector that the `committed-secret` rule reports from."""

import re
from collections.abc import Iterator
from itertools import pairwise

from packlint.core.lazy_regex import compile_lazily

# A literal that must be present, the pattern, and the description. A format with no description is redacted but never
# reported, because some of its values are public.
_KEY_FORMATS = tuple(
    (literal, compile_lazily(pattern, re.ASCII), description)
    for literal, pattern, description in (
        ("sk-ant-", r"sk-ant-[\w-]{24,}", "an Anthropic key"),
        ("sk-", r"sk-(?!ant-)(?:(?:proj|svcacct|or)-[\w-]{32,}|[A-Za-z0-9]{32,})", "an API key"),
        ("gh", r"gh[pousr]_[A-Za-z0-9]{36,}", "a GitHub token"),
        ("github_pat_", r"github_pat_\w{50,}", "a GitHub token"),
        ("glpat-", r"glpat-[\w-]{20,}", "a GitLab token"),
        ("IA", r"A[KS]IA[A-Z0-9]{16}\b", "an AWS access key"),
        ("AIza", r"AIza[\w-]{35}", "a Google API key"),
        ("xox", r"xox[abprs]-\d[\w-]{20,}", "a Slack token"),
        ("hooks.slack.com", r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}", "a Slack webhook"),
        ("k_live_", r"[sr]k_live_[A-Za-z0-9]{20,}", "a Stripe key"),
        ("npm_", r"npm_[A-Za-z0-9]{36}\b", "an npm token"),
        ("pypi-AgE", r"pypi-AgE[\w-]{50,}", "a PyPI token"),
        ("hf_", r"hf_[A-Za-z0-9]{34}\b", "a Hugging Face token"),
        ("sk-", r"sk-(?<![A-Za-z0-9]sk-)(?=[\w-]{0,40}[A-Za-z0-9]{16})[\w-]{20,}", ""),
        ("k_test_", r"[sr]k_test_[A-Za-z0-9]{20,}", ""),
        ("eyJ", r"eyJ(?<![\w-]eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}", ""),
        ("/api/webhooks/", r"(?<=/api/webhooks/)\d+/[\w-]{30,}", ""),
    )
)
UNKNOWN_FORMAT = "a credential"  # the description of a value that only its name marks as one
URL_PASSWORD = "a password"  # the description of the password in a URL
_PRIVATE_KEY = compile_lazily(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)((?:\s|\\n){1,40}[A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s\\]*)",
)
_NAMED_VALUE = compile_lazily(
    r"(?i)(?:(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|token|password)[\"']? ?[:=] ?[\"']?|bearer )"
    r"(?![\w+/=-]{20,200}+(?:\.\.\.|…))"  # an abbreviated sample
    r"([\w+/=-]{20,200}(?:\.[\w-]{10,400}){0,2})(?![\w(.])",
    re.ASCII,
)
_LABEL_WORDS = ("key", "secret", "token", "password", "bearer")  # each match of `_NAMED_VALUE` has one
_PASSWORD_IN_URL = compile_lazily(r"://[\w.-]{1,60}:([^\s:@/${}<>]{12,100})@", re.ASCII)
_SAMPLE_MARKER = compile_lazily(
    r"(?i)example|placeholder|your|dummy|fake|sample|redacted|changeme|xxxx|0000000|1234567|abcdefg"
)
# Hyphenated words, or a repeated word: a test's stand-in for a key.
_WORDS = compile_lazily(r"(?:-[a-z]{4,}){2}(?:-|$)|(?:-[a-z]{2,}){4}(?:-|$)|([A-Za-z]{5,12})\1")
# A site adds its own token to each shared link. The parameter of a credential has one of a few standard names.
_LINK_PARAMETER = compile_lazily(r"(?i)[?&](?!(?:access|api|auth|bot|private|refresh)[_-]?token)[\w-]+token=$")
# The download token of a Firebase Storage link, which is part of the file's public URL. HTML escapes the `&`.
_DOWNLOAD_TOKEN = compile_lazily(r"\?alt=media(?:\\?&(?:amp;|#x26;|#38;)?|\\u0026)token=[0-9a-f]{8}(?:-[0-9a-f]+){4}$")
# Some services call the id of a document or of a page of results a token.
_RESOURCE_TOKEN = compile_lazily(
    r"(?i)(?:node|obj|base|bitable|doc|docx|document|file|folder|wiki|sheet|space|table|parent|root|image|board|page"
    r"|next|continuation|xsec)[ _-]?token\W{0,5}$|bitable\W+app_token\W{0,5}$"
)
# A signed URL shows the id of its key by design.
_KEY_ID_PARAMETER = compile_lazily(r"(?:X-Amz-Credential|(?:[?&;]|\\u0026)AWSAccessKeyId)=$")
_SLUG = compile_lazily(r"(?>(?:[a-z]++|[a-z0-9]{1,7}+)(?:[-_]|$)){4,}")
_DIGEST_PREFIXES = ("sha1-", "sha256-", "sha384-", "sha512-")
_LETTER_OR_DIGIT = compile_lazily(r"[A-Za-z0-9]")
_ASCENDING_SEQUENCE = compile_lazily("(?i)abcdefg|12345678")
_TOKEN_MASK = bytes(ord("x" if bytes([byte]).isalnum() or byte in b"_+/=.-" else " ") for byte in range(256))
_SHORTEST_RUN = b"x" * 20


def iter_long_runs(raw: bytes) -> Iterator[tuple[int, int]]:
    """Yield the range of each long run of token characters in `raw`. Every key of a known format is within one."""
    mask, end = raw.translate(_TOKEN_MASK) + b" ", 0
    while (start := mask.find(_SHORTEST_RUN, end)) >= 0:
        end = mask.find(b" ", start)
        yield start, end


def iter_key_matches(text: str, long_runs: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each match of a known key format in `text`, with the format's description.

    `long_runs` contains each of the `iter_long_runs` of `text`. The shorter it is, the faster the search.
    """
    for literal, pattern, description in _KEY_FORMATS:
        if literal in long_runs:
            yield from ((match, description) for match in pattern.finditer(text))


def iter_private_keys(text: str) -> Iterator[re.Match[str]]:
    """Yield each PEM private key in `text`. Group 1 is the header and group 2 is the body."""
    if "PRIVATE KEY" in text:
        yield from _PRIVATE_KEY.finditer(text)


def has_label_word(text: str) -> bool:
    return any(map(text.lower().__contains__, _LABEL_WORDS))


def find_live_secrets(text: str, *, known_formats_only: bool) -> list[tuple[int, int, str]]:
    """Return the start, end and description of each value in `text` that is very likely a real credential."""
    secrets: dict[int, tuple[int, str]] = {}
    for match, description in iter_key_matches(text, text):
        is_word_start = not _LETTER_OR_DIGIT.match(text[match.start() - 1 : match.start()])
        is_generated = len(set(match[0][-20:])) > 7 and not _is_sample(match[0]) and not _WORDS.search(match[0])
        is_in_signed_url = _KEY_ID_PARAMETER.search(text, max(match.start() - 40, 0), match.start())
        if description and is_word_start and is_generated and not is_in_signed_url:
            secrets[match.start()] = (match.end(), description)
    for match in iter_private_keys(text):
        if not text.startswith(("...", "…"), match.end()):  # an abbreviated sample
            secrets[match.start()] = (match.end(1), "a private key")
    if not known_formats_only:
        for pattern, description, is_possible in (
            (_NAMED_VALUE, UNKNOWN_FORMAT, has_label_word(text)),
            (_PASSWORD_IN_URL, URL_PASSWORD, "@" in text),
        ):
            for match in pattern.finditer(text) if is_possible else ():
                is_link_parameter = _LINK_PARAMETER.search(text, max(match.start() - 40, 0), match.start(1))
                is_resource_id = _RESOURCE_TOKEN.search(text, max(match.start() - 40, 0), match.start(1))
                is_identifier = is_resource_id or (description == UNKNOWN_FORMAT and _is_identifier(match[1]))
                is_download_token = _DOWNLOAD_TOKEN.search(text, max(match.start() - 40, 0), match.end(1))
                if is_random(match[1]) and not (is_link_parameter or is_identifier or is_download_token):
                    secrets.setdefault(match.start(1), (match.end(1), description))
    return [(start, end, description) for start, (end, description) in sorted(secrets.items())]


def _is_identifier(value: str) -> bool:
    """Whether `value` is a lock file's digest or a slug. A slug's parts vary in length, and those of a key do not."""
    if value.startswith(_DIGEST_PREFIXES):
        return True
    return bool(_SLUG.fullmatch(value)) and len(set(map(len, re.split("[-_]", value)))) > 2


def _is_sample(value: str) -> bool:
    """Whether `value` contains a word such as `example`, or its letters or digits form an ascending sequence."""
    characters = sorted(filter(str.isalnum, value), key=str.isdigit)
    return bool(_SAMPLE_MARKER.search(value) or _ASCENDING_SEQUENCE.search("".join(characters)))


def is_random(value: str) -> bool:
    """Whether `value` switches between character classes as often as a generated key does. Identifiers rarely do."""
    classes = [(char.isdigit(), char.isupper()) for char in value if char.isalnum()]
    transition_count = sum(first != second for first, second in pairwise(classes))
    has_digits = sum(char.isdigit() for char in value) >= 2
    is_public = value.startswith(("0x", "pk_", "phc_"))
    return has_digits and transition_count > 0.3 * len(value) and not is_public and not _is_sample(value)
