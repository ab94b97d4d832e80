"""`Trace` in, `Score` out."""
