"""Files that would let one trial's world change another's."""

import functools
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# Where Linux lists the files that a process has open.
DESCRIPTORS = Path("/proc/self/fd")


def holds_something_open() -> bool:
    """Whether it reads from a file or a connection, whose position a copy of the process would share."""
    return any(stat.S_ISREG(mode) or stat.S_ISSOCK(mode) for mode, _ in _readable_files())


def holds_a_file_to_change() -> bool:
    """Whether it has a file open to read and write, as a database does."""
    return any(stat.S_ISREG(mode) and is_writable for mode, is_writable in _readable_files())


def _readable_files() -> Iterator[tuple[int, bool]]:
    """The mode of each, and whether it is open for writing too. A log is only written, and is left out."""
    for link in DESCRIPTORS.glob("*"):
        # The listing's own descriptor has been closed by now.
        with suppress(OSError):
            access = link.lstat().st_mode
            # One that can be inherited was opened by whoever started this process.
            if access & stat.S_IRUSR and not os.get_inheritable(int(link.name)):
                yield link.stat().st_mode, bool(access & stat.S_IWUSR)


class SharedFiles:
    """Notices a world that keeps its state in a file which the trials beside it use too."""

    def __init__(self) -> None:
        self.first: Path | None = None
        self._temporary: list[Path] = []

    @contextmanager
    def watching(self) -> Iterator[None]:
        _add_hook()
        _watchers.append(self)
        try:
            yield
        finally:
            _watchers.remove(self)

    def see(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("tempfile.mkdtemp", "tempfile.mkstemp"):
            self._temporary.append(_path_of(arguments[0]))
        elif event == "sqlite3.connect" and _is_a_database_to_change(os.fsdecode(arguments[0])):
            self._note(_path_of(os.fsdecode(arguments[0]).removeprefix("file:")))
        elif event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            path = _path_of(arguments[0])
            # Libraries keep their caches elsewhere, and a log holds no state.
            is_state = "__pycache__" not in path.parts and path.suffix != ".log" and not path.is_dir()
            if is_state and path.is_relative_to(Path.cwd()):
                self._note(path)

    def _note(self, path: Path) -> None:
        if self.first is None and not any(path.is_relative_to(own) for own in self._temporary):
            self.first = path


_watchers: list[SharedFiles] = []


@functools.cache
def _add_hook() -> None:
    """A hook can never be removed, so there is one for all worlds."""

    def tell_watchers(event: str, arguments: tuple[Any, ...]) -> None:
        for watcher in _watchers:
            watcher.see(event, arguments)

    sys.addaudithook(tell_watchers)


def _is_a_database_to_change(name: str) -> bool:
    return name != "" and not any(mark in name for mark in (":memory:", "mode=memory", "mode=ro"))


def _path_of(name: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(name)))
