"""The headings that are found without the Markdown parser."""

from hypothesis import given
from hypothesis import strategies as st

from webnovel_runtime.core.markdown import find_plain_headings
from webnovel_runtime.core.markdown_parser import iter_blocks, render_text


@given(st.sampled_from(["# ", "## ", "### ", "#### ", "#"]), st.text("第1章 \t\u3000\xa0：!-=~|()#*_【】", max_size=8))
def test_plain_heading_equals_the_parsed_heading(marker, text):
    parsed = {index: (level, render_text(inline).strip()) for index, level, inline in iter_blocks(marker + text)}
    assert find_plain_headings([marker + text]).items() <= parsed.items()
