"""Download $HPC_SRC_URL to the file named on the command line."""

import base64
import http.client
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

ATTEMPTS = 3
MAX_BYTES = 4 << 30


def request_for(url: str) -> urllib.request.Request:
    login = os.environ["HPC_SRC_LOGIN"]
    request = urllib.request.Request(url)
    request.add_header("User-Agent", "hpc-src")
    if login:
        token = base64.b64encode(urllib.parse.unquote_to_bytes(login)).decode()
        request.add_unredirected_header("Authorization", "Basic " + token)
    return request


def download(request: urllib.request.Request, path: str) -> None:
    with urllib.request.urlopen(request, timeout=30) as response, open(path, "wb") as file:
        for block in iter(lambda: response.read(1 << 20), b""):
            file.write(block)
            if file.tell() > MAX_BYTES:
                sys.exit(f"{request.full_url} is larger than 4 GiB")
        if file.tell() < int(response.headers.get("Content-Length", 0)):
            raise ConnectionError("the download was cut off")


def may_pass(error: Exception) -> bool:
    if isinstance(error, urllib.error.HTTPError):
        return error.code >= 500 or error.code in (408, 429)
    cause = getattr(error, "reason", error)
    return isinstance(cause, (ConnectionError, TimeoutError, http.client.HTTPException))


def main() -> None:
    request = request_for(os.environ["HPC_SRC_URL"])
    for attempt in range(1, ATTEMPTS + 1):
        try:
            download(request, sys.argv[1])
            return
        except (OSError, http.client.HTTPException) as error:
            if attempt == ATTEMPTS or not may_pass(error):
                sys.exit(f"{request.full_url}: {error}")
            time.sleep(attempt / 2)


main()
