"""Apart from the models, so that catching an error doesn't load their libraries."""


class ModelUnavailable(RuntimeError):
    """The message says what failed and how to fix it."""
