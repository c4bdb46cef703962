"""The rate of `syntax-nmt serve` with one client and with many, its memory, and its answers.

    python -m benchmarks.serving MODEL TEXT [--requests 20000] [-- more options for serve]

TEXT has a sentence a line. Each request carries one, and a client sends its next as soon as it
has the answer. Linux only, since the server's CPU time and memory are read from /proc.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from rapidfuzz import fuzz

from syntax_nmt.files import read_lines

ROUNDS = 10  # memory is read after each


@dataclass
class Server:
    process: int
    address: str
    source: str
    target: str

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.process}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def ask(self, lines: list[str], clients: int) -> tuple[list[str], list[float]]:
        """Each line's translation, and the seconds that it took."""
        answers, waits = [""] * len(lines), [0.0] * len(lines)
        unsent = enumerate(lines)

        def client() -> None:
            with closing(HTTPConnection(self.address)) as connection:
                for index, line in unsent:
                    body = json.dumps({"q": line, "source": self.source, "target": self.target})
                    start = time.perf_counter()
                    connection.request(
                        "POST", "/translate", body, {"Content-Type": "application/json"}
                    )
                    answers[index] = json.load(connection.getresponse())["translatedText"]
                    waits[index] = time.perf_counter() - start

        with ThreadPoolExecutor(clients) as pool:
            for running in [pool.submit(client) for _ in range(clients)]:
                running.result()
        return answers, waits


@contextmanager
def serving(model: str, options: list[str]) -> Iterator[Server]:
    command = [sys.executable, "-m", "syntax_nmt", "serve", "--model", model, "--port", "0"]
    environment = os.environ | {"SYNTAX_NMT_API_KEY": ""}
    with subprocess.Popen(
        command + options, env=environment, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            log = []
            for line in child.stderr:
                if line.startswith("Serving "):
                    break
                log.append(line)
            else:
                raise SystemExit("".join(log))
            _, source, _, target, _, url = line.split()
            yield Server(child.pid, url.removeprefix("http://"), source, target)
        finally:
            child.terminate()


def timed(server: Server, lines: list[str], clients: int) -> tuple[list[str], float, float]:
    """The answers, and requests for each second of the clock and of the server's CPU."""
    cpu, clock = server.cpu_seconds(), time.perf_counter()
    answers, waits = server.ask(lines, clients)
    rate = len(lines) / (time.perf_counter() - clock)
    cpu_rate = len(lines) / (server.cpu_seconds() - cpu)
    print(
        f"{clients:3} clients: {rate:6.1f} requests/s, {cpu_rate:6.1f} per CPU second, "
        f"median wait {1000 * statistics.median(waits):4.0f} ms"
    )
    return answers, rate, cpu_rate


def check_answers(lines: list[str], answers: list[str], alone: dict[str, str], clients: int) -> str:
    """In bf16 a close call can depend on the batch, so an answer may differ from the one alone.

    A mix-up would give it the very answer of a line sent near it, and unlike its own.
    """
    checked = changed = mixed_up = 0
    for index, (line, answer) in enumerate(zip(lines, answers, strict=True)):
        if line not in alone:
            continue
        checked += 1
        if answer != alone[line]:
            changed += 1
            near = lines[max(0, index - 2 * clients) : index + 2 * clients]
            own = fuzz.ratio(answer, alone[line])
            mixed_up += any(fuzz.ratio(answer, alone.get(each, "")) > max(own, 90) for each in near)
    return (
        f"of {checked:,} answers, {changed:,} differ from those alone and {mixed_up} are another's"
    )


def main(argv: list[str]) -> None:
    cut = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("text")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--sentences", type=int, default=400, help="for the rates")
    parser.add_argument("--requests", type=int, default=20_000, help="for the memory")
    args = parser.parse_args(argv[:cut])
    text = list(dict.fromkeys(filter(str.strip, read_lines(args.text))))
    random.Random(0).shuffle(text)
    sample = text[: args.sentences]

    with serving(args.model, argv[cut + 1 :]) as server:
        server.ask(text[-2 * args.clients :], args.clients)
        expected, *one = timed(server, sample, 1)
        answers, *many = timed(server, sample, args.clients)
        print(f"ratio: {many[0] / one[0]:.1f} by the clock, {many[1] / one[1]:.1f} by CPU time")
        alone = dict(zip(sample, expected, strict=True))
        print(check_answers(sample, answers, alone, args.clients))

        if not args.requests:
            return
        # The whole text, so that a cache of words or lines would grow.
        lines, answers = [text[index % len(text)] for index in range(args.requests)], []
        for step in range(1, ROUNDS + 1):
            part = lines[len(answers) : step * len(lines) // ROUNDS]
            answers += server.ask(part, args.clients)[0]
            print(f"after {len(answers):6,} requests: {server.megabytes():5.0f} MB", flush=True)
        print(check_answers(lines, answers, alone, args.clients))


if __name__ == "__main__":
    main(sys.argv[1:])
