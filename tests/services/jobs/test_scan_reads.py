"""A scan of a large deployment must not read the record of every file."""

from seasift.services.jobs import renames
from tests.support.scenes import scene


def test_a_missing_file_does_not_make_a_scan_read_the_records_of_the_others(bench, monkeypatch):
    gone, *_ = [scene(bench.folder / f"a_20240101_0{hour}0000.wav", 3, seed=hour) for hour in range(3)]
    bench.run()
    gone.unlink()
    scene(bench.folder / "a_20240102_000000.wav", 3, seed=9)
    read, read_files = set(), renames.read_files

    def noting(*given, **parameters):
        files = read_files(*given, **parameters)
        read.update(each.record.key for each in files.values())
        return files

    monkeypatch.setattr(renames, "read_files", noting)
    bench.run()
    assert read == {gone.name.encode()}
