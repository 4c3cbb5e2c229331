"""Spearman with a bootstrap over cases, as one would write it with SciPy. Prints the loop's seconds and the interval.

Usage: scipy_bootstrap.py HUMAN.csv JUDGE.csv RESAMPLES, both files with the columns case, model and score.
"""

import csv
import sys
import time
from collections import defaultdict

import numpy as np
from scipy.stats import spearmanr


def scores(path: str) -> dict[tuple[str, str], float]:
    with open(path, encoding="utf-8") as file:
        return {(row["case"], row["model"]): float(row["score"]) for row in csv.DictReader(file)}


def main() -> None:
    human, judge = scores(sys.argv[1]), scores(sys.argv[2])
    by_case: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for key in sorted(human.keys() & judge.keys()):
        by_case[key[0]].append((judge[key], human[key]))
    cases = [np.array(pairs) for pairs in by_case.values()]
    random = np.random.default_rng(0)
    start = time.perf_counter()
    draws = []
    for _ in range(int(sys.argv[3])):
        pairs = np.concatenate([cases[index] for index in random.integers(len(cases), size=len(cases))])
        draws.append(spearmanr(pairs[:, 0], pairs[:, 1]).statistic)
    print(time.perf_counter() - start, *np.nanquantile(draws, [0.025, 0.975]))


if __name__ == "__main__":
    main()
