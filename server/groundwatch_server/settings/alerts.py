from pydantic import BaseModel, Field


class AlertSettings(BaseModel):
    """Alerts and sampling"""

    sample_rate: float | None = Field(
        None, ge=0, le=1, description="Score this share of traces. Without it, all that the scorers keep up with."
    )
