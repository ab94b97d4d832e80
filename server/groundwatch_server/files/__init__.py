"""Files of traces and golden sets, as people and their tools save them."""

from groundwatch_server.files.row import BadFile, BadRow, Columns, Row
from groundwatch_server.files.rows import read_rows
from groundwatch_server.files.traces import TraceRow, as_trace, read_traces

__all__ = ["BadFile", "BadRow", "Columns", "Row", "TraceRow", "as_trace", "read_rows", "read_traces"]
