"""The demo's stand-in for Slack or a pager: a webhook on loopback that keeps what it is sent."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from groundwatch_server.notify.messages import Notification


class Webhook(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/alerts"
        self.received: list[Notification] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Webhook
    timeout = 10

    def do_POST(self) -> None:
        self.server.received.append(
            Notification.model_validate_json(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass
