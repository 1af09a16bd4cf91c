"""Validates a command line from a prompt against a `CliSpec`."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from packlint.core.suggestions import did_you_mean
lazy from packlint.analysis.cli_usage.argv import (
    ARGUMENT_PLACEHOLDER,
    VARIADIC_PLACEHOLDER,
    ArgvWord,
    apply_interception,
    build_argv_words,
    is_flag,
    is_literal_argument,
)
lazy from packlint.analysis.cli_usage.spec_extractor import SelectedCommands
lazy from packlint.analysis.cli_usage.spec_index import get_spec_index
lazy from packlint.ir.cli_spec import ALL_WORDS, REMAINDER, TAIL_WORDS, Argument, CliSpec, ExtractedStage

_MAX_STAGES = 4


class ViolationKind(StrEnum):
    UNKNOWN_COMMAND = "command"
    UNKNOWN_FLAG = "flag"
    MISSING_ARGUMENT = "missing"
    INVALID_CHOICE = "choice"
    UNEXPECTED_ARGUMENT = "unexpected"


class UsageViolation(NamedTuple):
    kind: ViolationKind
    position: int  # the index of the invalid argument, or -1 for the whole command
    message: str
    repair: str
    path: str  # the file that declares the spec
    line: int
    is_subcommand_flag: bool = False  # a sub-command may have the flag, and the command line names none
    command_position: int = -1  # the index of the innermost sub-command, or -1 if there is none


def _format_choices(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names[:12]) + (", …" if len(names) > 12 else "")


def check_command(
    name: str, argv: Sequence[str], extract_stage: Callable[[SelectedCommands], ExtractedStage], *, is_whole: bool
) -> list[UsageViolation]:
    """Return the violations in `argv`, the arguments after the program `name`.

    Missing arguments are reported only if `is_whole` is true.
    """
    all_words = remainder = build_argv_words(argv)
    selected_commands: SelectedCommands = ()
    stage = extract_stage(selected_commands).stage
    while stage and len(selected_commands) < _MAX_STAGES:
        given = {ALL_WORDS: all_words, TAIL_WORDS: remainder}
        words = [word for text in stage.words for word in given.get(text, [ArgvWord(text, -1)])]
        if not (parsed := apply_interception(stage, words)):
            break
        matcher = _ArgumentMatcher(name, stage.spec, is_whole and not parsed.may_exit_early)
        matcher.match_arguments(parsed.words)
        selected_commands, name, remainder = (
            (*selected_commands, tuple(matcher.selected_commands)),
            matcher.name,
            matcher.remainder,
        )
        if (
            stage.allows_unknown_arguments
            and matcher.unknown_arguments
            and not extract_stage(selected_commands).rejects_extras
        ):
            matcher.unknown_arguments = []
        if matcher.violations or matcher.unknown_arguments or matcher.is_ambiguous:
            return matcher.violations + matcher.unknown_arguments
        if matcher.missing or not (
            matcher.forwards_remainder
            or (stage.allows_unknown_arguments and (remainder or not matcher.selected_commands))
        ):
            return matcher.missing
        stage, is_whole = extract_stage(selected_commands).stage, matcher.is_whole
    return []


class _ArgumentMatcher:
    """Matches arguments against the spec of one parser."""

    def __init__(self, name: str, spec: CliSpec, is_whole: bool) -> None:
        self.name = name
        self.is_whole = is_whole
        self.selected_commands: list[str] = []
        self.violations: list[UsageViolation] = []
        self.unknown_arguments: list[UsageViolation] = []  # `parse_known_args` returns these instead of failing
        self.missing: list[UsageViolation] = []
        self.remainder: list[ArgvWord] = []
        self.forwards_remainder = False
        self.is_ambiguous = False  # the remaining arguments have more than one possible parse
        self._root_spec = spec
        self._command_position = -1
        self._missing_argument_repair = "add it"

    def match_arguments(self, words: list[ArgvWord]) -> None:
        spec: CliSpec | None = self._root_spec
        while spec and not self.is_ambiguous:
            spec = self._match_level(spec, words)
        if not self.is_whole:
            self.missing = []

    def _build_violation(
        self, kind: ViolationKind, word: ArgvWord | None, message: str, repair: str, declaration: CliSpec | Argument
    ) -> UsageViolation:
        return UsageViolation(
            kind,
            word.position if word else -1,
            f"`{self.name}` {message}",
            repair,
            declaration.path,
            declaration.line,
            command_position=self._command_position,
        )

    def _match_level(self, spec: CliSpec, words: list[ArgvWord]) -> CliSpec | None:
        """Consume `words` up to a sub-command, and return its spec."""
        index, seen, positional_words = get_spec_index(spec), dict[str, ArgvWord](), list[ArgvWord]()
        flags, positionals = index.flags, index.positionals
        min_positional_count = sum(positional.min_count for positional in positionals)
        has_remainder = any(positional.max_count == REMAINDER for positional in positionals)
        has_commands = bool(spec.commands) or (spec.has_unknown_commands and not spec.has_unknown_arguments)
        subcommand_spec, is_after_separator = None, False
        self.is_ambiguous = has_commands and any(
            positional.min_count != positional.max_count for positional in positionals
        )
        while words and not subcommand_spec and not self.is_ambiguous:
            word = words.pop(0)
            is_option = not is_after_separator and is_flag(word.text)
            if (
                has_remainder
                and len(positional_words) >= min_positional_count
                and (min_positional_count or not is_option or word.text == "--")
            ):
                self.remainder += [word, *words]
                words.clear()
            elif word.text == "--" and not is_after_separator:
                is_after_separator = True
            elif is_option:
                self._match_flag(spec, flags, word, words, seen)
            elif VARIADIC_PLACEHOLDER.search(word.text):
                self.is_whole = False
                self.is_ambiguous = has_commands and not word.text.startswith("[-")
            elif has_commands and len(positional_words) >= min_positional_count:
                subcommand_spec = self._match_command(spec, word)
            else:
                positional_words.append(word)
        self.forwards_remainder = has_remainder
        if not self.is_ambiguous and not spec.has_unknown_arguments:
            self._match_positionals(
                spec,
                [positional for positional in positionals if positional.max_count != REMAINDER],
                positional_words,
                seen,
            )
            self._check_required_arguments(spec, seen, lacks_command=not subcommand_spec)
        if subcommand_spec:
            self.selected_commands.append(word.text)
            self._command_position = word.position
            self.name += f" {word.text}" if word.position >= 0 else ""
        return subcommand_spec

    def _match_command(self, spec: CliSpec, word: ArgvWord) -> CliSpec | None:
        if word.text in spec.commands:
            return spec.commands[word.text]
        self.is_ambiguous = True
        if (
            not spec.has_unknown_commands
            and not self.unknown_arguments
            and is_literal_argument(word.text, list(spec.commands))
        ):
            repair = did_you_mean(word.text, spec.commands, f"use one of {_format_choices(list(spec.commands))}")
            self.violations.append(
                self._build_violation(
                    ViolationKind.UNKNOWN_COMMAND, word, f"has no sub-command `{word.text}`", repair, spec
                )
            )
        return None

    def _match_flag(
        self,
        spec: CliSpec,
        flags: dict[str, Argument],
        word: ArgvWord,
        words: list[ArgvWord],
        seen: dict[str, ArgvWord],
    ) -> None:
        name, equals, value = word.text.partition("=")
        if ARGUMENT_PLACEHOLDER.search(name) or "/" in name or not name.isascii():
            self.is_ambiguous = True
            return
        found = [flags[name]] if name in flags else []
        if not found and not name.startswith("--") and (short := flags.get(name[:2])):
            found, value, equals = [short], word.text[2:], "="
            if short.max_count == 0 and all(f"-{letter}" in flags or not letter.isalpha() for letter in value[:1]):
                words.insert(0, ArgvWord(f"-{value}", word.position))
                equals = ""
        elif not found and spec.allows_abbreviations and not spec.has_unknown_arguments:
            found = get_spec_index(spec).find_abbreviated_flags(name)
        if len(found) != 1:
            self._report_unknown_flag(spec, word, name, found, words)
            return
        argument = found[0]
        seen[argument.name] = word
        self.is_whole &= not argument.may_exit
        if equals and spec.allows_flag_like_values and argument.min_count > 1:
            words.insert(0, ArgvWord(value, word.position))
            equals = ""
        values = [ArgvWord(value, word.position)] if equals else self._consume_values(spec, argument, words)
        if equals and argument.max_count == 0:
            self.violations.append(
                self._build_violation(
                    ViolationKind.UNEXPECTED_ARGUMENT, word, f"takes no value for `{name}`", "drop the value", argument
                )
            )
        elif any(VARIADIC_PLACEHOLDER.search(value.text) for value in values[-1:]) or (
            len(values) < argument.min_count and any(ARGUMENT_PLACEHOLDER.search(value.text) for value in values)
        ):
            self.is_whole = False
        elif len(values) < argument.min_count:
            count = "a value" if argument.min_count == 1 else f"{argument.min_count} values"
            self.missing.append(
                self._build_violation(
                    ViolationKind.MISSING_ARGUMENT, word, f"needs {count} after `{name}`", f"add {count}", argument
                )
            )
        for given in values:
            self._check_choice(argument, given)

    def _consume_values(self, spec: CliSpec, argument: Argument, words: list[ArgvWord]) -> list[ArgvWord]:
        values: list[ArgvWord] = []
        while words and len(values) != argument.max_count:
            requires_value = argument.max_count == REMAINDER or (
                spec.allows_flag_like_values and len(values) < argument.min_count
            )
            if is_flag(words[0].text) and not requires_value:
                break
            values.append(words.pop(0))
        if len(values) > argument.min_count and argument.max_count != REMAINDER:
            self._missing_argument_repair = f"put it before `{argument.name}`, which takes every plain word after it"
        # A variadic option may have consumed words that belong to another argument.
        self.is_whole &= len(values) <= argument.min_count or (
            argument.max_count != REMAINDER and not spec.commands and argument.min_count > 0
        )
        return values

    def _report_unknown_flag(
        self, spec: CliSpec, word: ArgvWord, name: str, prefix_matches: list[Argument], words: list[ArgvWord]
    ) -> None:
        index = get_spec_index(spec)
        has_remainder, known = index.has_remainder, index.suggested_names
        self.remainder.append(word)
        if spec.has_unknown_arguments or word.position < 0:
            self.is_ambiguous = True
            return
        message = f"has no flag `{name}`"
        default_repair = f"drop it, or use one of {_format_choices(known)}" if known else "drop it"
        repair = did_you_mean(name, index.suggestion_choices, default_repair)
        if prefix_matches:
            message = f"has several flags that begin with `{name}`"
            repair = f"write one of {_format_choices([argument.name for argument in prefix_matches])} in full"
        elif self.selected_commands and name in get_spec_index(self._root_spec).flags:
            repair = f"move it before `{self.selected_commands[0]}`"
        elif has_remainder:
            message, repair = f"does not pass on a flag that comes first, such as `{name}`", "put `--` before it"
        elif owner := next((w.text for w in words if w.text in spec.commands), None):
            repair = f"move it after `{owner}`" if name in get_spec_index(spec.commands[owner]).flags else repair
        violation = self._build_violation(ViolationKind.UNKNOWN_FLAG, word, message, repair, spec)
        lacks_subcommand = bool(spec.commands) and not any(other.text in spec.commands for other in words)
        is_subcommand_flag = lacks_subcommand and any(
            command.has_unknown_arguments or name in get_spec_index(command).flags for command in spec.commands.values()
        )
        self.unknown_arguments.append(violation._replace(is_subcommand_flag=is_subcommand_flag))
        if has_remainder:
            self.remainder += words
            words.clear()
        elif words and "=" not in word.text and not is_flag(words[0].text) and words[0].text not in spec.commands:
            self.remainder.append(words.pop(0))  # probably the flag's value
            self.is_whole = False

    def _check_choice(self, argument: Argument, word: ArgvWord) -> None:
        choices, text = argument.choices, word.text
        is_padded = text.isdecimal() and text.lstrip("0") in (choices or ())
        if (
            choices
            and text not in choices
            and word.position >= 0
            and not is_padded
            and is_literal_argument(text, choices)
        ):
            repair = did_you_mean(text, choices, f"use one of {_format_choices(choices)}")
            message = f"does not accept `{text}` for `{argument.name}`"
            self.violations.append(self._build_violation(ViolationKind.INVALID_CHOICE, word, message, repair, argument))

    def _match_positionals(
        self, spec: CliSpec, positionals: list[Argument], positional_words: list[ArgvWord], seen: dict[str, ArgvWord]
    ) -> None:
        """Assign `positional_words` to `positionals`."""
        has_placeholder = any(ARGUMENT_PLACEHOLDER.search(word.text) for word in positional_words)
        surplus_count = len(positional_words) - sum(
            positional.min_count for positional in positionals if positional.required
        )
        for positional in positionals:
            required_count = positional.min_count * positional.required
            count = required_count + max(
                0,
                surplus_count
                if positional.max_count < 0
                else min(surplus_count, positional.max_count - required_count),
            )
            surplus_count -= count - required_count
            taken, positional_words = positional_words[:count], positional_words[count:]
            if taken:
                seen[positional.name] = taken[0]
            if len(taken) < required_count and not has_placeholder:
                message = f"requires the argument `{positional.name}`"
                self.missing.append(
                    self._build_violation(
                        ViolationKind.MISSING_ARGUMENT, None, message, self._missing_argument_repair, positional
                    )
                )
            for word in taken if self.is_whole or len(positionals) == 1 else ():
                self._check_choice(positional, word)
        self.remainder += positional_words
        if positional_words and has_placeholder:
            self.is_whole = False  # the placeholder may represent flags
        elif (
            positional_words
            and self.is_whole
            and not self.unknown_arguments
            and positional_words[0].position >= 0
            and is_literal_argument(positional_words[0].text, [])
        ):
            message = f"has no place for the argument `{positional_words[0].text}`"
            self.unknown_arguments.append(
                self._build_violation(
                    ViolationKind.UNEXPECTED_ARGUMENT,
                    positional_words[0],
                    message,
                    "drop it, or put its flag before it",
                    spec,
                )
            )

    def _check_required_arguments(self, spec: CliSpec, seen: dict[str, ArgvWord], lacks_command: bool) -> None:
        absent = [argument for argument in get_spec_index(spec).required_flags if argument.name not in seen]
        if absent:
            names = _format_choices([argument.name for argument in absent])
            self.missing.append(
                self._build_violation(
                    ViolationKind.MISSING_ARGUMENT, None, f"requires {names}", f"add {names}", absent[0]
                )
            )
        for required, names_in_group in spec.exclusive_groups:
            present = sorted((seen[name] for name in names_in_group if name in seen), key=lambda word: word.position)
            if required and names_in_group and not present:
                message = f"requires one of {_format_choices(names_in_group)}"
                self.missing.append(
                    self._build_violation(ViolationKind.MISSING_ARGUMENT, None, message, "add one of them", spec)
                )
            elif len(present) > 1 and self.is_whole:
                message = f"does not accept `{present[1].text}` together with `{present[0].text}`"
                self.violations.append(
                    self._build_violation(
                        ViolationKind.UNEXPECTED_ARGUMENT, present[1], message, "keep one of them", spec
                    )
                )
        if lacks_command and spec.requires_command and spec.commands:
            repair = f"add one of {_format_choices(list(spec.commands))}"
            self.missing.append(
                self._build_violation(ViolationKind.MISSING_ARGUMENT, None, "requires a sub-command", repair, spec)
            )
