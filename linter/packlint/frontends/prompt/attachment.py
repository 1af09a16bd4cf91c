"""Decides which verb a path belongs to, for reads and writes alike."""

from packlint.frontends.prompt import grammar
from packlint.frontends.prompt.clause import OBJECT
from packlint.frontends.prompt.languages import get_language
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.tokenizer import (
    COLON,
    COMMA,
    any_has_feature,
    collect_cues,
)

_RESOURCE_DIRECTORIES = frozenset(
    ("reference", "references", "resources", "templates", "assets", "workflows", "examples", "schema", "schemas")
)
WRITE_FRAMES = frozenset(("write", "store", "convert", "output", "write_tool"))


def is_in_resource_directory(path: str) -> bool:
    return not _RESOURCE_DIRECTORIES.isdisjoint(path.lower().split("/")[:-1])


def find_attachment_features(operand: Operand, *, is_destination: bool) -> list[str]:
    """Return the features that suggest that the path belongs to another word than the verb."""
    between, verb, features = operand.between, operand.verb, []
    after = operand.get_following_tokens(1)
    if any_has_feature(after, "containment"):  # "X 所在目录" is the directory of X
        return ["nested_phrase"]
    if verb is None or operand.is_inherited:
        return []
    language = get_language(verb)
    for index, token in enumerate(between):
        # "That" is a pronoun or a determiner in "write that to X" and "fix that range in X".
        is_determiner = token.text == "that" and (index == 0 or between[index - 1].cue in grammar.PREPOSITIONS)
        is_determiner |= token.text == "what" and index == 0 and operand.role == "to"  # "write what you found to X"
        if token.cue == "that" and not is_determiner and (is_destination or index < len(between) - 1):
            features.append("subordinate_clause" if is_destination else "distant")
            break
    limit = language.max_object_distance if operand.role == OBJECT else language.max_preposition_distance
    if operand.distance > (limit if is_destination else 2 * limit) and operand.previous_cue != COLON:
        features.append("distant")
    elif verb.has_feature("coverb") and operand.distance > 3 and operand.previous_cue == "" and between[-1].is_chinese:
        features.append("distant")  # in "按开关处理 X", a verb that the lexicon lacks governs X
    if is_destination and operand.clause and _is_in_condition(operand):
        features.append("condition_clause")
    is_subject = after and (after[0].cue == "pointer" or after[0].has_feature("finite")) and not after[0].is_chinese
    # "Check X exists" and "检查 X 是否存在" do not read X.
    is_tested = operand.frame == "follow" and any_has_feature(after, "existence")
    if is_tested or (is_subject and between and operand.role == OBJECT):
        features.append("subject_of_verb")
    return features


def _is_in_condition(operand: Operand) -> bool:
    """Return True for "如果需要修改 X，先停下" and "修改 X 时", which do not order the change."""
    assert operand.clause
    prefix, after = operand.clause.prefix, operand.get_following_tokens(1)
    if operand.is_in_anterior_clause or (
        collect_cues(after) == {"if"} and any_has_feature(after, "temporal_postposition")
    ):
        return True
    is_protasis = any_has_feature(prefix[:1], "conjunction") and not any_has_feature(prefix, "consequence")
    return is_protasis and COMMA in collect_cues(operand.sentence[operand.group.last :])
