"""How much land drains through each cell of a DEM.

Depressions are filled by priority flood; slopes are traced without the queue, which then holds only the
cells where water might spill. Flow divides among all lower neighbours in
proportion to slope times contour length.
"""

from __future__ import annotations

import heapq

import numpy as np

from ...runtime.kernels import kernel

_UNSEEN, _BLANK, _OUTLET = 255, 254, 8  # otherwise a cell's state is the direction from which it was reached


def upslope_area(heights: np.ndarray, widths: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """In m², with the cell's own. `heights` has a border of NaN, and is filled in place.

    `widths` and `depths` are each row's cell size in metres.
    """
    columns = heights.shape[1]
    # Opposite directions add up to 7.
    steps = np.array(
        [-columns - 1, -columns, -columns + 1, -1, 1, columns - 1, columns, columns + 1], np.int64
    )
    diagonal = 0.354 * np.sqrt(widths * depths) / np.hypot(widths, depths)
    across, down = 0.5 * depths / widths, 0.5 * widths / depths
    weights = np.stack([diagonal, down, diagonal, across, across, diagonal, down, diagonal], axis=1)
    cells = heights.reshape(-1)
    receivers = _fill(cells, steps)
    _choose_receivers(cells, steps, receivers)
    areas = np.repeat((widths * depths).astype(np.float32), columns)
    _accumulate(cells, steps, weights.astype(np.float32), receivers, areas)
    return areas.reshape(heights.shape)


@kernel
def _fill(heights: np.ndarray, steps: np.ndarray) -> np.ndarray:
    states = np.full(len(heights), _UNSEEN, np.uint8)
    heap = [np.int64(0)][:0]
    for cell in range(len(heights)):
        if heights[cell] != heights[cell]:
            states[cell] = _BLANK
    for cell in range(len(heights)):
        if states[cell] == _BLANK:
            for step in steps:
                if 0 <= cell + step < len(heights) and states[cell + step] == _UNSEEN:
                    states[cell + step] = _OUTLET
                    heapq.heappush(heap, _entry(heights, cell + step))
    # Each cell enters one list once: the flooded from its start, the dry from its end.
    queue = np.empty(len(heights) + 1, np.int32)
    last = len(heights)
    while heap:
        queue[0] = heapq.heappop(heap) & 0x7FFFFFFF
        level, flooded, dry, done = heights[queue[0]], 1, 0, 0
        while done < flooded:
            for direction in range(8):
                other = np.uint64(queue[done] + steps[direction])
                if states[other] == _UNSEEN:
                    states[other] = 7 - direction
                    if heights[other] <= level:
                        heights[other], queue[flooded] = level, other
                        flooded += 1
                    else:
                        queue[last - dry] = other
                        dry += 1
            done += 1
        done = rims = 0
        while done < dry:
            cell, is_rim = queue[last - done], False
            for direction in range(8):
                other = np.uint64(cell + steps[direction])
                if states[other] == _UNSEEN:
                    if heights[other] > heights[np.uint64(cell)]:
                        states[other], queue[last - dry] = 7 - direction, other
                        dry += 1
                    else:
                        is_rim = True
            queue[last - rims] = cell
            done, rims = done + 1, rims + is_rim
        for cell in queue[last - rims + 1 :]:
            for step in steps:
                if states[np.uint64(cell + step)] == _UNSEEN:
                    heapq.heappush(heap, _entry(heights, cell))
                    break
    return states


@kernel
def _entry(heights: np.ndarray, cell: int) -> int:
    """The height and the cell in one integer that sorts by height."""
    bits = np.int64(np.float32(heights[cell]).view(np.int32))
    return ((bits if bits >= 0 else bits ^ 0x7FFFFFFF) << 31) | cell  # type: ignore[return-value]


@kernel
def _choose_receivers(heights: np.ndarray, steps: np.ndarray, states: np.ndarray) -> None:
    """Turns each state into a bit per direction of flow. On a flat, water goes back the way the flood came."""
    margin = steps[7]
    lower = np.empty(4096, np.uint8)
    for start in range(margin, len(heights) - margin, len(lower)):
        own = heights[start : min(start + len(lower), len(heights) - margin)]
        lower[:] = 0
        for direction in range(8):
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
    margin, columns = steps[7], steps[6]
    waiting = np.zeros(len(heights), np.uint8)  # neighbours that have yet to pass their water on
    inner = receivers[margin:-margin]
    for direction in range(8):
        others = waiting[margin + steps[direction] :]
        for place in range(len(inner)):
            others[place] += (inner[place] >> direction) & 1
    stack = np.empty(len(heights), np.int32)
    shares = np.empty(8, np.float32)
    for source in range(margin, len(heights) - margin):
        stack[0], size = source, int(waiting[source] == 0)
        while size:
            size -= 1
            cell = np.int64(stack[size])
            waiting[cell] = 255
            bits, row, total = receivers[cell], np.uint32(cell) // np.uint32(columns), np.float32(0)
            if not bits:
                continue
            for direction in range(8):
                drop = max(heights[cell] - heights[np.uint64(cell + steps[direction])], np.float32(1e-20))
                shares[direction] = (
                    drop * weights[row, direction] if (bits >> direction) & 1 else np.float32(0)
                )
                total += shares[direction]
            flow = areas[cell] / total
            for direction in range(8):
                other, flows = np.uint64(cell + steps[direction]), (bits >> direction) & 1
                areas[other] += flow * shares[direction]
                left = waiting[other] - flows
                waiting[other], stack[size] = left, other
                size += int(flows & (left == 0))
