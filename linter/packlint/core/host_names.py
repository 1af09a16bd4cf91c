"""The host names that identify no remote service."""

from packlint.core.lazy_regex import compile_lazily

_LOOPBACK_HOST = compile_lazily(r"(?i)(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?")
_EXAMPLE_HOST = compile_lazily(r"(?i)(?:.+\.)?example\.(?:com|org|net)|.+\.(?:example|test|invalid)")


def is_loopback_host(host: str) -> bool:
    return bool(_LOOPBACK_HOST.fullmatch(host))


def is_example_host(host: str) -> bool:
    """Return whether RFC 2606 reserves `host` for documentation and tests."""
    return bool(_EXAMPLE_HOST.fullmatch(host))
