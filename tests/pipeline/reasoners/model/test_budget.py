import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from thence.pipeline.reasoners import model
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, budget
from thence.pipeline.store.budget import Denial, Ticket
from thence.schemas.base import now


@pytest.mark.parametrize(
    ("limit", "granted"), [({"daily_calls": 7}, 7), ({"daily_tokens": 950}, 9)]
)
def test_racing_workers_cannot_pass_either_limit(store, limit, granted):
    settings = Settings(reasoner="claude", **limit)
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda _: budget.reserve(store, settings, 100), range(64)))
    assert sum(isinstance(each, Ticket) for each in results) == granted
    spent = budget.spend(store, settings)
    assert (spent.calls, spent.tokens) == (granted, granted * 100)


def test_settling_twice_refunds_once(store, settings):
    ticket = budget.reserve(store, settings, 1_000)
    for _ in range(2):
        budget.settle(store, ticket, 150, worked=True)
    assert budget.spend(store, settings).tokens == 150


def test_tokens_held_by_open_calls_are_worth_waiting_for_and_spent_ones_are_not(store):
    settings = Settings(reasoner="claude", daily_tokens=1_000)
    ticket = budget.reserve(store, settings, 800)
    assert budget.reserve(store, settings, 800).wait
    assert budget.model_available(store, settings)

    budget.settle(store, ticket, 500, worked=True)
    assert budget.reserve(store, settings, 800).wait is None
    assert not budget.model_available(store, settings)
    assert "THENCE_DAILY_TOKENS" in budget.spend(store, settings).degraded


def test_each_namespace_and_each_day_has_its_own_budget(store, monkeypatch):
    settings = Settings(reasoner="claude", daily_calls=1)
    budget.reserve(store, settings, 1)
    assert isinstance(budget.reserve(store, settings, 1), Denial)
    assert store.redis.ttl(store.keys.spend(now().date())) > 0
    other = Store(store.redis, store.namespace + "2")
    assert isinstance(budget.reserve(other, settings, 1), Ticket)
    monkeypatch.setattr(budget, "now", lambda: now() + timedelta(days=1))
    assert isinstance(budget.reserve(store, settings, 1), Ticket)


def test_rests_double_up_to_a_limit(store, settings, end_rest):
    rests = []
    for _ in range(12):
        ticket = budget.reserve(store, settings, 1)
        budget.settle(store, ticket, 0, worked=False)
        rests.append(budget.back_off(store, ticket.streak, "it is down", passing=True))
        assert isinstance(budget.reserve(store, settings, 1), Denial)
        assert not budget.model_available(store, settings)
        end_rest()
    assert rests == [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]


def test_after_a_rest_one_probe_goes_out_and_its_success_ends_the_back_off(
    store, settings, end_rest
):
    budget.back_off(store, 0, "it is down", passing=True)
    end_rest()
    assert budget.model_available(store, settings)
    probe = budget.reserve(store, settings, 1)
    assert isinstance(budget.reserve(store, settings, 1), Denial)
    assert "it is down" in budget.spend(store, settings).degraded
    budget.settle(store, probe, 1, worked=True)
    assert budget.spend(store, settings).degraded is None


def test_a_call_that_began_earlier_does_not_cancel_a_retry_after(store, settings):
    ticket = budget.reserve(store, settings, 1)
    budget.back_off(store, 0, "of a rate limit", retry_after=300, passing=True)
    budget.settle(store, ticket, 1, worked=True)
    assert not budget.model_available(store, settings)


def test_status_reports_the_workers_terms_not_the_callers(store, settings):
    assert budget.spend(store, Settings(daily_calls=0)).degraded is None
    model.announce(store.redis, settings.model_copy(update={"daily_calls": 5}))
    spent = budget.spend(store, Settings())
    assert spent.max_calls == 5
    assert "ANTHROPIC_API_KEY" in spent.degraded
    assert not budget.model_available(store, settings)


def test_the_sdk_is_not_loaded_until_a_call_is_made():
    code = "import sys, thence.pipeline.reasoners.model; assert 'anthropic' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
