"""Parent-set score files."""

import os


def is_score_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and str(source).lower().endswith((".jkl", ".jkl.gz"))
