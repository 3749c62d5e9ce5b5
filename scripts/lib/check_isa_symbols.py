"""Checks that the objects built for AVX2 and AVX-512 share no function with the rest of the program.

The linker keeps one copy of each weak function. If it kept one from such an object, a CPU without that instruction
set would crash in code meant for every CPU. Weak data holds no instructions, and may be shared.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from compilations import read_compilations

# The executor's traced kernels name "baseline" only to be inlined and unrolled.
FOR_EVERY_CPU = ("portable", "baseline")


def shared_functions(built: Path, isa: str) -> list[str]:
    """The weak functions whose names, template arguments included, do not mention the namespace `isa`."""
    listing = subprocess.run(
        ["nm", "--defined-only", "--demangle", str(built)], capture_output=True, text=True, check=True
    )
    symbols = (line.split(maxsplit=2) for line in listing.stdout.splitlines())
    return [name for _, kind, name in symbols if kind == "W" and f"::{isa}::" not in name]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    options = parser.parse_args()

    checked = faults = 0
    for compilation in read_compilations(options.build):
        if compilation.isa is None or compilation.isa in FOR_EVERY_CPU:
            continue
        checked += 1
        for name in shared_functions(compilation.output, compilation.isa):
            faults += 1
            print(f"{compilation.source} ({compilation.isa}) defines {name}", file=sys.stderr)
    if faults:
        print("Move each into `inline namespace GPSR_ISA`, or make it GPSR_INLINE.", file=sys.stderr)
    print(f"{checked} objects for AVX2 or AVX-512 hold {faults} weak functions outside their own namespaces")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
