"""The user's signing key. It is made once, and a damaged one is never replaced."""

import json
import os
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from pathlib import Path

from nacl import bindings as sodium  # `nacl.signing` would add three modules to every command
from nacl.exceptions import CryptoError

from team.errors import Refused
from team.store.files import read_json, write_atomic
from team.store.paths import key_folder

# RFC 8410: an Ed25519 key in DER is a fixed header and its 32 bytes.
_PKCS8_HEADER = bytes.fromhex("302e020100300506032b657004220420")
_SPKI_HEADER = bytes.fromhex("302a300506032b6570032100")
_PEM_BEGIN, _PEM_END = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"


class DamagedKey(Refused):
    def __init__(self, cause: str) -> None:
        repair = "restore it from a backup, or move it aside and run `team approve` in each project"
        super().__init__("key", f"the signing key {path()} can't be read ({cause}): {repair}")


class Key:
    def __init__(self, seed: bytes) -> None:
        self._public, self._private = sodium.crypto_sign_seed_keypair(seed)
        self.fingerprint = sha256(_SPKI_HEADER + self._public)[:12]

    def sign(self, message: bytes) -> str:
        return sodium.crypto_sign(message, self._private)[: sodium.crypto_sign_BYTES].hex()

    def has_signed(self, message: bytes, signature: str) -> bool:
        try:
            signed = sodium.crypto_sign_open(bytes.fromhex(signature) + message, self._public)
        except (CryptoError, ValueError):
            return False
        return signed == message  # a signature of the wrong length would vouch for other bytes


def sha256(data: bytes) -> str:
    return sodium.crypto_hash_sha256(data).hex()


def path() -> Path:
    return key_folder() / "key.json"


def read() -> Key | None:
    """None if no key was made yet."""
    try:
        stored = read_json(path())
        body = stored["private"].strip().removeprefix(_PEM_BEGIN).removesuffix(_PEM_END)
        der = a2b_base64(body)
        if (stored["format"], stored["algorithm"], der[:-32]) == (1, "ed25519", _PKCS8_HEADER):
            return Key(der[-32:])
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DamagedKey(str(error.strerror)) from None
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise DamagedKey("it holds no Ed25519 key")


def read_or_make() -> Key:
    if key := read():
        return key
    body = b2a_base64(_PKCS8_HEADER + os.urandom(32)).decode()
    stored = {"format": 1, "algorithm": "ed25519", "private": f"{_PEM_BEGIN}\n{body}{_PEM_END}\n"}
    with suppress(FileExistsError):  # another project's first approval was quicker
        write_atomic(path(), json.dumps(stored, indent=2) + "\n", replace=False)
    if key := read():
        return key
    raise DamagedKey("it is a link to nothing")
