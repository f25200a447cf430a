"""Checks that each folder includes only what its row in docs/architecture.md says that it may use.

A folder may also use whatever those may. The rows are in order, and each may use only earlier ones,
so there can be no circle.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROW = re.compile(r"^\| `((?:src|preload)/[\w/]*)` \|.*\| ([^|]+) \|$", re.MULTILINE)
ROOTS = (Path("src"), Path("preload"))


def read_layers(table: str) -> dict[Path, set[Path]]:
    """For each folder, all that it may use, and itself."""
    layers: dict[Path, set[Path]] = {}
    for folder, uses in ROW.findall(table):
        earlier = {layer.name: layer for layer in layers}
        allowed = {Path(folder)}
        for name in uses.split(", ") if uses != "nothing" else []:
            if name not in earlier:
                sys.exit(f"docs/architecture.md: {folder} may use {name}, which is no earlier row")
            allowed |= layers[earlier[name]]
        layers[Path(folder)] = allowed
    return layers


def layer_of(file: Path, layers: dict[Path, set[Path]]) -> Path | None:
    folders = [folder for folder in file.parents if folder not in ROOTS or folder == file.parent]
    return next((folder for folder in folders if folder in layers), None)


def breaches(file: Path, layers: dict[Path, set[Path]]) -> Iterator[str]:
    own = layer_of(file, layers)
    if own is None:
        yield f"{file}: its folder has no row in docs/architecture.md"
        return
    for name in re.findall(r'^#include ["<](.+)[">]', file.read_text(), re.MULTILINE):
        for place in (file.parent, *ROOTS):
            header = (place / name).resolve()
            if header.is_file():
                other = layer_of(header.relative_to(Path.cwd()), layers)
                if other not in layers[own]:
                    yield f"{file}: {own} may not use {other} ({name})"
                break


def main() -> None:
    layers = read_layers(Path("docs/architecture.md").read_text())
    files = sorted(file for root in ROOTS for file in root.rglob("*.[ch]pp"))
    found = [breach for file in files for breach in breaches(file, layers)]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
