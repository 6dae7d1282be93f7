"""Where the page goes, and how its parts are written."""

import textwrap

from tests.support.paths import ROOT

PAGE = ROOT / "docs" / "papers.md"
PLOTS = PAGE.with_suffix("")


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def picture(name: str, description: str) -> str:
    return f"![{description}]({PLOTS.name}/{name}.svg)"


def section(*blocks: str) -> str:
    """Joins headings, tables, pictures and paragraphs, and wraps the last."""
    return "\n\n".join(
        block
        if block[0] in "#|!"
        else textwrap.fill(block, 100, break_long_words=False, break_on_hyphens=False)
        for block in blocks
    )
