"""One record of air temperature, as each logger's program would write it. Row 50 is a fault."""

import numpy as np
import pandas as pd

TIMES = pd.date_range("2023-06-14", periods=144, freq="30min")
AIR = (14 + 5 * np.sin(np.arange(144) * np.pi / 24) + np.random.default_rng(0).normal(0, 0.1, 144)).round(2)
SOIL = (AIR / 2 + 3).round(2)
FAULT = 50
HOBO_AIR = "Temp, °C (LGR S/N: 7, SEN S/N: 7)"


def rows(code):
    airs = [code if row == FAULT else air for row, air in enumerate(AIR)]
    return enumerate(zip(TIMES, airs, SOIL))


def toa5(code='"NAN"'):
    return [
        '"TOA5","Ridge","CR1000X","1234","CR1000X.Std.06","CPU:ridge.CR1X","4321","Half"',
        '"TIMESTAMP","RECORD","AirTC_Avg","Soil_Avg(1)","AirTC_TMx"',
        '"TS","RN","Deg C","Deg C","TS"',
        '"","","Avg","Avg","TMx"',
        *(f'"{time}",{n},{air},{soil},"{time}"' for n, (time, air, soil) in rows(code)),
    ]


def tms(spelling="%Y.%m.%d %H:%M"):
    return [
        f"{n};{time:{spelling}};4;{soil};{soil};{air};{1800 + n % 7};202;{20 * (air == -100)};"
        for n, (time, air, soil) in rows(-100)
    ]


def tomst_with_one_probe(signals):
    return [
        f"{n};{time:%Y.%m.%d %H:%M};4;{air};-200;-200;{signals[n]};205;0;" for n, (time, air, _) in rows(-100)
    ]


def hoboware(spelling="%m/%d/%y %I:%M:%S %p"):
    events = '"Coupler Attached (LGR S/N: 7)","End Of File (LGR S/N: 7)"'
    download = TIMES[-1] + pd.Timedelta("1234s")
    return [
        '\ufeff"Plot Title: ridge"',
        f'"#","Date Time, GMT+01:00","{HOBO_AIR}","{HOBO_AIR}",{events}',
        *(f"{n + 1},{time:{spelling}},{air},{soil},," for n, (time, air, soil) in rows(-888.88)),
        f"145,{download:{spelling}},,,Logged,Logged",
    ]


def hoboconnect():
    return [
        "#,Date-Time (CEST),Ch:1 - Temperature   (°C),Ch:2 - Temperature   (°C),Host Connected,End of File",
        *(f"{n + 1},{time:%m/%d/%Y %H:%M:%S},{air},{soil},," for n, (time, air, soil) in rows(-888.88)),
        "145,06/16/2023 23:41:07,,,Logged,Logged",
    ]


def zentra(code="#N/A"):
    return [
        "z6-00001,Port1,Port2,Port3",
        "# Records: 144,ATMOS 14,TEROS 11,TEROS 11",
        "Timestamps, °C Air Temperature, °C Soil Temperature, °C Soil Temperature",
        *(f"{time:%m/%d/%Y %I:%M:%S %p},{air},{soil},{soil}" for _, (time, air, soil) in rows(code)),
    ]


def ameriflux():
    half = pd.Timedelta("30min")
    return [
        "# Site: US-Xxx,,,,",
        "# Version: 1-5,,,,",
        "TIMESTAMP_START,TIMESTAMP_END,TA_1_1_1,TS_1_1_1,FC_SSITC_TEST",
        *(
            f"{time:%Y%m%d%H%M},{time + half:%Y%m%d%H%M},{air},{soil},{n % 3}"
            for n, (time, air, soil) in rows(-9999)
        ),
    ]


def reddyproc():
    return [
        "Year\tDoY\tHour\tTair\tTsoil",
        "-\t-\t-\tdegC\tdegC",
        *(
            f"2023\t{t.day_of_year}\t{t.hour + t.minute / 60}\t{air}\t{soil}"
            for _, (t, air, soil) in rows(-9999)
        ),
    ]


# By the file's name: its lines, the air's field and unit, and the number of channels.
SAMPLES = {
    "ridge.dat": (toa5(), "AirTC_Avg", "Deg C", 2),
    "data_94184102_0.csv": (tms(), "T3", "°C", 4),
    "hoboware.csv": (hoboware(), HOBO_AIR, "°C", 2),
    "hoboconnect.csv": (hoboconnect(), "Ch:1 - Temperature (°C)", "°C", 2),
    "z6.csv": (zentra(), "°C Air Temperature (Port1)", "°C", 3),
    "ameriflux.csv": (ameriflux(), "TA_1_1_1", "°C", 2),
    "reddyproc.txt": (reddyproc(), "Tair", "degC", 2),
}


def write(path, lines):
    path.write_bytes("".join(f"{line}\r\n" for line in lines).encode())
    return path
