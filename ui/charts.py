"""Small charts in the theme's colours. QGIS's process must not load matplotlib."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPalette, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

Point = tuple[float, float]
_GREEN, _ORANGE = QColor("#3f9e5f"), QColor("#e08a3c")
_CENTRE, _RIGHT = Qt.AlignmentFlag.AlignCenter, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_REACH = 10  # pixels, for a click


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = min(values), max(values)
    rough = (high - low) / 4 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * count for count in range(math.floor(low / step), math.floor(high / step) + 2)]


class _Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.hide()

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        ink = self.palette().color(QPalette.ColorRole.WindowText)
        painter.setPen(ink)
        self.draw(painter, QColor(ink.red(), ink.green(), ink.blue(), 45), self.fontMetrics().height())
        painter.end()

    def draw(self, painter: QPainter, faint: QColor, line: int) -> None:
        raise NotImplementedError


class Scatter(_Chart):
    picked = pyqtSignal(int)

    def __init__(self, height: int) -> None:
        super().__init__()
        self.setFixedHeight(height)

    def plot(self, points: list[Point], labels: tuple[str, str], curve: list[Point] | None = None) -> None:
        """Without a curve it draws the 1:1 line."""
        self.points, self._labels, self._chosen = points, labels, -1
        if points:
            xs, ys = zip(*points, *(curve or []))
            self._ticks = (_ticks([0, *xs]), _ticks([0, *ys])) if curve else (_ticks(xs + ys),) * 2
            self._curve = curve or [(end, end) for end in self._ticks[0]]
        self.setVisible(bool(points))
        self.update()

    def place(self, x: float, y: float) -> QPointF:
        (xs, ys), line = self._ticks, self.fontMetrics().height()
        left, bottom = 4 * line, self.height() - 2.3 * line
        across, up = (x - xs[0]) / (xs[-1] - xs[0]), (y - ys[0]) / (ys[-1] - ys[0])
        return QPointF(left + across * (self.width() - left - 1.3 * line), bottom - up * (bottom - line / 2))

    def draw(self, painter: QPainter, faint: QColor, line: int) -> None:
        xs, ys = self._ticks
        frame = QRectF(self.place(xs[0], ys[-1]), self.place(xs[-1], ys[0]))
        for x in xs:
            painter.drawText(QRectF(self.place(x, 0).x() - 40, frame.bottom(), 80, line), _CENTRE, f"{x:g}")
        for y in ys:
            painter.drawText(
                QRectF(0, self.place(0, y).y() - line / 2, frame.left() - 4, line), _RIGHT, f"{y:g}"
            )
        painter.drawText(
            QRectF(frame.left(), self.height() - line, frame.width(), line), _CENTRE, self._labels[0]
        )
        painter.rotate(-90)
        painter.drawText(QRectF(-frame.bottom(), 0, frame.height(), line), _CENTRE, self._labels[1])
        painter.rotate(90)
        painter.setPen(faint)
        for x in xs:
            painter.drawLine(self.place(x, ys[0]), self.place(x, ys[-1]))
        for y in ys:
            painter.drawLine(self.place(xs[0], y), self.place(xs[-1], y))
        painter.setPen(QPen(_ORANGE, 1.5))
        painter.drawPolyline(QPolygonF([self.place(*point) for point in self._curve]))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_GREEN)
        for point in self.points:
            painter.drawEllipse(self.place(*point), 2.5, 2.5)
        if self._chosen >= 0:
            painter.setBrush(_ORANGE)
            painter.drawEllipse(self.place(*self.points[self._chosen]), 5, 5)

    def mousePressEvent(self, event: Any) -> None:
        click = QPointF(event.pos())
        gap, index = min(
            ((self.place(*point) - click).manhattanLength(), at) for at, point in enumerate(self.points)
        )
        if gap <= _REACH:
            self._chosen = index
            self.update()
            self.picked.emit(index)


class Bars(_Chart):
    def plot(self, bars: list[tuple[str, float, bool]]) -> None:
        """Each is a name, a value, and whether it is drawn strongly."""
        self.bars = bars
        self.setFixedHeight(len(bars) * (self.fontMetrics().height() + 2))
        self.setVisible(bool(bars))
        self.update()

    def draw(self, painter: QPainter, faint: QColor, line: int) -> None:
        left, longest = self.width() * 0.42, max(abs(value) for _, value, _ in self.bars) or 1
        for row, (name, value, is_strong) in enumerate(self.bars):
            top, length = row * (line + 2), abs(value) / longest * (self.width() - left - 4.5 * line)
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, int(left) - 6)
            painter.drawText(QRectF(0, top, left - 6, line), _RIGHT, short)
            painter.fillRect(QRectF(left, top + 2, length, line - 3), _GREEN if is_strong else faint)
            figure = f"{value:#.2g}".replace("-", "−")
            painter.drawText(
                QRectF(left + length + 4, top, 4.5 * line, line), Qt.AlignmentFlag.AlignVCenter, figure
            )
