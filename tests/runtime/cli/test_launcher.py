"""The launcher, from a copy of the plugin directory, on a Python with no third-party libraries."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

from support.books import run_webnovel
from webnovel_runtime.core import environment
from webnovel_runtime.core.plugin_paths import get_plugin_root


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return Path(
        shutil.copytree(get_plugin_root(), tmp_path / "插件 目录", ignore=shutil.ignore_patterns("__pycache__"))
    )


def run_without_site_packages(plugin, *arguments):
    command = [sys.executable, "-S", plugin / "scripts/webnovel.py", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")


def test_without_libraries_status_works_and_the_rest_names_the_setup_command(plugin, novel):
    before = sorted(plugin.rglob("*"))
    assert run_without_site_packages(plugin, "--project-root", novel.root, "project-status").returncode == 0
    for command in ("preflight", "doctor", "placeholder-scan"):
        process = run_without_site_packages(plugin, "--project-root", novel.root, command)
        assert process.returncode == 1
        assert f'"{plugin / "scripts" / "webnovel.py"}" setup' in process.stdout + process.stderr
        assert "Traceback" not in process.stderr
    assert sorted(plugin.rglob("*")) == before


def test_the_launcher_uses_the_private_environment_once_there_is_one(plugin, novel, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBNOVEL_DATA_DIR", str(tmp_path / "data"))
    private = tmp_path / "data/venv"
    venv.create(private, symlinks=os.name != "nt")
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(private)}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    novel.write_draft(1)
    novel.write_artifacts(1)
    novel.run("review-sheet", "--chapter", 1)
    process = run_without_site_packages(plugin, "--project-root", novel.root, "chapter-commit", "--chapter", 1)
    assert json.loads(process.stdout)["meta"]["status"] == "accepted"


@pytest.mark.parametrize(
    ("command", "forbidden_modules"),
    [
        ("where", {"sqlite3", "subprocess", "charset_normalizer", "webnovel_runtime.cli.commands.init"}),
        ("project-status", {"jsonschema_rs", "charset_normalizer", "subprocess"}),
        ("continuity --chapter 1", {"markdown_it", "rjieba"}),
        ("write-gate --chapter 1 --stage postcommit", {"jsonschema_rs", "urllib.request"}),
    ],
)
def test_a_command_imports_only_what_it_needs(novel, command, forbidden_modules):
    novel.accept_chapter(1)
    program = "import sys; from webnovel_runtime.cli import main; assert main() == 0; print(*sys.modules)"
    arguments = [sys.executable, "-c", program, "--project-root", str(novel.root), *command.split()]
    loaded = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=True).stdout.split()
    assert forbidden_modules.isdisjoint(loaded)


@pytest.fixture
def private_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBNOVEL_DATA_DIR", str(tmp_path / "data"))
    venv.create(tmp_path / "data/venv", symlinks=os.name != "nt")
    return tmp_path / "data/venv"


def downgrade_environment(directory):
    config_path = directory / "pyvenv.cfg"
    config_path.write_text(re.sub(r"(?m)^version = .*", "version = 3.11.7", config_path.read_text()))
    environment.get_venv_python().unlink()
    environment.get_venv_python().write_text("#!/bin/sh\nexit 99\n")
    environment.get_venv_python().chmod(0o755)


@pytest.mark.parametrize("script", ["webnovel.py", "reference_search.py"])
def test_an_older_python_reports_the_version_to_install(script):
    program = "import runpy, sys; sys.version_info = (3, 14, 8); runpy.run_path(sys.argv[1], run_name='__main__')"
    command = [sys.executable, "-c", program, str(get_plugin_root() / "scripts" / script)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (result.returncode, "安装 Python 3.15" in result.stderr) == (1, True)


def test_an_outdated_private_environment_is_not_executed(plugin, novel, private_environment):
    downgrade_environment(private_environment)
    assert run_without_site_packages(plugin, "--project-root", novel.root, "project-status").returncode == 0
    result = run_without_site_packages(plugin, "--project-root", novel.root, "placeholder-scan")
    assert (result.returncode, result.stderr.rstrip().endswith('webnovel.py" setup')) == (1, True)


def test_a_library_missing_from_the_private_environment_is_reported(plugin, novel, private_environment):
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(private_environment)}))
    for name in ("jsonschema_rs", "charset_normalizer", "rjieba"):
        shutil.copytree(Path(find_spec(name).origin).parent, site_packages / name)
    result = run_without_site_packages(plugin, "--project-root", novel.root, "preflight")
    assert (result.returncode, result.stderr) == (1, "")
    assert "缺少运行所需的库：markdown_it。" in result.stdout
    assert 'webnovel.py" setup' in result.stdout
    assert str(private_environment) not in result.stdout.partition("运行一次")[2]


@pytest.mark.parametrize("is_outdated", [True, False])
def test_setup_clears_only_an_outdated_environment(private_environment, monkeypatch, is_outdated):
    def record_command(command, **_):
        commands.append(command)
        return subprocess.CompletedProcess(command, 0)

    commands = []
    if is_outdated:
        downgrade_environment(private_environment)
    monkeypatch.setattr(environment, "find_missing_libraries", lambda: ["markdown_it"])
    monkeypatch.setattr(subprocess, "run", record_command)
    assert run_webnovel("setup").code == 0
    assert ("--clear" in commands[0], "pip" in commands[1]) == (is_outdated, True)
