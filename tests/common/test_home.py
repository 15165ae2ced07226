import os

import pytest

from famulus_common.errors import BadSetting, Conflict
from famulus_common.home import make_private, owner_pid, owning


def test_an_open_folder_is_closed_to_others(tmp_path):
    tmp_path.chmod(0o755)
    assert make_private(tmp_path).stat().st_mode & 0o777 == 0o700


def test_a_folder_shared_between_users_is_refused_and_left_as_it_is(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(BadSetting, match="shared between users"):
        make_private(tmp_path)
    assert tmp_path.stat().st_mode & 0o7777 == 0o1777


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadSetting, match="FAMULUS_HOME"):
        make_private(tmp_path / "file")


def test_a_folder_has_one_owner_at_a_time(tmp_path):
    with owning(tmp_path):
        with pytest.raises(Conflict, match=f"process {os.getpid()}"), owning(tmp_path):
            pass
        assert owner_pid(tmp_path) == os.getpid()
    assert owner_pid(tmp_path) is None


def test_the_pid_file_of_a_crash_names_no_owner(tmp_path):
    (tmp_path / "pid").write_text(str(os.getpid()))
    assert owner_pid(tmp_path) is None
