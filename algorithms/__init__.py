"""The Processing algorithms: declarations only, one a file."""

from .field.allometry import Allometry
from .field.biomasscarbon import BiomassCarbon
from .field.planplots import PlanPlots
from .lidar.lidarground import LidarGround
from .lidar.lidarmetrics import LidarMetrics
from .lidar.lidarsurfaces import LidarSurfaces
from .lidar.lidartrees import LidarTrees
from .loggers.dendrometer import Dendrometer
from .loggers.fillgaps import FillGaps
from .loggers.growth import Growth
from .mapping.krige import Krige
from .mapping.mapstock import MapStock
from .mapping.predict import Predict
from .mapping.predicttable import PredictTable
from .mapping.standtotals import StandTotals
from .mapping.stockchange import StockChange
from .models.compare import Compare
from .models.explain import Explain
from .models.extract import Extract
from .models.screen import Screen
from .models.train import Train
from .predictors.fetchimagery import FetchImagery
from .predictors.prepareimagery import PrepareImagery
from .predictors.principalcomponents import PrincipalComponents
from .predictors.spectralindices import SpectralIndices
from .predictors.stack import Stack
from .predictors.tasseledcap import TasseledCap
from .predictors.terrain import Terrain
from .predictors.texture import Texture
from .setup.checkenvironment import CheckEnvironment
from .setup.installpackages import InstallPackages
from .setup.sampledata import SampleData
from .studies.mapstudy import MapStudy
from .studies.sensorstudy import SensorStudy

ALGORITHMS = [
    MapStock,
    Predict,
    PredictTable,
    Krige,
    StandTotals,
    StockChange,
    Extract,
    Screen,
    Train,
    Compare,
    Explain,
    FetchImagery,
    PrepareImagery,
    SpectralIndices,
    TasseledCap,
    PrincipalComponents,
    Texture,
    Terrain,
    Stack,
    LidarGround,
    LidarSurfaces,
    LidarMetrics,
    LidarTrees,
    PlanPlots,
    Allometry,
    BiomassCarbon,
    FillGaps,
    Dendrometer,
    Growth,
    SensorStudy,
    MapStudy,
    SampleData,
    InstallPackages,
    CheckEnvironment,
]
