"""A webhook on loopback, standing in for Slack or a pager."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    """Answers with `statuses` in turn and then with 200, and keeps the bodies that it took."""

    def __init__(self, statuses=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/notify/s3cret?team=a,b"
        self.statuses = list(statuses)
        self.received = []
        self.paths = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == 200:
            self.server.paths.append(self.path)
            self.server.received.append(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass
