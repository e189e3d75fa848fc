from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.choices import MEASURES
from ...common.inputs import Components, Imaging, Look, RasterInput, Texture
from .. import feedback, staging
from ..predictors.components import Analysis, principal_components
from ..predictors.derived import DerivedSource
from ..predictors.imagery import Imagery
from ..predictors.sets import spectral_bands
from ..predictors.textures import textures
from ..predictors.writing import write_predictors
from ..raster.reader import Raster
from ..report import charts
from ..report.document import Report


@staging.transaction()
def principalcomponents(
    input: RasterInput,
    imaging: Imaging,
    pca: Components,
    texture: Texture,
    output: str,
    bands: Sequence[str] = (),
    report: str | None = None,
) -> dict[str, Any]:
    staging.claim(output, report)
    imagery = Imagery(Raster(input), imaging)
    inputs = [imagery.predictor(imagery.band(name)) for name in bands] or spectral_bands(imagery)
    if pca.of_textures:
        inputs = textures(imagery, inputs, texture.measures or list(MEASURES), texture)
    analysis = principal_components(imagery, inputs, pca)
    shares = 100 * analysis.variances / analysis.variances.sum()
    kept = len(analysis.predictors)
    feedback.info(f"{kept} of {len(inputs)} components hold {shares[:kept].sum():.2f}% of the variance.")
    write_predictors(output, imagery.grid, [DerivedSource(imagery, analysis.predictors)])
    if report:
        _write_report(report, imagery.name, analysis, shares)
    return {"looks": {"output": Look(f"{imagery.name} components", is_grey=kept < 3)}}


def _write_report(path: str, name: str, analysis: Analysis, shares: np.ndarray) -> None:
    matrix = "correlation" if analysis.is_standardised else "covariance"
    report = Report(
        f"Principal components of {name}",
        f"From the {matrix} matrix of {len(analysis.names)} inputs over {analysis.cells:,} pixels",
    )
    kept = [predictor.name for predictor in analysis.predictors]
    report.figures(
        (charts.scree(shares, len(kept)), "Each component's share of the variance. Green ones were kept.")
    )
    report.heading("Contribution rates")
    rows = zip(
        range(1, len(shares) + 1), analysis.variances.tolist(), shares.tolist(), np.cumsum(shares).tolist()
    )
    report.table(
        ["Component", "Eigenvalue", "Contribution (%)", "Cumulative (%)"], list(rows)[: max(len(kept), 15)]
    )
    report.heading("Loadings")
    loadings = analysis.loadings[: len(kept)].T.tolist()
    report.table(["Input", *kept], ([input_name, *row] for input_name, row in zip(analysis.names, loadings)))
    report.write(path)
