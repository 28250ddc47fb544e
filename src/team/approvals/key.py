"""The user's signing key. It is made once, and a damaged one is never replaced."""

import hashlib
import json
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey

from team.errors import Refused
from team.store.files import read_json, write_atomic
from team.store.paths import key_folder

# RFC 8410: an Ed25519 key in DER is a fixed header and its 32 bytes.
_PKCS8_HEADER = bytes.fromhex("302e020100300506032b657004220420")
_SPKI_HEADER = bytes.fromhex("302a300506032b6570032100")
_PEM_BEGIN, _PEM_END = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"


class DamagedKey(Refused):
    """The key's file is there, and can't be used."""

    def __init__(self, cause: str) -> None:
        repair = "restore it from a backup, or move it aside and run `team approve` in each project"
        super().__init__("key", f"the signing key {path()} can't be read ({cause}): {repair}")


class ApprovalKey:
    """The key that signs approvals and verifies them."""

    def __init__(self, private: SigningKey) -> None:
        self._private = private
        public = _SPKI_HEADER + bytes(private.verify_key)
        self.fingerprint = hashlib.sha256(public).hexdigest()[:12]

    def sign(self, message: bytes) -> str:
        return self._private.sign(message).signature.hex()

    def has_signed(self, message: bytes, signature: str) -> bool:
        try:
            self._private.verify_key.verify(message, bytes.fromhex(signature))
        except (CryptoError, ValueError):
            return False
        return True


def path() -> Path:
    return key_folder() / "key.json"


def read() -> ApprovalKey | None:
    """Load the signing key. None if no key was made yet."""
    try:
        stored = read_json(path())
        body = stored["private"].strip().removeprefix(_PEM_BEGIN).removesuffix(_PEM_END)
        der = a2b_base64(body)
        if (stored["format"], stored["algorithm"], der[:-32]) == (1, "ed25519", _PKCS8_HEADER):
            return ApprovalKey(SigningKey(der[-32:]))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DamagedKey(str(error.strerror)) from None
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise DamagedKey("it holds no Ed25519 key")


def read_or_make() -> ApprovalKey:
    if key := read():
        return key
    body = b2a_base64(_PKCS8_HEADER + bytes(SigningKey.generate())).decode()
    stored = {"format": 1, "algorithm": "ed25519", "private": f"{_PEM_BEGIN}\n{body}{_PEM_END}\n"}
    with suppress(FileExistsError):  # another project's first approval was quicker
        write_atomic(path(), json.dumps(stored, indent=2) + "\n", replace=False)
    if key := read():
        return key
    raise DamagedKey("it is a link to nothing")
