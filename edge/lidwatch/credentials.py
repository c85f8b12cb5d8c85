"""Whether text from the config can serve as an SSH key or a Wi-Fi password."""

import base64
import re


def is_ssh_public_key(line: str) -> bool:
    """One whole key, as in a .pub file. A key that was cut short in copying would lock its owner out."""
    words = line.split()
    if len(words) < 2 or not line.strip().isprintable():
        return False
    try:
        rest = base64.b64decode(words[1], validate=True)
    except ValueError:
        return False
    fields = []
    while rest:
        end = 4 + int.from_bytes(rest[:4])
        if end > len(rest):
            return False
        fields.append(rest[4:end])
        rest = rest[end:]
    return len(fields) >= 2 and fields[0] == words[0].encode()


def is_wifi_password(text: str) -> bool:
    raw_key = re.fullmatch("[0-9a-fA-F]{64}", text)
    return bool(raw_key) or (text.isprintable() and 8 <= len(text.encode()) <= 63)
