"""The requests that the agent sends to the trial's own S3 server, which lets it in without a key."""

from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode
from xml.etree import ElementTree


def create_bucket(port: int, bucket: str) -> bool:
    """Create a bucket, and store and remove an object in it. Return False if the server is not ready."""
    try:
        _request(port, "PUT", f"/{bucket}")
        # After its first write, the server holds the next one back for many seconds.
        is_writable = all(
            _request(port, "PUT", f"/{bucket}/first", bytes(1 << 20))[0] == 200 for _ in range(2)
        )
        return is_writable and _request(port, "DELETE", f"/{bucket}/first")[0] == 204
    except (OSError, HTTPException):
        return False


def stored_bytes(port: int, bucket: str, prefix: str) -> int:
    """Return the size of all objects whose keys begin with the prefix."""
    total, query = 0, {"list-type": "2", "prefix": prefix}
    while True:
        status, body = _request(port, "GET", f"/{bucket}?{urlencode(query)}")
        if status != 200:
            raise OSError(f"The S3 server answered a listing with the status {status}.")
        page = ElementTree.fromstring(body)
        total += sum(int(size.text or 0) for size in page.iterfind("{*}Contents/{*}Size"))
        if page.findtext("{*}IsTruncated") != "true":
            return total
        query["continuation-token"] = page.findtext("{*}NextContinuationToken", "")


def _request(port: int, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()
