"""A webhook on loopback, standing in for Slack or a pager."""

import json

from tests.support.endpoint import Endpoint


class Webhook(Endpoint):
    def __init__(self, statuses=()):
        super().__init__(statuses=statuses)
        self.url += "/notify/s3cret?team=a,b"

    @property
    def received(self):
        return [json.loads(body) for _, _, body in self.accepted]

    @property
    def paths(self):
        return [path for path, _, _ in self.accepted]
