"""The proxy for one address. httpx would read every proxy setting, and fail on those that do not concern it."""

import contextlib
import ipaddress
import urllib.request

import httpx

from reportgen.errors import InputError


def proxy_for(address: httpx.URL) -> httpx.Proxy | None:
    settings = urllib.request.getproxies()
    scheme = address.scheme if settings.get(address.scheme) else "all"
    if not settings.get(scheme) or any(_is_exempt(address, entry) for entry in settings.get("no", "").split(",")):
        return None
    proxy = settings[scheme] if "://" in settings[scheme] else f"http://{settings[scheme]}"
    try:
        return httpx.Proxy(proxy.replace("socks://", "socks5://"))  # as GNOME spells it
    except (ValueError, httpx.InvalidURL):
        # The address may hold a password, so it is not shown.
        raise InputError(
            f"{scheme.upper()}_PROXY should be an http://, https:// or socks5:// address. "
            f"Correct it, or add {address.host} to NO_PROXY."
        ) from None


def _is_exempt(address: httpx.URL, entry: str) -> bool:
    entry = entry.strip().rpartition("://")[2]
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(address.host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    domain = entry.lstrip("*.").lower()
    names = (address.host, address.netloc.decode())
    return entry == "*" or any(f".{name}".endswith(f".{domain}") for name in names)
