"""The errors whose type chooses the reaction."""


class UserError(Exception):
    """The person can fix this, and the message says how. Commands print it without a traceback."""


class Unavailable(Exception):
    """An outage. Nothing is wrong with the data, so wait and try again."""


class BusUnavailable(Unavailable):
    pass


class StoreUnavailable(Unavailable):
    pass
