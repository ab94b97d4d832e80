"""The bus on Apache Kafka."""

from groundwatch_server.bus.kafka._bus import KafkaBus

__all__ = ["KafkaBus"]
