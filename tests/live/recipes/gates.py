"""Reads the gate commands out of the YAML recipes."""

import itertools
import re
import textwrap
from pathlib import Path

RECIPES = Path(__file__).resolve().parents[3] / "docs/recipes"


def gate(recipe: str) -> str:
    """The one literal block (`|`) of a YAML file that runs the plugin."""
    lines = (RECIPES / recipe).read_text().splitlines()
    blocks = []
    for index, line in enumerate(lines):
        if opening := re.fullmatch(r"( *)(run:|-) \|", line):
            deeper = opening[1] + " "
            body = itertools.takewhile(lambda it: not it or it.startswith(deeper), lines[index + 1 :])
            blocks.append(textwrap.dedent("\n".join(body)))
    (block,) = [block for block in blocks if "kubectl rollout-why" in block]
    return block
