"""A model hub on loopback, for downloads that must go wrong or go slowly."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from genc_studio.inference.weights import SCORER


class _Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.size = next(file.size for file in SCORER.files if self.path.endswith(file.name))
        self.send_response(403 if self.server.behaviour == "refuses" else 200)
        self.send_header("Content-Length", str(self.size))
        self.send_header("ETag", f'"{self.size}"')
        self.send_header("X-Repo-Commit", SCORER.revision)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if self.server.behaviour == "corrupts":
            self.wfile.write(bytes(self.size))
        elif self.server.behaviour == "stalls":
            self.server.asked.set()
            self.server.closing.wait()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def hub(monkeypatch, behaviour):
    """For child processes, since the hub's client reads its address when it is imported."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        server.behaviour, server.asked, server.closing = behaviour, threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
