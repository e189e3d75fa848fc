from support.files import make_raster, point
from support.processing import frame_of, make_layer, run


def test_a_written_csv_holds_no_formula(tmp_path):
    plots = make_layer([point(5, 5)] * 2, note=["=1+1", "-3"])
    path = run(
        "extract", PLOTS=plots, RASTERS=[make_raster(tmp_path / "r.tif", [[1]])], OUTPUT=tmp_path / "out.csv"
    )["OUTPUT"]
    assert list(frame_of(path).note) == ["'=1+1", "-3"]
