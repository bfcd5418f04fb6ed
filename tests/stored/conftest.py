import shutil

import pytest

from tests.stored.setting import VERSIONS


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, own_folder):
    """A copy of one version's files, in the working folder. Even reading a store may write beside it."""
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
