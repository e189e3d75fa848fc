"""The proxy in Settings → Options → Network, for programs that run outside QGIS."""

from __future__ import annotations

from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..common.fetch_inputs import Proxy


def qgis_proxy() -> Proxy:
    """Without an address where QGIS leaves it to the system."""
    manager = QgsNetworkAccessManager.instance()
    proxy, address = manager.fallbackProxy(), ""
    if proxy.hostName():
        scheme = "socks5" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
        login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
        address = f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
    return Proxy(
        address, list(filter(None, manager.noProxyList())), list(filter(None, manager.excludeList()))
    )
