"""Text that is safe to send to a terminal. It imports nothing, so the command line uses it too."""

_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {0x7F: 0x2421}
# Eight-bit controls, marks that reorder text, and halves of surrogate pairs.
_REPLACED = (range(0x80, 0xA0), range(0x202A, 0x202F), range(0x2066, 0x206A), range(0xD800, 0xE000))
_SAFE = _PICTURES | {code: 0xFFFD for codes in _REPLACED for code in codes}


def clean(text: str) -> str:
    """Control characters become visible signs. Markup is a separate matter: never parse the result."""
    return text if text.isprintable() else text.replace("\r\n", "\n").translate(_SAFE)
