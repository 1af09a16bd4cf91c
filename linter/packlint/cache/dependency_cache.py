"""Caches results that stay valid while every file and directory that their computation read is unchanged."""

from functools import cached_property
lazy from collections.abc import Callable
lazy from typing import Any

from packlint.cache.encoding import append_checksum, decode_value, encode_value, strip_checksum
from packlint.cache.store import CacheStore
from packlint.vfs.disk import DiskFileSystem, Observations

_EMPTY_CACHE = b"[[],[],{}]\n[]"


class DependencyCache:
    """The stored form has these lines, so that an unchanged run decodes only the first and the values that it uses:

    1. The name and the signature of each observation, and the indexes of the observations that each key depends on.
    2. The result of each observation.
    3. One line with the value of each key.
    """

    def __init__(self, file_system: DiskFileSystem, store: CacheStore | None, name: str) -> None:
        self._file_system = file_system
        self._store = store
        self._name = f"dependencies {name}"
        data = strip_checksum(store.load(self._name) if store else b"") or _EMPTY_CACHE
        header, self._encoded_results, *values = data.split(b"\n")
        self._names: list[str]
        self._signatures: list[str]
        self._stored_dependencies: dict[str, list[int]]
        self._names, self._signatures, self._stored_dependencies = decode_value(header)
        self._stored_values = dict(zip(self._stored_dependencies, values, strict=True))
        self._computed_entries: dict[str, tuple[list[str], Any]] = {}  # the names of the dependencies, and the value
        self._verified_indexes: set[int] = set()
        self._has_new_signatures = False

    @cached_property
    def _results(self) -> list[str]:
        return list(decode_value(self._encoded_results))

    @cached_property
    def _stored_observations(self) -> Observations:
        return dict(zip(self._names, zip(self._signatures, self._results, strict=True), strict=True))

    def _are_unchanged(self, indexes: list[int]) -> bool:
        get_signature, verified = self._file_system.get_current_signature, self._verified_indexes
        for index in () if verified.issuperset(indexes) else indexes:
            if index not in verified:
                name, signature = self._names[index], self._signatures[index]
                if not signature or signature != get_signature(name):
                    current_signature, result = self._file_system.observe(name, (signature, self._results[index]))
                    if result != self._results[index]:
                        return False
                    self._has_new_signatures |= current_signature != signature
                verified.add(index)
        return True

    def __contains__(self, key: str) -> bool:
        """Return whether `key` has a valid entry, so that `get_or_compute` would not compute it."""
        if key in self._computed_entries:
            return True
        return key in self._stored_dependencies and self._are_unchanged(self._stored_dependencies[key])

    def get_or_compute(self, key: str, compute: Callable[[], Any], decode: Callable[[Any], Any] | None = None) -> Any:
        """Return the value cached under `key`, or else `compute()`. `decode` rebuilds a cached value from its JSON.

        The value must depend only on `key` and on what `compute` reads from the file system.
        """
        if key not in self:
            self._file_system.previous_observations = self._stored_observations
            self._file_system.reset_access_tracking()
            value = compute()
            self._computed_entries[key] = (sorted(self._file_system.collect_dependencies()), value)
        if key in self._computed_entries:
            return self._computed_entries[key][1]
        data = decode_value(self._stored_values[key])
        return decode(data) if decode else data

    def save(self) -> None:
        if not self._store or not (self._computed_entries or self._has_new_signatures):
            return
        stored, current = self._stored_observations, self._file_system.observations
        changed_names = {name for name in current if name in stored and stored[name][1] != current[name][1]}
        entries = {
            key: (names, self._stored_values[key])
            for key, indexes in self._stored_dependencies.items()
            if changed_names.isdisjoint(names := list(map(self._names.__getitem__, indexes)))
        }
        entries |= {key: (names, encode_value(value)) for key, (names, value) in self._computed_entries.items()}
        merged = stored | current
        all_names = list(set[str]().union(*(names for names, _ in entries.values())))
        get_index = {name: index for index, name in enumerate(all_names)}.__getitem__
        dependencies = {key: list(map(get_index, names)) for key, (names, _) in entries.items()}
        header = encode_value([all_names, [merged[name][0] for name in all_names], dependencies])
        results = encode_value([merged[name][1] for name in all_names])
        lines = [header, results, *(value for _, value in entries.values())]
        self._store.save(self._name, append_checksum(b"\n".join(lines)))
