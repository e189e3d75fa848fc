"""Small charts in the theme's colours. QGIS's process must not load matplotlib."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPalette, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

Point = tuple[float, float]
_GREEN, _ORANGE = QColor("#3f9e5f"), QColor("#e08a3c")
_ALIGN_CENTRE, _ALIGN_RIGHT = (
    Qt.AlignmentFlag.AlignCenter,
    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
)
_CLICK_PIXELS = 10
_FAINT_ALPHA = 45  # of 255
_TICK_INTERVALS = 4  # before rounding
# Margins, in lines of text.
_LEFT_MARGIN, _BOTTOM_MARGIN, _RIGHT_MARGIN, _BAR_VALUE_WIDTH = 4, 2.3, 1.3, 4.5
_BAR_NAME_SHARE = 0.42  # of the width


class Bar(NamedTuple):
    name: str
    value: float
    is_strong: bool


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = min(values), max(values)
    rough = (high - low) / _TICK_INTERVALS or 1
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
        self.draw(
            painter, QColor(ink.red(), ink.green(), ink.blue(), _FAINT_ALPHA), self.fontMetrics().height()
        )
        painter.end()

    def draw(self, painter: QPainter, faint: QColor, line: int) -> None:
        """`line` is the height of a line of text."""
        raise NotImplementedError


class Scatter(_Chart):
    picked = pyqtSignal(int)

    def __init__(self, height: int) -> None:
        super().__init__()
        self.setFixedHeight(height)

    def plot(self, points: list[Point], labels: tuple[str, str], curve: list[Point] | None = None) -> None:
        """Without a curve it draws the 1:1 line."""
        self.points = points
        self._x_label, self._y_label = labels
        self._chosen: int | None = None
        if points and curve:
            xs, ys = zip(*points, *curve)
            self._x_ticks, self._y_ticks = _ticks([0, *xs]), _ticks([0, *ys])
            self._curve = curve
        elif points:
            xs, ys = zip(*points)
            self._x_ticks = self._y_ticks = _ticks(xs + ys)
            self._curve = [(tick, tick) for tick in self._x_ticks]
        self.setVisible(bool(points))
        self.update()

    def place(self, x: float, y: float) -> QPointF:
        """Where a value lies on the widget."""
        xs, ys, line = self._x_ticks, self._y_ticks, self.fontMetrics().height()
        left, bottom = _LEFT_MARGIN * line, self.height() - _BOTTOM_MARGIN * line
        across, up = (x - xs[0]) / (xs[-1] - xs[0]), (y - ys[0]) / (ys[-1] - ys[0])
        return QPointF(
            left + across * (self.width() - left - _RIGHT_MARGIN * line), bottom - up * (bottom - line / 2)
        )

    def draw(self, painter: QPainter, faint: QColor, line: int) -> None:
        xs, ys = self._x_ticks, self._y_ticks
        frame = QRectF(self.place(xs[0], ys[-1]), self.place(xs[-1], ys[0]))
        for x in xs:
            painter.drawText(
                QRectF(self.place(x, 0).x() - 40, frame.bottom(), 80, line), _ALIGN_CENTRE, f"{x:g}"
            )
        for y in ys:
            painter.drawText(
                QRectF(0, self.place(0, y).y() - line / 2, frame.left() - 4, line), _ALIGN_RIGHT, f"{y:g}"
            )
        painter.drawText(
            QRectF(frame.left(), self.height() - line, frame.width(), line), _ALIGN_CENTRE, self._x_label
        )
        painter.rotate(-90)
        painter.drawText(QRectF(-frame.bottom(), 0, frame.height(), line), _ALIGN_CENTRE, self._y_label)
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
        if self._chosen is not None:
            painter.setBrush(_ORANGE)
            painter.drawEllipse(self.place(*self.points[self._chosen]), 5, 5)

    def mousePressEvent(self, event: Any) -> None:
        click = QPointF(event.pos())
        gap, index = min(
            ((self.place(*point) - click).manhattanLength(), at) for at, point in enumerate(self.points)
        )
        if gap <= _CLICK_PIXELS:
            self._chosen = index
            self.update()
            self.picked.emit(index)


class Bars(_Chart):
    def plot(self, bars: list[tuple[str, float, bool]]) -> None:
        """Each is a name, a value, and whether it is drawn strongly."""
        self.bars = [Bar(*bar) for bar in bars]
        self.setFixedHeight(len(bars) * (self.fontMetrics().height() + 2))
        self.setVisible(bool(bars))
        self.update()

    def draw(self, painter: QPainter, faint: QColor, line: int) -> None:
        left, value_width = self.width() * _BAR_NAME_SHARE, _BAR_VALUE_WIDTH * line
        longest = max(abs(bar.value) for bar in self.bars) or 1
        for row, (name, value, is_strong) in enumerate(self.bars):
            top = row * (line + 2)
            length = abs(value) / longest * (self.width() - left - value_width)
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, int(left) - 6)
            painter.drawText(QRectF(0, top, left - 6, line), _ALIGN_RIGHT, short)
            painter.fillRect(QRectF(left, top + 2, length, line - 3), _GREEN if is_strong else faint)
            figure = f"{value:#.2g}".replace("-", "−")
            painter.drawText(
                QRectF(left + length + 4, top, value_width, line), Qt.AlignmentFlag.AlignVCenter, figure
            )
