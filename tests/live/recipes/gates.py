"""Reads the commands out of the YAML recipes."""

import itertools
import re
import textwrap
from pathlib import Path

RECIPES = Path(__file__).resolve().parents[3] / "docs/recipes"


def blocks(yaml: str) -> list[str]:
    """The literal blocks (`|`) of a YAML text."""
    lines, found = yaml.splitlines(), []
    for index, line in enumerate(lines):
        if opening := re.fullmatch(r"( *)(\w+:|-) \|", line):
            deeper = opening[1] + " "
            body = itertools.takewhile(lambda it: not it or it.startswith(deeper), lines[index + 1 :])
            found.append(textwrap.dedent("\n".join(body)))
    return found


def command_of(recipe: str) -> list[str]:
    """What a CI runner does for a recipe's step that runs the plugin."""
    if "github" in recipe:
        return [str(Path(__file__).resolve().with_name("action")), recipe]
    (script,) = blocks((RECIPES / recipe).read_text())
    return ["sh", "-e", "-c", script]
