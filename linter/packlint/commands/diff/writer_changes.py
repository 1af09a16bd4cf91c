"""Finds edits that may give a file of the contract's ownership matrix a second writer.

`check` reports a write that the extractor is certain of. This covers the wordings in which it reads none.
"""

import posixpath
from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.analysis.paraphrases import find_section, has_wording, is_dismissed, list_affirmed_cues, mask_code
from packlint.analysis.step_patterns import matches_target
from packlint.commands.diff.change import Change
from packlint.commands.diff.clause_edits import ClauseEdit
from packlint.commands.diff.deleted_text import is_illustration
from packlint.commands.diff.revisions import RevisionPair
from packlint.config.contract import Ownership
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.facts import SELF_ACTOR
from packlint.ir.regions import OffsetRange
from packlint.project.document import REFERENCE, Document

# A code span of one word, or an ASCII file name outside code.
_PATH = compile_lazily(r"(?a)(?<=`)[^`\s]*[./][^`\s]*(?=`)|(?<![`\w./-])[\w./-]+\.[a-z]{2,5}\b")
_MAX_CONTEXT_CLAUSES = 4  # of an insertion, in any of which the verb may be
_MAX_VERBLESS_WORD_COUNT = 3
_MAX_VERB_DISTANCE = 16  # characters before a path that the extractor takes for a read


def iter_added_writers(revisions: RevisionPair) -> Iterator[Change]:
    package = revisions.new
    for edit in revisions.edits if package.contract.ownership else ():
        assert edit.after
        new = edit.after.document
        for path, (start, end) in dict(_iter_possible_writes(edit)).items():
            entries = [
                entry
                for entry in package.contract.ownership
                if any(matches_target(package, new, path, glob) for glob in entry.paths)
            ]
            sentence = edit.after.find_sentence(start)
            if entries and not any(_may_be_owner(package, new, sentence, entry) for entry in entries):
                detail = new.redactor.redact_text(f"`{path}`, which the contract gives to another writer")
                yield Change("writer-added", "may now write", detail, new.span(start, end))


def _iter_possible_writes(edit: ClauseEdit) -> Iterator[tuple[str, OffsetRange]]:
    """Yield each path that `edit` gives a verb of writing or adds as an object, unless the old text wrote it too."""
    assert edit.before
    for clause in edit.added:
        for match in _PATH.finditer(clause.text) if clause.block.kind not in ("fence", "heading") else ():
            path, offset = match[0], clause.start + match.start()
            name, sentence = posixpath.basename(path.rstrip("/")), clause.sentence_text
            effects = [effect for effect in clause.document.facts.possible if effect.start <= offset < effect.end]
            is_other_step = any(effect.actor != SELF_ACTOR or effect.type in ("run", "call") for effect in effects)
            had_write = name in edit.before.text and _has_write_verb(edit.before.text)
            if is_other_step or had_write or is_dismissed(clause.document, offset) or is_illustration(clause):
                continue
            prefix = clause.prose[: match.start()]
            is_source = has_wording(r"(?:\b(?:from|of|per|with|against)|根据|按照?)[\W_]*$", prefix)
            is_read = any(effect.type == "read" and effect.is_certain for effect in effects)
            is_read &= is_source or has_wording("<reading>", prefix)
            context = edit.new_prose if edit.is_insertion and len(edit.added) <= _MAX_CONTEXT_CLAUSES else sentence
            is_written = _has_write_verb(prefix[-_MAX_VERB_DISTANCE:] if is_read else context)
            # A short prefix, such as "and also", takes its verb from an earlier clause.
            verb_scope = clause.prose if len(prefix.split()) > _MAX_VERBLESS_WORD_COUNT else mask_code(sentence)
            is_new_object = (
                name not in edit.before.document.text[slice(*find_section(edit.before.document, edit.before.offset))]
                and edit.is_insertion
                and bool(prefix.strip("_ "))
                and not (has_wording("<reading>", verb_scope) or has_wording("<negation>", mask_code(sentence)))
            )
            is_target = (is_written or is_new_object) and not (is_source and (is_read or not is_written))
            if (is_target or _is_rewritten(sentence)) and not has_wording("<ban>", sentence):
                yield path, (offset, offset + len(path))


def _has_write_verb(text: str) -> bool:
    return bool(list_affirmed_cues("<write_paraphrase>", mask_code(text)))


def _is_rewritten(sentence: str) -> bool:
    """Return whether `sentence`, which reads a file, also writes "it"."""
    return has_wording(r"<write_paraphrase>\s*(?:it\b|它|回去|进去)", sentence)


def _may_be_owner(package: Package, document: Document, sentence: str, entry: Ownership) -> bool:
    """Return whether `document` belongs to a writer of `entry`, or `sentence` names one as its subject."""
    for writer in entry.writers:
        owners = [package.find_agent(writer.agent)] if writer.agent else [*map(package.find_skill, writer.skills)]
        for owner in filter(None, owners):
            flow = package.flow(owner, conditional_reads=True) if document.kind == REFERENCE else []
            if owner is document or any(document.path in step.files for step in flow):
                return True
        names = (writer.agent, *writer.skills, *(command.split()[-1] for command in writer.commands))
        if any(name and name in sentence for name in names):
            return True
    return False
