"""`python -m tripline.serve FILE NAME` serves the layer function, or the `Target`, of that name in that file."""

import argparse
import importlib
import sys
from pathlib import Path

from ._layer import serve_layer
from ._target import Target
from ._wire import wire


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tripline.serve", description=__doc__)
    parser.add_argument("file", help="a Python file, or the name of a module")
    parser.add_argument("name", help="a layer function or a Target in it")
    parser.add_argument("--outline", help=argparse.SUPPRESS)
    options = parser.parse_args()

    # Before the import, which may print.
    wire()
    module = importlib.import_module(_module_name(options.file))
    served = getattr(module, options.name, None)
    if isinstance(served, Target):
        if options.outline not in (None, served.outline()):
            sys.exit(f"The test's {options.name} differs from the file's; add its parts and cases at the top level.")
        served.serve()
    elif callable(served):
        serve_layer(served)
    else:
        sys.exit(f"{options.file} has no layer function or Target named {options.name}; define it at the top level.")


def _module_name(file: str) -> str:
    """The name under which the file is imported, once the folder above its package is on the path."""
    if not file.endswith(".py"):
        return file
    path = Path(file).absolute()
    if not path.is_file():
        sys.exit(f"There is no file {file}; the command runs in tripline's working folder.")
    names = [path.stem]
    folder = path.parent
    while (folder / "__init__.py").is_file():
        names.insert(0, folder.name)
        folder = folder.parent
    sys.path.insert(0, str(folder))
    return ".".join(names)


if __name__ == "__main__":
    main()
