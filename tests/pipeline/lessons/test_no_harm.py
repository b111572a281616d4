"""What must not be learned: laws from outages, stops for expected failures, rules too wide."""

import random
from datetime import date, timedelta

import pytest

from tests.pipeline.lessons.scripts import Taught, learned, runs, sh, sql, step

WORDS = ["amber", "brisk", "cedar", "dune", "ember", "fjord", "grove", "heath", "inlet", "knoll"]

RISING = {
    "day": lambda n: str(date(2026, 11, 1) + timedelta(n)),
    "since": lambda n: 1_790_000_000 + 60 * n,
    "batch": lambda n: f"B-{90 + n}",
}


@pytest.mark.parametrize("name", RISING)
@pytest.mark.parametrize(
    "error", ["HTTP 503", "429 Too Many Requests", "ReadTimeout", "the gnomes are on strike"]
)
def test_an_outage_says_nothing_of_an_argument_that_rises_with_time(name, error):
    scripts = ([step("report", error * (n >= 30), **{name: RISING[name](n)})] for n in range(38))
    assert learned(runs(*scripts)) == []


@pytest.mark.parametrize("error", ["503 Service Unavailable", "Connection refused", "timed out"])
def test_a_tool_that_has_only_met_outages_is_not_expected_to_fail(error):
    assert learned(runs(*([step("charge", error, key=f"k{n}")] * 2 for n in range(8)))) == []


def test_after_an_outage_the_advice_is_to_try_again():
    away = step("charge", "HTTP 503", amount=5)
    taught = Taught(*[[away, away, step("charge", amount=5)]] * 6)
    assert "try again" in taught.remedy(away)
    assert not taught.check(away, away)


@pytest.mark.parametrize("error", ["1 failed, 4 passed", "the walrus is displeased"])
@pytest.mark.parametrize("shell", [False, True])
def test_a_test_that_is_run_before_the_patch_is_never_stopped(error, shell):
    def test(error=None):
        return sh("pytest tests", error) if shell else step("run_tests", error)

    def patch(n):
        return step("apply_patch", file=f"{WORDS[n % 10]}.py", diff=f"- {n}\n+ {n + 1}")

    taught = Taught(*([test(error), patch(n), test()] for n in range(20)))
    assert not taught.check(test())
    assert "patch" not in taught.remedy(test(error))


@pytest.mark.parametrize("error", ["lint\tpending\t0\thttps://ci.example/1", "Exit code 8"])
@pytest.mark.parametrize("own_call", [False, True])
def test_no_poll_of_a_pending_job_is_stopped(error, own_call):
    poll, wait = sh("gh pr checks", error), sh("sleep 30")
    last = [wait, sh("gh pr checks")] if own_call else [sh("sleep 30 && gh pr checks")]
    taught = Taught(*([poll, *[wait, poll] * (n % 4), *last] for n in range(20)))
    assert not taught.check(poll)
    assert not taught.check(poll, poll)


def test_a_tool_that_works_after_mere_waiting_has_no_precondition():
    early, wait = step("get_export", "no file yet", job="j"), step("wait", seconds=5)
    assert learned(runs(*[[early, wait, step("get_export", job="j")]] * 20)) == []


def test_a_step_that_differs_by_user_is_still_a_precondition():
    def script(n):
        return [step("post", "not signed in"), step("sign_in", name=f"u{n}"), step("post")]

    assert Taught(*map(script, range(10))).check(step("post")).startswith("Call sign_in before")


def test_a_rule_describes_what_failed_and_not_what_has_worked_so_far():
    folders = ["docs/{}", "/tmp/{}", "../{}.txt", "a/b/{}", "out/{}_2"]
    bad = [folders[n % 5].format(WORDS[n % 10]) for n in range(15)]
    good = [*WORDS, "Amber", "Brisk", "Cedar"]
    scripts = [[step("cp", "path not allowed" * (to in bad), to=to)] for to in bad + good]
    taught = Taught(*random.Random(1).sample(scripts, len(scripts)))
    assert "“/”" in taught.check(step("cp", to="new/place"))
    assert not any(taught.check(step("cp", to=to)) for to in ("a.txt", "x_2", "MEMO", "two words"))


def test_a_limit_is_the_one_that_the_error_gives():
    sizes = [100, 20, 200, 25, 100, 20, 200, 30] * 2
    taught = Taught(*([step("list", "must be <= 50" * (n > 50), per_page=n)] for n in sizes))
    assert taught.check(step("list", per_page=51)).startswith(
        "Keep the per_page of list at or below 50"
    )
    assert not any(taught.check(step("list", per_page=n)) for n in (1, 10, 50))


def test_a_list_is_the_one_that_the_error_gives():
    bad = [step("sort", "order must be one of 'asc', 'desc' or 'none'", order="up")]
    taught = Taught(bad, bad, bad, *[[step("sort", order="asc")]] * 3)
    assert "“asc”, “desc” or “none”" in taught.check(step("sort", order="down"))
    assert not taught.check(step("sort", order="none"))


@pytest.mark.parametrize("tool", [sql, lambda text, error=None: step("ask", error, text=text)])
def test_length_is_no_cause_unless_the_error_says_so(tool):
    long = [f"SELECT {a} FROM rivers JOIN lakes ON rivers.x = lakes.x WHERE y = 1" for a in WORDS]
    scripts = [[tool(text, "that made no sense")] for text in long]
    taught = Taught(*scripts, *([tool(f"SELECT {a} FROM rivers")] for a in WORDS))
    assert not any(test.kind == "longer" for rule in taught.rules() for test in rule.condition)


def test_where_the_error_names_a_word_a_correlation_elsewhere_is_not_the_cause():
    wrong = ([sql(f"SELECT {word} FROM river", f"no such column: {word}")] for word in WORDS * 2)
    taught = Taught(*wrong, *[[sql("SELECT area FROM state")]] * 20)
    assert not taught.check(sql("SELECT length FROM river"))


def test_one_users_trouble_stops_nobody_else():
    taught = Taught(*[[step("sync", "401: token expired")]] * 6, user=lambda n: "bob")
    assert taught.check(step("sync"), user="bob")
    assert not taught.check(step("sync"), user="cleo")
    assert not taught.check(step("sync"))


MISSING = [sh("jq .name a.json", "bash: jq: command not found")]


@pytest.mark.parametrize("install", ["apt-get install -y jq", "brew install json-tools"])
def test_a_program_that_a_run_installs_is_stopped_neither_then_nor_later(install):
    use = sh("jq .size b.json")
    taught = Taught(*[MISSING] * 10)
    assert "`jq`" in taught.check(use)
    assert not taught.check(use, sh(install))
    assert not taught.check(sh(f"{install} && jq .size b.json"))
    assert not Taught(*[MISSING] * 10, [sh(install), use]).check(use)


RENAMED = [
    sql("SELECT email FROM users", "no such column: email"),
    sql("SELECT email_address FROM users"),
]


def test_a_rule_is_suspended_at_once_by_evidence_in_plain_view():
    taught, old = Taught(*[RENAMED] * 5), sql("SELECT email FROM users")
    spoilt = sql("SELECT email_address FROM users", "no such column: email_address")
    assert "`email_address`" in taught.check(old)
    assert not taught.check(old, spoilt)
    assert not taught.check(old, sql("SELECT * FROM users", output=[{"id": 1, "email": "a@b.c"}]))
    assert not taught.check(old, sql("SELECT id, email FROM users"))
    assert taught.check(old, sql("SELECT id, email FROM users"), RENAMED[0])
    assert "email_address" not in taught.remedy(spoilt)
    assert not Taught(*[RENAMED] * 5, [spoilt]).check(old)


def test_a_rule_that_has_ended_for_everyone_does_not_live_on_as_each_users_own():
    def page(size, error=None):
        return [step("list", error, limit=size)]

    before = [page(100, "limit must be at most 50")] * 9 + [page(20)] * 3
    taught = Taught(*before, *[page(100)] * 6, user=lambda n: f"u{n % 3}" if n < 12 else "new")
    assert not taught.check(step("list", limit=100), user="u0")
    barred = Taught(*[page(100)] * 3, *before, user=lambda n: f"u{n % 3}" if n >= 3 else "admin")
    assert barred.check(step("list", limit=100), user="u0")


def test_a_record_with_nearly_the_same_name_is_never_offered_instead():
    def script(n):
        return [
            step("delete", "no such case C-10", case_id="C-10"),
            step("delete", case_id=f"C-1{n}"),
        ]

    taught = Taught(*map(script, (1, 1, 2, 3)), user=lambda n: "ann")
    told = taught.check(step("delete", case_id="C-10"), user="ann")
    assert told.startswith("Do not call delete with case_id “C-10”")
    assert "C-11" not in told


def test_an_argument_that_is_called_timeout_is_no_outage():
    wrong = [sh("fetch --timeout 5", "unknown flag: --timeout")]
    assert Taught(*[wrong] * 3).check(sh("fetch --timeout 9"))


def test_files_that_are_missing_do_not_make_a_list_of_those_that_have_worked():
    names = ["docs/x.md"] * 12 + ["docs/y.md", "docs/z.md"]
    bad = ([step("append", f"no such file: {name}", path=name)] for name in names)
    taught = Taught(*bad, *[[step("append", path=name)] for name in ("docs/a.md", "b/c.txt")] * 8)
    assert taught.check(step("append", path="docs/x.md"))
    assert not taught.check(step("append", path="notes.txt"))


@pytest.mark.parametrize("far", [["9999-12-30", "9999-12-31"], ["9999-12-31", 1e300]])
def test_the_end_of_time_does_not_break_learning(far):
    ends = [*far, "2026-03-04", "2026-01-09", "2026-02-11", "2026-05-01"] * 6
    taught = Taught(*([step("lease", "too far off" * (end in far), end=end)] for end in ends))
    assert taught.rules()
    assert not taught.check(step("lease", end="2026-03-04"))
