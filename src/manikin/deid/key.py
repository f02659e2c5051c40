"""The secret from which every pseudonym, surrogate and date shift follows."""

import base64
import hmac
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from manikin.runtime.errors import ManikinError

FEWEST_BYTES, MOST_BYTES = 16, 4096
_PSEUDONYM_LENGTH = 11  # characters after the first, of five bits each
_SPELLING = re.compile(r"[\W_]+")
_LONG_NUMBER = 6


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @classmethod
    def fresh(cls) -> "Key":
        return cls(secrets.token_hex(32).encode())

    @classmethod
    def read(cls, path: Path) -> "Key":
        """Any file will do. Space at its ends is ignored, since editors add a line ending."""
        try:
            with path.open("rb") as file:
                secret = file.read(MOST_BYTES + 1).strip()
        except OSError as error:
            raise ManikinError(f"Cannot read {path}: {error.strerror}. Check the name.") from None
        if not FEWEST_BYTES <= len(secret) <= MOST_BYTES:
            raise ManikinError(
                f"A key file holds {FEWEST_BYTES} to {MOST_BYTES:,} bytes, and {path} does not. "
                "Name a file that does not exist yet, and a key is made there."
            )
        return cls(secret)

    def write(self, path: Path) -> None:
        path.touch(mode=0o600, exist_ok=False)
        path.write_bytes(self.secret + b"\n")

    def digest(self, *parts: str) -> bytes:
        """32 bytes that only the key's holder can predict. The first part names the purpose."""
        return hmac.digest(self.secret, "\0".join(parts).encode(errors="replace"), "sha256")

    def number(self, *parts: str) -> int:
        return int.from_bytes(self.digest(*parts)[:16])

    def pseudonym(self, number: str) -> str:
        """The same for a record number wherever it stands, and however it is spaced."""
        code = base64.b32encode(self.digest("pseudonym", plain_number(number))[:10]).decode()
        return "Z" + code[:_PSEUDONYM_LENGTH]


def plain_number(number: str) -> str:
    """Without what differs between a table, a note and a header: case, gaps and leading zeros."""
    text = number.strip().casefold().removesuffix(".0")
    bare = _SPELLING.sub("", text)
    # In a short number the gaps matter: 1-11 is not 11-1.
    text = bare if len(bare) >= _LONG_NUMBER else _SPELLING.sub("-", text)
    return text.lstrip("0") or "0" if text.isdigit() else text
