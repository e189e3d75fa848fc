"""Evaluates many decision trees on thousands of pixels at once, with one bit per pixel.

Walking a tree costs several mispredicted branches per pixel. Here a *row* is a bit for each pixel of a
block, and a node costs a few operations on rows, which the compiler turns into vector instructions:

1. Each predictor is replaced by its rank among that predictor's thresholds. The ranks' bits are transposed into
   rows, and make two small tables, for the high and low halves. These give "value > threshold" for any threshold.
2. Leaves are numbered from the left. A node that divides leaves [a, b) at m has
   `from[m] = from[b] | (from[a] & goes_right)`, where `from[k]` marks pixels that end in leaf k or later.
3. XOR-ing `from[m]` into row number `trailing_zeros(m)` spells each pixel's leaf in Gray code, down 16
   rows. Transposing them gives a 16-bit number per pixel, with which its value is looked up.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.kernels import inlined_kernel, kernel

_LANES = 256  # uint16s in a row
BLOCK = 16 * _LANES
MAX_LEAVES = 1 << 16
_TOGETHER = 4  # trees whose values are added in one pass over the pixels
_ALL, _NONE, _FIRST_SLOT = range(16 * _TOGETHER, 16 * _TOGETHER + 3)  # the rows after those trees' Gray codes
# A predictor's range is cut into even buckets, so many that few hold a threshold.
_BUCKETS_PER_CUT, _MAX_BUCKETS, _TAIL = 16, 1 << 16, 0.01


class Program(NamedTuple):
    cuts: np.ndarray  # each predictor's thresholds in order
    buckets: np.ndarray  # for each predictor and bucket, the number of thresholds in those below it
    scales: np.ndarray  # per predictor: where its buckets begin, how many make a unit, and the last one
    # Per predictor: its index, first cut, first bucket, high bits, low bits, first high row, first low row.
    tables: np.ndarray
    nodes: np.ndarray  # per node, rows: high, low, from[a], from[b], from[m], Gray code
    node_starts: np.ndarray
    values: np.ndarray  # for each attribute: per tree, by Gray code
    value_starts: np.ndarray
    rows: int


def compile_trees(
    feature: np.ndarray, threshold: np.ndarray, value: np.ndarray, starts: np.ndarray
) -> Program:
    """Trees are in preorder, with -1 as a leaf's feature. Go right if a pixel is above the threshold.

    `value` is shaped (attribute, node).
    """
    leaves = (np.diff(starts) + 1) // 2
    leaves = np.append(leaves, np.ones(-len(leaves) % _TOGETHER, np.int64))  # trees that add 0
    value_starts = np.concatenate([[0], np.cumsum(2 ** np.ceil(np.log2(leaves)).astype(np.int64))])
    nodes, places = _trace(feature, starts, value_starts)
    values = np.zeros((len(value), value_starts[-1]))
    values[:, places[feature < 0]] = value[:, feature < 0]
    # Each predictor's distinct thresholds, in order. A table is the work for one predictor.
    order = np.lexsort((threshold[feature >= 0], feature[feature >= 0]))
    split_feature, split_threshold = feature[feature >= 0][order], threshold[feature >= 0][order]
    is_new = (np.diff(split_feature, prepend=-1) > 0) | (split_threshold > np.roll(split_threshold, 1))
    cuts = split_threshold[is_new]
    used, first_cuts, counts = np.unique(split_feature[is_new], return_index=True, return_counts=True)
    bits = np.frexp(counts)[1].astype(np.int64)
    low_bits, high_bits = bits // 2, bits - bits // 2
    sizes, first_row = (1 << high_bits) + 1 + (1 << low_bits), int(nodes[:, 4].max(initial=_FIRST_SLOT)) + 1
    high_rows = first_row + np.cumsum(sizes) - sizes
    low_rows = high_rows + (1 << high_bits) + 1
    table = np.searchsorted(used, split_feature)
    ranks = np.cumsum(is_new) - first_cuts[table]
    nodes[order, 0] = high_rows[table] + (ranks >> low_bits[table])
    nodes[order, 1] = low_rows[table] + ranks % (1 << low_bits[table])
    buckets, scales, first_buckets = _bucket_cuts(cuts, first_cuts, counts)
    tables = np.column_stack([used, first_cuts, first_buckets, high_bits, low_bits, high_rows, low_rows])
    return Program(
        cuts,
        buckets,
        scales,
        np.ascontiguousarray(tables, np.int64),
        nodes,
        np.concatenate([[0], np.cumsum(leaves - 1)]),
        values,
        value_starts,
        first_row + int(sizes.sum()),
    )


def _bucket_cuts(cuts: np.ndarray, first_cuts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """A program's `buckets` and `scales`, and each predictor's first bucket."""
    sizes, tails = np.minimum(_BUCKETS_PER_CUT * counts, _MAX_BUCKETS), (_TAIL * counts).astype(np.int64)
    low, high = cuts[first_cuts + tails].astype(float), cuts[first_cuts + counts - 1 - tails]
    per_unit = np.minimum(sizes / np.where(high > low, high - low, 1), 1e30)
    scales = np.ascontiguousarray(np.column_stack([low, per_unit, sizes - 1]), np.float32)
    own, first_buckets = np.empty(len(cuts), np.uint32), np.cumsum(sizes + 1) - (sizes + 1)
    for first, count, scale in zip(first_cuts.tolist(), counts.tolist(), scales):
        _find_buckets(cuts[first : first + count], scale, own[first:])
    below = np.cumsum(np.bincount(own + np.repeat(first_buckets + 1, counts), minlength=(sizes + 1).sum()))
    return (below - np.repeat(first_cuts, sizes + 1)).astype(np.uint32), scales, first_buckets


@kernel
def _trace(
    feature: np.ndarray, starts: np.ndarray, value_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The program's nodes, and each leaf's place among its values."""
    nodes = np.zeros(((feature >= 0).sum(), 6), np.uint32)
    places = np.zeros(len(feature), np.int64)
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
            places[position] = value_starts[tree] + (leaf ^ (leaf >> 1))
            leaf += 1
            if depth:
                depth -= 1
                node = waiting[depth]
                while not (leaf >> nodes[node, 5]) & 1:
                    nodes[node, 5] += 1
                start_row, end_row = int(nodes[node, 4]), int(nodes[node, 3])
                slot = start_row + 1
    return nodes, places


@kernel
def run_trees(
    features: np.ndarray,
    cuts: np.ndarray,
    buckets: np.ndarray,
    scales: np.ndarray,
    tables: np.ndarray,
    nodes: np.ndarray,
    node_starts: np.ndarray,
    values: np.ndarray,
    value_starts: np.ndarray,
    rows: int,
) -> np.ndarray:
    """The sum of the trees' values for each attribute, for float32 features shaped (predictor, pixel)."""
    sums, ranks = np.zeros((len(values), features.shape[1])), np.zeros(BLOCK, np.uint32)
    memory = np.zeros(rows * _LANES + 32, np.uint16)
    skip = (-np.int64(memory.ctypes.data) % 64) // 2  # rows start on cache lines
    bits = memory[skip : skip + rows * _LANES]
    bits[_ALL * _LANES : _NONE * _LANES] = 0xFFFF
    for start in range(0, features.shape[1], BLOCK):
        for number in range(len(tables)):
            index, first_cut, first_bucket, high_bits, low_bits, high_row, low_row = tables[number]
            pixels = features[index, start : start + BLOCK]
            _find_ranks(pixels, cuts[first_cut:], buckets[first_bucket:], scales[number], ranks)
            _fill_table(bits, ranks, low_bits, high_bits, high_row)
            _fill_table(bits, ranks, 0, low_bits, low_row)
        for first in range(0, len(node_starts) - 1, _TOGETHER):
            for place in range(_TOGETHER):
                _find_leaves(bits, nodes[node_starts[first + place] : node_starts[first + place + 1]], place)
            for attribute in range(len(values)):
                _add_values(
                    bits, values[attribute], value_starts[first:], sums[attribute, start : start + BLOCK]
                )
    return sums


@kernel
def _find_buckets(pixels: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    """It never falls as the value rises, whatever the rounding. NaN gets the first."""
    low, per_unit, last = scale[0], scale[1], scale[2]
    for pixel in range(len(pixels)):
        place = (pixels[pixel] - low) * per_unit
        place = place if place > 0 else np.float32(0)
        out[pixel] = np.int32(place if place < last else last)


@kernel
def _find_ranks(
    pixels: np.ndarray, cuts: np.ndarray, buckets: np.ndarray, scale: np.ndarray, ranks: np.ndarray
) -> None:
    """The number of thresholds below each pixel. Branch-free, for speed: few pixels share a bucket with one."""
    ends, unsure = np.empty(BLOCK, np.uint32), np.empty(BLOCK + 1, np.uint32)
    _find_buckets(pixels, scale, ends)
    one, count = np.uint64(1), np.uint64(0)
    for pixel in range(len(pixels)):
        bucket = np.uint64(ends[pixel])
        rank, end = buckets[bucket], buckets[bucket + one]
        ranks[pixel], ends[pixel], unsure[count] = rank, end, pixel
        count += np.uint64(rank < end)
    while count:  # each round halves what is left of their buckets
        left = np.uint64(0)
        for place in range(count):
            at = unsure[place]
            rank, end = np.uint64(ranks[at]), np.uint64(ends[at])
            middle = (rank + end) >> one
            is_above = np.uint64(cuts[middle] < pixels[at])
            rank, end = rank + is_above * (middle + one - rank), middle + is_above * (end - middle)
            ranks[at], ends[at], unsure[left] = rank, end, at
            left += np.uint64(rank < end)
        count = left


@kernel
def _fill_table(bits: np.ndarray, ranks: np.ndarray, shift: int, count: int, first_row: int) -> None:
    """Row k comes to mark the pixels in which `count` bits of the rank, from `shift` up, make k or more."""
    for pixel in range(BLOCK):
        bits[pixel] = ranks[pixel] >> np.uint32(shift)
    _transpose(bits)
    table = bits[first_row * _LANES :]
    for lane in range(_LANES):
        table[lane] = 0xFFFF
    for bit in range(count):
        has_bit = bits[bit * _LANES :]
        for row in range(1 << bit):
            without, with_bit = table[row * _LANES :], table[(row + (1 << bit)) * _LANES :]
            for lane in range(_LANES):
                rest = without[lane]
                without[lane], with_bit[lane] = rest | has_bit[lane], rest & has_bit[lane]


@kernel
def _find_leaves(bits: np.ndarray, nodes: np.ndarray, place: int) -> None:
    """Leaves each pixel's Gray code in `bits[place * BLOCK + pixel]`."""
    codes = bits[place * BLOCK :]
    for lane in range(BLOCK):
        codes[lane] = 0
    width, first = (
        np.uint64(_LANES),
        np.uint64(place * BLOCK),
    )  # unsigned indices spare numba's check for negative ones
    for node in range(len(nodes)):
        high, low = np.uint64(nodes[node, 0]) * width, np.uint64(nodes[node, 1]) * width
        start, end = np.uint64(nodes[node, 2]) * width, np.uint64(nodes[node, 3]) * width
        middle, code = np.uint64(nodes[node, 4]) * width, first + np.uint64(nodes[node, 5]) * width
        for lane in range(width):
            goes_right = bits[high + width + lane] | (bits[high + lane] & bits[low + lane])
            beyond = bits[end + lane] | (bits[start + lane] & goes_right)
            bits[middle + lane] = beyond
            bits[code + lane] ^= beyond
    _transpose(codes)


@kernel
def _transpose(bits: np.ndarray) -> None:
    """From 16 rows to a number for each pixel, or back."""
    _swap_twice(bits, 4 * _LANES, 4, 0x00FF, 0x0F0F)
    for quarter in range(4):
        _swap_twice(bits[quarter * 4 * _LANES :], _LANES, 1, 0x3333, 0x5555)


@inlined_kernel
def _swap_twice(bits: np.ndarray, gap: int, shift: int, wide_mask: int, narrow_mask: int) -> None:
    """Two steps of the transposition in Warren's Hacker's Delight, on four runs of `gap` numbers."""
    for lane in range(gap):
        first, third = _swap(bits[lane], bits[lane + 2 * gap], 2 * shift, wide_mask)
        second, fourth = _swap(bits[lane + gap], bits[lane + 3 * gap], 2 * shift, wide_mask)
        bits[lane], bits[lane + gap] = _swap(first, second, shift, narrow_mask)
        bits[lane + 2 * gap], bits[lane + 3 * gap] = _swap(third, fourth, shift, narrow_mask)


@inlined_kernel
def _swap(upper: np.uint16, lower: np.uint16, shift: int, mask: int) -> tuple[np.uint16, np.uint16]:
    differing = np.uint16(((upper >> np.uint16(shift)) ^ lower) & np.uint16(mask))
    return np.uint16(upper ^ np.uint16(differing << np.uint16(shift))), np.uint16(lower ^ differing)


@kernel
def _add_values(codes: np.ndarray, values: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> None:
    first, second, third, fourth = (
        values[starts[0] :],
        values[starts[1] :],
        values[starts[2] :],
        values[starts[3] :],
    )
    for pixel in range(len(sums)):
        pair = first[codes[pixel]] + second[codes[BLOCK + pixel]]
        sums[pixel] += pair + (third[codes[2 * BLOCK + pixel]] + fourth[codes[3 * BLOCK + pixel]])
