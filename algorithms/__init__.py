"""The Processing algorithms: declarations only, one a file."""

from .mapping.mapstock import MapStock
from .mapping.predict import Predict
from .mapping.predicttable import PredictTable
from .models.extract import Extract
from .models.train import Train

ALGORITHMS = [MapStock, Predict, PredictTable, Extract, Train]
