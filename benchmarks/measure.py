"""Running a command of this environment, and noting what it took."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO


def one_card() -> dict[str, str]:
    """The environment for a command. fairseq would train on every GPU."""
    return {"CUDA_VISIBLE_DEVICES": "0"} | os.environ


@dataclass
class Cost:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    megabytes: float = 0.0  # of the largest process

    def output(self, program: str, *arguments: object) -> list[str]:
        """As `run`, for the lines of standard output alone."""
        with tempfile.TemporaryFile("w+", encoding="utf-8") as stream:
            self.run(program, *arguments, stdout=stream)
            stream.seek(0)
            return [line.removesuffix("\n") for line in stream]

    def run(self, program: str, *arguments: object, stdout: IO[str] | None = None) -> str:
        """Run a command, add what it took, and return what it printed on both streams."""
        command = [Path(sys.executable).with_name(program), *map(str, arguments)]
        with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=stdout or log, stderr=log, env=one_card())
            _, status, usage = os.wait4(child.pid, 0)
            self.seconds += time.perf_counter() - start
            log.seek(0)
            output = log.read()
        if status:
            raise SystemExit(f"{program} failed:\n{output[-2000:]}")
        self.cpu_seconds += usage.ru_utime + usage.ru_stime
        self.megabytes = max(self.megabytes, usage.ru_maxrss / 1024)
        return output

    def __str__(self) -> str:
        return f"{self.seconds:5.1f} s  {self.cpu_seconds:5.1f} CPU s  {self.megabytes:5.0f} MB"
