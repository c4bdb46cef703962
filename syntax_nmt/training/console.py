"""What a person sees of a run: a few lines and one bar. All else goes to the log."""

import logging
import sys
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress

from tqdm import tqdm

from syntax_nmt.training.workspace import Workspace

logger = logging.getLogger(__name__)


class Console(logging.Handler):
    """As a handler, it shows the project's warnings."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(logging.WARNING)
        self.addFilter(logging.Filter("syntax_nmt"))
        self._workspace, self._stream = workspace, sys.stderr
        self._bar = tqdm(
            desc="Starting",
            total=workspace.budget,
            file=self._stream,
            bar_format="{desc} |{bar}| {unit} left",
            unit=_clock(workspace.left),
            dynamic_ncols=True,
            leave=False,
            disable=None,
        )

    def say(self, text: str, quiet: bool = False) -> None:
        """A line with its time. Those after the first are indented."""
        first, _, rest = text.partition("\n")
        lines = f"{_clock(self._workspace.spent):>6}  {first}\n{textwrap.indent(rest, ' ' * 8)}"
        with tqdm.external_write_mode(file=self._stream):
            print(lines.rstrip(), file=self._stream, flush=True)
        if not quiet:
            logger.info("%s", text)

    def begin(self, phase: str) -> None:
        self._bar.set_description_str(phase)
        logger.info("%s", phase)
        if self._bar.disable:
            self.say(f"{phase} ({_clock(self._workspace.left)} left)", quiet=True)

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage(), quiet=True)

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Meanwhile the libraries' own lines and bars go to the log."""
        root, done = logging.getLogger(), threading.Event()
        before = root.handlers, root.level
        log = self._workspace.log.open("a", encoding="utf-8", buffering=1)
        to_log = logging.StreamHandler(log)
        to_log.setFormatter(logging.Formatter("%(asctime)s | %(name)s | %(message)s"))
        root.handlers = [to_log, self]
        root.setLevel(logging.INFO)
        ticker = threading.Thread(target=self._tick, args=(done,), daemon=True)
        ticker.start()
        try:
            with redirect_stdout(log), redirect_stderr(log):
                yield
        finally:
            done.set()
            ticker.join()
            self._bar.close()
            root.handlers = before[0]
            root.setLevel(before[1])
            with suppress(OSError):  # a full disk has its own message
                log.close()

    def _tick(self, done: threading.Event) -> None:
        while not (self._bar.disable or done.wait(0.5)):
            self._bar.n = min(self._workspace.spent, self._workspace.budget)
            self._bar.unit = _clock(self._workspace.left)
            self._bar.refresh()


def _clock(seconds: float) -> str:
    return tqdm.format_interval(max(seconds, 0))
