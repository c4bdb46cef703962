"""Who may use a server: the address it listens on, the API key, and Host and Origin headers."""

import hmac
import ipaddress
import socket
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from syntax_nmt.errors import InputError


@dataclass(frozen=True)
class Access:
    api_key: str | None = None
    hosts: tuple[str, ...] = ()  # the server's names, besides localhost
    origins: tuple[str, ...] = ()  # the sites whose scripts may call it

    def check_headers(self, headers: Headers) -> None:
        """Keep other sites from using the server through a visitor's browser."""
        host, origin = headers.get("host", ""), headers.get("origin")
        names = {_name(each) for each in self.hosts}
        # A site can point its own name at this machine, but it cannot own an address.
        address = _address(_name(host))
        by_address = address is not None and (address.is_loopback or bool(self.api_key))
        if not by_address and _name(host) not in {"localhost", *names}:
            raise HTTPException(
                400, f"The Host header {host!r:.80} is unknown here. Add it with --allow-host."
            )
        # A form can be posted across sites. Browser extensions have other schemes, and may call.
        if origin and origin.startswith(("http", "null")) and not self.api_key:
            site = origin.partition("://")[2]
            if site != host and _name(site) not in names and not {origin, "*"} & {*self.origins}:
                raise HTTPException(
                    403, f"The origin {origin!r:.80} is unknown here. Add it with --allow-origin."
                )

    def check_key(self, given: str) -> None:
        if self.api_key and not hmac.compare_digest(given.encode(), self.api_key.encode()):
            raise HTTPException(403, "Invalid API key" if given else "This server needs an API key")

    def listen(self, host: str, port: int) -> socket.socket:
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            if not self.api_key and not ipaddress.ip_address(address[0]).is_loopback:
                raise InputError(
                    f"other machines can reach {host}, so it needs an API key. "
                    "Set SYNTAX_NMT_API_KEY, or give --api-key."
                )
            listener = socket.create_server(address, family=family)
        except OSError as error:
            raise InputError(
                f"cannot listen on {host}:{port} ({error.strerror}). Change --host or --port."
            ) from None
        # Connections inherit this. Without it, an answer's body waits 40 ms after its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def _name(host: str) -> str:
    """In lower case, without the port or an IPv6 address's brackets."""
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or host
    return host


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(name)
    return None
