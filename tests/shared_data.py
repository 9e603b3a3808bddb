"""Reference data that is kept outside the project, in a folder `shared` beside the checkout."""

import pytest

from benchmarks import inputs

SHARED = inputs.FOLDER

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the reference data folder ../shared is absent"
)
