"""Lays a graph out from top to bottom, which suits a phone and a side column alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from cabaz.runtime import TaskInfo

WIDTH, HEIGHT, ACROSS, DOWN, LANE, MARGIN = 132, 40, 12, 20, 2, 6
LONGEST_LABEL = 18

Slot = str | tuple[str, str]
"""A task, or the lane by which an edge passes a row."""


@dataclass(frozen=True)
class Node:
    task: TaskInfo
    x: float
    y: float

    @property
    def label(self) -> str:
        name = self.task.name
        return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"


@dataclass(frozen=True)
class Drawing:
    nodes: list[Node]
    edges: list[str]
    """SVG paths."""
    width: float
    height: float
    node_width: int = WIDTH
    node_height: int = HEIGHT


def draw(tasks: Sequence[TaskInfo]) -> Drawing:
    after = {task.name: task.after for task in tasks}
    depth: dict[str, int] = {}
    ancestors: dict[str, set[str]] = {}
    edges = []
    for name in TopologicalSorter(after).static_order():
        depth[name] = max((depth[before] + 1 for before in after[name]), default=0)
        implied = set[str]().union(*(ancestors[before] for before in after[name]))
        ancestors[name] = implied.union(after[name])
        edges += [(before, name) for before in after[name] if before not in implied]

    routes: list[list[Slot]] = [
        [start, *[(start, end)] * (depth[end] - depth[start] - 1), end] for start, end in edges
    ]
    rows: defaultdict[int, dict[Slot, list[Slot]]] = defaultdict(dict)
    for name in after:
        rows[depth[name]][name] = []
    for (start, _), route in zip(edges, routes, strict=True):
        for row, (above, slot) in enumerate(pairwise(route), depth[start] + 1):
            rows[row].setdefault(slot, []).append(above)

    centres: list[dict[Slot, float]] = []
    for row in range(len(rows)):
        centres.append(_place(rows[row], centres[-1] if centres else {}))
    half = MARGIN + max((abs(x) + _width(s) / 2 for r in centres for s, x in r.items()), default=0)
    return Drawing(
        nodes=[
            Node(
                task,
                half + centres[depth[task.name]][task.name] - WIDTH / 2,
                _top(depth[task.name]),
            )
            for task in tasks
        ],
        edges=[
            _path(
                [(half + centres[n][slot], _top(n)) for n, slot in enumerate(route, depth[start])]
            )
            for (start, _), route in zip(edges, routes, strict=True)
        ],
        width=2 * half,
        height=_top(len(rows)) - DOWN + MARGIN,
    )


def _place(row: dict[Slot, list[Slot]], above: dict[Slot, float]) -> dict[Slot, float]:
    """Centred on zero, and each as near as may be to what it follows, so that few edges cross."""
    left = -(sum(_width(slot) + ACROSS for slot in row) - ACROSS) / 2
    centres = {}
    for slot in sorted(row, key=lambda slot: fmean([above[each] for each in row[slot]] or [0])):
        centres[slot] = left + _width(slot) / 2
        left += _width(slot) + ACROSS
    return centres


def _width(slot: Slot) -> int:
    return WIDTH if isinstance(slot, str) else LANE


def _top(row: int) -> int:
    return MARGIN + row * (HEIGHT + DOWN)


def _path(points: Sequence[tuple[float, int]]) -> str:
    curves = (
        f"V{top + HEIGHT}C{x:g} {end - DOWN // 4} {to:g} {top + HEIGHT + DOWN // 4} {to:g} {end}"
        for (x, top), (to, end) in pairwise(points)
    )
    return f"M{points[0][0]:g} {points[0][1] + HEIGHT}{''.join(curves)}"
