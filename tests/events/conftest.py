import pytest

from tests.events.receiver import Receiver


@pytest.fixture
def new_receiver():
    started = []

    def start():
        started.append(Receiver())
        return started[-1]

    yield start
    for receiver in started:
        receiver.stop()


@pytest.fixture
def receiver(new_receiver):
    return new_receiver()
