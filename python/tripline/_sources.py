"""Tells the user's own source files from installed ones, to hash them and to point into them."""

import functools
import hashlib
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).parent


def hash_of_own_code(also: Iterable[str] = ()) -> str:
    """A hash of every loaded module of the user's, and of the modules named in `also`, wherever they lie."""
    digests = set()
    named = set(also)
    for name, module in list(sys.modules.items()):
        # Not `getattr`, which a lazy module answers by importing.
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (name in named or _is_own(file)) and Path(file).is_file():
            # A checkout may have either line end.
            digests.add(hashlib.sha256(Path(file).read_bytes().replace(b"\r\n", b"\n")).digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:16]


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
