"""Tells a real regression from noise, and says which change caused it. The method is in docs/statistics.md."""
