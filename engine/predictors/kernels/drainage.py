"""How much land drains through each cell of a DEM.

Depressions are filled by Priority-Flood (Barnes, Lehman and Mulla 2014). As in Zhou, Sun and Fu (2016), slopes are
traced without the priority queue, which then holds only the cells where water might spill. Flow divides among all
lower neighbours in proportion to slope times contour length (Quinn, Beven, Chevallier and Planchon 1991).

Kernels index with `np.uint64`, which saves numba's check for negative indices.
"""

from __future__ import annotations

import heapq

import numpy as np

from ...runtime.kernels import kernel

# The directions run through a cell's neighbours row by row, so that opposite ones add up to the last.
_DIRECTIONS = 8
_SOUTH, _SOUTH_EAST = 6, 7
_UNSEEN, _BLANK, _OUTLET = 255, 254, 8  # otherwise a cell's state is the direction from which it was reached
_DRAINED = 255  # in place of a count of neighbours to wait for
_CARDINAL_CONTOUR, _DIAGONAL_CONTOUR = 0.5, 0.354  # Quinn's contour lengths, in cells
_MIN_DROP = 1e-20  # so that water crosses a flat
_CELL_BITS = 31
_LOW_BITS = (1 << _CELL_BITS) - 1
_CHUNK = 4096  # cells


def upslope_area(heights: np.ndarray, widths: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """In m², with the cell's own. `heights` has a border of NaN, and is filled in place.

    `widths` and `depths` are each row's cell size in metres.
    """
    columns = heights.shape[1]
    steps = np.array(
        [-columns - 1, -columns, -columns + 1, -1, 1, columns - 1, columns, columns + 1], np.int64
    )
    diagonal = _DIAGONAL_CONTOUR * np.sqrt(widths * depths) / np.hypot(widths, depths)
    across, down = _CARDINAL_CONTOUR * depths / widths, _CARDINAL_CONTOUR * widths / depths
    weights = np.stack([diagonal, down, diagonal, across, across, diagonal, down, diagonal], axis=1)
    cells = heights.reshape(-1)
    receivers = _fill(cells, steps)
    _choose_receivers(cells, steps, receivers)
    areas = np.repeat((widths * depths).astype(np.float32), columns)
    _accumulate(cells, steps, weights.astype(np.float32), receivers, areas)
    return areas.reshape(heights.shape)


@kernel
def _fill(heights: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Raises each depression to its spill level, in place, and returns the cells' states."""
    states = np.full(len(heights), _UNSEEN, np.uint8)
    heap = [np.int64(0) for _ in range(0)]  # empty, with a type that numba can tell
    for cell in range(len(heights)):
        if np.isnan(heights[cell]):
            states[cell] = _BLANK
    for cell in range(len(heights)):
        if states[cell] == _BLANK:
            for step in steps:
                if 0 <= cell + step < len(heights) and states[cell + step] == _UNSEEN:
                    states[cell + step] = _OUTLET
                    heapq.heappush(heap, _heap_key(heights, cell + step))
    # One array holds two queues: flooded cells from its start, and dry ones from its end.
    queue = np.empty(len(heights) + 1, np.int32)
    last = len(heights)
    while heap:
        queue[0] = heapq.heappop(heap) & _LOW_BITS
        level = heights[queue[0]]
        flooded, dry, done = 1, 0, 0
        while done < flooded:  # flood all that is joined to this cell and no higher
            for direction in range(_DIRECTIONS):
                other = np.uint64(queue[done] + steps[direction])
                if states[other] == _UNSEEN:
                    states[other] = _SOUTH_EAST - direction
                    if heights[other] <= level:
                        heights[other], queue[flooded] = level, other
                        flooded += 1
                    else:
                        queue[last - dry] = other
                        dry += 1
            done += 1
        done = rims = 0
        # Climb the slopes around the flood. A rim is a cell with an unseen neighbour that is no higher.
        while done < dry:
            cell, is_rim = queue[last - done], False
            for direction in range(_DIRECTIONS):
                other = np.uint64(cell + steps[direction])
                if states[other] == _UNSEEN:
                    if heights[other] > heights[np.uint64(cell)]:
                        states[other], queue[last - dry] = _SOUTH_EAST - direction, other
                        dry += 1
                    else:
                        is_rim = True
            queue[last - rims] = cell  # branch-free, for speed: the next cell overwrites one that is no rim
            done, rims = done + 1, rims + is_rim
        for cell in queue[last - rims + 1 :]:
            for step in steps:
                if states[np.uint64(cell + step)] == _UNSEEN:
                    heapq.heappush(heap, _heap_key(heights, cell))
                    break
    return states


@kernel
def _heap_key(heights: np.ndarray, cell: int) -> int:
    """The height and the cell in one integer that sorts by height."""
    bits = np.int64(np.float32(heights[cell]).view(np.int32))
    ordered = bits if bits >= 0 else bits ^ _LOW_BITS  # negative floats' bits sort backwards
    return (ordered << _CELL_BITS) | cell  # type: ignore[return-value]


@kernel
def _choose_receivers(heights: np.ndarray, steps: np.ndarray, states: np.ndarray) -> None:
    """Turns each state into a bit per direction of flow. On a flat, water goes back the way the flood came."""
    margin = steps[_SOUTH_EAST]
    lower = np.empty(_CHUNK, np.uint8)
    for start in range(margin, len(heights) - margin, len(lower)):
        own = heights[start : min(start + len(lower), len(heights) - margin)]
        lower[:] = 0
        for direction in range(_DIRECTIONS):
            others, bit = heights[start + steps[direction] :], np.uint8(1 << direction)
            for cell in range(len(own)):
                lower[cell] |= bit if others[cell] < own[cell] else np.uint8(0)
        for cell in range(len(own)):
            state = states[start + cell]
            states[start + cell] = lower[cell] if lower[cell] or state >= _OUTLET else 1 << state
    states[:margin] = 0
    states[-margin:] = 0


@kernel
def _accumulate(
    heights: np.ndarray, steps: np.ndarray, weights: np.ndarray, receivers: np.ndarray, areas: np.ndarray
) -> None:
    """Passes each cell's area on to its receivers, once all that drains into it has arrived."""
    margin, columns = steps[_SOUTH_EAST], steps[_SOUTH]
    waiting = np.zeros(len(heights), np.uint8)  # neighbours that have yet to pass their water on
    inner = receivers[margin:-margin]
    for direction in range(_DIRECTIONS):
        others = waiting[margin + steps[direction] :]
        for place in range(len(inner)):
            others[place] += (inner[place] >> direction) & 1
    stack = np.empty(len(heights), np.int32)
    shares = np.empty(_DIRECTIONS, np.float32)
    for source in range(margin, len(heights) - margin):
        stack[0] = source
        size = 1 if waiting[source] == 0 else 0
        while size:
            size -= 1
            cell = np.int64(stack[size])
            waiting[cell] = _DRAINED
            bits, row, total = receivers[cell], np.uint32(cell) // np.uint32(columns), np.float32(0)
            if not bits:
                continue
            for direction in range(_DIRECTIONS):
                drop = max(heights[cell] - heights[np.uint64(cell + steps[direction])], np.float32(_MIN_DROP))
                shares[direction] = (
                    drop * weights[row, direction] if (bits >> direction) & 1 else np.float32(0)
                )
                total += shares[direction]
            flow = areas[cell] / total
            # Branch-free, for speed: every neighbour goes on the stack, and only one that is ready stays there.
            for direction in range(_DIRECTIONS):
                other, flows = np.uint64(cell + steps[direction]), (bits >> direction) & 1
                areas[other] += flow * shares[direction]
                left = waiting[other] - flows
                waiting[other], stack[size] = left, other
                size += int(flows & (left == 0))
