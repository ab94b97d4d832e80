from pydantic import BaseModel, Field, SecretStr


class IngestSettings(BaseModel):
    """Receiving and redaction"""

    grpc_port: int | None = Field(None, ge=1, le=65535, description="Also take OTLP/gRPC on this port, often 4317.")
    redaction_key: SecretStr | None = Field(
        None, description="Keys the pseudonyms; the same on every replica. Without it, a file in the data folder."
    )
