"""Compile the Cython kernels. All other metadata is in pyproject.toml."""

import os
import platform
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
    return cythonize(
        modules,
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        nthreads=processes,
    )


if __name__ == "__main__":
    setup(
        ext_modules=extensions(sorted(SOURCE.rglob("*.pyx"))),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
