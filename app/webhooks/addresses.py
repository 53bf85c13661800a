"""Where a webhook may point: the public internet, and the networks that the operator allows."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx

from sitgraph.app.errors import Invalid, quoted

Networks = Sequence[IPv4Network | IPv6Network]

_GLOBAL_UNICAST = ip_network("2000::/3")
# Tunnels to an IPv4 address of any kind, and protocol assignments, that `is_global` can let by.
_SPECIAL = [ip_network(each) for each in ("2002::/16", "2001::/23", "192.0.0.0/24")]


def is_allowed(address: IPv4Address | IPv6Address, allowed: Networks) -> bool:
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if any(address in network for network in allowed):
        return True
    if address.is_multicast or any(address in network for network in _SPECIAL):
        return False
    return address.is_global and (address.version == 4 or address in _GLOBAL_UNICAST)


def resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def vetted_addresses(url: str, allowed: Networks) -> list[str]:
    """Connect to these and not to the name, which may mean another address a moment later."""
    try:
        parsed = httpx.URL(url)
        addresses = resolve(host := parsed.raw_host.decode())
    except (OSError, UnicodeError, httpx.InvalidURL) as error:
        raise Invalid(f"url: its host cannot be found: {error}.") from None
    if not all(is_allowed(ip_address(address), allowed) for address in addresses):
        raise Invalid(
            f"url: {quoted(host)} is a private address, or has one. The server's operator can "
            "allow its network in SITGRAPH_WEBHOOK_NETWORKS."
        )
    return addresses
