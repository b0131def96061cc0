import pytest

from gpulint.files.source import Source
from gpulint.formats.pages.syntax import parse

WANTED = "```sh\npip install torch\n```\n"
STARTS = {
    "prose and a fence": "# A\n\ntext\n\n```py\nx = 1\n\ny = 2\n```\n\n",
    "a fence that is still open": "text\n\n````\n\ninside\n\n",
    "a fence of tildes that is still open": "~~~\n\ninside\n\n",
    "a fence in a list": "1. one\n\n   ```\n   a\n\n   ```\n\ntext\n\n",
    "an indented end": "```\na\n  ```\n\ntext\n\n",
    "a comment that is still open": "<!--\n\ntext\n\n",
}


@pytest.mark.parametrize("start", STARTS)
def test_a_block_reads_the_same_when_the_page_around_it_is_cut_off(start):
    source = Source("README.md", f"{STARTS[start]}{WANTED}\nmore\n\n```\nlast\n```\n".encode())
    at = source.text.index("install")
    whole, cut = (
        [block for block in blocks if block.span.start <= at < block.span.end]
        for blocks in (parse(source), parse(source, [at]))
    )
    assert cut == whole


def test_blocks_far_from_what_is_wanted_are_not_parsed():
    source = Source("README.md", f"{STARTS['prose and a fence']}{WANTED}\n```\nlast\n```\n".encode())
    assert [block.language for block in parse(source, [source.text.index("install")])] == ["sh"]
