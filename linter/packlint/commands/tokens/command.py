"""The `tokens` use case: reports the token load of every package at the given paths."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from packlint.cache.store import CacheStore
from packlint.core.errors import UsageError
from packlint.core.paths import create_no_input_error, resolve_existing_path
from packlint.engine.history import ReleaseHistory
from packlint.engine.package_query import PackageQuery
from packlint.engine.result import EXIT_CLEAN, EXIT_FINDINGS
from packlint.host import get_host_spec
from packlint.vfs.disk import find_repository_root
lazy from packlint.analysis.package import Package
lazy from packlint.analysis.unloaded_contracts import iter_unloaded_contracts
lazy from packlint.commands.tokens.records import PluginReport
lazy from packlint.commands.tokens.report import build_plugin_report
lazy from packlint.commands.tokens.serialization import from_json, to_json
lazy from packlint.core.secrets.redaction import Redactor


class TokenOptions(NamedTuple):
    tokenizer: str  # empty for the tokenizer of the first package's contract
    against: str | None
    release_count: int


class TokenReport:
    """The result of `report_tokens`. `plugins` is decoded on first use, so JSON output from the cache skips that."""

    def __init__(self, tokenizer: str, serialized_plugins: list[dict[str, Any]]) -> None:
        self.tokenizer = tokenizer
        self.host_limits = get_host_spec().limits
        self.ok = not any(plugin["breaches"] for plugin in serialized_plugins)
        self.exit_code = EXIT_CLEAN if self.ok else EXIT_FINDINGS
        self._serialized_plugins = serialized_plugins

    @cached_property
    def plugins(self) -> list[PluginReport]:
        return [from_json(PluginReport, plugin) for plugin in self._serialized_plugins]

    def as_json(self) -> dict[str, Any]:
        return {
            "schema_version": "packlint/tokens/v1",
            "tokenizer": self.tokenizer,
            "ok": self.ok,
            "host_limits": self.host_limits._asdict(),
            "plugins": self._serialized_plugins,
        }


def report_tokens(
    paths: Sequence[str], options: TokenOptions, *, config: str | None, store: CacheStore | None, worker_count: int
) -> TokenReport:
    """Report on the packages at `paths`, all with one tokenizer. Raise `UsageError` if there is no package."""
    plugins = []
    for target in map(resolve_existing_path, paths):
        with ReleaseHistory(find_repository_root(target)) as history:
            commit = None if options.against is None else history.find_base_commit(options.against)
            context = (*options, commit, history.tags)
            query = PackageQuery(
                "tokens", target, config=config, store=store, worker_count=worker_count, context=context
            )
            if not options.tokenizer:
                tokenizer = query.query_first_package("tokenizer", _query_tokenizer).get("name", "")
                options = options._replace(tokenizer=tokenizer)
            results = query.query_all_packages(partial(_query_plugin_report, target, options, history))
        if not any(result["has_missing_blobs"] for result in results):  # a later fetch would change the report
            query.save()
        plugins += [result["plugin"] for result in results]
    if not plugins:
        raise create_no_input_error(list(paths))
    return TokenReport(options.tokenizer, plugins)


def _query_tokenizer(package: Package, worker_count: int) -> dict[str, Any]:
    return {"name": package.contract.tokenizer}


def _require_budgets_loaded(package: Package) -> None:
    """Raise `UsageError` if a contract that is not loaded has budgets, which would otherwise pass unchecked."""
    for path, _, is_certain in iter_unloaded_contracts(package):
        if is_certain and b"budgets" in package.source(path).raw:
            message = f"the contract `{package.relative(path)}` is not loaded, so its budgets are not checked"
            raise UsageError(message, repair="move its content to `packlint.yaml`", path=path)


def _query_plugin_report(
    target: str, options: TokenOptions, history: ReleaseHistory, package: Package, worker_count: int
) -> dict[str, Any]:
    _require_budgets_loaded(package)
    plugin = build_plugin_report(
        package, target, options.tokenizer, history, options.against, options.release_count, worker_count
    )
    redactor = Redactor.merge(document.redactor for document in (*package.documents, *package.memory))
    return {"plugin": redactor.redact_json(to_json(plugin)), "has_missing_blobs": history.has_missing_blobs}
