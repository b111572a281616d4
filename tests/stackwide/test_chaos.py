from benchmarks import chaos


def test_killing_each_process_under_load_loses_and_repeats_nothing(tmp_path):
    report = chaos.run(tmp_path, events=2_400, jobs=30, kills=6, seed=7)
    assert report.faults == []
    assert (report.events, report.jobs) == (2_400, 30)
    assert {role for role, _ in report.pauses} == set(chaos.VICTIMS)
