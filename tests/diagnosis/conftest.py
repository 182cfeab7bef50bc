import pytest
from signals import machine_from


@pytest.fixture
def motor(tmp_path):
    return machine_from(tmp_path)
