from tests.support.waiting import wait_until


def read(consumer, count):
    """Exactly the next `count` records."""
    records = []

    def enough():
        records.extend(consumer.poll(count - len(records), 0.2))
        return len(records) == count

    wait_until(enough, explain=lambda: f"{len(records)} of {count} records")
    return records
