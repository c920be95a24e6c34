"""The long-term memory of one viewpoint: a tree of the contexts in a corpus, and what followed.

The root is the empty context, and each child reaches one symbol further back. Nodes are numbered
level by level, so a node's children lie side by side, in the order of their symbols.
"""

import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live import limits
from surprise_live.events import PITCHES
from surprise_live.toolkit.models import kernel
from surprise_plugins.predictors.idyom.ppm import LONGEST_CONTEXT, ORDERS, UNDEFINED, Floats
from surprise_plugins.predictors.idyom.short_term import Recent

Integers = NDArray[np.int32]

_SYMBOLS = 2**31


class Tree(NamedTuple):
    symbols: Integers  # By node.
    first_child: Integers  # By node, and one more: the next node's is where this one's end.
    first_entry: Integers  # The same, into the two arrays below.
    outcomes: Integers
    counts: Integers


def grow(
    symbols: Integers, outcomes: Integers, positions: Integers, rarest: int, update_exclusion: bool
) -> NDArray[np.uint8]:
    """A stored tree, from a corpus's notes end to end, with each one's position in its melody.

    Contexts that occur fewer than `rarest` times are left out.
    """
    notes = np.flatnonzero(outcomes != UNDEFINED)
    nodes, node_symbols = np.zeros(len(notes), np.int64), np.zeros(1, np.int64)
    levels = []
    for order in range(ORDERS):
        size = len(node_symbols)
        entries, counts = np.unique(nodes * PITCHES + outcomes[notes], return_counts=True)
        kinds = np.bincount(entries // PITCHES, minlength=size)

        deeper = (kinds[nodes] > 1) & (positions[notes] > order) & (order < LONGEST_CONTEXT)
        notes, nodes = notes[deeper], nodes[deeper]
        paths, nodes, occurrences = np.unique(
            nodes * _SYMBOLS + symbols[notes - order - 1], return_inverse=True, return_counts=True
        )
        kept = occurrences >= rarest
        notes, nodes = notes[kept[nodes]], (np.cumsum(kept) - 1)[nodes[kept[nodes]]]
        parents, child_symbols = np.divmod(paths[kept], _SYMBOLS)

        if update_exclusion:  # Whatever a child has seen counts once in its parent.
            seen, times = np.unique(nodes * PITCHES + outcomes[notes], return_counts=True)
            above = parents[seen // PITCHES] * PITCHES + seen % PITCHES
            np.subtract.at(counts, entries.searchsorted(above), times - 1)
        children = np.bincount(parents, minlength=size)
        levels.append((node_symbols, children, kinds, entries % PITCHES, counts))
        node_symbols = child_symbols

    columns = [np.concatenate(column) for column in zip(*levels, strict=True)]
    numbers = np.concatenate([[len(columns[0])], *columns]).astype("<i4")
    # Byte by byte of significance: the high ones are nearly all zero, and compress to nothing.
    planes = numbers.view(np.uint8).reshape(-1, 4).T
    return np.frombuffer(zlib.compress(planes.tobytes()), np.uint8)


def unpack(stored: NDArray[np.uint8]) -> Tree:
    """Kernels do not check bounds, so this raises ValueError unless every index is in range."""
    try:
        data = zlib.decompressobj().decompress(stored.tobytes(), limits.MODEL_BYTES)
    except zlib.error as error:
        raise ValueError("its long-term memory cannot be read") from error
    numbers = np.frombuffer(data, np.uint8).reshape(4, -1).T.ravel().view("<i4").astype(np.int32)
    size = int(numbers[0])
    symbols, children, kinds = numbers[1 : 1 + 3 * size].reshape(3, size)
    outcomes, counts = numbers[1 + 3 * size :].reshape(2, -1)
    if (
        numbers.min() < 0
        or children.sum() != size - 1
        or kinds.sum() != len(outcomes)
        or outcomes.max() >= PITCHES
    ):
        raise ValueError("its long-term memory does not fit together")
    first_child, first_entry = (
        np.insert(sizes, 0, start).cumsum(dtype=np.int32)
        for start, sizes in ((1, children), (0, kinds))
    )
    return Tree(symbols, first_child, first_entry, outcomes, counts)


@kernel
def count(tree: Tree, recent: Recent, counts: Floats) -> int:
    """Write the table that `ppm.blend` reads, and return its number of rows."""
    node = 0
    for order in range(ORDERS):
        counts[order] = 0
        for entry in range(tree.first_entry[node], tree.first_entry[node + 1]):
            counts[order, tree.outcomes[entry]] = tree.counts[entry]
        node = _child(tree, node, recent.symbols[order]) if order < recent.heard else 0
        if not node:
            return order + 1
    return ORDERS


@kernel
def _child(tree: Tree, node: int, symbol: int) -> int:
    """Zero if there is none."""
    for child in range(tree.first_child[node], tree.first_child[node + 1]):
        if tree.symbols[child] == symbol:
            return child
    return 0
