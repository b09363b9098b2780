"""The programs that `paper` needs. The Snakefile imports this module, so it stays light."""

import shutil


def find_missing_programs() -> list[str]:
    return [name for name in ("pandoc", "typst") if not shutil.which(name)]
