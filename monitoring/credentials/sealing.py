"""Encrypts the copies of keys that go into parts, which are ConfigMaps.

A node reads only its own parts, which it could not do with Secrets without the right to read them all. The key for
this is in the output's Secret, and so reaches the pods through the kubelet. AES-SIV gives the same bytes for the same
value, so that a new leader rewrites nothing. The padding hides a password's length.
"""

from hashlib import sha512

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.padding import PKCS7

_PADDING = PKCS7(128 * 8)


def seal(sealing_key: bytes, name: str, value: bytes) -> bytes:
    padder = _PADDING.padder()
    return _cipher(sealing_key).encrypt(padder.update(value) + padder.finalize(), [name.encode()])


def unseal(sealing_key: bytes, name: str, sealed: bytes) -> bytes | None:
    """None unless it was sealed with this key, and under this name."""
    unpadder = _PADDING.unpadder()
    try:
        return unpadder.update(_cipher(sealing_key).decrypt(sealed, [name.encode()])) + unpadder.finalize()
    except InvalidTag:
        return None


def _cipher(sealing_key: bytes) -> AESSIV:
    return AESSIV(sha512(sealing_key).digest())
