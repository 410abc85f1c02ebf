"""Compile the Cython kernels. All other metadata is in pyproject.toml."""

import os
import platform
import re
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("src")
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


def compiler_flags() -> list[str]:
    """No fused multiply-add, so that every platform rounds alike; POPCNT, which NumPy also needs."""
    if sys.platform == "win32":
        return ["/O2", "/fp:precise", "/std:c++17"]
    flags = ["-O3", "-g0", "-std=c++17", "-ffp-contract=off", "-fno-math-errno"]
    if platform.machine() == "x86_64" and sysconfig.get_platform().startswith("linux"):
        flags.append("-mpopcnt")
    return flags


def catch_failed_allocations(generated: Path) -> None:
    """Wrap each call from Python into a kernel: see _runtime/caught.h. Cython has no option for it."""
    text, header = generated.read_text("utf-8"), '#include "fastbn/_runtime/caught.h"'
    if header not in text:
        text, calls = re.subn(
            r"(?m)^( +__pyx_r = )(__pyx_pf_\w+\(.*\));$", r"\1fbn_caught([&] { return \2; });", text
        )
        if not calls and "__pyx_pf_" in text:
            raise RuntimeError(f"This version of Cython calls the kernels of {generated} in an unknown way.")
        generated.write_text(
            text.replace('#include "Python.h"', f'#include "Python.h"\n{header}', 1), "utf-8"
        )


def extensions(sources: list[Path]) -> list[Extension]:
    modules = [
        Extension(
            ".".join(source.relative_to(SOURCE).with_suffix("").parts),
            [source.as_posix()],
            include_dirs=[SOURCE.as_posix()],
            depends=[header.as_posix() for header in SOURCE.rglob("*.h")],
            extra_compile_args=compiler_flags(),
            language="c++",
        )
        for source in sources
    ]
    # Only on Linux can Cython's worker processes start without running this script again.
    processes = os.cpu_count() if sys.platform == "linux" else 0
    modules = cythonize(
        modules,
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        nthreads=processes,
    )
    for module in modules:
        catch_failed_allocations(Path(module.sources[0]))
    return modules


if __name__ == "__main__":
    setup(
        ext_modules=extensions(sorted(SOURCE.rglob("*.pyx"))),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
