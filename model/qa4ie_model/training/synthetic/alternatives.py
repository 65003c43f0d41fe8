"""The `[a|b|c]` alternatives and `{slots}` that templates and name patterns share."""

import re
from random import Random

SLOT = re.compile(r"\{([^{}]*)\}")
_INNERMOST = re.compile(r"\[([^\[\]]*)\]")


def resolve_alternatives(text: str, rng: Random) -> str:
    """Replace each set of alternatives in `text` with a random one."""
    replacement_count = 1
    while replacement_count:
        text, replacement_count = _INNERMOST.subn(lambda match: rng.choice(match[1].split("|")), text)
    return text


def get_first_words(text: str) -> set[str]:
    """Return every word that `text` can begin with."""
    head = text.lstrip().split(" ", 1)[0]
    match = _INNERMOST.search(text)
    if "[" not in head or match is None:
        return {re.split("[<,]", head)[0]}
    before, after = text[: match.start()], text[match.end() :]
    return {word for option in match[1].split("|") for word in get_first_words(before + option + after)}
