"""Wires the collector, the scorers and the monitor to a bus and a store."""
