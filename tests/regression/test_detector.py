"""The detector alone, on seeded traffic."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from bench.alerts_traffic import RATES, Traffic, repeat_one_failure
from groundwatch_server.regression import evidence, findings
from groundwatch_server.regression.daily_cycle import explained_rise
from groundwatch_server.regression.diagnosis import diagnose
from groundwatch_server.regression.series import Series, UnknownVariant
from groundwatch_server.regression.standings import standings
from groundwatch_server.regression.sums import ANSWERS, DAY, FLAGGED, PROBABILITY, SIGNALS, SQUARES, answers_in, nothing

SEEDS = pytest.mark.parametrize("seed", range(2))


def firing(traffic):
    return traffic.series.open_incidents()


def endings(traffic):
    return [incident.resolution for incident in traffic.series.incidents]


def status(traffic, variant):
    return next(item.status for item in standings(traffic.series, "bot", "production") if item.variant == variant)


def regressed(seed, **options):
    traffic = Traffic(seed, **options)
    traffic.send("good", 1000)
    traffic.send("bad", 300, 0.3)
    assert len(firing(traffic)) == 1
    return traffic


def flags(failed, answers):
    sums = nothing()
    sums[:, ANSWERS] = answers
    sums[:, [FLAGGED, PROBABILITY, SQUARES]] = failed
    return sums


def rates(**changed):
    return tuple(changed.get(signal, rate) for signal, rate in zip(SIGNALS, RATES, strict=True))


@pytest.mark.parametrize(("before", "after"), [((100, 2000), (35, 300)), ((0, 60), (9, 30)), ((40, 100), (20, 80))])
def test_the_evidence_is_the_bayes_factor_that_integration_gives(before, after):
    log_odds = np.linspace(-25, 15, 20_000)

    def marginal(ratio):
        old, new = expit(log_odds), expit(log_odds + np.log(ratio))
        reference = (before[0] + 0.5) * np.log(old) + (before[1] - before[0] + 0.5) * np.log1p(-old)
        return logsumexp(reference + after[0] * np.log(new) + (after[1] - after[0]) * np.log1p(-new))

    exact = logsumexp([marginal(ratio) for ratio in evidence._ODDS_RATIOS], b=evidence._PRIOR) - marginal(1)
    assert evidence.log_evidence(flags(*before), flags(*after))[0] == pytest.approx(exact, abs=0.1)


@pytest.mark.parametrize(("rate", "baseline"), [(0.005, 2000), (0.05, 50), (0.05, 2000), (0.5, 300)])
def test_looking_after_every_answer_keeps_the_bound(rate, baseline):
    random, runs, answers = np.random.default_rng(0), 400, np.arange(1, 401)
    peaks = []
    for _ in range(runs // len(SIGNALS)):
        after = np.stack([nothing()] * len(answers))
        after[..., ANSWERS] = answers[:, None]
        after[..., [FLAGGED, PROBABILITY, SQUARES]] = (random.random((len(answers), len(SIGNALS), 1)) < rate).cumsum(0)
        before = flags(random.binomial(baseline, rate, (len(SIGNALS), 1)), baseline)
        peaks += list(evidence.log_evidence(before, after).max(axis=0))
    assert 0 < np.mean(np.array(peaks) >= np.log(5)) <= 1 / 5


def test_one_failure_in_ten_is_quiet_and_150_in_1000_is_not():
    assert evidence.grounds(flags(100, 2000), flags(1, 10)).max() == 0
    assert evidence.grounds(flags(100, 2000), flags(150, 1000)).min() > evidence.ALERT


def test_probabilities_show_a_rise_sooner_than_the_flags_of_an_unsure_judge():
    def sums(true_rate, answers):
        random = np.random.default_rng(answers)
        reading = random.normal(1.5 * (np.arange(answers) < true_rate * answers))
        probability = np.tile(expit(1.5 * reading - 2.5)[:, None], len(SIGNALS))
        failed = np.tile(reading[:, None] > 0.5, len(SIGNALS)) * 1.0
        batch = replace(Traffic(0).draw("v", answers), failed=failed)
        return [replace(batch, probability=given).sums().sum(axis=0) for given in (probability, failed)]

    with_probabilities, flags_only = map(evidence.log_evidence, sums(0.1, 20_000), sums(0.2, 5000))
    assert with_probabilities[0] > 1.2 * flags_only[0]


@SEEDS
def test_a_bad_change_after_a_harmless_one_is_blamed_alone(seed):
    traffic = Traffic(seed)
    traffic.send("first", 300)
    traffic.send("harmless", 200)
    assert not firing(traffic)
    traffic.send("bad", 100, 0.4)
    (incident,) = firing(traffic)
    assert (incident.kind, incident.variants, incident.signals) == ("variant", ["bad"], [0])
    assert incident.reference_variants == ["harmless", "first"]


@SEEDS
def test_a_rollback_resolves_and_the_same_deploy_alerts_again(seed):
    traffic = regressed(seed)
    traffic.send("good", 80)
    assert endings(traffic) == ["rolled_back"]
    traffic.send("bad", 200, 0.3)
    assert endings(traffic) == ["rolled_back", None]


@SEEDS
@pytest.mark.parametrize("share", [0.02, 0.5])
def test_a_canary_makes_one_lasting_alert(seed, share):
    traffic = Traffic(seed)
    traffic.send("stable", 500)
    canary = traffic.random.random(int(150 / share)) < share
    traffic.send(np.where(canary, "canary", "stable").tolist(), len(canary), np.where(canary, 0.4, 0.05))
    assert [(incident.variants, incident.resolution) for incident in traffic.series.incidents] == [(["canary"], None)]
    traffic.send("stable", int(30 / share) + 50)
    assert endings(traffic) == ["rolled_back"]


@SEEDS
def test_variants_that_begin_together_are_compared_whichever_came_first(seed):
    traffic = Traffic(seed)
    traffic.send(["bad", "good"] * 200, 400, np.tile([0.4, 0.05], 200))
    assert [incident.variants for incident in traffic.series.incidents] == [["bad"]]


@SEEDS
@pytest.mark.parametrize(("old", "new", "alerts"), [(0.05, 0.25, [["new"]]), (0.05, 0.05, []), (0.25, 0.05, [])])
def test_a_rolling_deploy(seed, old, new, alerts):
    traffic = Traffic(seed)
    traffic.send("old", 1000, old)
    updated = traffic.random.random(2000) < np.linspace(0, 1.3, 2000)
    traffic.send(np.where(updated, "new", "old").tolist(), 2000, np.where(updated, new, old))
    assert [incident.variants for incident in traffic.series.incidents] == alerts
    assert len(firing(traffic)) == len(alerts)


@SEEDS
def test_a_fault_is_caught_through_a_quick_succession_of_changes(seed):
    traffic = Traffic(seed)
    traffic.send("good", 2000)
    for number in range(12):
        traffic.send(f"quick-{number}", 45, 0.17)
    (incident,) = traffic.series.incidents
    assert incident.resolution is None
    assert "good" in incident.reference_variants


@SEEDS
def test_the_next_deploy_neither_hides_the_fault_nor_alerts_again_and_a_fix_resolves(seed):
    traffic = regressed(seed)
    traffic.send("still-bad", 3000, 0.3)
    (incident,) = traffic.series.incidents
    assert (incident.variants, incident.resolution) == (["bad", "still-bad"], None)
    traffic.send("fixed", 300)
    assert endings(traffic) == ["recovered"]


@SEEDS
def test_a_worse_deploy_alerts_anew(seed):
    traffic = regressed(seed)
    traffic.send("worse", 300, 0.9)
    assert [incident.variants[0] for incident in firing(traffic)] == ["worse"]


@SEEDS
def test_a_fault_once_fixed_does_not_hide_its_return(seed):
    traffic = Traffic(seed)
    traffic.send("faulty", 5000, 0.25)
    traffic.send("fixed", 500)
    traffic.send("faulty-again", 300, 0.25)
    assert [incident.variants for incident in firing(traffic)] == [["faulty-again"]]


@SEEDS
def test_a_rise_with_no_declared_change_is_dated_and_resolves_on_recovery(seed):
    traffic = Traffic(seed)
    traffic.send("earlier", 1000)
    traffic.send("only", 3000)
    times = traffic.send("only", 2000, 0.3).times
    (incident,) = traffic.series.incidents
    assert (incident.kind, incident.resolution) == ("undeclared", None)
    assert abs(incident.began - times[0]) < 100 * DAY / traffic.answers_a_day
    traffic.send("only", 1000)
    assert endings(traffic) == ["recovered"]


def test_slow_decay_over_daily_deploys_is_caught_against_last_month():
    kinds = []
    for traffic in (Traffic(seed, answers_a_day=500) for seed in range(4)):
        for day in range(45):
            traffic.send(f"day-{day}", 500, 0.05 * 1.025**day)
        kinds += [incident.kind for incident in firing(traffic) if 0 in incident.signals]
        assert len(traffic.series.to_json()) < 300_000
    assert len(kinds) == 4
    assert kinds.count("decay") >= 3


def test_a_false_alarm_ends_although_no_later_deploy_lasts_long():
    traffic = Traffic(0)
    traffic.send("good", 2000)
    traffic.send("unlucky", 20, 0.45)
    assert firing(traffic)
    traffic.send("unlucky", 200)
    for number in range(6):
        traffic.send(f"next-{number}", 300)
    assert endings(traffic) == ["recovered"]


def test_one_trace_from_a_wrong_clock_does_not_blind_the_test():
    traffic = Traffic(0)
    traffic.send("good", 500)
    traffic.send("new", 50)
    traffic.series.observe(replace(traffic.draw("new", 1), times=[1.0]))
    traffic.send("new", 45, 0.9)
    assert firing(traffic)


@SEEDS
def test_longer_answers_are_reported_and_do_not_alert_unless_claims_got_worse(seed):
    traffic = Traffic(seed)
    traffic.send("short", 3000, 0.115)
    traffic.send("long", 3000, 0.115, claims=5)
    assert (firing(traffic), status(traffic, "long")) == ([], "longer_answers")
    traffic.send("longer-and-worse", 1000, 0.25, claims=6)
    assert firing(traffic)


def test_a_thin_baseline_is_shown_as_too_little_data():
    traffic = Traffic(0)
    traffic.send("first", 12)
    traffic.send("second", 500, 0.3)
    assert (firing(traffic), status(traffic, "second")) == ([], "too_little_data")


def test_a_reference_that_arrives_late_still_counts():
    traffic = Traffic(0)
    good, bad = traffic.draw("good", 300), traffic.draw("bad", 200, 0.4)
    traffic.series.observe(bad)
    traffic.series.observe(good)
    assert [incident.variants for incident in firing(traffic)] == [["bad"]]


@SEEDS
@pytest.mark.parametrize("pool", [1, 6, 30])
def test_a_small_pool_of_questions_sent_within_seconds_alerts_and_resolves(seed, pool):
    traffic = Traffic(seed, answers_a_day=200 * DAY)

    def send(variant, answers, rate):
        traffic.send(variant, answers, rate, questions=[f"q{n}" for n in traffic.random.integers(pool, size=answers)])

    send("good", 150, 0.05)
    send("bad", 60, 0.6)
    assert firing(traffic)
    send("good", 50, 0.05)
    traffic.series.sweep(traffic.now + 10)
    assert endings(traffic) == ["rolled_back"]


@SEEDS
@pytest.mark.parametrize("pool", [30, 10**9])
@pytest.mark.parametrize("spacing", [1, 3])
def test_one_question_repeated_raises_nothing(seed, pool, spacing):
    traffic = Traffic(seed)

    def draw(variant, answers):
        return traffic.draw(variant, answers, questions=[f"q{n}" for n in traffic.random.integers(pool, size=answers)])

    traffic.series.observe(draw("old", 600))
    traffic.series.observe(repeat_one_failure(draw("new", 700), np.arange(200) * spacing))
    assert not traffic.series.incidents


@SEEDS
def test_a_milder_judge_ends_no_alert_and_sees_the_fix(seed):
    traffic = Traffic(seed)
    reference = traffic.send("good", 1000, 0.1)
    traffic.send("bad", 300, 0.4)
    traffic.judge = "milder"
    traffic.rescore(reference, RATES)
    traffic.send("bad", 3000)
    assert endings(traffic) == [None]
    traffic.send("fixed", 1100)
    assert endings(traffic) == ["recovered"]


@SEEDS
def test_a_new_judge_catches_a_change_that_came_with_it(seed):
    traffic = Traffic(seed)
    reference = traffic.send("good", 1000)
    traffic.judge = "stricter"
    traffic.send("bad", 300, 0.4)
    assert not firing(traffic)
    traffic.rescore(reference, rates(unsupported_claim=0.1))
    traffic.send("bad", 10, 0.4)
    assert [incident.judge for incident in firing(traffic)] == ["stricter"]


def test_an_accepted_variant_is_the_new_normal():
    traffic = regressed(0)
    traffic.series.accept("bad", traffic.now)
    traffic.send("bad", 1000, 0.3)
    traffic.send("next", 1000, 0.3)
    assert endings(traffic) == ["accepted"]
    with pytest.raises(UnknownVariant):
        traffic.series.accept("never-seen", traffic.now)


def test_a_pinned_variant_outlasts_acceptance_and_age():
    traffic = regressed(0)
    traffic.series.accept("bad", traffic.now)
    traffic.series.pin("good", traffic.now)
    traffic.now += 90 * DAY
    traffic.send("bad", 100, 0.3)
    traffic.send("next", 300, 0.3)
    assert [incident.reference_variants for incident in firing(traffic)] == [["good"]]


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"unsupported_claim": 0.3, "wrong_citation": 0.3, "context_lacks_answer": 0.35}, "retrieval"),
        ({"unsupported_claim": 0.3, "wrong_citation": 0.3}, "generation"),
        ({"over_refusal": 0.3}, "generation"),
        ({"uncited_key_claim": 0.5}, "citation"),
    ],
)
def test_one_change_is_one_incident_with_its_cause(changed, cause):
    traffic = Traffic(0)
    traffic.send("good", 1000)
    traffic.send("bad", 300, rates=rates(**changed))
    (incident,) = traffic.series.incidents
    assert {SIGNALS[signal] for signal in incident.signals} == set(changed)
    assert diagnose(incident.before, incident.after, incident.signals) == cause


def test_restarts_change_nothing():
    steady, restarted = Traffic(0), Traffic(0)
    for variant, rate in [("good", 0.05)] * 9 + [("bad", 0.3)] * 5 + [("good", 0.05)] * 3:
        for traffic in (steady, restarted):
            traffic.send(variant, 63, rate, questions=[str(n) for n in traffic.random.integers(200, size=63)])
        restarted.series = Series.from_json(restarted.series.to_json())
    assert restarted.series.to_json() == steady.series.to_json()
    assert endings(steady) == ["rolled_back"]


@pytest.mark.parametrize("swing", [0.0, 0.4])
def test_the_allowance_for_the_hour_is_learned_from_the_reference(swing):
    traffic = Traffic(0, answers_a_day=20_000, daily_swing=swing)
    before = traffic.draw("old", 50_000, 0.3).sums().sum(axis=0)
    for _ in range(6):
        after = traffic.draw("new", 3300, 0.3).sums().sum(axis=0)
        rise = max(evidence.share(after)[0] / evidence.share(before)[0] - 1, 0)
        assert rise - 0.05 <= explained_rise(before, after)[0] <= rise + 0.15
    assert explained_rise(after, after)[0] == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [0, 4, 13])
def test_any_history_leaves_a_state_that_can_be_saved_and_shown(seed):
    traffic = Traffic(seed)
    pick = traffic.random.choice
    for _ in range(60):
        variant, answers = str(pick(list("abcd"))), int(pick([1, 7, 60, 250]))
        traffic.now += pick([0, 0, 0, -600, 3600, 9 * DAY])
        traffic.judge = str(pick([traffic.judge] * 12 + list("wxyz")))
        names = pick([variant, str(pick(list("abcd")))], answers).tolist()
        batch = traffic.draw(names, answers, pick([0, 0.05, 0.05, 0.5, 1]), claims=int(pick([0, 3, 3, 40])))
        batch.checked[:, pick(len(SIGNALS), 2)] = np.nan
        action = pick(["observe"] * 10 + ["rescore", "accept", "pin", "unpin"])
        (traffic.series.observe_rescored if action == "rescore" else traffic.series.observe)(batch)
        if action in ("accept", "pin", "unpin"):
            decide = traffic.series.accept if action == "accept" else traffic.series.pin
            decide(None if action == "unpin" else names[0], traffic.now)
        traffic.series.sweep(traffic.now + 20)
        for incident in traffic.series.take_incidents():
            assert diagnose(incident.before, incident.after, incident.signals)
            assert incident.after[incident.signals, ANSWERS].all() and incident.before[incident.signals, ANSWERS].all()
        traffic.series = Series.from_json(traffic.series.to_json())
        live = [item.variant for item in standings(traffic.series, "bot", "production") if item.live]
        assert sorted(live) == sorted(run.variant for run in traffic.series.runs if run.live)
        watched = {id for incident in firing(traffic) for id in incident.runs}
        assert all(run.id in watched for run in traffic.series.runs if run.live and run.regressed)


def test_a_standing_pools_one_reference_and_it_is_that_of_the_test(monkeypatch):
    traffic = Traffic(0)
    for day in range(15):
        traffic.send(f"day-{day}", 40)
    series, pooled = Series.from_json(traffic.series.to_json()), Mock(wraps=findings.pool)
    monkeypatch.setattr(findings, "pool", pooled)
    shown = {item.variant: item.reference_answers for item in standings(series, "bot", "production")}
    assert pooled.call_count == len(shown) == 15
    assert shown == {run.variant: answers_in(series.trial(run).references[0].sums) for run in series.runs}
