"""Reading the hypotheses in the output of fairseq-generate or fairseq-interactive."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass

from syntax_nmt.errors import InputError

logger = logging.getLogger(__name__)

# For sentence n, fairseq writes its source as S-n, then each hypothesis as H-n, best first, again
# as D-n once it is post-processed, and its tokens' scores as P-n.
_LINE = re.compile(r"([SHDP])-(\d+)\t([^\t]*)\t?(.*)")
_START_OR_END = re.compile(r"[\d :-]+\| \w+ \| fairseq_cli\.|Generate \S+ with beam=")


@dataclass
class Generated:
    line: int
    score: float  # the log probability per token, in bits
    tokens: str  # the H- line's
    plain: str  # the D- line's, or else the same
    token_scores: str = ""  # the P- line's, which most readers have no use for


def _last_run(lines: Iterable[str], name: str) -> dict[int, list[Generated]]:
    """Joined shards are one run. A new run shows by a sentence that comes again."""
    run: dict[int, list[Generated]] = {}
    job: dict[int, list[Generated]] = {}  # since fairseq last started or ended
    current, previous, runs = None, "", 1
    for number, line in enumerate(lines, start=1):
        if _START_OR_END.match(line):
            job, current = {}, None
        elif match := _LINE.fullmatch(line):
            kind, index, scores, text = match[1], int(match[2]), match[3], match[4]
            if index != current or kind == "S":
                if index in run:
                    job = {} if index in job else job
                    run, runs = dict(job), runs + 1
                run[index] = job[index] = []
                current, previous = index, ""
            try:
                if kind == "D" and previous == "H":
                    run[index][-1].plain = text
                elif kind in "HD":
                    run[index].append(Generated(number, float(scores), text, text))
                elif kind == "P" and run[index]:
                    run[index][-1].token_scores = scores
            except ValueError:
                raise InputError(
                    f"{name}:{number}: expected a score after {kind}-{index}."
                ) from None
            previous = kind
    if runs > 1:
        logger.info("%s holds several runs of fairseq, one after another. The last counts.", name)
    return run


def read_hypotheses(lines: Iterable[str], name: str) -> list[list[Generated]]:
    """Each sentence's, best first, in the order of the ids; none if this is other text."""
    found = {index: own for index, own in _last_run(lines, name).items() if own}
    try:
        return [found[index] for index in range(len(found))]
    except KeyError as missing:
        raise InputError(
            f"{name} has no translation of sentence {missing} in its last run. Let that finish, "
            "join all shards, and give stock fairseq --required-batch-size-multiple 1, or it "
            "drops its last batch."
        ) from None
