import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_settings import NoDecode


def _split_urls(value: object) -> object:
    """A URL may hold commas itself, as between an email's recipients."""
    urls = re.split(r"[\s,]+(?=\w+://)", value) if isinstance(value, str) else value
    if isinstance(urls, list | tuple):
        urls = [url for item in urls if (url := str(item).strip(", \t\r\n"))]
        if not all(re.match(r"\w+://\S", url) for url in urls):
            raise ValueError("each should be a URL, such as https://example.com/hook")
    return urls


class AlertSettings(BaseModel):
    """Alerts and sampling"""

    notify: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_urls)] = Field(
        (), repr=False, description="Where alerts go: webhook URLs, or Apprise URLs for Slack, Teams, email and more."
    )
    health_window_seconds: float = Field(
        300, ge=5, description="How long scoring may stall, or steady traffic stop, before a notification."
    )
    max_variants: int = Field(
        20, ge=2, le=200, description="Variants of a service at once. Past it, the key that varies most is ignored."
    )
    sample_rate: float | None = Field(
        None, ge=0, le=1, description="Score this share of traces. Without it, all that the scorers keep up with."
    )
    store_sampled_out: bool = Field(
        True, description="Keep the text of sampled-out traces, so that they can be found and scored on demand."
    )
