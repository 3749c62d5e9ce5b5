"""Copies the licence of each library that a wheel holds, whether bundled, linked statically or made of headers."""

import argparse
import json
import shutil
from importlib import metadata
from pathlib import Path

# Each library, and the conda package that has its licence.
PACKAGES = {
    "boost": "libboost-headers",
    "cli11": "cli11",
    "cuda-runtime": "cuda-cudart-static_linux-64",
    "date": "howardhinnant_date",
    "eigen": "eigen",
    "expat": "expat",
    "fast_float": "fast_float",
    "fmt": "fmt",
    "nlohmann_json": "nlohmann_json",
    "rapidjson": "rapidjson",
    "sleef": "sleef",
    "spdlog": "spdlog",
    "udunits": "udunits2",
    "zlib": "zlib",
}


def unpacked(toolchain: Path, package: str) -> Path:
    """The package's folder in micromamba's cache, since an environment gets no copy of its licences."""
    records = (json.loads(file.read_text()) for file in (toolchain / "conda-meta").glob(f"{package}-*.json"))
    return next(Path(record["link"]["source"]) for record in records if record["name"] == package)


def opening_comment(header: Path) -> str:
    comment, end, _ = header.read_text().partition("*/")
    return comment + end + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchain", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    toolchain: Path = options.toolchain

    for library, package in PACKAGES.items():
        shutil.copytree(unpacked(toolchain, package) / "info/licenses", options.output / library)

    nanobind = metadata.distribution("nanobind")
    # libgomp and libstdc++ are under the GPL with an exception, and their packages hold only the exception.
    gpl = unpacked(toolchain, "binutils_impl_linux-64") / "info/licenses/COPYING3"
    texts = {
        "gcc-runtime": (toolchain / "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION").read_text() + gpl.read_text(),
        "nanobind": nanobind.read_text("licenses/LICENSE"),
        "random123": opening_comment(toolchain / "include/Random123/philox.h"),
        "robin_map": opening_comment(Path(str(nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h")))),
    }
    for library, text in texts.items():
        if text is None or "Copyright" not in text:
            raise SystemExit(f"The licence of {library} is not where {__file__} looks for it.")
        (options.output / library).mkdir()
        (options.output / library / "LICENSE").write_text(text)


if __name__ == "__main__":
    main()
