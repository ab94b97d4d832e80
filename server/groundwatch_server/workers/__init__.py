"""The loops that move traces along. Each runs until its `stop` event is set."""
