"""Tests whether the condition of a step may leave it mandatory."""

from packlint.analysis.control_flow.doubtful_branches import is_time_clause
from packlint.analysis.control_flow.graph import get_graph
from packlint.analysis.control_flow.program import StepLocation
from packlint.analysis.control_flow.queries import list_read_chain
from packlint.analysis.linker import Step
from packlint.analysis.paraphrases import (
    find_block,
    find_governing_sentence,
    find_prose_sentence,
    find_sentence_index,
    get_clause_prefix,
    has_wording,
    list_affirmed_cues,
    list_sentences,
    mask_code,
    normalize_wording,
    remove_cues,
)
from packlint.analysis.residual.anaphora import find_anaphoric_order
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.ir.facts import ALWAYS

_MAX_WRAPPER_SENTENCE_COUNT = 12  # in a prompt that only points to its procedure


def is_sequencing(condition: str) -> bool:
    """Return whether `condition` only waits for an earlier step, as "once that is done" and 过了才 do."""
    return bool(list_affirmed_cues("<sequencing>", mask_code(condition))) and not has_wording("<optional>", condition)


def has_doubtful_condition(step: Step) -> bool:
    """Return whether each condition on `step`, and on the reads that inline it, may leave the step mandatory."""
    return all(link.effect.when == ALWAYS or _is_condition_doubtful(link) for link in list_read_chain(step))


def _is_condition_doubtful(step: Step) -> bool:
    document, effect = step.document, step.effect
    arms = get_graph(document).find_node(effect.start).arms
    if (other_arm := find_other_arm_site(StepLocation.from_step(step))) and arms:
        return arms[0].start >= find_governing_sentence(document, other_arm.start)[0]
    if not arms and (_is_only_instruction(step) or _precedes_own_condition(step) or _has_local_parenthetical(step)):
        return True
    if not (arms or effect.condition):
        if effect.type == "read" and _is_read_by_pronoun(step):
            return True
        # "See X" is optional. A path with no verb, or with a verb that only locates it, may not be.
        prefix = get_clause_prefix(document.text, effect.start)
        return not effect.is_stated or has_wording(r"\b(?:found|defined|listed|stored|kept|given) in\W*$", prefix)
    conditions = [document.text[arm.start : arm.end] for arm in arms if not (arm.arm and arm.arm.subject)]
    if not conditions:
        # A bare 才 refers to the clause before it.
        sentence = find_prose_sentence(document, document.text.rfind(effect.condition, 0, effect.end + 200))
        context = document.text[slice(*sentence)] if sentence else effect.condition
        is_time = is_sequencing(context) or is_time_clause(effect.condition)
        return not arms and (is_time or not has_wording("<discretion>", effect.condition))
    return all(is_sequencing(condition) or is_time_clause(condition) for condition in conditions)


def _is_read_by_pronoun(step: Step) -> bool:
    """Return whether an order such as "read it first" follows the pointer `step`, with no condition."""
    document = step.document
    if not (order := find_anaphoric_order(document, step.effect.end, "<pronoun_read>")):
        return False
    start, end = list_sentences(document)[find_sentence_index(document, order[0])]
    if has_wording("<discretion>|<failure>", mask_code(document.text[max(start, step.effect.end) : order[0]])):
        return False
    sentence = mask_code(document.text[start:end])
    return not has_wording("<condition>|<restriction>|<suggestion>|<permission>", sentence)


def _is_only_instruction(step: Step) -> bool:
    """Return whether `step` points to a file from a prompt that has no procedure of its own."""
    document, effect = step.document, step.effect
    if effect.type != "read" or step.parent_read or has_wording("<condition>|<optional>", effect.condition):
        return False
    if any(block.marker == "number" or block.kind == "fence" for block in document.blocks):
        return False
    others = (other for other in document.facts.effects if other.target != effect.target)
    return len(list_sentences(document)) <= _MAX_WRAPPER_SENTENCE_COUNT and not any(others)


def _precedes_own_condition(step: Step) -> bool:
    """Return whether the graph executes `step` before a branch that its lead-in states."""
    graph = get_graph(step.document)
    node = graph.find_node(step.effect.start)
    lead_in = find_block(step.document, step.effect.start).previous
    later_arms = (other for other in graph.nodes[node.index :] if other.arm)
    return lead_in is not None and any(lead_in.start <= arm.start < lead_in.end for arm in later_arms)


def _has_local_parenthetical(step: Step) -> bool:
    """Return whether the condition of `step` is in parentheses, with a consequence of its own: "(empty if none)"."""
    text, condition = step.document.text, step.effect.condition
    start = text.find(condition, step.effect.end, step.effect.end + len(condition) + 8)
    if not condition or start < 0 or text[start - 1] not in "(（":
        return False
    content = compile_cues(r"[^)）]*").findall(normalize_wording(text[start : start + 300]))[0]
    # "(if missing, create it)"
    if has_wording(r"^(?!only|仅|只).*(?:,|，|<consequence>)\s*(?:<connective>\s*)?(?:<authoring>|新建)", content):
        return True
    prefix, *rest = compile_cues("<condition>|<optional>").split(content)
    is_remark = rest and not has_wording("<skip>|<skipped>|only", content)
    return bool(is_remark) and any(map(str.isalpha, remove_cues("<applicability>", prefix)))


def find_other_arm_site(site: StepLocation) -> StepLocation | None:
    """Return a doubtful copy of `site` at the end of A, if `site` is C in "if X, A, otherwise B, and C"."""
    document, sentences = site.document, list_sentences(site.document)
    if not find_prose_sentence(document, site.start):
        return None
    index = find_sentence_index(document, site.start)
    start = sentences[index][0]
    if index and document.text[max(start - 4, 0) : start].rstrip().endswith((";", "；")):
        start = sentences[index - 1][0]
    prefix = normalize_wording(mask_code(document.text[start : site.start]))
    match = compile_cues(r"[,;，；]\s*<otherwise>\W*\w.*[,，]\s*<shared_continuation>").search(prefix)
    if not match:
        return None
    offset = start + match.start() - 1
    return site._replace(start=offset, end=offset + 1, is_certain=False, is_conditional=False)
