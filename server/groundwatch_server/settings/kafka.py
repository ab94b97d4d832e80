from typing import Literal, Self

from pydantic import BaseModel, Field, FilePath, SecretStr, model_validator

from groundwatch_server.settings.fields import CommaList


class KafkaSettings(BaseModel):
    """Kafka"""

    kafka_brokers: CommaList = Field((), description="`host:port` of the brokers. Without it, the embedded bus.")
    kafka_prefix: str = Field(
        "groundwatch", pattern=r"^[A-Za-z0-9._-]{1,200}$", description="Starts the name of each topic and group."
    )
    kafka_partitions: int = Field(12, ge=1, description="For new topics: the most replicas of a role that can work.")
    kafka_replicas: int | None = Field(
        None, ge=1, description="Copies of a new topic. Without it, one on each broker, up to three."
    )
    kafka_retention_hours: float = Field(
        72, gt=0, description="For new topics: how long an outage may last. Never longer than `retention_days`."
    )
    kafka_max_message_megabytes: int = Field(
        16, ge=1, le=80, description="The most that one request may hold of one trace; set on new topics too."
    )
    kafka_session_timeout_seconds: float = Field(
        15, ge=1, description="How long a dead worker keeps its partitions. Brokers allow 6 or more by default."
    )
    kafka_tls: bool = Field(False, description="Connect with TLS, checking the broker's certificate and name.")
    kafka_ca_file: FilePath | None = Field(None, description="The authority to trust. Without it, the system's.")
    kafka_certificate_file: FilePath | None = Field(None, description="Our certificate, for mutual TLS.")
    kafka_key_file: FilePath | None = Field(None, description="Its private key, if that is a separate file.")
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = Field(
        None, description="The SASL mechanism. It needs a user name and a password."
    )
    kafka_username: str | None = Field(None, description="The SASL user name.")
    kafka_password: SecretStr | None = Field(None, description="The SASL password.")

    @model_validator(mode="after")
    def _kafka_security_is_whole(self) -> Self:
        sasl = (self.kafka_sasl, self.kafka_username, self.kafka_password)
        if any(sasl) and not all(sasl):
            raise ValueError("set all of kafka_sasl, kafka_username and kafka_password, or none")
        if (self.kafka_ca_file or self.kafka_certificate_file) and not self.kafka_tls:
            raise ValueError("a Kafka certificate is given, but kafka_tls is off; set it to true")
        if self.kafka_key_file and not self.kafka_certificate_file:
            raise ValueError("kafka_key_file needs kafka_certificate_file")
        return self
