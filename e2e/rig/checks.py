"""Assertions that show the text when they fail."""

# A whole request is mostly the client's own prompt, and what matters comes last.
SHOWN = 6000


def assert_has(text: str, *parts: str) -> None:
    missing = [part for part in parts if part not in text]
    assert not missing, f"missing {missing} in:\n{text[-SHOWN:]}"


def assert_lacks(text: str, *parts: str) -> None:
    present = [part for part in parts if part in text]
    assert not present, f"unexpected {present} in:\n{text[-SHOWN:]}"
