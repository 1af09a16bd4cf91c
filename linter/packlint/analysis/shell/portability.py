"""Commands and syntax in a package's shell code that fail on macOS or on Linux."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum, auto
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import parent
from packlint.ir.facts import ALWAYS, Effect
from packlint.project.document import Document, find_enclosing_fence
lazy from packlint.analysis.hooks.programs import list_inline_programs
lazy from packlint.analysis.host_commands import mask_comment_lines
lazy from packlint.analysis.scripts.platforms import (
    is_listed_prerequisite,
    is_restricted_to_one_platform,
    requires_modern_bash,
    requires_other_system,
)
lazy from packlint.analysis.scripts.reachability import list_loaded_scripts
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.analysis.text_context import has_run_order
lazy from packlint.frontends.shell.portability import (
    BASH_4_PREFILTER,
    UTILITY_PREFILTER,
    UtilityOption,
    find_non_portable_option,
    has_nounset,
    has_template_suffix,
    is_feature_probe,
    iter_bash_4_syntax,
    iter_empty_array_expansions,
    iter_expansions_before_empty_test,
    iter_substituted_case_patterns,
    iter_variables_before_multibyte,
)
lazy from packlint.ir.script import Language

type _Command = tuple[Sequence[str], int, int]

_PLATFORM_TEST = compile_lazily(
    r"(?i)\buname\b|OSTYPE|darwin|\bg(?:sed|date|grep|stat)\b|(?:sed|date|stat|grep|find) --version"
)
_PLATFORM_PROGRAM = compile_lazily(
    r"\b(?:osascript|launchctl|pbcopy|xcrun|xcodebuild|systemctl|journalctl|apt-get|dpkg)\b|/proc/|/Library/|/var/log/"
    r"|\b(?:ss -[a-z]+|kvm|modprobe|iptables|lsblk|lscpu|udevadm|useradd|dnf|yum|pacman)\b"
    r"|/sys/(?:class|devices|fs|kernel)/"
)
_LINUX_INTERFACE = compile_lazily(r"/proc/|\b(?:systemctl|journalctl)\b")
_MACOS_COMMAND = compile_lazily(r"(?m)^[ \t]*(?:osascript|launchctl) ")
_PROGRAM_TEST = compile_lazily(r"\b(?:command -v|which|type|hash) +(?:osascript|launchctl)|notify-send|systemctl")
_LINUX_PROGRAM_GUARD = compile_lazily(
    r"(?m)^command -v (?:bwrap|unshare|nsenter|systemctl|iptables)\b[^|\n]*\|\| *(?:\{[^{}]*)?\b(?:exit [1-9]|die )"
)
# The host sets this variable only in its cloud sessions, which run on Linux.
_CLOUD_SESSION_GUARD = compile_lazily(
    r"""(?m)^(?:if )?\[\[? "?\$\{?CLAUDE_CODE_REMOTE(?::?-\w*)?\}?"? """
    r"""(?:==? ["']?true["']? \]\]? \|\||!= ["']?true["']? \]\]?(?: &&|; then))\s+exit\b"""
)
_TESTED_CAPTURE = compile_lazily(r'[^()\n]*\)"?(?: *&&|; *then\b)')
_MIN_LINUX_SCRIPTS = 3
_DEFAULT_VALUE = compile_lazily(r"\|\| *(?:echo|printf)\b")
# GNU `stat -f FORMAT FILE` writes to stdout before it fails, so a fallback does not help. `-f%z` writes nothing.
_STAT_WITH_FALLBACK = compile_lazily(r"stat -f [^\n]*\|\| *stat -c")
_ERREXIT = compile_lazily(r"(?m)^set +(?:-[a-zA-Z]*e|-o errexit)")
_OPEN_ASSIGNMENT = compile_lazily(r"""(?:^|[\s;&|])\w+\+?=(?:[^\s;"]|"[^"]*")*+(?:"[^"]*)?\Z""")
# Scripts often try these as an optional step, in a branch for one system.
_OPTIONAL_STEP_PROGRAMS = frozendict({"macOS": ("find", "realpath", "setsid"), "Linux": ("date",)})
_DISCARDED_STDERR = compile_lazily(r"[2&]> ?/dev/null|> ?/dev/null 2>&1")
_CAPTURE_PREFIX = compile_lazily(r'(\w+)="?\$\([^()\n]*$')
_TOP_LEVEL_COMMAND = compile_lazily(r"[a-z][^;&|]*")
_FAILURE_EXIT = compile_lazily(r'[^"\n]*"(?: *>&2)?[;\s]+exit 1\b')
_FALLBACK = compile_lazily(r"\|\|(?!\s*(?:true|:|echo|exit|return|continue|printf)\b)")
_WHITESPACE_TRIM = compile_lazily(r"\\s\*|\^\\s\\?\+|\\s\\?\+\$|s/(?:\\s|\[\[:(?:space|blank):\]\]| )\\?\+/ /g")
_LINUX_BINARY = compile_lazily(r"linux[-_]?(?:64|arm64|amd64|aarch64|x64|x86_64|\$)")
_DOWNLOAD = compile_lazily(r"\b(?:curl|wget)\b")
_OTHER_SYSTEM = compile_lazily(r"(?i)darwin|mac ?os|osx|OSTYPE|\buname\b(?! -m)|\b(?:docker|scp|ssh)\b")
_TRIMMING_STAGE = compile_lazily(r""" *\| *(?:xargs *(?:[|)\n]|2>)|tr -d ['"](?: |\[:space:\]))""")
_GNU_ESCAPE = compile_lazily(r"\\[sSwWb<>+?|]")
_BLOCKING_DECISION = compile_lazily(r"\bexit 2\b|permissionDecision")
_OWN_SOURCE = compile_lazily(r"\$\{?(?:0|BASH_SOURCE)\b[^)\n]*$")
# The rest of a function or an `if` statement, after a branch for a preferred parser.
_PARSER_FALLBACK = compile_lazily(
    r"command -v (?:jq|python3?|perl|node)\b(?:(?!\n(?:\}|fi)\n)[\s\S])*"
    r"(?:\breturn\b.*\s+fi|\belse)\n(?:(?!\s*(?:\}|fi)\n).*\n){0,6}.*\Z"
)
_TEMPLATE_PREFILTER = compile_lazily(r"mktemp [^\n]*XXX[.\w-](?<!X)")
_DELETION = compile_lazily(r"\b(?:rm|mv|unlink) ")
_MAX_FALLBACK_DISTANCE = 1000


class NonPortableCommand(NamedTuple):
    span: Span
    option: UtilityOption
    is_tolerable: bool = False  # it has a default or a minor effect, the model corrects it, or macOS is the target


class VersionFaultKind(StrEnum):
    MISSING_FEATURE = auto()
    EMPTY_ARRAY = auto()
    CASE_IN_SUBSTITUTION = auto()
    MULTIBYTE_AFTER_VARIABLE = auto()


class BashVersionFault(NamedTuple):
    span: Span
    text: str
    kind: VersionFaultKind
    is_cosmetic: bool


def _list_shell_scripts(package: Package) -> list[Script]:
    return [script for script in list_loaded_scripts(package) if script.language == Language.SHELL]


@once
def _targets_linux(package: Package) -> bool:
    """Return whether several shell scripts of `package` use procfs or systemd, and do not test the platform."""
    texts = (mask_comment_lines(script.text) for script in _list_shell_scripts(package))
    return (
        sum(bool(_LINUX_INTERFACE.search(text)) and not _PLATFORM_TEST.search(text) for text in texts)
        >= _MIN_LINUX_SCRIPTS
    )


def _has_macos_sibling(package: Package, path: str) -> bool:
    """Return whether a shell script in the directory of `path` uses launchd or AppleScript on every platform."""
    siblings = (name for name in package.paths.list_files(parent(path)) if name.endswith(".sh"))
    texts = (package.source(name).text for name in siblings if parent(name) == parent(path))
    return any(
        _MACOS_COMMAND.search(text) and not _PLATFORM_TEST.search(text) and not _PROGRAM_TEST.search(text)
        for text in texts
    )


def list_bash_scripts(package: Package) -> list[Script]:
    """Return the shell scripts that the package runs, except those for zsh."""
    return [
        script
        for script in _list_shell_scripts(package)
        if not script.path.endswith(".zsh") and b"zsh" not in script.raw.partition(b"\n")[0]
    ]


def iter_non_portable_commands(package: Package) -> Iterator[NonPortableCommand]:
    """Yield the first use of each such option in each shell script, hook command and prompt."""
    for script in _list_shell_scripts(package):
        if UTILITY_PREFILTER.search(script.text):
            commands = ((run.argv, run.start, run.end) for run in script.summary.programs)
            yield from _iter_faults(package, script.text, commands, script.span)
    for program in list_inline_programs(package):
        if UTILITY_PREFILTER.search(program.text):
            commands = ((run.argv, run.start, run.end) for run in program.summary.programs)
            yield from _iter_faults(package, program.text, commands, program.get_span)
    for prompt in package.prompts:
        runs = [
            (effect.argv, effect.start, effect.end)
            for effect in prompt.facts.effects
            if effect.argv and effect.when == ALWAYS and UTILITY_PREFILTER.search(prompt.text, effect.start, effect.end)
            if effect.via == "load" or _is_in_executed_block(prompt, effect)
        ]
        inline_starts = {effect.start for effect in prompt.facts.effects if effect.via == "load"} if runs else ()
        for fault in _iter_faults(package, prompt.text, runs, prompt.span) if runs else ():
            yield fault if fault.span.start in inline_starts else fault._replace(is_tolerable=True)


def _is_in_executed_block(prompt: Document, effect: Effect) -> bool:
    fence = find_enclosing_fence(prompt, effect.start)
    return fence is not None and (effect.is_stated or has_run_order(prompt, fence))


def iter_fixed_temporary_names(package: Package) -> Iterator[tuple[Span, bool]]:
    """Yield each script's first `mktemp` whose name is constant on macOS, and whether the script may delete it."""
    for script in _list_shell_scripts(package):
        text = script.text
        for run in script.summary.programs if _TEMPLATE_PREFILTER.search(text) else ():
            line = _get_logical_line(text, run.start)
            if not has_template_suffix(run.argv) or "$$" in line or _FALLBACK.search(line):
                continue
            is_for_linux = _PLATFORM_PROGRAM.search(text) or not _is_supported_system(package, script.path, "macOS")
            if _MACOS_COMMAND.search(text) or not is_for_linux:
                yield script.span(run.start, run.end), bool(_DELETION.search(mask_comment_lines(text)))
            break


def _iter_faults(
    package: Package, text: str, commands: Iterable[_Command], get_span: Callable[[int, int], Span]
) -> Iterator[NonPortableCommand]:
    if _PLATFORM_TEST.search(text) or _PLATFORM_PROGRAM.search(text):
        return
    uses: dict[UtilityOption, tuple[int, int]] = {}
    minor_options: set[UtilityOption] = set()
    probed_options: set[UtilityOption] = set()
    for argv, start, end in sorted(commands, key=lambda command: command[1]):
        option = find_non_portable_option(argv)
        if not option or option in probed_options:
            continue
        if option.failing_system == "macOS" and _CLOUD_SESSION_GUARD.search(text, 0, start):
            continue
        if is_feature_probe(text, start, end):
            probed_options.add(option)
        elif not _FALLBACK.search(_get_logical_line(text, end).replace(f"|| {option.program}", "")):
            is_minor = _is_minor_sed_use(text, option, start, end) or _is_optional_realpath(text, option, start, end)
            is_minor = is_minor or _is_result_unused(text, start) or _is_optional_step(text, option, start)
            if option not in uses or (option in minor_options and not is_minor):
                uses[option] = start, end
                minor_options = minor_options | {option} if is_minor else minor_options - {option}
    for option, (start, end) in uses.items():
        others = [other for other in uses if other.program == option.program and not other.is_script_syntax]
        has_counterpart = not option.is_script_syntax and (len(others) > 1 or _has_counterpart(text, option))
        is_garbled = option.label == "-f" and _STAT_WITH_FALLBACK.match(text, start)
        if has_counterpart and not is_garbled:
            continue
        span = get_span(start, end)
        if _is_supported_system(package, span.path, option.failing_system):
            has_default = _DEFAULT_VALUE.search(_get_logical_line(text, end)) or _is_replaced_if_empty(text, start, end)
            targets_macos = option.failing_system == "Linux" and _has_macos_sibling(package, span.path)
            is_tolerable = targets_macos or option in minor_options or (bool(has_default) and not is_garbled)
            is_prerequisite = not option.label and is_listed_prerequisite(package, span.path, option.program)
            yield NonPortableCommand(span, option, is_tolerable or is_prerequisite)


def _is_minor_sed_use(text: str, option: UtilityOption, start: int, end: int) -> bool:
    """Return whether the sed command from `start` to `end` formats help, is a fallback, or only trims whitespace."""
    if not option.is_script_syntax:
        return False
    only_trims = option.label in (r"\s", r"\+") and not _GNU_ESCAPE.search(_WHITESPACE_TRIM.sub("", text[start:end]))
    return bool(
        (only_trims and (_TRIMMING_STAGE.match(text, end) or not _BLOCKING_DECISION.search(text)))
        or _OWN_SOURCE.search(text, text.rfind("\n", 0, start) + 1, start)
        or _PARSER_FALLBACK.search(text, max(start - _MAX_FALLBACK_DISTANCE, 0), start)
    )


def _is_optional_realpath(text: str, option: UtilityOption, start: int, end: int) -> bool:
    """Return whether the command is a `realpath` whose captured result is used only if it succeeds."""
    is_captured = _CAPTURE_PREFIX.search(text, text.rfind("\n", 0, start) + 1, start)
    return option.program == "realpath" and bool(is_captured and _TESTED_CAPTURE.match(text, end))


def _is_optional_step(text: str, option: UtilityOption, start: int) -> bool:
    """Return whether the command at `start` is of a kind that is often optional, and expects to fail silently."""
    is_often_optional = option.program in _OPTIONAL_STEP_PROGRAMS[option.failing_system]
    return is_often_optional and bool(_DISCARDED_STDERR.search(_get_logical_line(text, start)))


def _is_result_unused(text: str, start: int) -> bool:
    """Return whether the command at `start` is captured in a variable that only gets a default value afterwards."""
    capture = _CAPTURE_PREFIX.search(text, text.rfind("\n", 0, start) + 1, start)
    if not capture:
        return False
    code, default_count = re.subn(rf'-z +"?\$\{{?{capture[1]}\}}?"? +\]+[\s;]*(?:then|&&)\s+{capture[1]}=', "", text)
    return default_count > 0 and len(re.findall(rf"\b{capture[1]}\b", code)) == 1


def _is_supported_system(package: Package, path: str, system: str) -> bool:
    """Return whether the file `path` is expected to run on `system`."""
    return not (
        (system == "macOS" and _targets_linux(package))
        or is_restricted_to_one_platform(package, path)
        or requires_other_system(package, path, system)
    )


def _is_replaced_if_empty(text: str, start: int, end: int) -> bool:
    """Return whether the command's output is captured, and the next line reassigns that variable if it is empty."""
    capture = _CAPTURE_PREFIX.search(text, text.rfind("\n", 0, start) + 1, start)
    line, _, rest = text[end : end + 500].replace("\\\n", " ").partition("\n")
    if not capture or ("||" not in line and _ERREXIT.search(text)):
        return False
    variable = rf'"?\$\{{?{capture[1]}\}}?"? +\]+'
    test = rf"\s*(?:if +)?\[+ +(?:-n +{variable} *\|\||-z +{variable}[\s;]*(?:&&|then))"
    return bool(re.match(rf"{test}\s+{capture[1]}=", rest))


def _has_counterpart(text: str, option: UtilityOption) -> bool:
    """Return whether `text` also runs the other system's form of `option`."""
    if not option.label:
        return bool(re.search(rf"\b(?:command -v|which|type|hash|has\w*) +(?:-\w+ +)?g?{option.program}\b", text))
    patterns = {
        "date": (r"-u?d|--date", r"-u?[vjr]"),
        "stat": (r"-c|--format", "-f"),
        "sed": (r"-i +[^'\"]|-i +['\"][^'\"]", r"-i +(?:''|\"\")"),
    }
    forms = patterns.get(option.program)
    return forms is not None and bool(
        re.search(rf"\b{option.program} (?:-\w+ )*(?:{forms[option.failing_system == 'macOS']})", text)
    )


def _get_logical_line(text: str, offset: int) -> str:
    """Return the text from `offset` to the end of its line, including continuation lines."""
    return text[offset : offset + 500].replace("\\\n", " ").partition("\n")[0]


def iter_bash_version_faults(package: Package) -> Iterator[BashVersionFault]:
    """Yield the first construct in each shell script that needs a later bash than the 3.2 of macOS."""
    for script in list_bash_scripts(package):
        first_line = script.text.partition("\n")[0]
        if "/homebrew/" in first_line or "/local/" in first_line:
            continue
        for start, end, kind in script.cached("bash version faults", partial(_find_version_faults, script)):
            if _LINUX_PROGRAM_GUARD.search(script.text, 0, start):
                continue
            if _is_supported_system(package, script.path, "macOS") and not requires_modern_bash(package, script):
                is_cosmetic = kind == VersionFaultKind.MULTIBYTE_AFTER_VARIABLE and not _affects_result(
                    script.text, start
                )
                text = script.text[start:end]
                yield BashVersionFault(script.span(start, end), text, VersionFaultKind(kind), is_cosmetic)


def _affects_result(code: str, offset: int) -> bool:
    """Return whether the expansion at `offset` is assigned, or is in a top-level command at which `set -u` stops."""
    line = code[max(code.rfind("\n", 0, offset) + 1, offset - 500) : offset]
    is_unconditional = _TOP_LEVEL_COMMAND.fullmatch(line) and not _FAILURE_EXIT.match(code, offset)
    return bool(_OPEN_ASSIGNMENT.search(line) or (is_unconditional and has_nounset(code)))


def _find_version_faults(script: Script) -> list[tuple[int, int, str]]:
    code = script.text
    if _PLATFORM_PROGRAM.search(code) and "/Library/" not in code and "osascript" not in code:
        return []
    if "linux" in code and _LINUX_BINARY.search(code) and _DOWNLOAD.search(code) and not _OTHER_SYSTEM.search(code):
        return []
    if BASH_4_PREFILTER.search(code) and (feature := next(iter_bash_4_syntax(mask_comment_lines(code)), None)):
        return [(*feature, VersionFaultKind.MISSING_FEATURE)]
    masked_code = mask_comment_lines(code)
    ranges_by_kind = {
        VersionFaultKind.EMPTY_ARRAY: chain(
            iter_empty_array_expansions(masked_code), iter_expansions_before_empty_test(masked_code)
        ),
        VersionFaultKind.CASE_IN_SUBSTITUTION: iter_substituted_case_patterns(code),
        VersionFaultKind.MULTIBYTE_AFTER_VARIABLE: iter_variables_before_multibyte(code),
    }
    return [(*offsets, kind) for kind, ranges in ranges_by_kind.items() for offsets in islice(ranges, 1)]
