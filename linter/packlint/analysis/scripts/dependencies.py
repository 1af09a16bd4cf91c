"""Imports of a package's scripts that fail on a user's machine."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import partial
from itertools import batched, groupby
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import CONFIGURATION_SUFFIXES, PROSE_SUFFIXES, SHELL_SUFFIXES
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, iter_ancestors, parent
from packlint.project.document import Document, find_enclosing_fence
from packlint.project.location import PLUGIN
from packlint.syntax.source import Source
lazy from packlint.analysis.file_filter import filter_sources
lazy from packlint.analysis.host_commands import HostCommand
lazy from packlint.analysis.paths.host_scripts import is_ignored_build_output
lazy from packlint.analysis.scripts.import_evidence import PathEvidence, grade_import_path
lazy from packlint.analysis.scripts.local_imports import find_missing_module, is_fatal_import, may_be_on_search_path
lazy from packlint.analysis.scripts.platforms import list_readmes
lazy from packlint.analysis.scripts.reachability import ScriptEntry, list_reached_scripts, list_script_entries
lazy from packlint.analysis.scripts.resolution import resolve_import
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.analysis.text_context import ends_with_execution_verb, get_text_before_code_span
lazy from packlint.ir.script import SCRIPT_DIRECTORY, Import, Language

NODE_BUILTINS = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
    events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun""".split()  # noqa: SIM905
)
_PYWIN32_MODULES = frozenset(
    """pythoncom pywintypes servicemanager win32api win32clipboard win32com win32con win32console win32cred win32crypt
    win32event win32evtlog win32file win32gui win32job win32net win32pdh win32pipe win32print win32process win32security
    win32service win32serviceutil win32timezone win32ts win32ui winerror""".split()  # noqa: SIM905
)
# Modules that an application, such as Blender, Maya or GDB, provides to its embedded Python interpreter.
_EMBEDDED_MODULES = frozenset(
    """bpy bpy_extras bmesh mathutils maya hou nuke c4d pymxs unreal FreeCAD FreeCADGui adsk Rhino rhinoscriptsyntax
    scriptcontext pcbnew qgis arcpy gimpfu krita sublime sublime_plugin gdb lldb idaapi idautils idc ghidra binaryninja
    uno DaVinciResolveScript""".split()  # noqa: SIM905
)
# Python distributions whose name does not contain the name of their module.
_DISTRIBUTIONS = frozendict(
    {
        "yaml": "pyyaml",
        "PIL": "pillow",
        "cv2": "opencv",
        "bs4": "beautifulsoup",
        "sklearn": "scikit-learn",
        "skimage": "scikit-image",
        "fitz": "pymupdf",
        "docx": "python-docx",
        "pptx": "python-pptx",
        "dotenv": "python-dotenv",
        "dateutil": "python-dateutil",
        "jwt": "pyjwt",
        "git": "gitpython",
        "Bio": "biopython",
        "Crypto": "pycryptodome",
        "serial": "pyserial",
        "frontmatter": "python-frontmatter",
        "googleapiclient": "google-api-python-client",
        **dict.fromkeys(_PYWIN32_MODULES, "pywin32"),
    }
)
_AMBIGUOUS_MODULES = frozenset(
    ("yaml", "docx", "pptx", "dotenv", "jwt", "git", "Bio", "Crypto", "serial", "frontmatter")
)
# The distributions that install a Python module as their own dependency.
_DEPENDENTS = frozendict(
    {
        "urllib3": ("requests",),
        "certifi": ("requests", "httpx"),
        "pydantic": ("fastapi", "mcp", "openai", "anthropic"),
        "starlette": ("fastapi", "mcp"),
        "werkzeug": ("flask",),
        "jinja2": ("flask",),
        "botocore": ("boto3",),
        "numpy": ("pandas", "matplotlib", "scipy", "opencv", "scikit-learn"),
        "dateutil": ("pandas", "matplotlib"),
        "PIL": ("python-pptx", "matplotlib"),
        "lxml": ("python-docx", "python-pptx", "markitdown"),
        "defusedxml": ("markitdown",),
    }
)
_DEPENDENCY_FILE = compile_lazily(
    r"requirements.*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|environment\.ya?ml|package\.json|deno\.jsonc?"
    r"|(?:uv|poetry)\.lock"
)
_DEPENDENCY_CUE = compile_lazily(
    r"(?i)install|requir|depend|prerequisite|--with|\bneeds?\b|librar|packages?\b|依赖|安装|需要"
    r"|依賴|安裝|依存|インストール|ライブラリ|의존|설치|라이브러리"
    r"|instala|requer|requis|benötig|abhängig|dépend|требу|завис|установ|דורש|דרישות|התקנ|يتطلب|تثبيت"
)
_NPM_CUE = compile_lazily(r"\b(?:npm|pnpm|yarn|bun)\b")
_BUN = compile_lazily(r"(?:#!.*[ /]|npx (?:-\S+ )*)?bun\s")
_SYSTEM_INTERPRETER = compile_lazily(r"(?:/usr/bin/)?(?:python[\d.]*|py|node|npx|tsx|ts-node|uv)")
_PYTHON_INSTALL = compile_lazily(r"\b(?:pip3?|conda|poetry) install\b|\buv (?:add|sync)\b|--with\b")
_INLINE_DEPENDENCIES = compile_lazily(r"""(?m)^# /// script\r?\n(?:#.*\n)*?# dependencies *= *\[[\s#]*["']""")
_DOCUMENTATION_BATCH_SIZE = 15
_CUE_DISTANCE = 300  # characters before a name
_PATH_CHANGE = compile_lazily(r"sys\.path\.(?:insert|append)|sys\.path\[|addsitedir")


class ImportFault(Enum):
    UNDECLARED = auto()
    POSSIBLY_INSTALLED = auto()  # undeclared, but the environment that runs the script may have it
    MISSING_FILE = auto()
    UNBUILT_FILE = auto()  # missing, but git ignores it and a build may write it
    OUTSIDE_PLUGIN = auto()
    PLUGIN_DIRECTORY_NAME = auto()


class FailingImport(NamedTuple):
    fault: ImportFault
    span: Span
    name: str
    entry_span: Span  # the command that leads to the import
    is_inferred: bool = False  # the path of a local import rests on a variable, a search path or a build


@once
def list_failing_imports(package: Package) -> list[FailingImport]:
    """Return the first unconditional import of each module that the package neither contains nor declares."""
    faults: dict[str, FailingImport] = {}
    visited: set[Script] = set()
    for entry in sorted(list_script_entries(package), key=lambda entry: not _uses_system_interpreter(entry)):
        reached_scripts = list_reached_scripts(package, entry.script) if _is_executed(entry) else []
        program = [reached.script for reached in reached_scripts]
        for reached in reached_scripts:
            script = reached.script
            if script in visited or not reached.is_always_loaded or not is_within(script.path, package.root):
                continue
            visited.add(script)
            for item in script.imports:
                found = _classify_import(package, script, item, parent(entry.script.path))
                if not found or (found[0] is ImportFault.UNDECLARED and _is_run_by_bun(entry)):
                    continue
                fault, name = found
                if not is_fatal_import(script, item):
                    continue
                evidence = _grade_fault(package, program, script, item, fault)
                if evidence is PathEvidence.AMBIGUOUS:
                    continue
                if fault is ImportFault.UNDECLARED and _may_have_unlisted_modules(package, entry):
                    fault = ImportFault.POSSIBLY_INSTALLED
                if name not in faults or (
                    faults[name].fault is ImportFault.POSSIBLY_INSTALLED and fault is ImportFault.UNDECLARED
                ):
                    span = script.span(item.start, item.end)
                    faults[name] = FailingImport(fault, span, name, entry.span, evidence is PathEvidence.INFERRED)
    return list(faults.values())


def _grade_fault(
    package: Package, program: Sequence[Script], script: Script, item: Import, fault: ImportFault
) -> PathEvidence:
    if fault is ImportFault.UNDECLARED:
        return PathEvidence.LITERAL
    if fault is ImportFault.PLUGIN_DIRECTORY_NAME:
        if any(other.module == item.module.partition(".")[2] for other in script.imports):
            return PathEvidence.AMBIGUOUS  # a fallback imports the module without the prefix
        may_be_installed = not {"pyproject.toml", "setup.py"}.isdisjoint(package.tree.list_children(package.root))
        return PathEvidence.INFERRED if may_be_installed or not item.is_required else PathEvidence.LITERAL
    if script.language == Language.PYTHON and not item.module.startswith("."):
        return PathEvidence.INFERRED  # the module is found only through an edit of `sys.path`
    return grade_import_path(package, script, item, program)


def _is_executed(entry: ScriptEntry) -> bool:
    """Return whether `entry` certainly runs its script. A lone path in prose may name a template or a library."""
    effect, document = entry.effect, entry.origin
    if effect is None or not isinstance(document, Document):
        return True
    return effect.is_certain and (
        len(effect.argv) > 1
        or effect.via == "load"
        or entry.script.text.startswith("#!")
        or find_enclosing_fence(document, effect.start) is not None
        or ends_with_execution_verb(get_text_before_code_span(document, effect.start))
    )


def _get_command_words(entry: ScriptEntry) -> Sequence[str]:
    """Return the words of the command of `entry`. Empty for a program in `bin/` and for a quoted script path."""
    if isinstance(entry.origin, HostCommand):
        return [word for node in entry.origin.words for word in node.text.split()]
    return entry.effect.argv if entry.effect else ()


def _uses_system_interpreter(entry: ScriptEntry) -> bool:
    """Return whether the command of `entry` names an interpreter on PATH, or executes the script by its path."""
    words = _get_command_words(entry)
    program = words[0].strip("\"'") if words else entry.script.path
    return bool(_SYSTEM_INTERPRETER.fullmatch(program)) or program.endswith(f"/{posixpath.basename(entry.script.path)}")


def _may_have_unlisted_modules(package: Package, entry: ScriptEntry) -> bool:
    """Return whether the script of `entry` runs in an unknown environment, or one with transitive dependencies."""
    if not _uses_system_interpreter(entry):
        return True
    if entry.script.language != Language.PYTHON:
        return False
    if _INLINE_DEPENDENCIES.search(entry.script.text):
        return True
    if isinstance(entry.origin, Source) and _PYTHON_INSTALL.search(entry.origin.text):
        return True
    return any(
        is_dependency_file and not path.endswith((".json", ".jsonc")) and is_within(entry.script.path, parent(path))
        for is_dependency_file, path in _list_documentation(package)
        if is_within(path, package.root)
    )


def _is_run_by_bun(entry: ScriptEntry) -> bool:
    """Return whether Bun, which installs a missing package on import, runs the script of `entry`."""
    command = " ".join(_get_command_words(entry))
    return entry.script.language != Language.PYTHON and bool(_BUN.match(command) or _BUN.match(entry.script.text))


def _classify_import(
    package: Package, script: Script, item: Import, entry_directory: str
) -> tuple[ImportFault, str] | None:
    is_python = script.language == Language.PYTHON
    top_name = item.module.partition(".")[0]
    if is_python and (top_name in sys.stdlib_module_names or top_name in _EMBEDDED_MODULES):
        return None
    if not item.is_required and not (is_python and top_name == posixpath.basename(package.root)):
        return None
    if files := resolve_import(package, script, item, [entry_directory]):
        is_outside = package.kind == PLUGIN and not is_within(files[0], package.root)
        name = item.module.removeprefix(f"{SCRIPT_DIRECTORY}/")
        return (ImportFault.OUTSIDE_PLUGIN, name) if is_outside else None
    if script.language == Language.SHELL or item.module.startswith("."):
        if not (path := find_missing_module(package, script, item)):
            return None
        fault = ImportFault.UNBUILT_FILE if is_ignored_build_output(package, path) else ImportFault.MISSING_FILE
        return fault, posixpath.basename(item.module)
    if not is_python:
        name = "/".join(item.module.split("/")[: 1 + item.module.startswith("@")])
        is_external = name not in NODE_BUILTINS and ":" not in name and name[:2] != "@/" and name[:1] not in "#~/$"
        return (
            (ImportFault.UNDECLARED, name)
            if is_external and not _is_npm_package_declared(package, script, name)
            else None
        )
    if f"/{top_name}/" in _join_file_paths(package):
        return None  # a namespace package, or one that is on a search path that is not modelled
    if package.kind == PLUGIN and top_name == posixpath.basename(package.root):
        is_own = resolve_import(
            package, script, item._replace(module=item.module.partition(".")[2] or "."), [package.root]
        )
        return (ImportFault.PLUGIN_DIRECTORY_NAME, top_name) if is_own and "sys.modules" not in script.text else None
    may_be_local = package.kind != PLUGIN or _PATH_CHANGE.search(script.text)
    if may_be_local and (modules := package.paths.find_files_by_name(package.tree.root, f"{top_name}.py")):
        if package.kind != PLUGIN:
            return None
        if any(may_be_on_search_path(script, path) for path in modules):
            return ImportFault.OUTSIDE_PLUGIN, top_name
    is_declared = any(_is_declared(package, script, name) for name in (top_name, *_DEPENDENTS.get(top_name, ())))
    return None if is_declared else (ImportFault.UNDECLARED, top_name)


@once
def _join_file_paths(package: Package) -> str:
    return "\n".join(path[len(package.root) :] for path in package.paths.list_files(package.root))


@once
def _list_documentation(package: Package) -> list[tuple[bool, str]]:
    """Return (is a dependency file, path) for each file that may name a dependency, the likeliest first."""
    enclosing = (
        f"{directory}/{name}"
        for directory in iter_ancestors(package.root, package.tree.root)
        for name in package.tree.list_children(directory)
    )
    files = package.paths.list_files(package.root)
    dependency_files = [path for path in (*files, *enclosing) if _DEPENDENCY_FILE.fullmatch(posixpath.basename(path))]
    suffixes = (*PROSE_SUFFIXES, *SHELL_SUFFIXES, *CONFIGURATION_SUFFIXES)
    candidates = (*files, *_iter_repository_pages(package))
    paths = [readme.path for readme in list_readmes(package)] + [path for path in candidates if path.endswith(suffixes)]
    return [(True, path) for path in dependency_files] + [(False, path) for path in paths]


def _iter_repository_pages(package: Package) -> Iterator[str]:
    """Yield the files that an enclosing `docs` directory has under the name of the package's directory."""
    name = posixpath.basename(package.root)
    for directory in iter_ancestors(package.root, package.tree.root):
        stem = f"{directory}/docs/{name}"
        paths = (f"{stem}.md", *(f"{stem}/{child}" for child in package.tree.list_children(stem)))
        yield from filter(package.tree.is_file, paths)


def _iter_documentation_batches(package: Package) -> Iterator[tuple[bool, Iterator[Source]]]:
    """Yield the files of `_list_documentation` in batches, so that a search that succeeds early opens few."""
    for is_dependency_file, group in groupby(_list_documentation(package), key=lambda item: item[0]):
        for batch in batched(group, _DOCUMENTATION_BATCH_SIZE, strict=False):
            yield is_dependency_file, (package.source(path) for _, path in batch)


def _is_npm_package_declared(package: Package, script: Script, name: str) -> bool:
    """Return whether `name` is declared, or a dependency file has a package of its scope, which may depend on it."""
    scope, slash, _ = name.partition("/")
    return _is_declared(package, script, name) or (
        bool(slash)
        and any(
            is_dependency_file and f'"{scope}/' in package.source(path).text
            for is_dependency_file, path in _list_documentation(package)
        )
    )


def _is_declared(package: Package, script: Script, module: str) -> bool:
    """Return whether a dependency file names `module`, or any text names it near a word such as "install"."""
    if f"/node_modules/{module}/" in script.path or package.tree.exists(f"{package.root}/node_modules/{module}"):
        return True
    distribution = _DISTRIBUTIONS.get(module) if script.language == Language.PYTHON else None
    names = {distribution} if distribution else {module.lower(), module.lower().replace("_", "-")}
    header = script.text[: script.imports[0].start] + "\n".join(re.findall(r"(?m)^(?:#|//).*", script.text))
    # In prose, an npm package such as `docx` is mostly a file format or the Python module of that name.
    prose_cue = None if distribution else _NPM_CUE if module in _DISTRIBUTIONS else _DEPENDENCY_CUE
    # In the script's own header, the module's name stands for its distribution, unless it is also a common word.
    names_module = (
        distribution and module not in _AMBIGUOUS_MODULES and _declares_name(header, {module.lower()}, _DEPENDENCY_CUE)
    )
    if names_module or _declares_name(header, names, prose_cue):
        return True
    for is_dependency_file, sources in _iter_documentation_batches(package):
        cue = None if is_dependency_file else prose_cue
        predicate = partial(_source_declares_name, names=names, cue=cue)
        if filter_sources(package, sources, f"declares {sorted(names)} {cue and cue.pattern}", predicate):
            return True
    return False


def _source_declares_name(source: Source, names: set[str], cue: re.Pattern[str] | None) -> bool:
    content = source.raw.lower()
    has_name = any(name.encode() in content or not name.isascii() for name in names)
    return has_name and _declares_name(source.text, names, cue)


def _declares_name(text: str, names: set[str], cue: re.Pattern[str] | None) -> bool:
    """Return whether `text` contains one of the lower-case `names`, near a match of `cue` unless it is None."""
    text = text.lower()
    for name in (name for name in names if name in text):
        if not cue:
            return True
        for match in re.finditer(rf"(?<![a-z]){re.escape(name)}(?![a-z])|py{re.escape(name)}", text):
            if cue.search(text, max(match.start() - _CUE_DISTANCE, 0), match.end() + 60):
                return True
    return False
