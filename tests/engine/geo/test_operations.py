import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreststock.common.errors import InputError
from foreststock.common.wire import Operation
from foreststock.engine import geo
from foreststock.engine.geo.operations import asking_for_operations
from foreststock.engine.runtime.threads import in_threads

EASTINGS = {"EPSG:23030": 0, "EPSG:25830": 100, "EPSG:32630": 250}
OLD, NEW, THIRD = EASTINGS
POINT = np.array([[440_000.0, 4_470_000.0]])


def answering(pipeline):
    def ask(source, target):
        return [
            Operation(
                name="a shift",
                source=source,
                target=target,
                pipeline=pipeline(source, target),
                is_reversed=False,
                allows_fallback=False,
            )
        ]

    return ask


shifts = answering(lambda source, target: f"+proj=affine +xoff={EASTINGS[target] - EASTINGS[source]}")


@given(pair=st.permutations(list(EASTINGS)))
def test_the_operations_in_force_travel_as_json_and_join_every_two_crss_seen(pair):
    source, target, _ = pair
    with asking_for_operations(shifts, []):
        geo.transform(POINT, OLD, NEW)
        geo.transform(POINT, THIRD, THIRD)
        sent = json.dumps(geo.operations_in_force())
    with geo.using_operations(json.loads(sent)):
        assert json.dumps(geo.operations_in_force()) == sent
        as_wkt = geo.wkt_of(geo.spatial_reference(source))
        (moved,) = in_threads(lambda crs: geo.transform(POINT, crs, target), [as_wkt])
    assert (moved - POINT).tolist() == [[EASTINGS[target] - EASTINGS[source], 0]]
    assert geo.operations_in_force() is None


def test_another_datum_is_never_guessed_where_qgis_cannot_be_asked():
    with asking_for_operations(shifts, []):
        sent = geo.operations_in_force()
    with geo.using_operations(sent), pytest.raises(InputError, match="EPSG:23030 to EPSG:25830 is not known"):
        geo.transform(POINT, OLD, NEW)


def test_ground_distances_do_not_depend_on_the_choice():
    usual = geo.ground_axes(POINT, OLD)
    with asking_for_operations(answering(lambda *_: "+proj=affine +s11=2"), []):
        np.testing.assert_array_equal(geo.ground_axes(POINT, OLD), usual)


def test_points_have_no_date_so_plates_do_not_drift():
    drift = answering(lambda *_: "+proj=helmert +x=5 +dx=0.07 +t_epoch=2020")
    with asking_for_operations(drift, []):
        assert (geo.transform(POINT, OLD, NEW) - POINT).tolist() == [[5, 0]]
