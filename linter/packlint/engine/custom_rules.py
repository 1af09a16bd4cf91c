"""Imports the custom rules that `--rules` names. No checked file can trigger such an import."""

import os
import sys
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from traceback import format_exception_only
from types import ModuleType
from typing import NamedTuple

from packlint.cache.store import CacheStore
from packlint.core.errors import UsageError
from packlint.core.hashing import compute_digest
from packlint.rule import CUSTOM_MODULE_PREFIX, Rule

_NON_CUSTOM_PACKAGES = {*sys.stdlib_module_names, "packlint", "packlint_rules", "packlint_schemas"}


class CustomRuleSet(NamedTuple):
    rules: list[Rule]
    version: str  # a digest of the rules' source files


class CustomRuleCacheStore(CacheStore):
    """A separate cache store, invalidated when the source of a custom rule changes."""

    def __init__(self, directory: str, sources: list[str]) -> None:
        super().__init__(os.path.join(directory, "custom"))
        self._version += "".join(load_custom_rules(source).version for source in sources)


def load_custom_rules(source: str) -> CustomRuleSet:
    """Load the rules of `source`: a path if it ends in `.py` or contains a slash, otherwise a module name."""
    is_path = source.endswith(".py") or "/" in source or os.sep in source
    return _load_rule_set(source, Path(source).resolve() if is_path else None)


@cache
def _load_rule_set(source: str, path: Path | None) -> CustomRuleSet:
    preloaded_modules = set(sys.modules)
    # Bytecode would be written into the checked tree, and its validation misses a same-size edit within one second.
    # The flag stays set, because a rule may import a module when it runs.
    sys.dont_write_bytecode = True
    try:
        module = _import_file(source, path) if path else import_module(source)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        is_missing = isinstance(error, ModuleNotFoundError) and error.name == source.partition(".")[0]
        repair = f"install it, or name a local folder as ./{source}" if is_missing else ""
        reason = " ".join("".join(format_exception_only(error)).split())
        raise UsageError(f"the rules in {source} cannot be loaded: {reason}", repair=repair) from None
    rules = [value for value in vars(module).values() if isinstance(value, Rule)]
    if not rules:
        raise UsageError(f"{source} holds no rule", repair="declare one with `rule` or `file_rule` of packlint.api")
    imported = (
        sys.modules[name]
        for name in set(sys.modules) - preloaded_modules
        if name.partition(".")[0] not in _NON_CUSTOM_PACKAGES
    )
    return CustomRuleSet(rules, _compute_version(module, [*imported]))


def _import_file(source: str, path: Path) -> ModuleType:
    file = path / "__init__.py" if path.is_dir() else path
    spec = spec_from_file_location(CUSTOM_MODULE_PREFIX + path.stem, file)
    if not (file.is_file() and spec and spec.loader):
        raise UsageError(f"{source} is neither a Python file nor a folder with an __init__.py")
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _compute_version(module: ModuleType, imported: list[ModuleType]) -> str:
    """Hash the files of `module`, of `imported`, and of the whole package, which may have data and lazy imports."""
    package = sys.modules.get(module.__name__.partition(".")[0], module)
    files = {Path(file) for dependency in (module, *imported) if (file := vars(dependency).get("__file__"))}
    files.update(path for directory in getattr(package, "__path__", ()) for path in Path(directory).rglob("*"))
    source_files = sorted(path for path in files if path.is_file() and "__pycache__" not in path.parts)
    return compute_digest(
        ascii([module.__name__, *((str(path), compute_digest(path.read_bytes())) for path in source_files)]).encode()
    )
