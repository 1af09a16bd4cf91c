"""Checks the body of one skill against one red line."""

from support.linting import lint, write_plugin

SKILL = "skills/ship/SKILL.md"


def list_red_line_severities(root, rules, keys, body, files=()):
    """Return the severity of each finding of `rules`, under a red line on `SKILL` that has the YAML `keys`."""
    contract = f"red_lines: [{{id: line, in: [{SKILL}], {keys}}}]"
    issues = lint(write_plugin(root, {"packlint.yaml": contract, SKILL: body, **dict(files)}), *rules)
    assert {issue["code"] for issue in issues} <= set(rules)
    return [issue["severity"] for issue in issues]
