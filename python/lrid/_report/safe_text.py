"""Paths, labels and keys stay text wherever they are shown."""

import re

# Control characters, line separators, marks that reorder the text around them, the
# surrogates that stand for undecodable bytes in a path, and the rest of what XML cannot hold.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def for_terminal(text: str) -> str:
    r"""Spell out the characters that a terminal would obey.

    >>> print(for_terminal("a\x1b[31m\nb"))
    a\x1b[31m\nb
    """
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def for_plot(text: str) -> str:
    r"""As `for_terminal`, and keep matplotlib from reading ``$...$`` as a formula.

    >>> print(for_plot("$5 to $9"))
    \$5 to \$9
    """
    return for_terminal(text).replace("$", r"\$")
