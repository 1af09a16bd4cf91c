"""Caches results that depend only on the content that their key identifies."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any

from packlint.cache.encoding import decode_value, encode_value, strip_checksum
from packlint.cache.encryption import decrypt_payload, encrypt_payload
from packlint.cache.store import CacheStore
from packlint.core.hashing import compute_checksum

type CacheEntries = dict[str, bytes]  # the JSON of each key, which may be encrypted

# Another command, revision or package with the same root may use the entries that this run did not use. The cache
# keeps this many entries more than the largest run has used, and evicts the least recently used.
_SPARE_ENTRY_COUNT = 2000
_ENCRYPTED_MARKER = b"!"  # no JSON value starts with it
_EMPTY_CACHE = b"[0,[]]"


class ContentCache:
    """Decodes an entry on demand. Without a `store`, every lookup is a miss.

    The first line of the stored form has the entry count of the largest run and the keys. Each other line is an entry.
    """

    def __init__(self, store: CacheStore | None = None, name: str = "") -> None:
        self._store = store
        self._name = f"content {name}"
        self._used_entries: CacheEntries = {}
        self._peak_count = 0
        self._is_modified = False
        self._is_enabled = store is not None
        self._is_encrypted = store is not None and store.is_persistent
        self._is_discarded = False

    @cached_property
    def _unused_entries(self) -> CacheEntries:
        """The entries from earlier runs that this run has not looked up."""
        data = strip_checksum(self._store.load(self._name) if self._store else b"") or _EMPTY_CACHE
        header, *entries = data.split(b"\n")
        self._peak_count, keys = decode_value(header)
        return dict(zip(keys, entries, strict=True))

    def __contains__(self, key: str) -> bool:
        return key in self._used_entries or key in self._unused_entries

    def get_or_compute[T](
        self,
        key: str,
        compute: Callable[[], T],
        decode: Callable[[Any], T] | None = None,
        get_encryption_key: Callable[[], bytes] | None = None,
    ) -> T:
        """Return the value cached under `key`, or else `compute()`. `decode` rebuilds a cached value from its JSON.

        With `get_encryption_key`, a value that contains a string is encrypted if the store is persistent.
        """
        if not self._is_enabled or self._is_discarded:
            return compute()
        if entry := self._used_entries.get(key) or self._unused_entries.pop(key, None):
            payload: bytes | None = entry
            if entry.startswith(_ENCRYPTED_MARKER):
                payload = decrypt_payload(entry[1:], get_encryption_key()) if get_encryption_key else None
            if payload:
                self._used_entries[key] = entry
                return decode(decode_value(payload)) if decode else decode_value(payload)
        value = compute()
        entry = encode_value(value)
        if self._is_encrypted and get_encryption_key and b'"' in entry:
            entry = _ENCRYPTED_MARKER + encrypt_payload(entry, get_encryption_key())
        self._used_entries[key] = entry
        self._is_modified = True
        return value

    def discard(self) -> None:
        """Stop using and saving entries, because a file changed after its content id was put in a key."""
        self._is_discarded = True

    def collect_new_entries(self, task: Callable[[], object]) -> CacheEntries:
        """Run `task` in a worker process, and return the entries that it added, for the parent's `merge_entries`."""
        self._is_enabled = True
        previous_count = len(self._used_entries)
        task()
        new_count = 0 if self._is_discarded else len(self._used_entries) - previous_count
        return dict(islice(reversed(self._used_entries.items()), new_count))

    def merge_entries(self, entries: CacheEntries) -> None:
        self._used_entries |= entries
        self._is_enabled = self._is_modified = True

    def save(self) -> None:
        if self._store and self._is_modified and not self._is_discarded:
            unused = [item for item in self._unused_entries.items() if item[0] not in self._used_entries]
            peak_count = max(self._peak_count, len(self._used_entries))
            entries = self._used_entries | dict(unused[: peak_count + _SPARE_ENTRY_COUNT - len(self._used_entries)])
            data = b"\n".join([encode_value([peak_count, list(entries)]), *entries.values()])
            self._store.save(self._name, data, compute_checksum(data))  # `append_checksum` would copy megabytes
            self._is_modified = False
