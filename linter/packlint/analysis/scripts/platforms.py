"""What a package's documentation says about the platforms and the dependencies that it needs."""

import posixpath
import re

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import iter_ancestors
from packlint.syntax.source import Source

_WINDOWS_SUPPORT = compile_lazily(
    r"(?i:\b(?:works?|runs?|supports?|supported|tested|platforms?|compatible)\b|支持|兼容|适用)[^\n.。]{0,60}(Windows)"
    r"|(Windows)[^\n.。]{0,40}(?:\b(?:supported|support)\b|均可|可用)"
)
_WINDOWS_RESTRICTION = compile_lazily(r"(?i)\bwsl|\bnot\b|n't|\bno\b|unsupported|untested|git.bash|不支持|未")
_WINDOWS_EXCLUSION = compile_lazily(
    r"(?i)\bwindows\b[^.\n]{0,30}(?:\b(?:through|via|use|requires?|needs?|under|only) \W?wsl|not supported|unsupported)"
    r"|(?:not support|不支持) ?(?:native |原生 ?)?windows"
)
_PLATFORM_RESTRICTION = compile_lazily(
    r"(?i)\b(?:linux|ubuntu|debian|macos|mac os)[ -]only|\bonly (?:\w+ ){0,2}(?:linux|macos)\b(?! *(?:and|or|/|,))"
    r"|\brequires? (?:linux|macos|gnu)\b|\bgnu `?(?:coreutils|grep|sed|date|tools)"
    r"|brew install (?:coreutils|gnu-sed|grep)|(?:仅|只)(?:支持|适用于|限) ?(?:linux|macos)"
    r"|\b(?:nvidia|npu|rocm)-smi\b|(?-i:\b(?:CUDA|CANN|ROCm)\b)"  # accelerator toolkits, which macOS lacks
)
_REQUIREMENTS_SECTION = compile_lazily(
    r"(?im)^#+ .{0,20}(?:requirements|prerequisites|platforms?|要求|依赖|前提|依存).{0,20}\n((?:(?!#).*\n?)*)"
)
_SYSTEM = r"(?:mac(?:s| ?os)?|linux)"
_EXCLUSIVE_SYSTEM_COMMENT = compile_lazily(rf"(?im)^#.*\b{_SYSTEM}(?:[ -]only| (?:is|are) the only)\b.*")
_EXCLUDED_SYSTEM = compile_lazily(
    rf"(?i)\bnot (?:\w+ )?(?:on|in|for) {_SYSTEM}|不支持 ?{_SYSTEM}"
    rf"|{_SYSTEM} ?(?:(?:is )?(?:not |un)supported|(?:には|では?|は)(?:無い|ない|非対応|未対応|動かない))"
)
_INSTALL_HINT = compile_lazily(r"(?i)\binstall\b|安装")
_SYSTEM_NAMES = frozendict(
    {
        "macOS": compile_lazily(r"(?i)(?<![a-z])(?:mac(?:s| ?os)?|os ?x|darwin|launchd)(?![a-z])"),
        "Linux": compile_lazily(r"(?i)(?<![a-z])(?:linux|ubuntu|debian|wsl|unix|posix|systemd)(?![a-z])"),
    }
)
_PROGRAM_LIST = compile_lazily(
    r"(?i)(?:\b(?:requires?|needs?|checks?(?: for)?|prerequisites?|dependencies)\b|依赖|需要)[\s*:：]*"
    r"((?:`[\w.-]+`(?:,? and |, |、)?){2,})"
)
_BASH_REQUIREMENT = compile_lazily(r"(?i)\bbash\W{0,6}(?:version |v)?[45]\b|brew install bash|BASH_VERSI")


@once
def list_readmes(package: Package) -> list[Source]:
    """Return the package's README files, then those of each enclosing directory of the repository."""
    return [
        package.source(f"{directory}/{name}")
        for directory in (package.root, *iter_ancestors(package.root, package.tree.root))
        for name in package.tree.list_children(directory)
        if name.lower().startswith("readme") and package.tree.is_file(f"{directory}/{name}")
    ]


def find_windows_support(package: Package) -> Span | None:
    """Return the statement or the PowerShell hook script that shows that `package` supports native Windows."""
    manifest = package.manifest
    for source in (*list_readmes(package)[:1], *([manifest] if manifest else [])):
        for match in _WINDOWS_SUPPORT.finditer(source.text):
            line = source.lines.lines[source.line(match.start()) - 1]
            if not _WINDOWS_RESTRICTION.search(line):
                return source.span(*match.span(match.lastindex or 0))
    hook_files = package.paths.list_files(f"{package.root}/hooks")
    return next((Span(path) for path in hook_files if path.endswith(".ps1")), None)


def _list_requirement_sources(package: Package, path: str) -> list[Source]:
    skill_files = (posixpath.join(directory, "SKILL.md") for directory in iter_ancestors(path, package.root))
    return [*list_readmes(package), *map(package.source, filter(package.tree.is_file, skill_files))]


def _contains_match(source: Source, name: str, pattern: re.Pattern[str]) -> bool:
    return source.cached(name, lambda: bool(pattern.search(source.text)))


def is_restricted_to_one_platform(package: Package, path: str) -> bool:
    """Return whether the documentation of the file `path` requires one operating system, or the GNU utilities."""
    sources = _list_requirement_sources(package, path)
    return any(_contains_match(source, "restricts platform", _PLATFORM_RESTRICTION) for source in sources)


def requires_other_system(package: Package, path: str, system: str) -> bool:
    """Return whether the requirements of the file `path` name the other of macOS and Linux, and never `system`.

    A comment of the file that names its only system is a requirement too.
    """
    sources = _list_requirement_sources(package, path)
    lines = [
        line for source in sources for text in _REQUIREMENTS_SECTION.findall(source.text) for line in text.splitlines()
    ]
    if not is_markdown(path):
        lines += _EXCLUSIVE_SYSTEM_COMMENT.findall(package.source(path).text)
    lines = [_EXCLUDED_SYSTEM.sub("", line) for line in lines]
    # An installation command for one system does not exclude the other.
    requirements = "\n".join(line for line in lines if not _INSTALL_HINT.search(line))
    is_any_required = any(pattern.search(requirements) for pattern in _SYSTEM_NAMES.values())
    return is_any_required and not any(map(_SYSTEM_NAMES[system].search, lines))


def is_listed_prerequisite(package: Package, path: str, program: str) -> bool:
    """Return whether the documentation of the file `path` has `program` in a list of required programs."""
    texts = (source.text for source in _list_requirement_sources(package, path))
    return any(f"`{program}`" in names for text in texts for names in _PROGRAM_LIST.findall(text))


def excludes_native_windows(package: Package) -> bool:
    """Return whether a README says that Windows is unsupported, or is supported only through WSL."""
    is_excluded = any(
        _contains_match(source, "excludes windows", _WINDOWS_EXCLUSION) for source in list_readmes(package)
    )
    return is_excluded and not find_windows_support(package)


def requires_modern_bash(package: Package, script: Source) -> bool:
    sources = (script, *_list_requirement_sources(package, script.path))
    return any(_contains_match(source, "requires modern bash", _BASH_REQUIREMENT) for source in sources)
