"""Only vegetation is canopy, in every LiDAR tool and in models."""

import laspy
import numpy as np
import pytest
from qgis.core import QgsProcessingException
from support.clouds import TOP, TREES_HA, make_cloud, orchard
from support.files import first_band, point, read_bands
from support.processing import Log, frame_of, make_layer, run


def metrics(cloud, log=None, **parameters):
    return read_bands(run("lidarmetrics", log, POINT_CLOUDS=[cloud], **parameters)["OUTPUT"])


def with_block(path, number, level=300, **settings):
    """An orchard whose first cell has, in place of its west 8 m, a flat block 30 m high of that class."""
    east, south, heights, classes = orchard()
    is_block = (east < 8) & (south < 20)
    heights[is_block], classes[is_block] = 30, number
    return make_cloud(path, east, south, level + heights, classification=classes, **settings), is_block.sum()


@pytest.mark.parametrize("level", [0, 300], ids=["heights", "elevations"])
@pytest.mark.parametrize("number", [1, 6, 7, 12, 13, 14, 15, 17, 18, 19, 40, 64, 65])
def test_other_classes_are_not_canopy_and_the_log_counts_them(tmp_path, number, level):
    (path, count), log = with_block(tmp_path / "c.las", number, level), Log()
    bands = metrics(path, log)
    assert bands["h_max"] == pytest.approx(np.full((2, 2), TOP), abs=0.5)
    # A roof or a deck is open ground. Nothing is known of what lies under the rest.
    assert bands["cover"][0, 0] == pytest.approx(30 if number in (6, 17) else 50, abs=2.5)
    assert any(f"class {number} (" in line and f"{count:,}" in line for line in log.lines)


def test_a_roof_has_no_trees_and_no_canopy_but_keeps_its_height_in_the_cloud(tmp_path):
    path, count = with_block(tmp_path / "c.las", 6)
    tops = frame_of(run("lidartrees", POINT_CLOUDS=[path])["TOPS"])
    assert len(tops) == 90 and tops.height_m.max() <= TOP
    made = run("lidarsurfaces", POINT_CLOUDS=[path], NORMALISED=tmp_path / "n.las")
    assert (first_band(made["CANOPY"])[:19, :7] == 0).all()
    assert metrics(path, TREE_METRICS=True)["trees_ha"][0, 0] == pytest.approx(0.6 * TREES_HA)
    assert np.sum(np.abs(laspy.read(made["NORMALISED"]).z - 30) < 0.01) == count


def test_a_roof_wider_than_the_seed_cell_is_not_taken_for_ground(tmp_path):
    east, south, *_ = orchard(100)
    is_roof = (np.abs(east - 50) < 32) & (np.abs(south - 50) < 32)
    path = make_cloud(
        tmp_path / "c.las", east, south, 300 + 9 * is_roof, classification=np.where(is_roof, 6, 1)
    )
    classes = laspy.read(run("lidarground", POINT_CLOUDS=[path])["OUTPUT"]).classification
    np.testing.assert_array_equal(classes, np.where(is_roof, 6, 2))
    terrain = first_band(run("lidarsurfaces", POINT_CLOUDS=[path])["TERRAIN"])
    np.testing.assert_allclose(terrain[45:55, 45:55], 300, atol=0.01)


@pytest.mark.parametrize(("ground", "trees"), [(0, 0), (1, 1), (2, 1), (8, 4)])
def test_unclassified_trees_and_key_points_count(tmp_path, ground, trees):
    east, south, heights, classes = orchard()
    classes = np.where(classes == 2, ground, trees)
    bands = metrics(
        make_cloud(tmp_path / "c.las", east, south, 300 + heights, point_format=1, classification=classes)
    )
    assert bands["cover"].mean() == pytest.approx(100 * np.mean(heights > 2), abs=0.1)


def test_trees_that_are_only_partly_classified_all_count(tmp_path):
    east, south, heights, classes = orchard()
    classes[(classes == 5) & (east > 20)] = 1
    bands = metrics(make_cloud(tmp_path / "c.las", east, south, 300 + heights, classification=classes))
    assert bands["cover"] == pytest.approx(np.full((2, 2), 50), abs=2.5)


def test_made_up_ground_is_no_return_unless_all_is_made_up(tmp_path):
    east, south, heights, classes = orchard()
    under = classes == 5
    filled = [np.append(values, values[under]) for values in (east, south)]
    filled.append(300 + np.append(heights, np.zeros(under.sum())))
    classes = np.append(classes, np.full(under.sum(), 2))
    for is_synthetic, cover in (np.arange(len(classes)) >= len(east), 50), (np.ones(len(classes)), 33.4):
        path = make_cloud(tmp_path / "c.las", *filled, classification=classes, synthetic=is_synthetic)
        assert metrics(path)["cover"].mean() == pytest.approx(cover, abs=1)


def test_the_user_chooses_the_classes(tmp_path):
    path, _ = with_block(tmp_path / "c.las", 64)
    assert metrics(path, CLASSES="3-5, 64")["h_max"][0, 0] == 30
    log = Log()
    only = metrics(path, log, CLASSES="64")
    assert only["h_min"][0, 0] == 30 and only["h_max"][1, 1] == 0 and "class 5 (high vegetation)" in log.text
    with pytest.raises(QgsProcessingException, match="CLASSES has “trees”"):
        metrics(path, CLASSES="trees")


def test_a_forest_in_a_suppliers_own_class_is_not_mapped_as_bare(tmp_path):
    east, south, heights, _ = orchard()
    classes = np.where((heights > 0) | (south > 30), 20, 2)
    path = make_cloud(tmp_path / "c.las", east, south, 300 + heights, classification=classes)
    with pytest.raises(QgsProcessingException, match=r"c\.las” have classes of unknown meaning: 20.*CLASSES"):
        metrics(path)
    assert metrics(path, CLASSES="20")["h_max"][0, 0] == pytest.approx(TOP, abs=0.5)


def test_a_model_is_applied_with_the_classes_of_its_training(tmp_path):
    east, south, heights, classes = orchard(120)
    heights *= 0.4 + east / 200
    classes[(classes == 5) & (east > 60)] = 64
    cloud = {
        "POINT_CLOUDS": [make_cloud(tmp_path / "c.las", east, south, 300 + heights, classification=classes)]
    }
    places = np.random.default_rng(0).uniform(10, 110, (30, 2))
    plots = make_layer([point(*place) for place in places], volume_m3_ha=100 + 2 * places[:, 0])
    given = {
        "PLOTS": plots,
        "TARGET": "volume_m3_ha",
        "RADIUS": 8,
        "METHOD": "knn",
        "KRIGING": "no",
        "REPORT": None,
    }
    made = run("mapstock", **given, **cloud, CLASSES="5 64")
    for choice in (None, "64, 2, 5"):
        again = run("predict", MODEL=made["MODEL"], **cloud, CLASSES=choice)
        np.testing.assert_array_equal(first_band(again["OUTPUT"]), first_band(made["OUTPUT"]))
    assert np.nanmin(first_band(made["OUTPUT"])[:, 5]) > 200
    with pytest.raises(QgsProcessingException, match=r"other classes as vegetation \(5,64\)"):
        run("predict", MODEL=made["MODEL"], **cloud, CLASSES="5")
