"""Writes the named modeler chains in resources/models, or all. Run it in the oldest QGIS that we support."""

import sys
from typing import Any

import inventory_chain as inventory
from headless import start_qgis
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import QPointF

from foreststock.algorithms import ALGORITHMS
from foreststock.common import RESOURCES
from foreststock.processing_provider.parameters import Choice, Parameter, flatten

FLAGS = QgsProcessingParameterDefinition.Flag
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
    if isinstance(value, kinds):
        return value
    if isinstance(value, tuple):
        return kinds.fromChildOutput(*value)
    if isinstance(parameter, Choice):
        position = list(parameter.options).index
        value = list(map(position, value)) if parameter.several else position(value)
    return kinds.fromStaticValue(value)


def definition_of(algorithm: str, name: str) -> QgsProcessingParameterDefinition:
    registry = QgsApplication.processingRegistry()
    return registry.algorithmById(f"foreststock:{algorithm}").parameterDefinition(name).clone()


def set_flag(definition: QgsProcessingParameterDefinition, flag: Any, is_on: bool) -> None:
    definition.setFlags(definition.flags() | flag if is_on else definition.flags() & ~flag)


def add_inputs(
    chain: QgsProcessingModelAlgorithm, definitions: list[QgsProcessingParameterDefinition]
) -> None:
    names = [definition.name() for definition in definitions]
    for number, definition in enumerate(definitions):
        place = QgsProcessingModelParameter(definition.name())
        place.setPosition(QPointF(130 - 240 * (number // 20), 60 + 90 * (number % 20)))
        chain.addModelParameter(definition, place)
    chain.setParameterOrder(names)


def offered_by(name: str) -> tuple[str, dict[str, Parameter]]:
    """An algorithm's title and its parameters."""
    kind = next(kind for kind in ALGORITHMS if kind.__name__.lower() == name)
    return kind.title, {parameter.name: parameter for parameter in flatten(kind.inputs)}


def add_step(
    chain: QgsProcessingModelAlgorithm,
    name: str,
    step_id: str,
    inputs: list[str],
    settings: dict[str, Any],
    labels: dict[str, str],
) -> None:
    """`inputs` are those of the chain that it takes, and `labels` those of the outputs that the chain gives."""
    (title, offered), number = offered_by(name), len(chain.childAlgorithms())
    child = QgsProcessingModelChildAlgorithm(f"foreststock:{name}")
    child.setChildId(step_id)
    child.setDescription(title)
    child.setPosition(QPointF(480 + 60 * number, 60 + 130 * number))
    for key in inputs:
        child.addParameterSources(key, [QgsProcessingModelChildParameterSource.fromModelParameter(key)])
    for key, value in settings.items():
        child.addParameterSources(key, [source_of(value, offered[key])])
    outputs = {}
    for row, (key, label) in enumerate(labels.items()):
        output = outputs[label] = QgsProcessingModelOutput(label, label)
        output.setChildId(child.childId())
        output.setChildOutputName(key)
        output.setMandatory(offered[key].on_request)  # else the dialog would skip it
        output.setPosition(child.position() + QPointF(320, 45 * row))
    child.setModelOutputs(outputs)
    chain.addChildAlgorithm(child)
    chain.updateDestinationParameters()


def study_chain(
    title: str, inputs: list[str], steps: Steps, ids: dict[str, str]
) -> QgsProcessingModelAlgorithm:
    chain = QgsProcessingModelAlgorithm(title, "Published workflows")
    definitions = [definition_of("mapstock", name) for name in inputs]
    for definition in definitions:
        if definition.name() in ("IMAGE", "POINT_CLOUDS"):
            set_flag(definition, FLAGS.FlagOptional, False)
    add_inputs(chain, definitions)
    for name, settings in steps.items():
        taken = [key for key in inputs if key in offered_by(name)[1]]
        add_step(chain, name, ids.get(name, name), taken, settings, OUTPUTS.get(name, {}))
    titles = " → ".join(offered_by(name)[0] for name in steps)
    chain.setHelpContent({"ALG_DESC": f"A published study's predictors, settings and validation: {titles}."})
    return chain


def inventory_chain() -> QgsProcessingModelAlgorithm:
    chain = QgsProcessingModelAlgorithm(inventory.TITLE, "Stand inventory")
    # An input that several steps take is defined as in the last of these.
    owners = {
        key: step for step in ("mapstock", "standtotals", "allometry") for key in inventory.INPUTS[step]
    }
    definitions, helps = [], {"ALG_DESC": inventory.HELP}
    for key in [*inventory.IN_SIGHT, *(key for keys in inventory.INPUTS.values() for key in keys)]:
        if key not in helps:
            definition = definition_of(owners[key], key)
            label, helps[key] = inventory.TEXTS.get(key, (definition.description(), definition.help()))
            definition.setDescription(label)
            set_flag(definition, FLAGS.FlagAdvanced, key not in inventory.IN_SIGHT)
            if key in inventory.REQUIRED:
                set_flag(definition, FLAGS.FlagOptional, False)
            definitions.append(definition)
    target = QgsProcessingParameterString("TARGET", "Fields to model", inventory.ATTRIBUTES, optional=True)
    set_flag(target, FLAGS.FlagAdvanced, True)
    helps["TARGET"] = inventory.ATTRIBUTES_HELP
    definitions.insert(len(inventory.IN_SIGHT), target)
    add_inputs(chain, definitions)
    for step, inputs in inventory.INPUTS.items():
        add_step(chain, step, step, inputs, inventory.SETTINGS.get(step, {}), inventory.OUTPUTS[step])
    chain.setHelpContent(helps)  # QGIS takes the inputs' help from here
    return chain


if __name__ == "__main__":
    start_qgis()
    chains = {
        file: study_chain(title, inputs.split(), steps, STEP_IDS.get(file, {}))
        for file, (title, inputs, steps) in CHAINS.items()
    }
    chains["inventory"] = inventory_chain()
    for file in sys.argv[1:] or chains:
        chains[file].toFile(str(RESOURCES / "models" / f"{file}.model3"))
