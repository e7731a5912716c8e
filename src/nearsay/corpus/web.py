"""How files are fetched over HTTP, and what is said when they cannot be."""

import io
import re
import string
from typing import Any
from urllib.parse import quote

from nearsay.base.version import __version__

# A download may take any time, so long as it moves.
CONNECT_SECONDS = 30
SILENT_SECONDS = 300
_TRIES = 3

_URL = re.compile(r"(?P<scheme>https?)://(?P<login>[^/?#]*@)?(?P<host>[^/?#]*)(?P<rest>.*)", re.S)
_ADVICE = {
    401: "It needs a login. Put it in the URL or in ~/.netrc.",
    403: "Access is refused. If the URL is signed, it may have expired.",
    407: "The proxy needs a login. Put it in the proxy's URL.",
    429: "Try again later.",
}


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def shown(location: str) -> str:
    """A location without the password or the signature that a URL in it may hold."""
    return _URL.sub(
        lambda url: f"{url['scheme']}://{url['host']}{re.split('[?#]', url['rest'])[0]}", location
    )


def prepared(location: str) -> tuple[str, dict[str, Any]]:
    """A location and the options for ``fsspec``. Only what no URL may hold is quoted, so signatures survive."""
    if not (url := _URL.search(location)):
        return location, {}
    import aiohttp

    session = {
        "timeout": aiohttp.ClientTimeout(None, sock_connect=CONNECT_SECONDS, sock_read=SILENT_SECONDS),
        "headers": {"User-Agent": f"nearsay/{__version__}"},
        "trust_env": True,
        "requote_redirect_url": False,
    }
    location = location[: url.start("rest")] + quote(url["rest"], safe=string.punctuation)
    return location, {url["scheme"]: {"client_kwargs": session, "encoded": True}}


class Download(io.RawIOBase):
    """A file's bytes in one request. If the connection drops, as an idle one may while a batch is
    counted, it asks for the rest, provided that the server can tell that the file is the same.
    """

    body: Any = None

    def __init__(self, system: Any, url: str, size: int | None, is_compressed: bool) -> None:
        self.system, self.url, self.size, self.done = system, url, size, 0
        # Servers label a .gz file as encoded, and the client would unpack it.
        self.is_unpacked = not is_compressed
        answer = self._request({"Accept-Encoding": "identity"} if is_compressed else {}).headers
        is_as_stored = is_compressed or "Content-Encoding" not in answer
        self.version = (answer.get("ETag") or answer.get("Last-Modified")) if is_as_stored else None

    def _request(self, headers: dict[str, str]) -> Any:
        if self.body:
            self.body.close()
        self.body = self.system.open(
            self.url, block_size=0, size=self.size, headers=headers, auto_decompress=self.is_unpacked
        )
        return self.body.r

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        tries = 1
        while True:
            try:
                count: int = self.body.readinto(buffer)
            except Exception as error:
                if tries == _TRIES or not trouble(error) or not self._resume():
                    raise
                tries += 1
            else:
                self.done += count
                return count

    def _resume(self) -> bool:
        if not self.version:
            return False
        answer = self._request(
            {"Range": f"bytes={self.done}-", "If-Range": self.version, "Accept-Encoding": "identity"}
        )
        return answer.status == 206 and answer.headers.get("Content-Range", "").startswith(
            f"bytes {self.done}-"
        )

    def close(self) -> None:
        if self.body:
            self.body.close()
        super().close()


def trouble(error: BaseException) -> str | None:
    """What went wrong, if the error or its cause is the HTTP client's. ``fsspec`` calls all of them missing files."""
    cause = error.__cause__ or error
    if not type(cause).__module__.startswith("aiohttp"):
        if not type(error).__module__.startswith("aiohttp"):
            return None
        cause = error
    import aiohttp

    if isinstance(cause, aiohttp.ClientResponseError):
        who = "proxy" if isinstance(cause, aiohttp.ClientHttpProxyError) else "server"
        advice = (
            "The fault is at its end. Try again later." if cause.status >= 500 else _ADVICE.get(cause.status)
        )
        return f"the {who} answered {cause.status} {cause.message}. {advice or 'Check the URL.'}"
    if isinstance(cause, aiohttp.ClientConnectorError):
        who = "the proxy at " if isinstance(cause, aiohttp.ClientProxyConnectionError) else ""
        why = (
            "the connection was refused"
            if isinstance(cause.os_error, ConnectionRefusedError)
            else cause.os_error
        )
        return f"cannot connect to {who}{cause.host}:{cause.port} ({why})."
    if isinstance(cause, TimeoutError):
        return "the server stopped answering. Try again later."
    if isinstance(cause, aiohttp.InvalidURL):
        return "it is not a valid URL."
    return "the connection broke before the end of the file. Try again, or download the file first."
