"""Rescores the grammar's readings of a path, a command or a name with a linear model that is fitted to labelled text.

Each kind of operand has a table in this directory that maps a feature to its weight for each operation, in hundredths
of the log-odds against "no operation". `benchmarks/fit_classifier.py` writes the tables.
"""

import json
import os
from collections.abc import Callable
from functools import cache
from math import exp

from packlint.frontends.prompt.classifier.features import extract_features
from packlint.frontends.prompt.entities import EntityKind
from packlint.frontends.prompt.operand import Operand
from packlint.frontends.prompt.scoring import add_late_feature, has_counterevidence, round_confidence
from packlint.frontends.prompt.tokenizer import COMMA, Token, collect_cues
from packlint.ir.facts import ACTIVE_MODALITIES, CONDITIONAL, MENTIONED
from packlint.ir.instruction import CERTAINTY_THRESHOLD, Instruction, Modality
from packlint.ir.operations import OperationType

OPERATIONS_BY_KIND: frozendict[str, tuple[OperationType, ...]] = frozendict(
    {
        EntityKind.PATH: (OperationType.READ, OperationType.WRITE, OperationType.RUN),
        EntityKind.COMMAND: (OperationType.RUN,),
        EntityKind.NAME: (OperationType.CALL, OperationType.RUN),
    }
)
CLASSIFIER_CUE = "classifier"  # marks a reading on which the classifier overruled the grammar
MIN_POSSIBLE_PROBABILITY = 0.2
# Added to the log-odds of an operation by the grammar's verdict, so that only strong evidence overrules the grammar.
_PRIORS_BY_VERDICT = frozendict({"certain": 1.1, "doubtful": 0.0})
_DEFAULT_PRIOR = -0.5
# The confidence of a reading that the grammar has evidence against. No link feature raises it to certainty.
_CONTESTED_CONFIDENCE = 0.2


def get_table_path(kind: str) -> str:
    return os.path.join(os.path.dirname(__file__), f"{kind.lower()}.json")


@cache
def _load_weights(kind: str) -> dict[str, list[int]]:
    with open(get_table_path(kind), "rb") as file:
        weights: dict[str, list[int]] = json.load(file)
    return weights


def compute_probabilities(weights: dict[str, list[int]], kind: str, features: set[str]) -> dict[str, float]:
    """Return the probability of each operation of an operand of `kind` that has `features`. They are independent."""
    columns = zip(*filter(None, map(weights.get, features)), strict=True)
    return {
        operation: 1 / (1 + exp(-sum(column) / 100 - _get_prior(operation, features)))
        for operation, column in zip(OPERATIONS_BY_KIND[kind], columns, strict=True)
    }


def _get_prior(operation: str, features: set[str]) -> float:
    for verdict, prior in _PRIORS_BY_VERDICT.items():
        if f"{operation}:{verdict}" in features:
            return prior
    return _DEFAULT_PRIOR


def predict_operations(operand: Operand, token: Token, readings: list[Instruction]) -> dict[str, float]:
    """Return the probability that the text orders each operation on `token`, given the grammar's `readings`."""
    return compute_probabilities(_load_weights(token.cue), token.cue, extract_features(operand, token, readings))


def rescore_readings(
    operand: Operand, token: Token, readings: list[Instruction], build_reading: Callable[[str], Instruction | None]
) -> list[Instruction]:
    """Return `readings` with the classifier's confidences, and with each probable operation that they lack.

    `build_reading` returns the instruction for an operation type, or None if `token` cannot have that operation.
    The scope of a negation or an example is never overruled, and an active reading is at least doubtful.
    Where the grammar has evidence against a reading, such as a descriptive mood, none becomes more than doubtful.
    """
    if _is_plain_order(operand, readings):
        return readings
    modality = operand.get_modality()
    if modality not in ACTIVE_MODALITIES or any(
        item.modality not in ACTIVE_MODALITIES and item.modality != MENTIONED for item in readings
    ):
        return readings
    probabilities = predict_operations(operand, token, readings)
    is_contested = any(has_counterevidence(item.evidence.cues) for item in readings)
    rescored = []
    for operation, probability in probabilities.items():
        candidates = [item for item in readings if item.operation.type == operation]
        if any(item.modality != MENTIONED for item in candidates):
            if is_contested and not any(item.is_certain for item in candidates):
                probability = min(probability, _CONTESTED_CONFIDENCE)
            rescored += [_set_probability(item, probability) for item in candidates if item.modality != MENTIONED]
        elif probability < (CERTAINTY_THRESHOLD if is_contested else MIN_POSSIBLE_PROBABILITY):
            rescored += candidates
        elif reading := candidates[0] if candidates else build_reading(operation):
            is_rejected = is_contested or has_counterevidence(reading.evidence.cues)
            confidence = min(probability, _CONTESTED_CONFIDENCE) if is_rejected else probability
            rescored.append(_activate_reading(reading, confidence, modality))
    return list(map(_discount_implied_write, rescored))


def _discount_implied_write(reading: Instruction) -> Instruction:
    """Return `reading`, with the feature `implied_write` if only the classifier makes it a certain write."""
    is_implied = reading.operation.type == OperationType.WRITE and CLASSIFIER_CUE in reading.evidence.cues
    return add_late_feature(reading, "implied_write") if is_implied and reading.is_certain else reading


def _is_plain_order(operand: Operand, readings: list[Instruction]) -> bool:
    """Return True for "Write X" and "Then run X": the operand follows the verb that opens its sentence."""
    clause = operand.clause
    if clause is None or operand.group.first != clause.index + 1:
        return False
    is_opening = collect_cues(operand.sentence[: clause.index]) <= {"filler", "always", COMMA}
    return is_opening and any(item.is_certain and item.evidence.cues[:1] == ("verb_frame",) for item in readings)


def _set_probability(reading: Instruction, probability: float) -> Instruction:
    rescored = reading.replace_evidence(confidence=round_confidence(probability))
    is_overruled = rescored.is_certain != reading.is_certain
    return rescored.replace_evidence(cues=(*reading.evidence.cues, CLASSIFIER_CUE)) if is_overruled else rescored


def _activate_reading(reading: Instruction, probability: float, modality: Modality) -> Instruction:
    """Return `reading`, which the grammar rejects, as an instruction that no verb states. Such a read is optional."""
    evidence = reading.evidence._replace(
        is_stated=False, confidence=round_confidence(probability), cues=(*reading.evidence.cues, CLASSIFIER_CUE)
    )
    is_read = reading.operation.type == OperationType.READ
    return reading._replace(modality=CONDITIONAL if is_read else modality, evidence=evidence)
