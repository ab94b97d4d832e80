"""`groundwatch`, killed once a batch is in the database and before Kafka hears of it."""

import os
import signal

from groundwatch_server.__main__ import main
from groundwatch_server.bus.kafka._consumer import GroupConsumer


def die(_consumer, next_offsets):
    if next_offsets:
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    GroupConsumer.commit = die
    main()
