from benchmarks import chaos


def test_killing_each_process_under_load_and_filling_redis_loses_and_repeats_nothing(tmp_path):
    report = chaos.run(tmp_path, events=2_100, jobs=21, kills=7, seed=7)
    assert report.faults == []
    assert (report.events, report.jobs) == (2_400, 21)  # with the round in which Redis fills
    assert {role for role, _ in report.pauses} == set(chaos.VICTIMS)
