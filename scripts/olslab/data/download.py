"""Download a data file to the user's cache: retries, content encoding and failure messages."""

import fcntl
import gzip
import hashlib
import os
import re
import shutil
import ssl
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from urllib.parse import urlsplit

import pooch
import requests
import urllib3

from olslab.data.loader import DECOMPRESSORS_BY_EXTENSION
from olslab.data.locations import redact_source
from olslab.errors import DataError

TIMEOUT_SECONDS = 30
RETRY_DELAYS_SECONDS = (1, 2, 4)
MAX_RETRY_AFTER_SECONDS = 30
TRANSIENT_STATUS_CODES = {408, 429, 500, 502, 503, 504}
GZIP_SIGNATURE = b"\x1f\x8b"


def fetch_url(url: str, sha256: str | None) -> Path:
    """Return the cached copy of `url`, downloading it if it is absent or fails `sha256`."""

    def download_to_cache(url: str, output_file: str, _: object) -> None:
        download_file(url, Path(output_file))

    cache_directory = Path(os.environ.get("OLSLAB_CACHE") or pooch.os_cache("olslab"))
    cache_directory.mkdir(parents=True, exist_ok=True)
    # The extension is kept because it tells the reader the format.
    suffixes = PurePosixPath(urlsplit(url).path).suffixes
    extension = "".join(
        suffixes[-2:]
        if suffixes and suffixes[-1].lower() in DECOMPRESSORS_BY_EXTENSION
        else suffixes[-1:]
    )
    file_name = hashlib.sha256(url.encode()).hexdigest()[:32] + extension
    pooch.get_logger().setLevel("WARNING")
    with (cache_directory / f"{file_name}.lock").open("a") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)  # two analyses of one URL share one download
        if (cache_directory / file_name).exists() and _is_web_page(cache_directory / file_name):
            (cache_directory / file_name).unlink()
        try:
            checksum = sha256 and f"sha256:{sha256}"
            path = Path(
                pooch.retrieve(
                    url, checksum, file_name, cache_directory, downloader=download_to_cache
                )
            )
        except DataError:
            raise
        except ValueError as error:
            raise DataError(
                f"{redact_source(url)} does not have the `sha256` in the config. {error}"
            ) from None
        if _is_web_page(path):
            path.unlink()
            raise DataError(
                f"{redact_source(url)} returned a web page, not data. If it asks you to sign in, "
                "save the file from your browser and give its path as `data`."
            )
        return path


def _is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(
            re.match(rb"(?is)\W*(?=<).*<(!doctype html|html|head|body|form)\b", file.read(2048))
        )


def download_file(url: str, output_path: Path) -> None:
    """Write the file at `url` to `output_path`, retrying after a transient failure."""
    for attempt, delay in enumerate((*RETRY_DELAYS_SECONDS, None), start=1):
        try:
            _request_file(url, output_path)
            break
        except (OSError, urllib3.exceptions.HTTPError) as error:
            cause, is_transient = _classify_error(error)
            if delay is None or not is_transient:
                attempts = f" in {attempt} attempts" if attempt > 1 else ""
                raise DataError(
                    f"Could not download {redact_source(url)}{attempts}: {cause} "
                    "You can also save the file yourself and give its path as `data`."
                ) from None
            time.sleep(max(delay, _get_retry_after(error)))


def _request_file(url: str, output_path: Path) -> None:
    with requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
        response.raise_for_status()
        # Servers label a stored .gz file with this encoding. Its `sha256` is that of the raw bytes.
        is_gzip_encoded = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
        keeps_encoding = is_gzip_encoded and urlsplit(url).path.lower().endswith(".gz")
        with output_path.open("wb") as file:
            file.writelines(response.raw.stream(decode_content=not keeps_encoding))
    if keeps_encoding:
        _remove_transport_compression(output_path)


def _remove_transport_compression(path: Path) -> None:
    """Decompress `path` once if it wraps a second gzip stream or an HTML page, not the table."""
    with gzip.open(path) as decoded, TemporaryFile() as buffer:
        if decoded.peek(512).lstrip().startswith((GZIP_SIGNATURE, b"<")):
            shutil.copyfileobj(decoded, buffer)
            buffer.seek(0)
            with path.open("wb") as file:
                shutil.copyfileobj(buffer, file)


def _classify_error(error: Exception) -> tuple[str, bool]:
    """Return the cause, without the URL's password or query, and whether a retry may succeed."""
    if isinstance(error, requests.HTTPError) and (response := error.response) is not None:
        is_transient = response.status_code in TRANSIENT_STATUS_CODES
        return f"the server answered {response.status_code} {response.reason}.", is_transient
    for cause in _walk_causes(error):
        match cause:
            case TimeoutError():
                return f"the request timed out after {TIMEOUT_SECONDS} seconds without data.", True
            case ssl.SSLCertVerificationError():
                return f"the server's TLS certificate is invalid ({cause.verify_message}).", False
            case ssl.SSLError():
                return f"the TLS connection failed ({cause.reason}).", False
            case ConnectionResetError() | urllib3.exceptions.ProtocolError():
                return "the connection closed before the response was complete.", True
    match error:
        case requests.exceptions.ProxyError():
            return "the connection to the proxy failed.", False
        case requests.ConnectionError():
            return "no connection could be made. Are you offline?", False
        case requests.TooManyRedirects():
            return "the server redirected too many times.", False
        case urllib3.exceptions.DecodeError() | gzip.BadGzipFile():
            return "the response does not match its Content-Encoding header.", False
        case ValueError():
            return "the URL is invalid.", False
    return f"{getattr(error, 'strerror', None) or type(error).__name__}.", False


def _walk_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _get_retry_after(error: Exception) -> float:
    """Return the seconds in the response's Retry-After header, capped, or 0."""
    response = getattr(error, "response", None)
    seconds = "" if response is None else response.headers.get("Retry-After", "")
    return min(float(seconds), MAX_RETRY_AFTER_SECONDS) if seconds.isdecimal() else 0
