from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.choices import MEASURES
from ...common.inputs import Components, ImageSettings, LayerStyle, RasterInput, Texture
from ..imagery.image import Image
from ..predictors.derived import DerivedSource
from ..predictors.kinds.component import Analysis, principal_components
from ..predictors.kinds.texture import textures
from ..predictors.sets import spectral_bands
from ..predictors.writing import write_predictors
from ..raster.reader import Raster
from ..report import charts
from ..report.document import Report
from ..runtime import feedback, staging
from ..runtime.job import job


@job()
def principalcomponents(
    input: RasterInput,
    image_settings: ImageSettings,
    pca: Components,
    texture: Texture,
    output: str,
    bands: Sequence[str] = (),
    report: str | None = None,
) -> dict[str, Any]:
    staging.claim(output, report)
    image = Image(Raster(input), image_settings)
    inputs = [image.predictor(image.band(name)) for name in bands] or spectral_bands(image)
    if pca.of_textures:
        inputs = textures(image, inputs, texture.measures or list(MEASURES), texture)
    analysis = principal_components(image, inputs, pca)
    shares = 100 * analysis.variances / analysis.variances.sum()
    kept = len(analysis.predictors)
    feedback.info(f"{kept} of {len(inputs)} components hold {shares[:kept].sum():.2f}% of the variance.")
    write_predictors(output, image.grid, [DerivedSource(image, analysis.predictors)])
    if report:
        _write_report(report, image.name, analysis, shares)
    return {"styles": {"output": LayerStyle(f"{image.name} components", is_grey=kept < 3)}}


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
