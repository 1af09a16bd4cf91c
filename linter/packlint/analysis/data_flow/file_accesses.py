"""The reads, writes and deletions of files that the package does not ship."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import pairwise
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.core.globs import split_glob
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import CONDITIONAL, Effect
from packlint.ir.operations import ReadFile
from packlint.ir.values import parse_value
from packlint.project.document import Document
from packlint.project.path_resolver import COMMON_PROJECT_FILES
from packlint.syntax.source import Source
lazy from packlint.analysis.data_flow.scope import list_workflow_documents
lazy from packlint.analysis.file_filter import filter_sources
lazy from packlint.analysis.sentences import split_sentence

_EXISTING_FILES = COMMON_PROJECT_FILES | {"settings.json", "settings.local.json", ".mcp.json", ".gitignore"}
_FILE_PATH = compile_lazily(r"[^\s=:|]*[^\s=:|/.]\.[A-Za-z]\w{0,7}")
_OUTPUT_FLAG = compile_lazily(r"-[oO]$|--.*(?:out|dest|save|write|to$)")
_INPUT_FLAG = compile_lazily(
    r"--(?:in|input|from|source|upload|attach)(?:-\w+)?$|--\w+-results?$|--(?:body|notes|prompt|data)-file$"
)
_READING_PROGRAMS = frozenset(("json.tool", "jq", "yq", "xmllint", "yamllint", "wc", "validate", "lint", "diff"))
_TRANSFER = compile_lazily(r"(?:Attach|Upload|Send|Post|Publish|附上|上传|发送) ?`?$")
_VALIDATION = compile_lazily(r"(?i)\b(?:validate|lint|parse)\b|校验|验证|解析")
_OPTIONAL_INPUT = compile_lazily(
    r"(?i)\b(?:if|when|unless|whether|exists?|existing|present|any|optional|previous|prior|current|already)\b|\|\||2>"
    r"|如果|若|如有|是否|存在|已有|现有|上次|当前"
)


class AccessKind(StrEnum):
    READ = auto()
    WRITE = auto()
    DELETE = auto()
    UNKNOWN = auto()  # an argument of a command that may read it or write it


class FileAccess(NamedTuple):
    kind: AccessKind
    path: str  # as written
    parts: tuple[str, ...]  # with `*` for each placeholder, and without a leading variable
    document: Document
    effect: Effect

    @property
    def span(self) -> Span:
        offset = self.document.text.find(self.path, self.effect.start, self.effect.end)
        if offset < 0:
            return self.document.span_of(self.effect)
        return self.document.span(offset, offset + len(self.path))

    @property
    def context(self) -> str:
        """The sentence of the access, without its path."""
        return " ".join(split_sentence(self.document, self.span.start, self.span.end))

    @property
    def is_certain(self) -> bool:
        return self.effect.is_certain and self.effect.is_explicit

    @property
    def is_required_read(self) -> bool:
        """True for a certain read whose sentence does not allow for a missing file or an earlier version."""
        return self.kind == AccessKind.READ and self.is_certain and not _OPTIONAL_INPUT.search(self.context)

    def is_same_file(self, other: FileAccess) -> bool:
        """Return whether the paths may name one file: one is a suffix of the other, with `*` for any name."""
        pairs = zip(reversed(self.parts), reversed(other.parts), strict=False)
        return self.parts[-1] == other.parts[-1] and all(one == two or "*" in one + two for one, two in pairs)


def split_path(path: str) -> tuple[str, ...]:
    parts = split_glob(path.rstrip("/"))
    while len(parts) > 1 and parts[0] == "*":
        parts = parts[1:]
    return parts


def _iter_argument_accesses(document: Document, effect: Effect) -> Iterator[tuple[AccessKind, str]]:
    argv = effect.argv
    for previous, word in pairwise(argv):
        flag, _, path = word.partition("=") if word.startswith("-") else (previous, "", word)
        if argv[0] == "rm":
            yield AccessKind.DELETE, path
        elif "." not in path or not _FILE_PATH.fullmatch(path) or path.endswith(SCRIPT_SUFFIXES) or flag == "-m":
            continue
        elif _OUTPUT_FLAG.match(flag):
            yield AccessKind.WRITE, path
        elif (
            _INPUT_FLAG.match(flag)
            or not _READING_PROGRAMS.isdisjoint(argv)
            or _VALIDATION.search(split_sentence(document, effect.start, effect.end)[0])
        ):
            yield AccessKind.READ, path
        else:
            yield AccessKind.UNKNOWN, path


def _iter_transfers(document: Document) -> Iterator[Effect]:
    """Yield a read for each path that the prose orders to be attached, uploaded or sent."""
    mentions = (effect for effect in document.facts.inert if effect.type == "mention")
    for effect in (*mentions, *(effect for effect in document.facts.effects if effect.type == "read")):
        if _TRANSFER.search(document.text, max(effect.start - 12, 0), effect.start):
            read = effect.instruction._replace(operation=ReadFile(parse_value(effect.target)), modality=CONDITIONAL)
            yield Effect(read.replace_evidence(is_stated=True))


@once
def list_file_accesses(document: Document) -> list[FileAccess]:
    """Return the possible accesses of `document` to a path with a literal part, in source order."""
    accesses = []
    transfers = {effect.start: effect for effect in _iter_transfers(document)}
    others = (effect for effect in document.facts.possible if effect.start not in transfers)
    for effect in sorted([*others, *transfers.values()], key=lambda effect: effect.start):
        if effect.type == "run":
            operands = list(_iter_argument_accesses(document, effect))
        elif effect.type in ("read", "write", "delete") and effect.via != "link":
            operands = [(AccessKind(effect.type), effect.target)]
        else:
            continue
        for kind, path in operands:
            parts = split_path(path)
            if parts and parts[-1].lower() not in _EXISTING_FILES and "".join(parts).strip("*."):
                accesses.append(FileAccess(kind, path, parts, document, effect))
    # The front end gives the operands of known programs, such as `cat` and `cp`, their own effects.
    operands_by_start = {(item.span.start, item.path) for item in accesses if item.effect.type != "run"}
    return [
        item for item in accesses if item.effect.type != "run" or (item.span.start, item.path) not in operands_by_start
    ]


@once
def index_file_accesses(package: Package) -> dict[str, list[FileAccess]]:
    """Map each base name with a literal stem to its accesses in every document."""
    index: defaultdict[str, list[FileAccess]] = defaultdict(list)
    for document in list_workflow_documents(package):
        for access in list_file_accesses(document):
            if access.parts[-1].rpartition(".")[0].strip("*-_."):
                index[access.parts[-1]].append(access)
    return dict(index)


def get_literal_name(access: FileAccess) -> str:
    """Return the longest part of the base name of `access` that has no placeholder."""
    return max(access.parts[-1].split("*"), key=len)


def is_provided_by_package(package: Package, access: FileAccess) -> bool:
    """Return whether the package ships a file of that name, or has a script that names it and so may write it."""
    if package.paths.resolve(access.document, access.path).files:
        return True
    name = get_literal_name(access)
    files = package.paths.list_files(package.root)
    return any(path.endswith(f"/{name}") for path in files) or bool(list_scripts_naming(package, name))


def list_scripts_naming(package: Package, name: str) -> list[str]:
    """Return the path of each script of `package` whose source contains `name`."""
    encoded_name = name.encode()
    scripts = filter_sources(package, _list_scripts(package), f"contains {name}", lambda item: encoded_name in item.raw)
    return [script.path for script in scripts]


@once
def _list_scripts(package: Package) -> list[Source]:
    paths = (path for path in package.paths.list_files(package.root) if path.endswith(SCRIPT_SUFFIXES))
    return list(map(package.source, paths))
