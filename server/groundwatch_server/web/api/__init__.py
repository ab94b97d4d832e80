"""The JSON API. It gives everything that the pages show."""
