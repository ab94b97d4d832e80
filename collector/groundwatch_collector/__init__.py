"""OTLP in, redacted spans, one `Trace` for each question out."""
