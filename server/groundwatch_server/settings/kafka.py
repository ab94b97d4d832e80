from pydantic import BaseModel, Field

from groundwatch_server.settings.fields import CommaList


class KafkaSettings(BaseModel):
    """Kafka"""

    kafka_brokers: CommaList = Field((), description="`host:port` of the brokers. Without it, the embedded bus.")
