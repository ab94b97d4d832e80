"""The queue between the roles: a SQLite file on one machine, Kafka on several."""

from groundwatch_server.bus.base import Backlog, Bus, Consumer, MessageTooLarge, NewRecord, Record, Topic, next_offsets
from groundwatch_server.bus.embedded import EmbeddedBus
from groundwatch_server.datadir import data_file
from groundwatch_server.settings import Settings

__all__ = ["Backlog", "Bus", "Consumer", "MessageTooLarge", "NewRecord", "Record", "Topic", "next_offsets", "open_bus"]


def open_bus(settings: Settings) -> Bus:
    if settings.kafka_brokers:
        from groundwatch_server.bus.kafka import KafkaBus

        return KafkaBus(settings)
    return EmbeddedBus(data_file(settings, "bus.db"), max_bytes=settings.bus_max_megabytes * 2**20)
