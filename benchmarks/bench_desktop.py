"""What the plugin adds to QGIS's start, and the longest that the window cannot answer, while the dock is used."""

from measure import DATA, header, row
from profiles import link_checkout
from support.interfaces import in_desktop, real_plots


def main(folder):
    header("Session", "Loading the plugin (ms)", "Longest stalls (ms)")
    for name, orders in [("Real plots", real_plots(DATA)), ("Every page, with the sample", {})]:
        link_checkout(folder / name)
        seen = in_desktop(folder / name, "dock_session", orders)
        row(
            name,
            round(1000 * seen["start"]),
            ", ".join(f"{1000 * stall:.0f}" for stall, _ in seen["stalls"][:4]),
        )
