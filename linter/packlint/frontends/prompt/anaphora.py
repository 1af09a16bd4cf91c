"""Binds a path to a later verb: "`x` must be read", "把 `x` 读一遍", "It belongs in `x`. Save it there."."""

from itertools import takewhile

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.clause import OBJECT, Clause
from packlint.frontends.prompt.entities import EntityKind, is_script_path
from packlint.frontends.prompt.lexicon import build_section_pattern
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.tokenizer import (
    LIST_SEPARATOR,
    Sentence,
    Token,
    any_has_feature,
    collect_cues,
    join_words,
)
lazy from packlint.frontends.prompt.control_flow.cues import has_cue

_READ_FRAMES = frozenset(("read", "search", "see"))
_WRITE_FRAMES = frozenset(("write", "store", "convert", "output"))
_OBJECTLESS_CUES = frozenset(("if", "then", "always", "filler", "whole", "for", "from"))
_DESTINATION_NOUN = compile_lazily(build_section_pattern("destination_noun"))
MAX_ANTECEDENT_DISTANCE = 2  # sentences


def find_later_clauses(operand: Operand, sentences: list[Sentence]) -> list[tuple[Clause, str]]:
    """Return each later clause that has `operand` as an argument, with its role. `sentences[0]` contains `operand`."""
    sentence, last = operand.sentence, operand.group.last
    if last + 1 == len(sentence) and len(sentences) == 1:  # fast path: nothing follows
        return []
    later_paths = (index for index in range(last + 1, len(sentence)) if sentence[index].cue == EntityKind.PATH)
    stop = next((index for index in later_paths if not _are_coordinated(sentence, last, index)), len(sentence))
    get_parse = operand.block_state.parsed_text.get_parse
    clauses = [clause for clause in get_parse(sentence).clauses if last < clause.index < stop]
    for later in sentences[1:] if stop == len(sentence) else ():
        cues = collect_cues(later)
        if EntityKind.PATH in cues:
            break
        if "it" in cues or any_has_feature(later, "locative") or (operand.frame == "see" and "read" in cues):
            clauses += get_parse(later).clauses
    bindings = ((clause, _find_anaphoric_role(operand, clause)) for clause in clauses if not clause.has_path)
    bound = [(clause, role) for clause, role in bindings if role]
    is_excluded = bound and (operand.group.members[0].text.endswith("/") or (not operand.clause and operand.is_negated))
    return [] if is_excluded else bound


def names_destination(operand: Operand) -> bool:
    """Return True for "以 X 为路径" and "以 X 为文件名", which name the file that a later verb writes."""
    return operand.previous_cue == "from" and bool(_DESTINATION_NOUN.match(join_words(operand.get_following_tokens(5))))


def is_mandatory_read(clause: Clause) -> bool:
    """Return True for an order to read that has a word such as "first", "must" or "always"."""
    words = [*clause.prefix, *clause.complement]
    is_emphatic = "always" in collect_cues(words) or any_has_feature(words, "mandatory")
    is_emphatic |= any(token.text.startswith("先") for token in (*clause.prefix, clause.verb))  # one token: 先读
    # In "读完该文件再生成代码", the read is a precondition of the next step.
    is_emphatic |= clause.verb.is_chinese and any_has_feature(clause.complement[1:2], "sequence")
    return clause.frame == "read" and is_emphatic and clause.is_imperative


def _repeats_reference(operand: Operand, clause: Clause) -> bool:
    """Return True if the object of `clause` is omitted or generic: "Read first", "Read this guide first"."""
    complement = clause.complement and operand.block_state.parsed_text.get_source_text(clause.complement)
    return not complement or has_cue("^<repeated_reference>", complement)


def _are_coordinated(sentence: list[Token], first: int, second: int) -> bool:
    between = grammar.get_tokens_at_depth(sentence, first + 1, second, sentence[first].depth)
    return collect_cues(between) <= {"and", LIST_SEPARATOR, EntityKind.PATH}


def find_pronoun_role(clause: Clause) -> str:
    """Return the role of a pronoun that refers to a file in `clause`, or ""."""
    # In "生成代码前读该文件", the pronoun belongs to the second verb.
    complement = list(takewhile(lambda token: not token.has_feature("anterior"), clause.complement[:10]))
    if clause.frame in _READ_FRAMES:
        is_fronted = clause.verb.is_chinese and "it" in collect_cues(clause.prefix[-2:])
        return OBJECT if is_fronted or "it" in collect_cues(complement[:2]) else ""
    if clause.frame not in _WRITE_FRAMES:
        return ""
    if clause.verb.has_feature("self_directed") and not complement:
        return "to"
    # In "读完该文件再生成代码", the pronoun belongs to the first verb.
    prefix = list(takewhile(lambda token: not token.has_feature("sequence"), reversed(clause.prefix[-3:])))
    if any_has_feature(complement, "locative") or any_has_feature(prefix, "locative"):
        return "to"
    cues = [token.cue for token in complement]
    if "it" not in cues:
        return ""
    index = len(cues) - 1 - cues[::-1].index("it")
    if index:
        return "to" if cues[index - 1] in ("to", "at") else ""
    # In "save it" the pronoun is the content, and in "update it" it is the file.
    is_file = clause.verb.has_feature("modifying") or complement[0].has_feature("file_pronoun")
    return OBJECT if is_file and not {"to", "at"} & set(cues[1:3]) else ""


def _find_anaphoric_role(operand: Operand, clause: Clause) -> str:
    if clause.frame not in _READ_FRAMES and clause.frame not in _WRITE_FRAMES and clause.frame != "delete":
        return ""
    sentence, last, verb, complement = operand.sentence, operand.group.last, clause.verb, clause.complement
    if EntityKind.PATH in collect_cues(complement) or (clause.frame in _WRITE_FRAMES and "*" in sentence[last].text):
        return ""
    if role := find_pronoun_role(clause):
        return role
    if operand.frame == "see" and is_mandatory_read(clause) and _repeats_reference(operand, clause):
        return OBJECT
    is_agent = is_script_path(sentence[last].text) and operand.role == OBJECT and operand.previous_cue != "object"
    if clause.sentence is not sentence or (is_agent and verb.is_chinese):  # "`a.py` 读取配置"
        return ""
    is_own_clause = clause.index < grammar.find_clause_end(sentence, last)
    if clause.frame in _READ_FRAMES:
        has_no_object = not complement or complement[0].cue in _OBJECTLESS_CUES
        reads_section = clause.frame == "read" and bool(collect_cues(complement) & {"section", EntityKind.HEADING})
        needs_no_object = (verb.is_chinese or verb.has_feature("passive")) and (is_own_clause or len(complement) < 3)
        is_bound = clause.frame != "see" and verb.depth <= sentence[last].depth
        return OBJECT if is_bound and (has_no_object or reads_section or needs_no_object) else ""
    if names_destination(operand):
        return "to"
    if (
        verb.has_feature("appending")
        and (collect_cues(complement[:8]).isdisjoint(("to", "at")) or "section" in collect_cues(complement[:8]))
        and operand.role == OBJECT
    ):
        is_content = "object" in collect_cues(operand.between) or operand.frame not in ("", "describes")
        if not is_content and (verb.is_chinese or not is_own_clause):
            return "to"  # "If X exists, append the answers", "X：每轮追加一行"
    if not is_own_clause or verb.depth > sentence[last].depth:
        # "Read X (create if missing)", "X 不存在就新建"
        is_fallback = verb.has_feature("creating") and (not complement or complement[0].cue in ("if", "with"))
        return OBJECT if is_fallback and not any_has_feature(clause.prefix, "automatic") else ""
    if verb.has_feature("passive"):
        return OBJECT
    if not verb.is_chinese or operand.clause:
        return OBJECT if verb.has_feature("creating") and not complement else ""
    if operand.role in ("at", "to"):  # "在 X 中记录"
        return "at" if clause.frame != "delete" else "from"
    is_fronted = "object" in collect_cues(operand.between) or "describes" in collect_cues(sentence[last : clause.index])
    is_source = "to" in collect_cues(complement[:1]) or "of" in collect_cues(operand.get_following_tokens(2))
    return OBJECT if (is_fronted or verb.has_feature("creating")) and not is_source and operand.role == OBJECT else ""
