"""How files are fetched over HTTP, and what is said when they cannot be."""

import re
import string
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

# A download may take any time, so long as it moves.
CONNECT_SECONDS = 30
SILENT_SECONDS = 300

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
        "headers": {"User-Agent": f"nearsay/{version('nearsay')}"},
        "trust_env": True,
        "requote_redirect_url": False,
    }
    location = location[: url.start("rest")] + quote(url["rest"], safe=string.punctuation)
    return location, {url["scheme"]: {"client_kwargs": session, "encoded": True}}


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
