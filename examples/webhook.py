"""A backend for match results: checks each signature, and prints each match once.

Usage: python3 webhook.py SECRET_FILE [ADDRESS]
It listens on port 7791 of ADDRESS, which is 127.0.0.1 unless it is given.
"""

import hmac
import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

MAX_BODY_BYTES = 1 << 20
MAX_AGE_S = 300


def is_genuine(secret: bytes, timestamp: str, signature: str, body: bytes) -> bool:
    """Whether the server signed these very bytes, and lately."""
    expected = "sha256=" + hmac.new(secret, timestamp.encode() + b"." + body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode()) and abs(time.time() - int(timestamp)) < MAX_AGE_S


def serve(secret: bytes, address: str = "127.0.0.1") -> None:
    # A real backend makes match_id a unique key in its database.
    seen: set[str] = set()

    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def do_POST(self) -> None:
            length = self.headers.get("Content-Length", "")
            body = self.rfile.read(min(int(length), MAX_BODY_BYTES) if length.isdecimal() else 0)
            timestamp, signature = (self.headers.get(f"Tickback-{name}", "") for name in ("Timestamp", "Signature"))
            if not is_genuine(secret, timestamp, signature, body):
                self.send_error(401)
                return
            result = json.loads(body)
            if result["match_id"] not in seen:
                seen.add(result["match_id"])
                print(json.dumps(result), flush=True)
            self.send_response(204)
            self.end_headers()

    HTTPServer((address, 7791), Handler).serve_forever()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    serve(Path(sys.argv[1]).read_text(encoding="utf-8-sig").strip().encode(), *sys.argv[2:])
