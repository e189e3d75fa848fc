"""Shows a run's results: its layers in one group, and its tables as the pages' charts."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsMarkerSymbol,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ..common.choices import METHODS
from ..processing_provider.call import is_empty, tr
from ..processing_provider.styling import make_hollow
from .charts import Bars, Scatter
from .runner import Results

_MAX_BARS, _MAX_POINTS = 12, 4000


def add_layer(layer: Any, group: Any) -> None:
    """Points go on top and polygons stay hollow, so that neither hides the map."""
    QgsProject.instance().addMapLayer(layer, False)
    is_vector = isinstance(layer, QgsVectorLayer)
    is_points = is_vector and layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry
    if is_points:
        layer.renderer().setSymbol(QgsMarkerSymbol.createSimple({"color": "white", "size": "1.6"}))
    elif is_vector:
        make_hollow(layer)
    vectors = sum(isinstance(node.layer(), QgsVectorLayer) for node in group.findLayers())
    group.insertLayer(0 if is_points else vectors, layer)


def load_layers(contexts: list[QgsProcessingContext], title: str) -> dict[str, Any]:
    """By path. Earlier results stay in the project, switched off."""
    root = QgsProject.instance().layerTreeRoot()
    wanted = {path: details for one in contexts for path, details in one.layersToLoadOnCompletion().items()}
    if not wanted:
        return {}
    for earlier in root.findGroups():
        if earlier.customProperty("foreststock"):
            earlier.setItemVisibilityChecked(False)
            earlier.setExpanded(False)
    group, layers = root.insertGroup(0, title), {}
    group.setCustomProperty("foreststock", "results")
    for path, details in wanted.items():
        layer = layers[path] = (QgsRasterLayer if path.endswith(".tif") else QgsVectorLayer)(
            path, details.name
        )
        add_layer(layer, group)
        if details.postProcessor():
            details.postProcessor().postProcessLayer(layer, contexts[0], QgsProcessingFeedback())
    return layers


def _rows(path: str, fields: str, limit: int = -1) -> list[list[Any]]:
    layer = QgsVectorLayer(path, "", "ogr")
    request = QgsFeatureRequest().setLimit(limit).setSubsetOfAttributes(fields.split(), layer.fields())
    rows = ([feature[name] for name in fields.split()] for feature in layer.getFeatures(request))
    return [row for row in rows if not any(map(is_empty, row))]


def totals_sentence(made: dict[str, Any]) -> str:
    if not made["TOTAL_UNIT"]:
        text = tr("The stands have their means. This quantity has no total.")
    elif is_empty(made["TOTAL"]):
        text = tr(
            "Too little of the forest is mapped for a total. The mapped part holds {TOTAL_MAPPED:,.0f} {TOTAL_UNIT}."
        )
    else:
        text = tr("Total: {TOTAL:,.0f} {TOTAL_UNIT}.")
    if made["UNLIKE_HA"]:
        text += " " + tr("{UNLIKE_HA:,.2f} ha are unlike the plots, and are left out.")
    return text.format(**made)


class Findings(QObject):
    def __init__(self, parent: QObject, canvas: Any) -> None:
        super().__init__(parent)
        self._canvas, self._plots, self._ids = canvas, "", list[int]()
        self.screening, self.drivers = Bars(), Bars()
        self.scatter, self.variogram, self.comparison = Scatter(210), Scatter(150), QTreeWidget()
        self.scatter.setToolTip(tr("Click a point to select its plot on the map."))
        self.scatter.picked.connect(self._select)
        self.comparison.setHeaderLabels([tr("Method"), "RMSE", "R²"])
        self.comparison.setRootIsDecorated(False)
        self.comparison.setFixedHeight(150)
        header = self.comparison.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.comparison.hide()
        self.by_page = {
            "Predictors": [self.screening],
            "Model": [self.comparison, self.scatter, self.variogram],
            "Sensors": [self.drivers],
        }

    def clear(self) -> None:
        for widgets in self.by_page.values():
            for widget in widgets:
                widget.hide()

    def show(self, results: Results, layers: dict[str, Any]) -> str:
        """Returns a sentence on the outcome."""
        sentences = []
        if made := results.get("screen"):
            rows = _rows(made["OUTPUT"], "predictor r kept")
            self.screening.plot([(name, r, kept) for name, r, kept in rows[:_MAX_BARS]])
            sentences.append(
                tr("{} of {} predictors pass. Above: the strongest correlations.").format(
                    sum(kept for _, _, kept in rows), len(rows)
                )
            )
        if made := results.get("compare"):
            self.comparison.clear()
            for method, is_kriged, rmse, r2 in _rows(made["OUTPUT"], "method kriging rmse r2"):
                name = tr(METHODS[method])
                if is_kriged:
                    name += tr(" + kriging")
                self.comparison.addTopLevelItem(QTreeWidgetItem([name, f"{rmse:.4g}", f"{r2:.2f}"]))
            self.comparison.show()
        if made := results.get("train") or results.get("mapstock"):
            self._show_validation(made, layers[made["VALIDATED"]])
            sentences.append(tr("On unseen plots: RMSE {:.4g}, R² {:.2f}.").format(made["RMSE"], made["R2"]))
        if made := results.get("standtotals"):
            sentences.append(totals_sentence(made))
        if made := results.get("fillgaps"):
            sentences.append(tr("{:,} values were filled.").format(made["FILLED"]))
        if made := results.get("growth"):
            rows = _rows(made["IMPORTANCE"], "driver mean_abs_shap", _MAX_BARS)
            self.drivers.plot([(name, value, True) for name, value in rows])
            text = tr("Model: {MODEL_USED}. RMSE {RMSE:.3g}; persistence has {PERSISTENCE_RMSE:.3g}.")
            ranking = tr("The bars show mean |SHAP|.") if rows else tr("No driver explains anything.")
            sentences += [text.format(**made), ranking]
        return " ".join(sentences)

    def _show_validation(self, made: dict[str, Any], plots: QgsVectorLayer) -> None:
        rows = _rows(made["VALIDATED"], f"{plots.fields()[0].name()} predicted observed", _MAX_POINTS)
        self._plots, self._ids = plots.id(), [plot for plot, _, _ in rows]
        self.scatter.plot([(x, y) for _, x, y in rows], (tr("Predicted"), tr("Observed")))
        lags = _rows(made["LAGS"], "distance_m semivariance fitted")
        labels = tr("Distance (m)"), tr("Semivariance")
        self.variogram.plot([(x, y) for x, y, _ in lags], labels, [(x, fitted) for x, _, fitted in lags])

    def _select(self, index: int) -> None:
        if (plots := QgsProject.instance().mapLayer(self._plots)) is not None:
            plots.selectByIds([self._ids[index]])
            self._canvas.panToSelected(plots)
            self._canvas.flashFeatureIds(plots, [self._ids[index]])
