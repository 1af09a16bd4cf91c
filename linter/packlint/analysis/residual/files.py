"""Finds the files in live text for which the extractor emits no read or no write."""

import posixpath
import re
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    get_clause_prefix,
    get_normalized_text,
    has_wording,
    is_dismissed,
    list_affirmed_cues,
    mask_code,
)
from packlint.analysis.residual.implicit_operands import iter_implicit_write_ranges
from packlint.analysis.residual.live_text import (
    get_words_before,
    is_in_active_block,
    is_in_pseudocode,
    is_live_prose,
    iter_name_ranges,
)
from packlint.analysis.step_patterns import matches_target, names_path
from packlint.core.globs import list_literal_fragments, overlap, split_glob
from packlint.core.interval_set import IntervalSet
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.regions import OffsetRange
from packlint.ir.values import parse_value, substitute_placeholders
from packlint.project.document import Document, find_enclosing_fence
lazy from packlint.analysis.scripts.file_access import list_written_paths
lazy from packlint.analysis.scripts.reachability import locate_script
lazy from packlint.analysis.scripts.summaries import Script, get_script
lazy from packlint.ir.script import AccessMode

_PATH_WORD = compile_lazily(r"(?a)(?<![\w./~${}<>*@-])[\w./~${}<>*@-]*[\w}>*]")
_INPUT_OPTION = compile_lazily(r"(?:<|\s-[if]|--(?:in|input|from|source|[\w-]+-file))[\s=]*[\"']?\Z")
_VARIABLE = compile_lazily(r"\$\{?(\w+)")
_ASSIGNMENT = compile_lazily(r"""(?m)^[^#\n]*?\b(\w+)=["']?([^\s"';]+)""")
_DIRECTORY_SUFFIX = compile_lazily(r"/(?![\w<{$*.])|[`\s]*(?:folder|director|目录|文件夹)")


def iter_unparsed_path_ranges(
    package: Package, document: Document, glob: str, operation_type: str
) -> Iterator[OffsetRange]:
    """Yield each word that matches `glob`, is no path to the extractor, and may be the operand of `operation_type`.

    `operation_type` is "read" or "write".
    """
    if not (fragments := list_literal_fragments(split_glob(glob))):
        return
    # The extractor takes each path in a code block for an example.
    inert = (item for item in document.facts.inert if not is_in_pseudocode(document, item.start))
    paths = IntervalSet(
        (item.start, item.end)
        for item in (*document.facts.possible, *inert)
        if item.type in ("mention", "read", "write", "delete")
    )
    for word in _PATH_WORD.finditer(document.text, document.body_start):
        start, text = word.start(), word[0]
        is_path = "/" in text or "." in text
        is_candidate = (
            (is_path or document.text[start - 1] == "`")
            and any(fragment in text for fragment in fragments)
            and word.end() - 1 not in paths
        )
        if not (is_candidate and matches_target(package, document, text, glob)):
            continue
        if find_enclosing_fence(document, start):
            is_operand = is_in_pseudocode(document, start) or (
                operation_type == "write" and _may_write_argument(document, start, text)
            )
        elif find_block(document, start).kind == "heading":
            is_operand = is_in_active_block(document, start) and not is_dismissed(document, start)
        else:
            prefix = get_words_before(document, start)
            has_verb = has_wording("<write_paraphrase>" if operation_type == "write" else "<reading>", prefix)
            has_unknown_verb = is_path and not has_wording("<write_paraphrase>|<reading>", prefix)
            is_operand = (has_verb or has_unknown_verb) and is_live_prose(document, start)
        if is_operand:
            yield word.span()


def iter_possible_write_ranges(package: Package, document: Document, glob: str) -> Iterator[OffsetRange]:
    """Yield each text that may order a write of `glob`, although no extracted path matches it."""
    yield from _iter_directory_write_ranges(document, glob)
    yield from _iter_compatible_write_ranges(document, glob)
    yield from iter_unparsed_path_ranges(package, document, glob, "write")
    yield from iter_described_file_ranges(document, glob, "<write_paraphrase>|<delete_verb>")
    yield from _iter_updated_read_ranges(package, document, glob)
    yield from iter_implicit_write_ranges(package, document, glob)
    yield from _iter_script_write_ranges(package, document, glob)


def _iter_script_write_ranges(package: Package, document: Document, glob: str) -> Iterator[OffsetRange]:
    """Yield each command that runs a shipped script which may write `glob`."""
    for effect in document.facts.possible:
        location = locate_script(package, document, effect.argv) if effect.argv else None
        script = get_script(package, location[1]) if location else None
        paths = (*list_written_paths(package, script), *_list_assigned_destinations(script)) if script else ()
        if any(names_path(glob, path) for path in paths):
            yield effect.start, effect.end


def _list_assigned_destinations(script: Script) -> list[str]:
    """Return each value of a variable that ends a write in `script`. Its summary omits a value that may be replaced."""
    writes = (script.text[file.start : file.end] for file in script.summary.files if file.mode == AccessMode.WRITE)
    names = {name for write in writes for name in _VARIABLE.findall(write)[-1:]}
    return [value for name, value in _ASSIGNMENT.findall(script.text) if name in names]


def _iter_updated_read_ranges(package: Package, document: Document, glob: str) -> Iterator[OffsetRange]:
    """Yield each read of `glob` in a sentence whose verb of writing has no other object: "Read X and update:"."""
    for effect in document.facts.possible:
        sentence = find_prose_sentence(document, effect.start) if effect.type == "read" else None
        if sentence and matches_target(package, document, effect.target, glob):
            text = mask_code(document.text[slice(*sentence)])
            if list_affirmed_cues(r"(?:^|[,，])\W*(?:write\b|写)|<conjunction>\s*<write_paraphrase>\W*$", text):
                yield effect.start, effect.end


def iter_described_file_ranges(document: Document, glob: str, verbs: str) -> Iterator[OffsetRange]:
    """Yield each noun phrase for the file of `glob` after one of the cues `verbs`, as in "update the ledger".

    The noun is the stem of the file name or, if that has a wildcard, the singular of its directory's name.
    """
    directory, name = posixpath.split(glob)
    is_named = "*" not in name
    noun = posixpath.splitext(name)[0].lstrip(".") if is_named else posixpath.basename(directory).removesuffix("s")
    if not noun.replace("-", "").replace("_", "").isalpha():
        return
    suffix = r"(?![\w/-]|\.\w| [a-z]{5})" if is_named else r"s? file\b"
    words = re.split(r"[-_]", noun.lower())
    # A compound such as "task index" is specific enough without an article.
    determiner = r"(?<![a-z/_.`-])" if len(words) > 1 else r"\bthe (?:\w+ )?"
    phrase = re.compile(f"{determiner}{'[ _-]'.join(words)}{suffix}", re.ASCII if len(words) > 1 else re.NOFLAG)
    for match in phrase.finditer(get_normalized_text(document)):
        if has_wording(verbs, get_words_before(document, match.start())) and is_live_prose(document, match.start()):
            yield match.span()


def _iter_directory_write_ranges(document: Document, glob: str) -> Iterator[OffsetRange]:
    """Yield each mention of the directory of `glob` as a destination, if `glob` accepts any file name in it."""
    directory, _, name = glob.rpartition("/")
    for start, end in iter_name_ranges(document, directory) if name.startswith("*") else ():
        is_directory = _DIRECTORY_SUFFIX.match(document.text, end)
        if is_directory and has_wording("<write_paraphrase>", get_clause_prefix(document.text, start)):
            yield start, end


def _iter_compatible_write_ranges(document: Document, glob: str) -> Iterator[OffsetRange]:
    """Yield each write that matches `glob` for some value of its placeholders or of its base directory.

    Its path has a directory. If that is a placeholder, the text must name the directory of `glob`.
    """
    names_directory = f"{posixpath.dirname(glob)}/" in document.text
    for effect in document.facts.possible:
        if effect.type == "write" and "/" in effect.target:
            path = substitute_placeholders(parse_value(effect.target), "*").removeprefix("./")
            is_unanchored = path.startswith("*/")
            if (names_directory or not is_unanchored) and overlap(glob, f"**/{path.removeprefix('*/')}"):
                yield effect.start, effect.end


def _may_write_argument(document: Document, offset: int, path: str) -> bool:
    """Return whether `path`, at `offset`, is an argument of a live command whose block may write it.

    The value of an input option counts only if a comment in the block says to write it.
    """
    fence = find_enclosing_fence(document, offset)
    runs = (effect for effect in document.facts.possible if effect.type == "run")
    if not (fence and any(effect.start < offset < effect.end for effect in runs)):
        return False
    if not _INPUT_OPTION.search(document.text, fence.start, offset):
        return True
    comments = (line.partition("#")[2] for line in document.text[fence.start : fence.end].splitlines())
    return any(list_affirmed_cues("<write_paraphrase>", text.partition(path)[0]) for text in comments if path in text)
