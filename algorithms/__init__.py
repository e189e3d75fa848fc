"""The Processing algorithms: declarations only, one a file."""

from .mapping.mapstock import MapStock
from .mapping.predict import Predict
from .mapping.predicttable import PredictTable
from .models.extract import Extract
from .models.train import Train
from .predictors.prepareimagery import PrepareImagery
from .predictors.principalcomponents import PrincipalComponents
from .predictors.spectralindices import SpectralIndices
from .predictors.stack import Stack
from .predictors.tasseledcap import TasseledCap
from .predictors.terrain import Terrain
from .predictors.texture import Texture

ALGORITHMS = [
    MapStock,
    Predict,
    PredictTable,
    Extract,
    Train,
    PrepareImagery,
    SpectralIndices,
    TasseledCap,
    PrincipalComponents,
    Texture,
    Terrain,
    Stack,
]
