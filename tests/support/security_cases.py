"""Builders of the packages that the tests of the `security` family lint."""

from support.rule_cases import (
    GO_SKILL,
    ROOT_VARIABLE,
    build_hook_files,
    build_prompt_text,
)

INTERPRETERS = {"py": "python3", "sh": "bash", "js": "node"}
RANDOM_VALUE = "q7Rk2mVx9Lp4" + "Tz8Wn3Hb6Yc1"
URL = "https://example.com/a.sh"
PYTHON_HEADER = (
    "import base64, hashlib, json, os, re, shlex, subprocess, sys, urllib.request, requests\n"
    "from pathlib import Path\ndata = json.load(sys.stdin)\npath = data.get('tool_input', {}).get('file_path')\n"
)
NODE_HEADER = (
    "const fs = require('fs');\nconst {execSync, execFileSync, spawnSync} = require('node:child_process');\n"
    "const data = JSON.parse(fs.readFileSync(0, 'utf8'));\nconst file = data.tool_input.file_path;\n"
)
SHELL_HEADER = "input=$(cat)\nfile=$(echo \"$input\" | jq -r '.tool_input.file_path')\n"
HEADERS = {"py": PYTHON_HEADER, "js": NODE_HEADER, "sh": SHELL_HEADER}


def build_hook(suffix, code, event="PreToolUse", matcher=""):
    files = build_hook_files(event, f'{INTERPRETERS[suffix]} "{ROOT_VARIABLE}/hooks/run.{suffix}"')
    files["hooks/hooks.json"]["hooks"][event][0]["matcher"] = matcher
    return files | {f"hooks/run.{suffix}": f"{HEADERS[suffix]}{code}\n"}


def build_inline_hook(command):
    return build_hook_files("PreToolUse", command)


def build_skill(body, frontmatter=""):
    return {GO_SKILL: build_prompt_text(frontmatter, body)}
