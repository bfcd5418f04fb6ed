import re

from tests.support.cli import ROOT


def example(page, language, holding=""):
    """The first code block on a page of the manual that holds some text."""
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return next(block for block in blocks if holding in block)
