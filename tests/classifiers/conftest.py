import pytest

from tests.classifiers.endpoint import Endpoint


@pytest.fixture(params=["accurate", "paper"])
def profile(request):
    return request.param


@pytest.fixture
def model(client, profile):
    """A new classifier of each profile, on each database."""
    return Endpoint(client).create(profile=profile)
