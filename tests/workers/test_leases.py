import time

import pytest

from sitgraph.app.tables import Lane
from sitgraph.workers.leases import LeaseLost


def test_a_leased_job_is_not_claimed_twice(service):
    service.create(rounds=0)
    assert service.claim(Lane.LIVE) is None
    assert service.claim()
    assert service.claim() is None


def test_an_expired_lease_is_taken_over_and_its_old_holder_can_write_nothing(service):
    graph = service.create(rounds=0)
    stale = service.claim()
    service.expire_leases()
    fresh = service.claim()
    before = service.row_counts()
    service.runner.run(stale)
    assert service.row_counts() == before
    assert service.get(f"/graphs/{graph}")["busy"]

    service.runner.run(fresh)
    assert len(service.predictions(graph)) == 90


def test_a_job_that_keeps_killing_its_worker_fails_with_a_reason(service):
    graph = service.create(rounds=0)
    for _ in range(3):
        assert service.claim()
        service.expire_leases()
    assert service.claim() is None
    state = service.get(f"/graphs/{graph}")
    assert not state["busy"]
    assert "died 3 times" in state["error"]


def test_a_job_that_is_handed_back_never_counts_as_a_crash(service):
    service.create(rounds=0)
    for _ in range(5):
        lease = service.claim()
        lease.hand_back()
        with pytest.raises(LeaseLost), lease.write():
            pass
    assert service.claim()


def test_the_heartbeat_renews_the_lease_and_shows_progress(service):
    graph = service.create(rounds=1)
    service.step()
    lease = service.claim()
    service.expire_leases()
    lease.report("tuning", 0.4, 12.0)
    with lease.heartbeat():
        for _ in range(600):
            if (round_ := service.rounds(graph)[0])["phase"] == "tuning":
                break
            time.sleep(0.05)
    assert (round_["status"], round_["progress"], round_["seconds_left"]) == ("running", 0.4, 12)
    assert service.claim() is None


def test_a_new_graphs_first_predictions_go_ahead_of_other_graphs_rounds(service):
    service.create()
    service.step()
    newer = service.create()
    service.step()
    assert service.get(f"/graphs/{newer}")["counts"]["predictions"] == 90
