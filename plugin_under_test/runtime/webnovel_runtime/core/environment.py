"""The libraries that the runtime needs, and the private Python environment that can supply them."""

import os
import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
lazy import ctypes

from webnovel_runtime.core.plugin_paths import get_plugin_root

REQUIRED_LIBRARIES = ("jsonschema_rs", "charset_normalizer", "markdown_it", "rjieba")
MIN_PYTHON_VERSION = (3, 15)


def find_missing_libraries() -> list[str]:
    return [name for name in REQUIRED_LIBRARIES if PathFinder.find_spec(name) is None]


def get_data_directory() -> Path:
    """Return the per-user data directory. It is outside the plugin, so it survives plugin updates."""
    if override := os.environ.get("WEBNOVEL_DATA_DIR"):
        return Path(override)
    if sys.platform == "win32":
        data = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    elif sys.platform == "darwin":
        data = Path.home() / "Library/Application Support"
    else:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return data / "webnovel"


def get_venv_directory() -> Path:
    return get_data_directory() / "venv"


def redirect_bytecode_cache() -> bool:
    """Set `sys.pycache_prefix` inside the data directory. Return False if it cannot be created."""
    cache = get_data_directory() / "bytecode"
    try:
        cache.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    sys.pycache_prefix = str(cache)
    return True


def get_venv_python() -> Path:
    return get_venv_directory() / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def is_in_private_environment() -> bool:
    return os.path.realpath(sys.prefix) == os.path.realpath(get_venv_directory())


def has_supported_private_environment() -> bool:
    """Return whether the private environment has an interpreter, and was created by `MIN_PYTHON_VERSION` or later."""
    config_path = get_venv_directory() / "pyvenv.cfg"
    if not (config_path.is_file() and get_venv_python().is_file()):
        return False
    version = re.search(rb"(?m)^version\w* *= *(\d+)\.(\d+)", config_path.read_bytes())
    return version is not None and (int(version[1]), int(version[2])) >= MIN_PYTHON_VERSION


def format_setup_command() -> str:
    # `setup` rewrites the private interpreter, which Windows forbids while that interpreter is running.
    python = vars(sys)["_base_executable"] if is_in_private_environment() else sys.executable
    return f'"{python}" "{get_plugin_root() / "scripts" / "webnovel.py"}" setup'


def restart_in_utf8_mode() -> None:
    """Re-execute with `-X utf8`. The host and git encode file names as UTF-8, even under a GBK locale."""
    # The C library decoded the command line, and Python's own codec cannot always undo that.
    encode = ctypes.pythonapi.Py_EncodeLocale
    encode.restype, encode.argtypes = ctypes.c_char_p, (ctypes.c_wchar_p, ctypes.c_void_p)
    os.execv(
        sys.executable, [sys.executable, "-X", "utf8", *(encode(argument, None) for argument in sys.orig_argv[1:])]
    )
