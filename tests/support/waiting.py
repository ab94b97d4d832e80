import time


def wait_until(condition, timeout_seconds=120, explain=lambda: ""):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout_seconds} s\n{explain()}"
        time.sleep(0.05)
    return value
