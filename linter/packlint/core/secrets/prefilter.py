"""A fast test that rules out a committed secret in most files.

A private key and a URL password have literal markers. Every other secret is a long run of token characters.
"""

import re

from packlint.core.lazy_regex import compile_lazily
from packlint.core.secrets.formats import find_live_secrets, has_label_word, iter_long_runs

_MAX_LABEL_LENGTH = len('secret_access_key" = "')
_URL_WITH_PASSWORD = compile_lazily(r"://[\w.-]{1,60}+:[^\s:@/]{12,400}+@", re.ASCII)  # the lengths are in bytes
_DIGIT = compile_lazily(r"[0-9]")


def may_contain_secret(raw: bytes) -> bool:
    if b"PRIVATE KEY" in raw:
        return True
    # Each long run, with the label that may precede it and the character that follows it.
    text = raw.decode("latin-1")
    runs = [text[max(start - _MAX_LABEL_LENGTH, 0) : end + 1] for start, end in iter_long_runs(raw)]
    if runs and find_live_secrets("\n".join(runs), known_formats_only=True):
        return True
    # Without its issuer's prefix, only a value with digits and a label is taken for a key.
    urls = _URL_WITH_PASSWORD.findall(text) if "@" in text else ()
    keys = [run for run in filter(_DIGIT.search, runs) if has_label_word(run)]
    keys += [url.encode("latin-1").decode(errors="replace") for url in urls]
    return bool(keys and find_live_secrets("\n".join(keys), known_formats_only=False))
