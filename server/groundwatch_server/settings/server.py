from pathlib import Path

from pydantic import BaseModel, Field, SecretStr

from groundwatch_server.settings.fields import CommaList


class ServerSettings(BaseModel):
    """Server and storage"""

    host: str = Field("127.0.0.1", description="The address to listen on. Any but loopback needs tokens.")
    port: int = Field(4318, ge=1, le=65535, description="The port for OTLP/HTTP, pages, the API and `/metrics`.")
    public_url: str | None = Field(
        None, pattern=r"^https?://", description="Where people reach the pages; used for links in notifications."
    )
    send_token: SecretStr | None = Field(None, description="The token that lets a chatbot send traces.")
    read_token: SecretStr | None = Field(None, description="The token that opens pages, the API and `/metrics`.")
    allowed_hosts: CommaList = Field((), description="Further `Host` names to accept on loopback, such as a proxy's.")
    data_dir: Path = Field(Path("groundwatch-data"), description="Holds the embedded bus, database and redaction key.")
    database_url: SecretStr | None = Field(
        None, description="`postgresql://user:password@host/name`. Without it, SQLite in the data folder."
    )
    bus_max_megabytes: int = Field(2048, ge=1, description="The embedded bus answers 503 when it holds this much.")
    retention_days: float = Field(30, gt=0, description="When text expires. Counts and reviewed traces stay.")

    @property
    def base_url(self) -> str:
        return (self.public_url or f"http://localhost:{self.port}").rstrip("/")
