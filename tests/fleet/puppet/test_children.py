import psutil

from fleet.agent.attempts import Attempts
from fleet.puppet.children import ChildProcesses
from fleet.wire.reports import unpack


def test_members_do_not_write_over_each_others_lines(tmp_path):
    family = ChildProcesses(tmp_path, "test")
    first = family.start(["sh", "-c", f"until grep -q second {family.log}; do sleep 0.02; done; echo first"])
    family.start(["echo", "second"])
    first.wait()
    family.kill()
    assert family.log.read_text() == "second\nfirst\n"


def test_what_a_killed_agent_left_is_ended_by_the_next(tmp_path):
    left = ChildProcesses(tmp_path, "test").start(["sleep", "600"])
    ChildProcesses(tmp_path, "test")
    assert left.status() == psutil.STATUS_ZOMBIE
    left.wait()


def test_an_attempt_that_a_restart_cut_short_is_not_begun_again(tmp_path):
    assert Attempts(tmp_path).begin("day 1/search#1")
    after = Attempts(tmp_path)
    assert not after.begin("day 1/search#1")
    assert unpack(after.packed_report("day 1/search#1")).error == "interrupted"
