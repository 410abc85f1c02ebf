"""Compile the Cython kernels. All other metadata is in pyproject.toml."""

import gc
import os
import platform
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path("src")
# Cython's code for memoryviews and functions, which is otherwise compiled into every module that uses it.
UTILITY = "fastbn._runtime.cython_utility"
DIRECTIVES = {
    "auto_pickle": False,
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
    """Wrap each call from Python into a kernel: see _runtime/caught.h. Cython has no option for it.

    This depends on the form of its output, so pyproject.toml allows only the version that was tested.
    """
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


def extension(name: str, source: Path, language: str | None) -> Extension:
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[SOURCE.as_posix()],
        depends=[header.as_posix() for header in SOURCE.rglob("*.h")],
        extra_compile_args=compiler_flags(),
        language=language,
    )


def extensions(sources: list[Path]) -> list[Extension]:
    """The kernels of these files and, last, the module of utilities that they share."""
    gc.set_threshold(100_000)  # Cython otherwise spends a third of its time looking for garbage
    modules = [
        extension(".".join(source.relative_to(SOURCE).with_suffix("").parts), source, "c++")
        for source in sources
    ]
    # Cython writes this file. It fails if given a language, so the suffix says it.
    modules.append(extension(UTILITY, SOURCE.joinpath(*UTILITY.split(".")).with_suffix(".cpp"), None))
    # Only on Linux can Cython's worker processes start without running this script again.
    processes = os.cpu_count() if sys.platform == "linux" else 0
    *kernels, utility = cythonize(
        modules,
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=UTILITY,
        nthreads=processes,
    )
    for kernel in kernels:
        catch_failed_allocations(Path(kernel.sources[0]))
    return [*kernels, utility]


class Build(build_ext):
    """On Linux, the headers that all kernels share are parsed once: that is a quarter of each one's time."""

    def build_extensions(self) -> None:
        if sys.platform == "linux":
            (header := Path(self.build_temp, "common.h")).parent.mkdir(parents=True, exist_ok=True)
            self.copy_file(SOURCE / "fastbn/_runtime/common.h", header)
            folders = [f"-I{folder}" for folder in self.compiler.include_dirs]
            command = [*self.compiler.compiler_so_cxx, *folders, *compiler_flags(), "-x", "c++-header"]
            subprocess.run([*command, "-c", header, "-o", f"{header}.gch"], check=True)
            for module in self.extensions:
                module.extra_compile_args += ["-include", str(header)]
        # The longest first, so that no core is left to finish one alone.
        self.extensions.sort(key=lambda module: -Path(module.sources[0]).stat().st_size)
        super().build_extensions()


if __name__ == "__main__":
    setup(
        ext_modules=extensions(sorted(SOURCE.rglob("*.pyx"))),
        cmdclass={"build_ext": Build},
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
