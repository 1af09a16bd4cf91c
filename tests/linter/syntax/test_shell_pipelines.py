import pytest

from packlint.syntax.shell import parse_script_tree, parse_syntax_trees


def iter_command_ranges(node):
    if node.type == "command":
        yield node.start_byte, node.end_byte
    for child in node.children:
        yield from iter_command_ranges(child)


@pytest.mark.parametrize("parse", [parse_script_tree, lambda source: parse_syntax_trees(source)[0]])
@pytest.mark.parametrize("gap", ["\n", " # Note\n", "\n\n# Note\n"])
def test_line_after_a_long_pipeline_is_a_separate_command(parse, gap):
    source = f"ps | sort | head -2{gap}cat a \\\n b\nls 2>log\n"
    commands = [source[start:end] for start, end in iter_command_ranges(parse(source))]
    assert commands == ["ps", "sort", "head -2", "cat a \\\n b", "ls"]
