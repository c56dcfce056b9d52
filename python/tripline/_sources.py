"""Tells the user's own source files from installed ones, to hash them and to point into them."""

import ast
import functools
import hashlib
import itertools
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path

PACKAGE = Path(__file__).parent


def hash_of_own_code(also: Iterable[str] = ()) -> str:
    """A hash of the user's modules that are loaded or may yet be, and of those named in `also`, wherever they lie."""
    named = set(also)
    to_read = []
    for name, module in list(sys.modules.items()):
        # Not `getattr`, which a lazy module answers by importing.
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (name in named or _is_own(file)):
            to_read.append(Path(file).absolute())
    digests: dict[Path, bytes] = {}
    while to_read:
        path = to_read.pop()
        if path not in digests and path.is_file():
            # A checkout may have either line end.
            source = path.read_bytes().replace(b"\r\n", b"\n")
            digests[path] = hashlib.sha256(source).digest()
            to_read.extend(file for file in _files_imported_by(path, source) if _is_own(str(file)))
    return hashlib.sha256(b"".join(sorted(set(digests.values())))).hexdigest()[:16]


def _files_imported_by(path: Path, source: bytes) -> Iterator[Path]:
    """Where the modules that a file imports may lie. An import inside a function has not happened yet."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return
    search_path = [Path(folder).absolute() for folder in sys.path]
    for node in nodes:
        if isinstance(node, ast.Import):
            folders = search_path
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            folders = list(path.parents)[node.level - 1 : node.level] if node.level else search_path
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        else:
            continue
        for folder, name in itertools.product(folders, names):
            for part in name.split("."):
                yield folder / f"{part}.py"
                folder /= part
                yield folder / "__init__.py"


def describe_error(error: Exception) -> str:
    """The error, with the last place that it passed in the user's own code."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if _is_own(frame.filename)]
    installed = [frame for frame in frames if not Path(frame.filename).is_relative_to(PACKAGE)]
    if not installed:
        return str(error) or text
    frame = (own or installed)[-1]
    return f"{text} ({from_here(frame.filename)}:{frame.lineno}, in {frame.name})"


def from_here(file: str) -> str:
    """A path from the working folder. Of a file elsewhere only the name is kept, since reports are shared."""
    path = Path(file).absolute()
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name


def _is_own(file: str) -> bool:
    if file.startswith("<") or "site-packages" in file or "dist-packages" in file:
        return False
    return not any(Path(file).is_relative_to(folder) for folder in _other_folders())


@functools.cache
def _other_folders() -> list[Path]:
    paths = sysconfig.get_paths()
    return [PACKAGE, Path(paths["stdlib"]), Path(paths["platstdlib"]), Path(paths["scripts"])]
