"""Matches recorded steps against the step patterns of a contract, with the matchers that `check` uses."""

from collections.abc import Sequence
from functools import lru_cache

from packlint.analysis.package import Package
from packlint.analysis.red_line_matches import compile_argument_pattern
from packlint.analysis.step_patterns import effect_matches, matches_question, matches_resolved_path
from packlint.analysis.tool_calls import matches_tool
from packlint.analysis.trace.model import RecordedStep
from packlint.config.contract import StepPattern
from packlint.core.globs import normalize_nfc, split_glob
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.shell.command_line import build_word_set, command_pattern
from packlint.ir.facts import ALWAYS, Effect
from packlint.ir.instruction import Instruction
from packlint.ir.operations import AskUser, CallComponent, Operation, ReadFile, RunCommand, WriteFile

_VARIABLE = compile_lazily(r"\$\{[^{}]*\}|\$\w+")
_PLACEHOLDER = compile_lazily(r"\$?\{\w+\}|\$\w+|<[\w-]+>")
_NUMERIC_PATTERN = compile_lazily(r"[\d?]")
_ROOT_PREFIX = compile_lazily(r"^(?:(?:\$\{[^{}]*\}|\$\w+|~|\.\.)/)+")

type PatternKey = tuple[str, str, str]  # the type, the pattern and the `with` text


class StepMatcher:
    """Finds which of `patterns` a step matches. The result is memoized, since runs repeat their steps."""

    def __init__(self, package: Package, patterns: Sequence[StepPattern]) -> None:
        self._package = package
        self._fallible_keys = {key for step in patterns if step.may_fail for key in collect_pattern_keys(step)}
        self._patterns: dict[str, dict[PatternKey, StepPattern]] = {}
        for pattern in (leaf for step in patterns for leaf in step.alternatives or (step,)):
            self._patterns.setdefault(pattern.type, {})[_get_key(pattern)] = _replace_variables(pattern)
        self._get_tool_keys = lru_cache(maxsize=4096)(self._match_tool_patterns)
        self._required_words = {
            key: _collect_required_words(pattern)
            for patterns_by_key in self._patterns.values()
            for key, pattern in patterns_by_key.items()
        }
        run_patterns = self._patterns.get("run", {}).values()
        self._ignores_numbers = not any(_NUMERIC_PATTERN.search(pattern.pattern) for pattern in run_patterns)
        self._ignores_call_arguments = not any(pattern.arguments for pattern in self._patterns.get("call", {}).values())
        self._get_shape_keys = lru_cache(maxsize=4096)(self._match_patterns)
        self._get_keys = lru_cache(maxsize=4096)(self._compute_keys)
        self._matches_callee = lru_cache(maxsize=4096)(self._compare_callee)

    def get_keys(self, step: RecordedStep) -> frozenset[PatternKey]:
        """Return the key of each pattern that `step` matches, whatever its outcome."""
        return self._get_keys(step.operation, step.tool)

    def get_taken_keys(self, step: RecordedStep) -> frozenset[PatternKey]:
        """Return the key of each pattern whose requirement `step` meets."""
        if step.is_possible:
            return self.get_keys(step)
        return self.get_keys(step) & self._fallible_keys if step.is_failed_command else frozenset()

    def _compute_keys(self, operation: Operation, tool: str) -> frozenset[PatternKey]:
        """Remove what no pattern can distinguish from `operation`, so that more steps share a memoized result."""
        if isinstance(operation, RunCommand) and self._ignores_numbers:
            operation = RunCommand(tuple(["0" if word.isdecimal() else word for word in operation.argv]))
        elif isinstance(operation, CallComponent) and self._ignores_call_arguments:
            operation = CallComponent(operation.target)
        return self._get_shape_keys(operation, tool)

    def _match_patterns(self, operation: Operation, tool: str) -> frozenset[PatternKey]:
        if isinstance(operation, RunCommand):
            words = build_word_set(operation.argv)
        else:
            words = set(normalize_nfc(operation.target).split("/"))
        required_words = self._required_words
        keys = [
            key
            for key, pattern in self._patterns.get(operation.type, {}).items()
            if required_words[key] <= words and self._matches(operation, pattern)
        ]
        return frozenset(keys + self._get_tool_keys(tool))

    def _match_tool_patterns(self, tool: str) -> list[PatternKey]:
        return [key for key, pattern in self._patterns.get("tool", {}).items() if matches_tool(pattern.pattern, tool)]

    def _matches(self, operation: Operation, pattern: StepPattern) -> bool:
        match operation:
            case RunCommand():
                return command_pattern(pattern.pattern).matches(operation.argv)
            case ReadFile() | WriteFile():
                return matches_resolved_path(pattern.pattern, operation.target)
            case AskUser():
                return matches_question(pattern.pattern, operation.question)
            case CallComponent():
                return self._matches_callee(operation.target, pattern) and bool(
                    not pattern.arguments or compile_argument_pattern(pattern.arguments).search(operation.arguments)
                )
        return False

    def _compare_callee(self, name: str, pattern: StepPattern) -> bool:
        effect = Effect(Instruction(CallComponent(name), 0, 0, ALWAYS))
        return effect_matches(self._package, self._package.components[0], effect, pattern)


@once
def get_step_matcher(package: Package) -> StepMatcher:
    """Return the matcher of the patterns in the contract of `package`."""
    contract = package.contract
    patterns = [step for line in contract.red_lines for step in (*line.require, *line.forbid, line.before) if step]
    for entry in contract.ownership:
        patterns += (StepPattern((), "write", glob) for glob in entry.paths)
        patterns += (StepPattern((), "run", command) for writer in entry.writers for command in writer.commands)
    return StepMatcher(package, patterns)


def _collect_required_words(pattern: StepPattern) -> frozenset[str]:
    """Return the literal words or path components that every match of `pattern` has."""
    if pattern.type == "run":
        words: Sequence[str] = command_pattern(pattern.pattern).required_words
    else:
        words = split_glob(pattern.pattern) if pattern.type in ("read", "write") else ()
    return frozenset(word for word in words if "*" not in word and "?" not in word)


def _get_key(pattern: StepPattern) -> PatternKey:
    return pattern.type, pattern.pattern, pattern.arguments


def collect_pattern_keys(pattern: StepPattern) -> frozenset[PatternKey]:
    """Return the key of `pattern`, or of each of its alternatives."""
    return frozenset(map(_get_key, pattern.alternatives or (pattern,)))


def _replace_variables(pattern: StepPattern) -> StepPattern:
    """Make each variable of `pattern` a wildcard: a transcript has its value."""
    if pattern.type == "run":
        program = command_pattern(pattern.pattern).program
        text = _VARIABLE.sub("*", pattern.pattern)
        # A variable before the program is an interpreter, which a pattern skips, unlike a wildcard.
        return pattern._replace(pattern=text) if command_pattern(text).program == program else pattern
    if pattern.type in ("read", "write"):
        return pattern._replace(pattern=_PLACEHOLDER.sub("*", _ROOT_PREFIX.sub("", pattern.pattern)))
    return pattern
