"""What a channel measures, by its name and by its record."""

import numpy as np
import pandas as pd
import pytest
from support.faults import HOURS, made_up

from foreststock.engine.loggers.kinds import Kind, kind_of

NAMES = {
    Kind.AIR_TEMPERATURE: "Tair|TA_F|TA_1_1_1|AirTC_Avg|AirT_C|°C Air Temperature|Temp, °C (LGR S/N: 1, SEN S/N: 1)|"
    "Temp, °F|Lufttemperatur|Température de l'air|气温|air|t_air|air_temp_c|temperature",
    Kind.SOIL_TEMPERATURE: "Tsoil|TS_F_MDS_1|°C Soil Temperature|Bodentemperatur|température du sol|土壤温度|T_soil_5cm",
    Kind.TEMPERATURE: "T1|PTemp_C_Avg|stem_temp|DewPt, °C|Leaf temperature",
    Kind.VPD: "VPD_F|vpd_kPa|kPa VPD|Sättigungsdefizit",
    Kind.HUMIDITY: "rH|RH, % (LGR S/N: 1)|RH_Max|relative_humidity|Luftfeuchte|相对湿度",
    Kind.SOIL_WATER: "SWC_F_MDS_1|VWC_Avg|m³/m³ Water Content|soil_moisture|Bodenfeuchte|humidité du sol|土壤湿度",
    Kind.WIND: "WS_F|WS_ms_Avg|m/s Wind Speed|Windgeschwindigkeit|风速",
    Kind.DIRECTION: "WD|WindDir_D1_WVT|° Wind Direction|wind_dir|Windrichtung|direction du vent|风向|wdir",
    Kind.PRESSURE: "PA_F|BP_mbar_Avg|kPa Atmospheric Pressure|Luftdruck",
    Kind.RAIN: "P|P_F|Rain_mm_Tot|mm Precipitation|precip_mm|Niederschlag|Précipitations|降水量",
    Kind.SUNLIGHT: "Rg|SW_IN_F|PPFD_IN|SlrW_Avg|W/m² Solar Radiation|Intensity, Lux (LGR S/N: 1)|Globalstrahlung|"
    "solar_W_m2|PAR_Den_Avg|太阳辐射",
    Kind.STEM: "pine_um|beech1_um|stem_diameter_mm|radius|dendro3|Fichte 2 (µm)|Stammumfang|直径|DBH_cm",
    Kind.OTHER: "AirTC_Std|WindDir_SD1_WVT|TA_F_QC|NETRAD|LW_IN_F|Net radiation|sap_flow_g_h|NEE|dt|BattV|"
    "soil_water_potential_MPa|kPa Vapor Pressure|August|drainage|stemflow|growth_rate_um|Temps",
}


@pytest.mark.parametrize("kind", NAMES)
def test_names_of_loggers_and_languages(kind):
    unknown = np.full((5, 1), np.nan)
    found = {name: kind_of(name, "", unknown, 3600) for name in NAMES[kind].split("|")}
    assert {name: own for name, own in found.items() if own != kind} == {}


def test_a_unit_tells_what_a_name_does_not():
    air = made_up("air")[:, None]
    assert kind_of("probe 3", "Deg C", air, 3600) == Kind.TEMPERATURE
    assert kind_of("tree 3", "µm", air, 3600) == Kind.STEM


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("P", 960 + made_up("air")),
        ("rain", made_up("rain").cumsum()),
        ("radiation", made_up("sun") - 50 + made_up("air")),
        ("T1", made_up("stem")),
    ],
)
def test_a_name_that_the_readings_belie_is_not_believed(name, values):
    assert kind_of(name, "", values[:, None], 3600) in (Kind.OTHER, Kind.STEM if name == "T1" else None)


@pytest.mark.parametrize("seed", range(5))
def test_unnamed_channels_are_told_by_their_behaviour(seed):
    kinds = {
        "rain": Kind.RAIN,
        "sun": Kind.SUNLIGHT,
        "stem": Kind.STEM,
        "air": Kind.OTHER,
        "wind": Kind.OTHER,
        "direction": Kind.DIRECTION,
    }
    assert {what: kind_of("x", "", made_up(what, seed)[:, None], 3600) for what in kinds} == kinds
    counts = 5000 * made_up("soil water", seed) + 8 * np.sin(
        2 * np.pi * HOURS / 24
    )  # raw, and swayed by warmth
    assert kind_of("x", "", counts[:, None], 3600) == Kind.OTHER


def test_a_real_stem_is_told_from_its_stations_other_channels(data):
    radius = pd.read_csv(data / "loetschental/radius_2008_2010.csv").value
    others = pd.read_csv(data / "loetschental/hourly.csv").iloc[:, 2:]
    kinds = [kind_of("x", "", own.to_numpy()[:, None], 3600) for own in [radius, *map(others.get, others)]]
    assert kinds == [Kind.STEM, Kind.OTHER, Kind.OTHER, Kind.SUNLIGHT, Kind.OTHER]
