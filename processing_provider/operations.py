"""Tells the worker by which coordinate operations QGIS goes from one CRS to another."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsProcessingContext,
    QgsProjUtils,
)

from ..common.wire import Operation


class ProjectOperations:
    """Made in the main thread; it answers in any."""

    def __init__(self, context: QgsProcessingContext) -> None:
        self._choices = QgsCoordinateTransformContext(context.transformContext())
        self._canvas = context.project().crs() if context.project() else QgsCoordinateReferenceSystem()
        self.grid_folders: list[str] = QgsProjUtils.searchPaths()  # the profile's is among them

    def between(self, source: str, target: str) -> list[Operation]:
        """Empty if QGIS knows no way."""
        start, end = QgsCoordinateReferenceSystem(source), QgsCoordinateReferenceSystem(target)
        legs = [(start, end)]
        # QGIS draws each layer in the project's CRS, so that is what users choose their transformations for.
        by_canvas = [(start, self._canvas), (self._canvas, end)]
        if (
            start.geographicCrsAuthId() != end.geographicCrsAuthId()
            and not self._chosen(start, end)
            and any(self._chosen(*leg) for leg in by_canvas)
        ):
            legs = by_canvas
        operations = [self._operation(*leg) for leg in legs]
        return operations if all(operation["pipeline"] for operation in operations) else []

    def _chosen(self, start: QgsCoordinateReferenceSystem, end: QgsCoordinateReferenceSystem) -> str:
        return self._choices.calculateCoordinateOperation(start, end)

    def _operation(self, start: QgsCoordinateReferenceSystem, end: QgsCoordinateReferenceSystem) -> Operation:
        if pipeline := self._chosen(start, end):
            name = "the project's transformation"
        elif start.isValid() and start == end:
            pipeline, name = "+proj=noop", "no change"
        else:
            details = QgsCoordinateTransform(
                start, end, self._choices
            ).instantiatedCoordinateOperationDetails()
            pipeline, name = details.proj, details.name
        return Operation(
            name=name,
            source=start.authid() or start.description(),
            target=end.authid() or end.description(),
            pipeline=pipeline,
            is_reversed=self._choices.mustReverseCoordinateOperation(start, end),
            allows_fallback=self._choices.allowFallbackTransform(start, end) or not self._chosen(start, end),
        )
