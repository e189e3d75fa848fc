"""Writes the modeler chains in resources/models. Run it in the oldest QGIS that we support."""

from typing import Any

from headless import start_qgis
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtCore import QPointF

from foreststock.algorithms import ALGORITHMS
from foreststock.common import RESOURCES
from foreststock.processing_provider.parameters import Choice, Parameter, flatten

Steps = dict[str, dict[str, Any]]  # each algorithm's settings

# A tuple is an earlier step's output. A chain's inputs reach every step that has a parameter of that name.
TABLE = {"INPUT": ("extract", "OUTPUT"), "RECIPES": ("extract", "RECIPES")}
MODEL = {"MODEL": ("train", "MODEL")}
OUTPUTS = {
    "screen": {"REPORT": "Screening"},
    "compare": {"REPORT": "Comparison"},
    "train": {"REPORT": "Report", "MODEL": "Model"},
    "predict": {"OUTPUT": "Map"},
    "predicttable": {"OUTPUT": "Stands"},
}


def study(preset: str, method: str, rivals: list[str]) -> Steps:
    return {
        "extract": {"PREDICTOR_SET": preset},
        "screen": TABLE,
        "compare": {**TABLE, "PRESET": preset, "METHODS": rivals},
        "train": {**TABLE, "PRESET": preset, "METHOD": method},
        "predict": MODEL,
    }


STANDS = study("paper_002", "random_forest", ["linear", "decision_tree", "random_forest", "extra_trees"])
# By chain: ids of steps that are not their algorithm's name. An output's released name holds its step's id.
STEP_IDS = {"stands": {"predict": "krige"}}
# By file: the title, the inputs and the steps.
CHAINS = {
    "landsat": (
        "Landsat 8 with CNN-LSTM-Attention",
        "PLOTS TARGET UNIT IMAGE SENSOR LEVEL DEM",
        study("paper_000", "cnn_lstm_attention", ["linear", "random_forest", "ann"]),
    ),
    "lidar": (
        "Aerial colour and LiDAR with residual kriging",
        "PLOTS TARGET UNIT RADIUS IMAGE DEM POINT_CLOUDS",
        study("paper_001", "random_forest", ["svr", "ann"]),
    ),
    "stands": (
        "Stands with linear and tree models",
        "PLOTS TARGET UNIT IMAGE DEM",
        {**STANDS, "predicttable": {**MODEL, "INPUT": TABLE["INPUT"]}},
    ),
    "sentinel": (
        "Sentinel-2 with pigeon-inspired SVR",
        "PLOTS TARGET UNIT RADIUS IMAGE SENSOR LEVEL DEM",
        study("paper_004", "pio_svr", ["linear", "random_forest", "svr", "pio_svr"]),
    ),
}


def source_of(value: Any, parameter: Parameter) -> QgsProcessingModelChildParameterSource:
    kinds = QgsProcessingModelChildParameterSource
    if isinstance(value, tuple):
        return kinds.fromChildOutput(*value)
    if isinstance(parameter, Choice):
        position = list(parameter.options).index
        value = list(map(position, value)) if parameter.several else position(value)
    return kinds.fromStaticValue(value)


def build(title: str, inputs: list[str], steps: Steps, ids: dict[str, str]) -> QgsProcessingModelAlgorithm:
    chain = QgsProcessingModelAlgorithm(title, "Published workflows")
    template = QgsApplication.processingRegistry().algorithmById("foreststock:mapstock")
    for number, name in enumerate(inputs):
        definition, place = template.parameterDefinition(name).clone(), QgsProcessingModelParameter(name)
        if name in ("IMAGE", "POINT_CLOUDS"):
            definition.setFlags(definition.flags() & ~QgsProcessingParameterDefinition.Flag.FlagOptional)
        place.setPosition(QPointF(130, 60 + 90 * number))
        chain.addModelParameter(definition, place)
    chain.setParameterOrder(inputs)
    for number, (name, settings) in enumerate(steps.items()):
        kind = next(kind for kind in ALGORITHMS if kind.__name__.lower() == name)
        offered = {parameter.name: parameter for parameter in flatten(kind.inputs)}
        child = QgsProcessingModelChildAlgorithm(f"foreststock:{name}")
        child.setChildId(ids.get(name, name))
        child.setDescription(kind.title)
        child.setPosition(QPointF(480 + 60 * number, 60 + 130 * number))
        for key in (key for key in inputs if key in offered):
            child.addParameterSources(key, [QgsProcessingModelChildParameterSource.fromModelParameter(key)])
        for key, value in settings.items():
            child.addParameterSources(key, [source_of(value, offered[key])])
        outputs = {}
        for row, (key, label) in enumerate(OUTPUTS.get(name, {}).items()):
            output = outputs[label] = QgsProcessingModelOutput(label, label)
            output.setChildId(child.childId())
            output.setChildOutputName(key)
            output.setPosition(child.position() + QPointF(320, 45 * row))
        child.setModelOutputs(outputs)
        chain.addChildAlgorithm(child)
    chain.updateDestinationParameters()
    titles = " → ".join(chain.childAlgorithm(ids.get(name, name)).description() for name in steps)
    chain.setHelpContent({"ALG_DESC": f"A published study's predictors, settings and validation: {titles}."})
    return chain


if __name__ == "__main__":
    start_qgis()
    for file, (title, inputs, steps) in CHAINS.items():
        chain = build(title, inputs.split(), steps, STEP_IDS.get(file, {}))
        chain.toFile(str(RESOURCES / "models" / f"{file}.model3"))
