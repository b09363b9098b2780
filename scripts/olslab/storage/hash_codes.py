"""Short hash codes that are stored in users' files: of editions, entries and answer files."""

import hashlib
import json

HASH_CODE_ALPHABET = "BCDFGHJKMNPQRSTVWXZ"  # no spreadsheet parses these as a number or a date
HASH_CODE_LENGTH = 6


def compute_hash_code(*values: object) -> str:
    """Hash the JSON of `values`. The order of a dict's keys matters, and 1 differs from 1.0."""
    digest = hashlib.sha256(json.dumps(values).encode()).digest()
    return "".join(
        HASH_CODE_ALPHABET[byte % len(HASH_CODE_ALPHABET)] for byte in digest[:HASH_CODE_LENGTH]
    )
