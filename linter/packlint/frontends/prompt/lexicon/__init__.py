"""The cue phrases of each natural language, loaded from one INI file per language (`en.ini`, `zh.ini`).

Section `[groups]` assigns each phrase to exactly one group:

Verbs:    read, see (a cross-reference, so conditional), follow, search, write, store (writes only with a destination),
          convert (only with "to"), delete, run, call, use, act (only in `[actions]`), other_verb (takes a path without
          acting on it), describes and pointer (not imperative). `frames.ini` says what each does to its arguments.
Labels:   output, input, brief, trigger, mode, step, goal (heads a summary), choice (heads alternatives).
Modality: not, instead, unmet, insist (a double negative), bad, good, example.
Timing:   if, always, then (sequence without a condition), until, halt.
Grammar:  filler, and, to, at, from, for, with, of, object, subject, that, it, main, other_actor.
Nouns:    agent, skill, tool, section, whole, shell. A `plain` phrase masks the cues that it contains.

Section `[features]` gives a phrase any number of additional tags, such as `modal` or `passive`. Section `[actions]`
has the frames of the actions that are ordered in words, and `[patterns]` has regexes, whose line breaks are ignored.
`zh.ini` has simplified characters only, and `traditional.ini` maps the traditional form of each of them.
"""

import os
import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from packlint.core.lazy_regex import compile_lazily

# For `findall`. The leading space saves a failed match before each word.
WORD_PATTERN = compile_lazily(r" ?+(e\.g\.|i\.e\.|etc\.|vs\.|[a-z0-9_]++(?:['.:/-][a-z0-9_]++)*+|->|--+|——|\S)")
# In UTF-8, each of U+4000 to U+9FFF starts with a byte from 0xE4 to 0xE9.
_NON_HAN_LEAD_BYTES = bytes((*range(0xE4), *range(0xEA, 0x100)))

# Maps a word to the group of the phrase that ends at it (None if no phrase does) and to the subtrie of following words.
type PhraseTrie = dict[str, tuple[str | None, PhraseTrie]]
type Table = dict[str, dict[str, str]]  # section, then key, to value


@cache
def load_table(file_name: str) -> Table:
    """Parse the INI file `file_name`: `[section]`, `key = value`, indented continuation lines and `#` comment lines.

    Every cold run loads the lexicon, and `configparser` is several times slower. A test compares the two results.
    """
    table: Table = {}
    section, key = dict[str, str](), ""
    with open(os.path.join(os.path.dirname(__file__), file_name), encoding="utf-8") as file:
        for line in file:
            content = line.strip()
            if not content or content[0] == "#":
                continue
            if line[0] == " ":
                section[key] += f"\n{content}"
            elif line[0] == "[":
                section = table[content[1:-1]] = {}
            else:
                key, value = map(str.strip, content.split("=", 1))
                if key in section:
                    raise ValueError(f"{file_name} has the duplicate key {key!r}")
                section[key] = value
    return table


@cache
def load_merged_table(directory: str) -> Table:
    """Return the sections of all the INI files in `directory`. A key may be in only one of them."""
    merged: Table = {}
    for file_name in sorted(os.listdir(os.path.join(os.path.dirname(__file__), directory))):
        for name, section in load_table(f"{directory}/{file_name}").items() if file_name.endswith(".ini") else ():
            if duplicates := section.keys() & merged.setdefault(name, {}).keys():
                raise ValueError(f"{directory}/{file_name} repeats the keys {sorted(duplicates)} of another file")
            merged[name] |= section
    return merged


@cache
def _load_language_tables() -> list[Table]:
    file_names = sorted(os.listdir(os.path.dirname(__file__)))
    return [load_table(name) for name in file_names if len(name) == len("en.ini") and name.endswith(".ini")]


@cache
def _load_simplified_characters() -> tuple[re.Pattern[str], dict[str, str]]:
    """Return a pattern of the traditional characters, and the simplified form of each."""
    simplified = {pair[0]: pair[1] for pair in load_table("traditional.ini")["characters"]["pairs"].split()}
    return re.compile(f"[{''.join(simplified)}]"), simplified


def has_chinese(text: str) -> bool:
    """Return True if `text` has a Han character. Deleting bytes is several times faster than a regex search."""
    return not text.isascii() and bool(text.encode(errors="replace").translate(None, _NON_HAN_LEAD_BYTES))


def fold_text(text: str) -> str:
    """Return `text` in the spelling of the lexicon: lowercase, with simplified characters. Offsets are unchanged."""
    lowered = text.lower()
    if lowered.isascii():
        return lowered
    if len(lowered) != len(text):  # the lowercase form of a character is longer
        lowered = "".join([char.lower()[0] for char in text])
    if has_chinese(lowered):
        traditional, simplified = _load_simplified_characters()
        lowered = traditional.sub(lambda match: simplified[match[0]], lowered)
    return lowered.replace("’", "'")


def _split_phrases(comma_separated: str) -> list[str]:
    return list(map(str.strip, comma_separated.split(",")))


def _split_words(phrase: str) -> Sequence[str]:
    """Return the matches of `WORD_PATTERN` in `phrase`, without the regex where possible."""
    if phrase.isascii():
        return phrase.split() if phrase[-1].isalpha() else WORD_PATTERN.findall(phrase)
    has_ascii = bool(phrase.encode("ascii", "ignore"))
    return WORD_PATTERN.findall(phrase) if has_ascii else phrase  # each Chinese character is a word


def _build_phrase_trie() -> PhraseTrie:
    root: PhraseTrie = {}
    for phrase, group in list_phrases():
        node, words = root, _split_words(phrase)
        for word in words[:-1]:
            if word not in node:
                node[word] = (None, {})
            node = node[word][1]
        last = words[-1]
        node[last] = ("" if group == "plain" else group, node[last][1] if last in node else {})
    return root


def list_phrases() -> list[tuple[str, str]]:
    """Return `(phrase, group)` for every phrase of every language."""
    groups = (item for table in _load_language_tables() for item in table["groups"].items())
    return [(phrase, group) for group, phrases in groups for phrase in _split_phrases(phrases)]


def _index_phrases_by_feature() -> frozendict[str, set[str]]:
    index: dict[str, set[str]] = {}
    for table in _load_language_tables():
        for feature, phrases in table["features"].items():
            index.setdefault(feature, set()).update(_split_phrases(phrases))
    return frozendict(index)


def _get_boundary_patterns(phrase: str) -> tuple[str, str]:
    if not phrase.isascii():
        return "", ""
    return "(?<![a-z])", "(?![a-z])" if phrase[-1].isalpha() else ""


def build_feature_pattern(feature: str) -> str:
    """Return a regex that matches each phrase with `feature`, in any case. An English phrase matches whole words."""
    alternatives = []
    # Adjacent phrases share their word boundaries, because a case-insensitive `[a-z]` is slow to compile.
    for (prefix, suffix), phrases in groupby(sorted(PHRASES_BY_FEATURE[feature]), _get_boundary_patterns):
        pattern = "|".join(map(re.escape, phrases)).replace("'", "['’]")
        alternatives.append(f"{prefix}(?:{pattern}){suffix}")
    return f"(?i:{'|'.join(alternatives)})"


def build_section_pattern(name: str) -> str:
    """Return a regex that matches the entry `name` of `[patterns]` in any language.

    A group name may recur across languages, so each gets the index of its language as a suffix.
    """
    patterns = (table["patterns"][name].replace("\n", "") for table in _load_language_tables())
    return "|".join(re.sub(r"\(\?P<(\w+)>", rf"(?P<\1_{index}>", pattern) for index, pattern in enumerate(patterns))


def _load_verb_frames() -> frozendict[tuple[str, str, str], str]:
    frames = {}
    for group, slots in load_table("frames.ini")["frames"].items():
        for slot in _split_phrases(slots):
            role, operation = slot.split(": ")
            frames[group, role, operation.rstrip("?")] = "weak_verb_frame" if slot.endswith("?") else "verb_frame"
    return frozendict(frames)


class ActionFrame(NamedTuple):
    """One entry of `[actions]`. An English phrase starts with a space, so that it matches only whole words."""

    command: str
    objects: tuple[str, ...]  # the possible ends of the direct object
    goals: tuple[str, ...]  # phrases that identify the action anywhere in the clause
    takes_any_object: bool
    is_intransitive: bool


def _load_action_frames() -> frozendict[str, list[ActionFrame]]:
    frames: dict[str, list[ActionFrame]] = {}
    for command, entries in (item for table in _load_language_tables() for item in table["actions"].items()):
        for entry in entries.split(";"):
            verbs, objects, goals = ([*filter(None, _split_phrases(part))] for part in entry.split("|"))
            frame = ActionFrame(
                command,
                tuple(f" {phrase}" if phrase.isascii() else phrase for phrase in objects if phrase not in ("*", "-")),
                tuple(f" {phrase}" if phrase.isascii() else phrase for phrase in goals),
                "*" in objects,
                "-" in objects,
            )
            for verb in verbs:
                frames.setdefault(verb, []).append(frame)
    return frozendict(frames)


# Maps (verb group, role, operation) to the feature in `scoring.WEIGHTS` that proposes the operation.
VERB_FRAMES = _load_verb_frames()
ACTION_FRAMES = _load_action_frames()  # by verb
PHRASE_TRIE = _build_phrase_trie()
PHRASES_BY_FEATURE = _index_phrases_by_feature()
KNOWN_PROGRAMS = frozenset(_split_phrases(load_table("programs.ini")["groups"]["programs"]))
COMMON_SUBCOMMANDS = frozenset(_split_phrases(load_table("programs.ini")["groups"]["subcommands"]))
