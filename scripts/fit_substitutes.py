"""Fits the model of substitutes to files of labelled cases, and rewrites its weights.

    python scripts/fit_substitutes.py CASES.json...

docs/substitutes.md gives the files' format.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from cabaz.evals.substitution import Case, read_cases
from cabaz.grocery.substitutes.evidence import compare
from cabaz.grocery.substitutes.model import Weights

WEIGHTS = Path(__file__).parents[1] / "src/cabaz/grocery/substitutes/weights.toml"
HEADING = """\
# Written by scripts/fit_substitutes.py. evidence.py defines each measure.
# measure = [weight towards "acceptable", weight towards "unsuitable"]
"""
PENALTY = 6.0  # on the squared weights, since many measures overlap
LEAST_EXAMPLES = 15  # that show a measure, for it to get a weight
NEWTON_STEPS = 12

Example = tuple[Mapping[str, float], bool, bool]
"""A candidate's evidence, whether it is acceptable, and whether it is forbidden."""


def examples(cases: Iterable[Case]) -> Iterator[Example]:
    """The labelled candidates that the safety rules leave for the model to judge."""
    for case in cases:
        if case.acceptable is None:
            continue
        found = [listing.product() for listing in case.candidates]
        for each in compare(case.original.product(), Decimal(1), found):
            if not each.unsafe:
                pid = each.product.pid
                yield each.evidence, pid in case.acceptable, pid in (case.forbidden or ())


def fit(labelled: Sequence[Example]) -> Weights:
    """Two ridge logistic regressions, by Newton's method."""
    seen = Counter(name for evidence, _, _ in labelled for name in evidence if evidence[name])
    names = sorted(name for name, count in seen.items() if count >= LEAST_EXAMPLES)
    inputs = np.array([[1, *(e.get(name, 0) for name in names)] for e, _, _ in labelled], float)
    penalty = np.diag([1e-6] + [PENALTY] * len(names))
    fitted = []
    for outcomes in np.array([labels for _, *labels in labelled], float).T:
        weights = np.zeros(len(penalty))
        for _ in range(NEWTON_STEPS):
            chances = 1 / (1 + np.exp(-inputs @ weights))
            slope = inputs.T @ (chances - outcomes) + penalty @ weights
            curvature = (inputs.T * chances * (1 - chances)) @ inputs + penalty
            weights -= np.linalg.solve(curvature, slope)
        fitted.append(weights.round(2).tolist())
    return dict(zip(["bias", *names], zip(*fitted, strict=True), strict=True))


def main(files: Sequence[str]) -> None:
    labelled = [example for file in files for example in examples(read_cases(Path(file)))]
    if not labelled:
        sys.exit(__doc__)
    rows = "".join(f"{name} = {list(pair)}\n" for name, pair in fit(labelled).items())
    WEIGHTS.write_text(HEADING + rows, "utf-8")
    print(f"Fitted to {len(labelled)} candidates.")


if __name__ == "__main__":
    main(sys.argv[1:])
