"""The argument parser class and the argument types that commands share."""

import argparse
import json
import re
from typing import NoReturn

from webnovel_runtime.core.errors import UsageError

type Subparsers = argparse._SubParsersAction[CommandParser]


# A pattern of argparse's English messages, and its Chinese template. The first match applies.
_ERROR_TRANSLATIONS = (
    (r"the following arguments are required: (.*)", "缺少 {0}"),
    (r"one of the arguments (.*) is required", "{0} 里要写一个"),
    (r"unrecognized arguments: (.*)", "不认识 {0}"),
    (r"ambiguous option: (.*) could match (.*)", "{0} 分不清是 {1} 里的哪一个"),
    (r"invalid choice: (.*?)(?:, maybe you meant .*)? \(choose from (.*)\)", "不能是 {0}，可以选 {1}"),
    (r"invalid \w+ value: (.*)", "{0} 不是可用的值"),
    (r"expected (\d+) arguments", "后面要跟 {0} 个值"),
    (r"expected .*arguments?", "后面缺少值"),
    (r"not allowed with argument (.*)", "不能和 {0} 一起用"),
    (r"ignored explicit argument (.*)", "后面不能跟 {0}"),
)
_HELP_TRANSLATIONS = frozendict(
    {
        "usage: ": "用法：",
        "positional arguments:": "参数：",
        "options:": "选项：",
        "show this help message and exit": "显示这份说明",
    }
)


def _translate_error(message: str) -> str:
    if argument := re.fullmatch(r"argument (.+?): (.*)", message, re.DOTALL):
        return f"{argument[1]}：{_translate_error(argument[2])}"
    for pattern, template in _ERROR_TRANSLATIONS:
        if match := re.fullmatch(pattern, message, re.DOTALL):
            return template.format(*match.groups())
    return message


class CommandParser(argparse.ArgumentParser):
    def format_help(self, formatter: argparse.HelpFormatter | None = None) -> str:
        text = super().format_help(formatter)
        for english, chinese in _HELP_TRANSLATIONS.items():
            text = text.replace(english, chinese, 1)
        return text

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"命令写得不对（{_translate_error(message)}）。", f"运行 {self.prog} --help 查看用法。")


def parse_positive_int(text: str) -> int:
    """An argument type for chapter numbers, volume numbers and limits."""
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise argparse.ArgumentTypeError(f"需要一个正整数，收到的是“{text}”")
    return int(text)


def parse_non_negative_int(text: str) -> int:
    """Like `parse_positive_int`, where 0 means before the first chapter."""
    return 0 if text == "0" else parse_positive_int(text)


def parse_json_argument(text: str) -> object:
    """An argument type for inline JSON."""
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        raise argparse.ArgumentTypeError("不是合法的 JSON") from None
