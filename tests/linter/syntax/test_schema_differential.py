"""The linter's validation, by jsonschema-rs, must give the same results as jsonschema."""

import copy
import json
import random

import jsonschema
import pytest
import yaml

import packlint_schemas
from packlint.syntax.json_schema import validate_against_schema
from support.repository import REPOSITORY

REPLACEMENTS = [
    None,
    True,
    0,
    -1,
    1.5,
    "",
    "x",
    "./a",
    "两 词",
    "a:b",
    "https://example.com",
    [],
    ["x"],
    {},
    {"x": 1},
]


def iter_slots(value):
    """Yield each `(container, key)` pair under `value`."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from iter_slots(value[key])


def mutate_document(document, generator):
    mutant = copy.deepcopy(document)
    container, key = generator.choice(list(iter_slots(mutant)))
    if generator.random() < 0.3:
        del container[key]
    else:
        container[key] = generator.choice(REPLACEMENTS)
    return mutant


@pytest.mark.parametrize(
    ("schema_name", "path"),
    [
        ("contract", "examples/release-notes/packlint.yaml"),
        ("loading-map", "examples/release-notes/loading-map.yaml"),
        ("plugin", "plugin_under_test/.claude-plugin/plugin.json"),
        ("hooks", "plugin_under_test/hooks/hooks.json"),
    ],
)
def test_both_validators_agree_on_mutated_documents(schema_name, path):
    document = yaml.safe_load((REPOSITORY / path).read_text())
    reference = jsonschema.Draft202012Validator(packlint_schemas.load_json(f"{schema_name}.schema"))
    generator = random.Random(0)
    results = set()
    for mutant in [document, *(mutate_document(document, generator) for _ in range(150))]:
        is_valid = reference.is_valid(mutant)
        assert (not validate_against_schema(mutant, schema_name)) == is_valid, json.dumps(mutant)
        results.add(is_valid)
    assert results == {True, False}
