"""Checks that includes point down the tables of docs/architecture.md."""

import argparse
import re
import sys
from pathlib import Path

# From the top down. Folders on one line know nothing of each other.
LAYERS = [
    ["tests"],
    ["apps", "bench"],
    ["engine/study"],
    ["engine/report"],
    ["engine/results"],
    ["engine/cluster"],
    ["engine/run"],
    ["engine/search", "engine/finish"],
    ["engine/forms"],
    ["engine/fit"],
    ["engine/knowledge"],
    ["engine/config"],
    ["engine/data"],
    ["engine/formula"],
    ["engine/support"],
    ["operators", "solver"],
    ["kernels"],
]
DEPTHS = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
INCLUDE = re.compile(r'\s*#\s*include\s*"(.*)"')


def folder_of(path: str) -> str | None:
    return next((folder for folder in DEPTHS if path.startswith(folder + "/")), None)


def faults_of(file: Path) -> list[str]:
    own = folder_of(file.as_posix())
    if own is None:
        return [f"{file}: it is in none of the layers. Move it, or add its folder to scripts/lib/check_layout.py."]
    faults = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        if include is None:
            continue
        # The public headers are included by their installed names.
        other = "apps" if include[1].startswith("gpsr/") else folder_of(include[1])
        if other is None or ".." in include[1]:
            faults.append(f"{file}:{number}: write the path of {include[1]} from the repository's root.")
        elif other != own and DEPTHS[other] <= DEPTHS[own]:
            faults.append(f"{file}:{number}: {own}/ may not include {include[1]}, since {other}/ is not below it.")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="relative to the repository's root")
    faults = [fault for file in parser.parse_args().files for fault in faults_of(file)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
