"""A web server on loopback, whose answers a test scripts."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def events(*chunks):
    return "".join(f"data: {c if isinstance(c, str) else json.dumps(c)}\r\n\r\n" for c in chunks)


def completion(*pieces):
    """As OpenAI's API reference describes a streamed chat completion."""
    deltas = [{"role": "assistant", "content": None}, *({"content": piece} for piece in pieces)]
    return events(
        *(
            {"choices": [{"index": 0, "delta": delta, "finish_reason": None}], "usage": None}
            for delta in deltas
        ),
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": len(pieces)}},
        "[DONE]",
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        status, headers, text = answer if isinstance(answer, tuple) else (200, {}, answer)
        data = (text if isinstance(text, str) else json.dumps(text)).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(data)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False


@contextlib.contextmanager
def web_server(answer):
    """`answer` takes the request, and gives a body or (status, headers, body)."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests = answer, []
        server.address = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.address}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
