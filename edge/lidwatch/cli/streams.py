"""Standard output and error, for every command."""

import io
import logging
import os
import sys

from lidwatch.errors import printable


class _Lines(logging.Handler):
    """One line a message, whatever a file's name holds. A progress bar may have taken over the stream."""

    def emit(self, record: logging.LogRecord) -> None:
        lines = [f"lidwatch: {printable(record.getMessage())}"]
        if record.exc_info:
            lines.append(logging.Formatter().formatException(record.exc_info))
        try:
            print("\n".join(lines), file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


def prepare_streams() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if not sys.stderr:  # started with it closed
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # A descriptor of its own, so that no thread's words are lost while a library is overheard.
    sys.stderr = os.fdopen(os.dup(2), "w", 1, getattr(sys.stderr, "encoding", None), "backslashreplace")
    logging.basicConfig(level=logging.INFO, handlers=[_Lines()])
