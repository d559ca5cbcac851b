"""Standard streams on which a failed write, to a full disk or a closed pipe, raises nothing."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast


class ForgivingStream:
    """A stream that keeps its first error, so that the command still ends with its own status."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def write(self, text: str) -> int:
        with self._forgiving():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiving():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            # Python flushes the stream once more as it exits, and would report that failure.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving_streams() -> Iterator[ForgivingStream]:
    """Replaces standard output and standard error, and gives the first."""
    with open(os.devnull, "w") as closed:  # Python has None for a stream that the shell closed
        output, errors = (ForgivingStream(each or closed) for each in (sys.stdout, sys.stderr))
        with redirect_stdout(cast(TextIO, output)), redirect_stderr(cast(TextIO, errors)):
            yield output
