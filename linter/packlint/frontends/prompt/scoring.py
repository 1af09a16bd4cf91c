"""The weight of each named feature of the grammar, and the confidence that a set of features gives an instruction.

An instruction whose weights sum to more than 0 is certain. Down to `MIN_POSSIBLE_SCORE` it is doubtful, and below that
it is a mention. These weights are chosen manually. For most paths, commands and names, `classifier` then revises the
verdict with fitted weights.
"""

from functools import cache
from math import exp

from packlint.ir.facts import ACTIVE_MODALITIES, MENTIONED
from packlint.ir.instruction import Instruction, Modality

WEIGHTS = frozendict(
    {
        # What proposes the operation. An instruction has one of these.
        "verb_frame": 4,  # the verb takes this operand in this role: "save it to X"
        "syntax": 4,  # a link, an attachment or a `!` command
        "weak_verb_frame": -1,  # the verb sometimes does: "use X", "compare it with X"
        "position": -1,  # no verb: a list item, or the text after a label or an arrow, or in parentheses
        # The operand.
        "resource_path": 2,  # a document in a directory such as `references/`
        "document_path": 2,  # a prose file, after a verb that reads only prose
        "source_phrase": 2,  # "from X", "based on X", "根据 X"
        "destination_phrase": 2,  # "funnel the results into X"
        "step_result": 2,  # the path after the arrow in a step's title, or under a title such as "Write it"
        "known_program": 2,
        "command_list": 2,  # a bare script path in a list whose adjacent item is a command
        "used_result": 2,  # a command that only prints, in a sentence that needs its result
        "explicit_name": 2,  # `/name` or `plugin:name`
        "component_noun": 2,  # "agent" or "skill" is next to the name
        "typical_object": 2,  # "push the branch"
        "cross_reference": -2,  # a link to a script, or `/name` after a label, more often identifies than orders
        "search_pattern": -5,  # `**/routes/**` selects files and names none
        "unknown_word": -5,  # one word that is no known program is more often a subcommand, a mode or a tool
        "not_a_program": -5,  # a slash command, a flag or an ellipsis in shell text
        "resource_destination": -5,  # "write it in `templates/a.md`" usually names the format
        # The clause.
        "unconfirmed_order": -3,  # the verb of a git action may be a noun: certain, but too weak for an error
        "distant": -4,  # many words separate the operand from its verb or preposition
        "nested_phrase": -5,  # the operand modifies another noun: "use the format in X"
        "condition_clause": -5,  # the verb gives the condition of another: "修改 X 时"
        "subordinate_clause": -8,  # the operand is in a relative or conditional clause
        "subject_of_verb": -8,  # "X is forbidden"
        "user_option": -5,  # "edit X to customize it" is for the user to do
        "purpose_clause": -6,  # "run it to generate X"
        "stated_location": -5,  # "notes go in X"
        "redirection": -9,  # "use X instead when…" names what the prompt is not for
        "temporal_clause": -8,  # "before you commit", "推送前"
        "descriptive_mood": -12,  # "the script writes X"
        "advice": -12,  # a recommendation to the user, or an illustration of a name
        # The block.
        "quoted_message": -10,  # text in quotation marks, to show to the user
        "listed_message": -7,  # a list or block quote after "Offer the user these options:"
        "summary": -6,  # an overview or a title, which announces a step that other text orders
    }
)
# Added after the classifier, in log-odds.
LATE_WEIGHTS = frozendict(
    {
        # What only the linker knows. The first two are near what the classifier's fit gives them.
        "shipped_file": 1.1,
        "declared_component": 0.7,
        "self_call": -8.0,
        "unknown_component": -8.0,
        # A false write costs more than a miss, so one that the grammar does not find needs a probability of 0.73.
        "implied_write": -1.0,
    }
)
MIN_POSSIBLE_SCORE = -3


@cache
def compute_score(features: tuple[str, ...]) -> int:
    return sum([WEIGHTS[feature] for feature in features])


@cache
def compute_confidence(features: tuple[str, ...]) -> float:
    """Return the logistic function of the score, which crosses `CERTAINTY_THRESHOLD` between the scores 0 and 1."""
    return round_confidence(1 / (1 + exp(0.5 - compute_score(features))))


def apply_score(modality: Modality, features: tuple[str, ...]) -> Modality:
    """Return `MENTIONED` for an active `modality` if `features` make the operation improbable, or else `modality`."""
    return MENTIONED if compute_score(features) < MIN_POSSIBLE_SCORE and modality in ACTIVE_MODALITIES else modality


@cache
def has_counterevidence(features: tuple[str, ...]) -> bool:
    """Return True if one of `features` alone outweighs a verb frame."""
    return any(WEIGHTS[feature] < -WEIGHTS["verb_frame"] for feature in features)


def round_confidence(probability: float) -> float:
    """Return `probability` with three decimals, strictly between 0 and 1, so that it has finite log-odds."""
    return min(max(round(probability, 3), 0.001), 0.999)


def set_features(instruction: Instruction, *features: str) -> Instruction:
    """Return `instruction` scored with `features` alone."""
    evidence = instruction.evidence._replace(confidence=compute_confidence(features), cues=features)
    return instruction._replace(modality=apply_score(instruction.modality, features), evidence=evidence)


def add_late_feature(instruction: Instruction, feature: str) -> Instruction:
    """Return `instruction` with the log-odds of its confidence raised by `LATE_WEIGHTS[feature]`."""
    confidence = round_confidence(instruction.evidence.confidence)
    odds = confidence / (1 - confidence) * exp(LATE_WEIGHTS[feature])
    return instruction.replace_evidence(
        confidence=round_confidence(odds / (1 + odds)), cues=(*instruction.evidence.cues, feature)
    )
