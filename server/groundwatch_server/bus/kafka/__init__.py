"""The bus on Apache Kafka."""

from groundwatch_server.bus.kafka._bus import KafkaBus
from groundwatch_server.bus.kafka._topics import retention_hours

__all__ = ["KafkaBus", "retention_hours"]
