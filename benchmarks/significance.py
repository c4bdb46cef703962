"""How often `compare` calls two equal systems different: python -m benchmarks.significance"""

import numpy as np

from syntax_nmt.reports.statistics.significance import paired_test
from tests.reports.test_significance import ratio, simulate

TRIALS = 2000
# The number of runs of each system, and the standard deviation that seeds give their scores.
DESIGNS = [
    ((1, 1), (0, 0)),
    ((3, 3), (0, 0)),
    ((3, 3), (4, 4)),
    ((3, 3), (1, 4)),
    ((5, 5), (4, 4)),
    ((1, 3), (4, 4)),
    ((1, 1), (4, 4)),
]

if __name__ == "__main__":
    for runs, seeds in DESIGNS:
        chance = np.random.default_rng(0)
        results = [paired_test(ratio, simulate(chance, runs, seeds, 5))[1] for _ in range(TRIALS)]
        both, alone = np.mean([[r.p_value < 0.05, r.p_sentences < 0.05] for r in results], axis=0)
        print(f"runs {runs}, seeds' sd {seeds}: {both:.1%}; by sentences alone {alone:.1%}")
