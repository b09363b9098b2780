"""Seeds and option orders. Distributed worksheets depend on these functions: never change them."""

import hashlib
from collections.abc import Iterable


def derive_student_seed(class_seed: int, student_id: str, attempt: int = 0) -> int:
    """Return the first 31 bits of the SHA-256 of `CLASS_SEED:ATTEMPT:ID`, a valid seed in R."""
    return int.from_bytes(_compute_digest(f"{class_seed}:{attempt}:{student_id}")[:4], "big") >> 1


def derive_part_seed(class_seed: int, part_id: str) -> int:
    """Return the first 48 bits of the SHA-256 of `part:CLASS_SEED:PART`, its class seed."""
    return int.from_bytes(_compute_digest(f"part:{class_seed}:{part_id}")[:6], "big")


def derive_bank_seed(class_seed: int, student_id: str) -> int:
    """Return the first 48 bits of the SHA-256 of `bank:CLASS_SEED:ID`, which orders the banks."""
    return int.from_bytes(_compute_digest(f"bank:{class_seed}:{student_id}")[:6], "big")


def derive_student_token(class_seed: int, student_id: str) -> str:
    """Return the code that only this student's worksheet has. It is as secret as `class_seed`."""
    return _compute_digest(f"token:{class_seed}:{student_id}")[:8].hex()


def shuffle_options(options: Iterable[str], seed: int) -> list[str]:
    """Sort `options` by the SHA-256 of `SEED:OPTION`."""
    return sorted(options, key=lambda option: _compute_digest(f"{seed}:{option}"))


def _compute_digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
