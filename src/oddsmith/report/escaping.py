"""Users' text stays text."""


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
