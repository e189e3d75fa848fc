"""Evaluates many decision trees on thousands of pixels at once, with one bit per pixel.

Walking a tree costs several mispredicted branches per pixel. Here a *row* is a bit for each pixel of a
block, and a node costs a few operations on rows, which the compiler turns into vector instructions:

1. Each predictor is replaced by its rank among that predictor's thresholds. Two small tables of rows,
   for the rank's high and low halves, then give "value > threshold" for any threshold.
2. Leaves are numbered from the left. A node that divides leaves [a, b) at m has
   `from[m] = from[b] | (from[a] & goes_right)`, where `from[k]` marks pixels that end in leaf k or later.
3. XOR-ing `from[m]` into row number `trailing_zeros(m)` spells each pixel's leaf in Gray code, down 16
   rows. Transposing them gives a 16-bit number per pixel, with which its value is looked up.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.kernels import kernel

_LANES = 256  # uint16s in a row
BLOCK = 16 * _LANES
MAX_LEAVES = 1 << 16
_ALL, _NONE, _FIRST_SLOT = 16, 17, 18  # the rows after the 16 of the Gray code


class Program(NamedTuple):
    cuts: np.ndarray  # each predictor's thresholds in order, padded to a power of two
    # Per predictor: its index, first cut, rank bits, low bits, first high row, first low row.
    tables: np.ndarray
    nodes: np.ndarray  # per node, rows: high, low, from[a], from[b], from[m], Gray code
    node_starts: np.ndarray
    values: np.ndarray  # per tree, by Gray code
    value_starts: np.ndarray
    rows: int


def compile_trees(
    feature: np.ndarray, threshold: np.ndarray, value: np.ndarray, starts: np.ndarray
) -> Program:
    """Trees are in preorder, with -1 as a leaf's feature. Go right if value > threshold."""
    leaves = (np.diff(starts) + 1) // 2
    value_starts = np.concatenate([[0], np.cumsum(2 ** np.ceil(np.log2(leaves)).astype(np.int64))])
    nodes, values = _trace(feature, value, starts, value_starts)
    row = int(nodes[:, 4].max(initial=_FIRST_SLOT)) + 1
    split_feature, split_threshold = feature[feature >= 0], threshold[feature >= 0]
    order = np.argsort(split_feature, kind="stable")
    used, first = np.unique(split_feature[order], return_index=True)
    cuts, tables, offset = [np.empty(0, np.float32)], [], 0
    for index, members in zip(used.tolist(), np.split(order, first[1:])):
        distinct, below = np.unique(split_threshold[members], return_inverse=True)
        rank_bits = len(distinct).bit_length()
        low_bits = rank_bits // 2
        low_row = row + (len(distinct) >> low_bits) + 2
        nodes[members, 0] = row + ((below + 1) >> low_bits)
        nodes[members, 1] = low_row + (below + 1) % (1 << low_bits)
        cuts += [distinct, np.full((1 << rank_bits) - len(distinct), np.inf, np.float32)]
        tables.append((index, offset, rank_bits, low_bits, row, low_row))
        row, offset = low_row + (1 << low_bits), offset + (1 << rank_bits)
    node_starts = np.concatenate([[0], np.cumsum(leaves - 1)])
    table_array = np.array(tables, np.int64).reshape(-1, 6)
    return Program(np.concatenate(cuts), table_array, nodes, node_starts, values, value_starts, row)


@kernel
def _trace(
    feature: np.ndarray, value: np.ndarray, starts: np.ndarray, value_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    nodes = np.zeros(((feature >= 0).sum(), 6), np.uint32)
    values = np.zeros(value_starts[-1])
    waiting = np.empty(MAX_LEAVES, np.int64)  # nodes whose right side is still to come
    count = 0
    for tree in range(len(starts) - 1):
        leaf, depth, start_row, end_row, slot = 0, 0, _ALL, _NONE, _FIRST_SLOT
        for position in range(starts[tree], starts[tree + 1]):
            if feature[position] >= 0:
                nodes[count, 2], nodes[count, 3], nodes[count, 4] = start_row, end_row, slot
                waiting[depth] = count
                count, depth, end_row, slot = count + 1, depth + 1, slot, slot + 1
                continue
            values[value_starts[tree] + (leaf ^ (leaf >> 1))] = value[position]
            leaf += 1
            if depth:
                depth -= 1
                node = waiting[depth]
                while not (leaf >> nodes[node, 5]) & 1:
                    nodes[node, 5] += 1
                start_row, end_row = int(nodes[node, 4]), int(nodes[node, 3])
                slot = start_row + 1
    return nodes, values


@kernel
def run_trees(
    features: np.ndarray,
    cuts: np.ndarray,
    tables: np.ndarray,
    nodes: np.ndarray,
    node_starts: np.ndarray,
    values: np.ndarray,
    value_starts: np.ndarray,
    rows: int,
) -> np.ndarray:
    """The sum of the trees' values, for float32 features shaped (predictor, pixel)."""
    sums = np.zeros(features.shape[1])
    memory = np.empty(rows * _LANES + 32, np.uint16)
    skip = (-np.int64(memory.ctypes.data) % 64) // 2  # rows start on cache lines
    bits = memory[skip : skip + rows * _LANES]
    for start in range(0, len(sums), BLOCK):
        block = sums[start : start + BLOCK]
        bits[:] = 0
        bits[_ALL * _LANES : _NONE * _LANES] = 0xFFFF
        for table in tables:
            _fill_tables(bits, features[table[0], start : start + BLOCK], cuts[table[1] :], table)
        for tree in range(len(node_starts) - 1):
            _find_leaves(bits, nodes[node_starts[tree] : node_starts[tree + 1]])
            leaf_values = values[value_starts[tree] :]
            for pixel in range(len(block)):
                block[pixel] += leaf_values[bits[pixel]]
    return sums


@kernel
def _fill_tables(bits: np.ndarray, pixels: np.ndarray, cuts: np.ndarray, table: np.ndarray) -> None:
    """Row k of each table comes to mark the pixels whose half of the rank is k or more."""
    _, _, rank_bits, low_bits, high_row, low_row = table
    ranks = np.zeros(len(pixels), np.uint32)
    for level in range(rank_bits - 1, -1, -1):
        stride = np.uint32(1 << level)
        probes = cuts[stride - 1 :]
        for pixel in range(len(pixels)):
            ranks[pixel] += stride * np.uint32(probes[ranks[pixel]] < pixels[pixel])
    for pixel in range(len(pixels)):
        bit, lane, rank = np.uint16(1 << (pixel // _LANES)), pixel % _LANES, np.int64(ranks[pixel])
        bits[np.uint64((high_row + (rank >> low_bits)) * _LANES + lane)] |= bit
        bits[np.uint64((low_row + (rank & ((1 << low_bits) - 1))) * _LANES + lane)] |= bit
    for first, end in ((high_row, low_row), (low_row, low_row + (1 << low_bits))):
        for row in range(end - 2, first - 1, -1):
            pair = bits[row * _LANES :]
            for lane in range(_LANES):
                pair[lane] |= pair[lane + _LANES]


@kernel
def _find_leaves(bits: np.ndarray, nodes: np.ndarray) -> None:
    """Leaves each pixel's Gray code in `bits[pixel]`."""
    for lane in range(BLOCK):
        bits[lane] = 0
    width = np.uint64(_LANES)  # unsigned indices spare numba's check for negative ones
    for node in range(len(nodes)):
        high, low = np.uint64(nodes[node, 0]) * width, np.uint64(nodes[node, 1]) * width
        start, end = np.uint64(nodes[node, 2]) * width, np.uint64(nodes[node, 3]) * width
        middle, code = np.uint64(nodes[node, 4]) * width, np.uint64(nodes[node, 5]) * width
        for lane in range(width):
            goes_right = bits[high + width + lane] | (bits[high + lane] & bits[low + lane])
            beyond = bits[end + lane] | (bits[start + lane] & goes_right)
            bits[middle + lane] = beyond
            bits[code + lane] ^= beyond
    for shift, mask in ((8, 0x00FF), (4, 0x0F0F), (2, 0x3333), (1, 0x5555)):
        for first in range(0, 16, 2 * shift):
            upper = bits[first * _LANES : (first + shift) * _LANES]
            lower = bits[(first + shift) * _LANES : (first + 2 * shift) * _LANES]
            for lane in range(len(upper)):
                swap = np.uint16(((upper[lane] >> np.uint16(shift)) ^ lower[lane]) & mask)
                lower[lane] ^= swap
                upper[lane] ^= np.uint16(swap << np.uint16(shift))
