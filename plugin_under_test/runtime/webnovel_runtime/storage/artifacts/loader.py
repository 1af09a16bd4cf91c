"""Loading an artifact and validating it against its JSON schema."""

from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

lazy from jsonschema_rs import Draft202012Validator, ValidationError

from webnovel_runtime.core.errors import WebnovelError
from webnovel_runtime.core.files import read_json, read_record
from webnovel_runtime.core.findings import Finding, create_blocker
from webnovel_runtime.core.json_codec import dump_compact_json
from webnovel_runtime.domain.artifacts import ARTIFACT_PRODUCERS, Artifact
from webnovel_runtime.domain.events import normalize_event_types

SCHEMA_DIRECTORY = Path(__file__).parent / "schemas"
_MAX_REPORTED_VIOLATIONS = 5


def find_schema_violations(name: str, content: Any) -> list[str]:
    """Return a message for each violation by `content` of the schema of the artifact `name`."""
    if isinstance(content, dict):
        wrapper = name.removesuffix("_result")
        if isinstance(content.get(wrapper), dict):
            return [f"内容被包在了“{wrapper}”里，各字段应直接放在最外层"]
        content = normalize_event_types(content)
    schema = read_record(SCHEMA_DIRECTORY / f"{name}.schema.json")
    errors = Draft202012Validator(schema).iter_errors(content)
    return list(dict.fromkeys(_format_violation(error, schema) for error in errors))


def _format_violation(error: ValidationError, schema: Any) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error.instance_path)
    location, keyword = path.removeprefix(".") or "最外层", error.schema_path[-1]
    rule: Any = reduce(getitem, error.schema_path, schema)
    instance: Any = error.instance
    if keyword == "required":
        return f"{location} 缺少 {'、'.join(key for key in rule if key not in instance)}"
    if keyword == "anyOf":
        return f"{location} 缺少 {' 或 '.join(option['required'][0] for option in rule)}"
    expected = "、".join(rule) if isinstance(rule, list) else rule
    expectation = f"应为 {expected}" if keyword in ("type", "enum") else f"不满足 {keyword}={expected}"
    return f"{location} {expectation}，实际是 {dump_compact_json(instance)[:40]}"


def load_artifact(name: str, path: Path) -> Artifact | Finding:
    repair, impact = f"让 {ARTIFACT_PRODUCERS[name]} 重新生成 {path.name}。", "本章无法定稿。"
    if not path.is_file():
        return create_blocker("artifact.missing_artifact", f"缺少 {path.name}。", repair, path=str(path), impact=impact)
    try:
        content = read_json(path)
        violations = find_schema_violations(name, content)
    except WebnovelError as error:
        return create_blocker("artifact.schema_error", error.message, repair, path=str(path), impact=impact)
    if violations:
        message = f"{path.name} 格式不对：{'；'.join(violations[:_MAX_REPORTED_VIOLATIONS])}。"
        return create_blocker("artifact.schema_error", message, repair, path=str(path), impact=impact)
    return Artifact(name, path, content)
