"""Start times from names: read where they are clear, refused where they are not."""

import re
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.core.errors import BadFileError, InvalidInputError
from seasift.core.name_patterns import compile_pattern
from seasift.inputs.archive.names import read_name, read_serial
from tests.support.reference import SHARED, cases_from

NAMES = SHARED / "formats" / "recorder-names.csv"
# What the list knows from outside the name. Both recorders also write their start into the header.
BY_THE_NAME_ALONE = {"MARS_20220902_000016.wav": "2022-09-02T00:00:16", "5B07C752.WAV": "REFUSE"}
STAMPS = st.datetimes(datetime(2001, 1, 1), datetime(2025, 1, 1)).map(lambda t: t.replace(microsecond=0))
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def check(key, expected, pattern=None):
    if expected == "REFUSE":
        with pytest.raises(BadFileError, match="name_pattern, --name-pattern"):
            read_name(key, pattern)
    else:
        assert read_name(key, pattern).isoformat() == datetime.fromisoformat(expected).isoformat()


@pytest.mark.parametrize("row", cases_from(NAMES, "name"))
def test_names_from_public_archives(row):
    check(row["name"], BY_THE_NAME_ALONE.get(row["name"], row["expected_start"]))


# Made-up names in the shapes that recorders and archives use. Each says 17 March 2021, 14:52:09.
@pytest.mark.parametrize(
    ("key", "fraction_and_zone"),
    [
        ("4471.210317145209.wav", ""),  # SoundTrap
        ("1500000000.210317145209.wav", ""),  # its serial could be a Unix time
        ("4471.20210317.145209.wav", ""),
        ("ONMS_XY02_4471_20210317_145209.wav", ""),
        ("SanctSound_XY02_04_55501234_20210317_145209.wav", ""),  # its serial is as long as a date
        ("SanctSound_XY02_04_550102345_210317145209_Toadfish.wav", ""),
        ("SanctSound_XY02_04_seal_20210317T145209Z_12dBgain.wav", "Z"),
        ("NRS42-210317-145209.flac", ""),
        ("Shelf07_B_210317_145209.d20.x.wav", ""),  # HARP
        ("Shelf_3_QQ01_20210317_145209.x.flac", ""),
        ("atoll032021FS96-210317-145209.wav", ""),  # an earlier group could be a date
        ("AMAR905.2.20210317T145209Z.wav", "Z"),
        ("Bay-0a1b2c3d.Chan_2-24bps.1615992729.2021-03-17-14-52-09.wav", "Z"),  # the Unix time agrees, so it is UTC
        ("Bay-0a1b2c3d.Chan_2-24bps.1615996329.2021-03-17-14-52-09.wav", ""),
        ("ICLISTENHF9001_20210317T145209.048Z-LPF.wav", ".048Z"),
        ("DEEP-20210317T145209Z-16kHz.wav", "Z"),
        ("XX-NODE1--HYD-2021-03-17T145209.000250.flac", ".000250"),
        ("XX-NODE1--HYD.2021-03-17T145209.000250.flac", ".000250"),
        ("SM399001_0+1_20210317$145209.wav", ""),  # Song Meter
        ("20210317_145209.WAV", ""),  # AudioMoth
        ("REEF-04_20210317_145209+0930.WAV", "+09:30"),
        ("channelB_2021-03-17_14-52-09.wav", ""),  # RTsys
        ("channelB_2021_03_17_14_52_09_seg012.wav", ""),
        ("PAM_20210317_145209_640.wav", ".640"),  # PAMGuard
        ("12345BAY01_002K_M03_20210317_145209Z.aif", "Z"),  # MARU
        ("Bay01_002K_M03_UTCm4_20210317_145209.aif", ""),  # a zone before the stamp is left to the deployment
        ("BAY2_EST_20210317_145209.wav", ""),
        ("20210317T145209_1234567890123456_6.0dB_3.9V_ver1.10.wav", ""),  # Loggerhead
        ("float_210317-145209.507.wav", ".507"),
        ("pier_20210317T145209Z_n3.wav", "Z"),
    ],
)
def test_each_recorders_way_of_naming(key, fraction_and_zone):
    check(key, f"2021-03-17T14:52:09{fraction_and_zone}")


@pytest.mark.parametrize(
    "key",
    [
        "12_07_170321_145209_500_HYDRO.wav",  # a glider that writes the day first
        "60521799.WAV",  # an old AudioMoth's Unix time, in hexadecimal
        "ICLISTENHF9001_20210317T1452099.048Z.wav",
        "bay_20210317TXXXXXXZ.wav",
        "bay_20210317.wav",
        "20210317_14520.wav",
        "pod_210317_4m30.wav",
        "Run2-031721-B12-0900-0930-1400-1430.wav",
        "bay_210377_145209.wav",
        "12h_3.wav",
    ],
)
def test_names_without_one_clear_time_are_refused(key):
    check(key, "REFUSE")


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("S20240101T100000250+0100_E20240101T102000250+0100.wav", "2024-01-01T10:00:00.250+01:00"),
        ("S20240101T100000250-0330_E20240101T102000250-0330.wav", "2024-01-01T10:00:00.250-03:30"),
        ("S20240231T100000_E20240301T102000.wav", "REFUSE"),
        ("x_E20240101T102000.wav", "REFUSE"),
        ("x_20240101T100000Z_20240101T102000Z.wav", "REFUSE"),
        ("SITE20240101_102000.wav", "2024-01-01T10:20:00"),
        ("2019-03-01_120000/a_20200102_030405.wav", "2020-01-02T03:04:05"),
        ("20200102_030405/a.wav", "REFUSE"),
        ("a 2020-01-02 03.04.05.wav", "2020-01-02T03:04:05"),
        ("a_2020-01-02_03h04m05s.wav", "2020-01-02T03:04:05"),
        ("a_2020-01-02T03:04:05.5+05:30.wav", "2020-01-02T03:04:05.500+05:30"),
        ("a_20200102030405.wav", "2020-01-02T03:04:05"),
        ("a_20200102_030405_UTC.wav", "2020-01-02T03:04:05Z"),
        ("a_20200102_030405_UTC-5.wav", "2020-01-02T03:04:05-05:00"),
        ("a_20200102_030405_UTC-0500.wav", "2020-01-02T03:04:05-05:00"),
        ("a_20200102_030405_Zone3.wav", "2020-01-02T03:04:05"),
        ("a_20200102_030405_Z1.wav", "2020-01-02T03:04:05"),
        ("a_20200102_030405-0500.wav", "REFUSE"),
        ("a_20200102_030405-0007.wav", "2020-01-02T03:04:05"),
        ("2022_09_25_22_35_15_500000+0200.wav", "2022-09-25T22:35:15.5+02:00"),
        ("2022_09_25_22_35_15_500000-0330.wav", "2022-09-25T22:35:15.5-03:30"),
        ("2022_09_25_22_35_15_500000.wav", "2022-09-25T22:35:15.5"),
        ("2022_09_25_22_35_15_500000_0200.wav", "REFUSE"),
        ("20220925_223515_224515.wav", "2022-09-25T22:35:15"),
        ("a_2020-01-02_03h04m05sZ.wav", "2020-01-02T03:04:05Z"),
        ("a_2020-01-02T03:04:05.5-05:00.wav", "2020-01-02T03:04:05.5-05:00"),
        ("S20240101T100000_E20240101T102000Z.wav", "REFUSE"),
        ("NRS99_20191023_222260.flac", "2019-10-23T22:23:00"),
        ("NRS99_20191231_235960.flac", "2020-01-01T00:00:00"),
        ("NRS99_20191023_222261.flac", "REFUSE"),
        ("a_20200102T030405-08.wav", "REFUSE"),
        ("a_20200102_030405.2.wav", "2020-01-02T03:04:05"),
        ("a_20200102_030405_192kHz.wav", "2020-01-02T03:04:05"),
        ("a_2020-01-02_03-04-05 PM.wav", "REFUSE"),
        ("a_20200102_030405_AM01.wav", "2020-01-02T03:04:05"),
        ("a_201106101230.wav", "REFUSE"),
        ("5122.201106101230.wav", "2020-11-06T10:12:30"),
        ("190101_200102_030405.wav", "REFUSE"),
        ("a_02012020_030405.wav", "REFUSE"),
        ("a_20200102_0304.wav", "REFUSE"),
        ("a_19700101_000000.wav", "REFUSE"),
        ("a_20990101_000000.wav", "REFUSE"),
        ("a_20230229_000000.wav", "REFUSE"),
        ("a_20200102_246000.wav", "REFUSE"),
        ("a_٢٠٢٠٠١٠٢_٠٣٠٤٠٥.wav", "REFUSE"),
    ],
)
def test_conventions(key, expected):
    check(key, expected)


@pytest.mark.parametrize(
    ("key", "pattern", "expected"),
    [
        ("29_48_010319_034150_226_HYDRO.wav", "%d%m%y_%H%M%S_%f_HYDRO", "2019-03-01T03:41:50.226"),
        ("29_48_010319_034150_226_HYDRO.wav", "%d%m%y_%H%M%S", "2019-03-01T03:41:50"),
        ("2020/01/02/ch1/0304.wav", "%Y/%m/%d/ch1/%H%M", "2020-01-02T03:04:00"),
        ("2020-01-02/03-04-05/audio.wav", "%Y-%m-%d/%H-%M-%S", "2020-01-02T03:04:05"),
        ("20190101_000000/20200102_030405.wav", "%Y%m%d_%H%M%S", "2020-01-02T03:04:05"),
        ("20190101_000000/20200231_030405.wav", "%Y%m%d_%H%M%S", "REFUSE"),
        ("20190101_000000/20201301_030405.wav", "%Y%m%d_%H%M%S", "REFUSE"),
        ("20190101_000000/notes.wav", "%Y%m%d_%H%M%S", "REFUSE"),
        ("a_2MAR2020 3.04 pm.wav", "%d%b%Y %I.%M %p", "2020-03-02T15:04:00"),
        ("a_2020.062.030405.wav", "%Y.%j.%H%M%S", "2020-03-02T03:04:05"),
        ("a_2021.366.030405.wav", "%Y.%j.%H%M%S", "REFUSE"),
        ("a_20200102_030405-0500.wav", "%Y%m%d_%H%M%S%z", "2020-01-02T03:04:05-05:00"),
        ("a_20200102T030405-08.wav", "%Y%m%dT%H%M%S%z", "2020-01-02T03:04:05-08:00"),
        ("20190101_000000/audio.wav", "%Y%m%d_%H%M%S/", "2019-01-01T00:00:00"),
        ("a_20200102_030405.5Z.wav", "%Y%m%d_%H%M%S", "2020-01-02T03:04:05.5Z"),
        ("a_20200102T030405Z.wav", "%Y%m%dT%H%M%SZ", "2020-01-02T03:04:05Z"),
        ("a_20200102T030405Z.wav", "a_%Y%m%dT%H%M%SZ.wav", "2020-01-02T03:04:05Z"),
        ("a_20200102_030405_20200102_040405.wav", "%Y%m%d_%H%M%S", "REFUSE"),
        ("a_20200102_030405_20200102_040405.wav", "a_%Y%m%d_%H%M%S", "2020-01-02T03:04:05"),
        ("(a+)[020120_030405].wav", "(a+)[%d%m%y_%H%M%S]", "2020-01-02T03:04:05"),
        ("a_2020111_030405.wav", "%Y%m%d_%H%M%S", "REFUSE"),
        ("a_20200102_030405.wav", "%d-%m-%Y_%H%M%S", "REFUSE"),
        ("a_311219_235960.wav", "%d%m%y_%H%M%S", "2020-01-01T00:00:00"),
        ("a_020120_030405_EST.wav", "%d%m%y_%H%M%S_EST", "2020-01-02T03:04:05"),
        ("a_020120_030405_EST_-0500.wav", "%d%m%y_%H%M%S_EST", "REFUSE"),
        ("a_020120_030405_EST_-0500.wav", "%d%m%y_%H%M%S_EST_%z", "2020-01-02T03:04:05-05:00"),
        ("a_020120_030405+05_30.wav", "%d%m%y_%H%M%S%z", "2020-01-02T03:04:05+05:30"),
        ("a_020120_030405+5.5.wav", "%d%m%y_%H%M%S%z", "REFUSE"),
        ("a_020120_030405+2300.wav", "%d%m%y_%H%M%S%z", "REFUSE"),
        ("a_020120_030405_UTC-1.wav", "%d%m%y_%H%M%S%*", "2020-01-02T03:04:05"),
        ("a_030405_020120Z.wav", "%H%M%S_%d%m%y", "2020-01-02T03:04:05Z"),
        ("a_030405-02-01-20.wav", "%H%M%S-%d-%m-%y", "2020-01-02T03:04:05"),
        ("a_020120_030405 PM.wav", "%d%m%y_%H%M%S", "REFUSE"),
        ("a_010160_030405.wav", "%d%m%y_%H%M%S", "REFUSE"),
        ("a_010170_030405.wav", "%d%m%y_%H%M%S", "REFUSE"),
    ],
)
def test_patterns(key, pattern, expected):
    check(key, expected, pattern)


BY_RULE_AND_BY_PATTERN = pytest.mark.parametrize("pattern", [None, "%Y%m%d_%H%M%S"])


@BY_RULE_AND_BY_PATTERN
@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        *[(ending, "Z") for ending in ("z", "_utc", " GMT", "_Zulu", "(UTC)", "_UTC_48kHz", "_UTC_001", "Z-01")],
        *[(ending, "+02:00") for ending in ("+02:00", "_+0200", " (+0200)", "_UTC+2", "utc+02", "_GMT+2h_ch1")],
        *[(ending, "-05:00") for ending in ("_-0500", "GMT-5", "_UTC-05:00", " UTC -5")],
        *[(ending, "+05:30") for ending in ("_UTC+5:30", "_UTC+05_30", "_UTC+5.30", "_UTC+5h30")],
        *[(ending, ".25+02:00") for ending in ("_250+0200", ".25+0200", ",250_UTC+2", "_250000+0200")],
        ("_250000Z", ".25Z"),
    ],
)
def test_a_clear_zone_is_read_in_any_spelling(ending, expected, pattern):
    check(f"a_20200102_030405{ending}.wav", f"2020-01-02T03:04:05{expected}", pattern)


@BY_RULE_AND_BY_PATTERN
@pytest.mark.parametrize(
    "ending",
    [
        *("+02", "+2", "+530", "+05_30", "+0207", "_+2", "-05", "-5", "-0500", "-03-30", "\u22120500", " 0200"),
        *("p0200", "_m0500", "_plus2", "_UTCm5", "_UTCplus2", "_UTC_2", "_UTC 0200", "UTC2", "_UTC+5.5", "_UTC+25"),
        *("EST", "_BST", " CEST", "_pdt", "-WEST", "_EST5EDT", ".250_NZDT", "_Europe-Lisbon", "_America_New_York"),
        *("Z+0100", "-Z", "_ch1_UTC", "_ch1_EST", "_ch1+0200", "_5-0500", "_250-0500", "-250Z", "_Pacific_side_PST"),
    ],
)
def test_what_may_be_a_zone_is_refused_with_patterns_that_work(ending, pattern):
    key = f"a_20200102_030405{ending}.wav"
    with pytest.raises(BadFileError, match="may be a time zone") as refusal:
        read_name(key, pattern)
    *as_offset, as_other_text = re.findall(r"%Y\S+[z*]", str(refusal.value))
    assert read_name(key, as_other_text).replace(microsecond=0) == datetime(2020, 1, 2, 3, 4, 5)
    assert bool(as_offset) or ending not in ("+02", "-5", "-0500")
    for each in as_offset:
        assert read_name(key, each).utcoffset()


@BY_RULE_AND_BY_PATTERN
@pytest.mark.parametrize(
    "ending",
    [
        *("T", "_A", "_01", "_0100", "-001", "-13", "-040405", "_ch0+1", "_+20dB", "_1200-1400Hz", "-2kHz", " (1)"),
        *("_TEST", "_EAST", "_west", "_best", "_Zone3", "_AtlanticMidshipman", "_Pacific_whitesided", "_seg-5"),
    ],
)
def test_ordinary_endings_are_no_zones(ending, pattern):
    check(f"a_20200102_030405{ending}.wav", "2020-01-02T03:04:05", pattern)


@pytest.mark.parametrize(
    "pattern",
    ["", "yyyymmdd", "%Y%m%d", "%H%M%S", "%Y%m%d_%H", "%Y%M%d_%H%M%S", "%Y%m%d%I%M", "%Y%m%d%H%M%", "%c", "%*%y%j%H%M"],
)
def test_unusable_patterns(pattern):
    with pytest.raises(InvalidInputError, match="name pattern"):
        compile_pattern(pattern)


@pytest.mark.parametrize(
    ("key", "serial"),
    [
        ("x/67416073.210610033655.wav", "67416073"),
        ("SanctSound_SB01_15_67403784_20210324_223239.wav", "67403784"),
        ("ONMS_FK01_7412_20230315_000000.wav", "7412"),
        ("AMAR173.4.20190916T061248Z.wav", "AMAR173"),
        ("SanctSound_CI01_03_20190904_064203.wav", None),
        ("0001_20220103_183000.wav", None),
    ],
)
def test_serials(key, serial):
    assert read_serial(key) == serial


@seeded
@given(
    STAMPS,
    st.sampled_from(["%Y%m%d_%H%M%S", "%Y%m%dT%H%M%S", "%Y-%m-%d_%H-%M-%S", "%y%m%d-%H%M%S", "%Y%m%d%H%M%S"]),
    st.sampled_from(["", "site7_", "海豚 ", "a/b/", "67403784_", "AMAR173.4.", "x\n\udcff"]),
    st.sampled_from([".wav", ".d100.x.wav", "_ch2.FLAC", "_2.0dB.wav"]),
)
def test_a_written_stamp_is_read_back(stamp, style, before, after):
    assert read_name(f"{before}{stamp:{style}}{after}") == stamp


@seeded
@given(STAMPS, st.permutations(["%Y", "%m", "%d", "%H", "%M", "%S"]), st.sampled_from(["", "_", "/", "."]))
def test_any_order_is_read_back_by_its_pattern(stamp, codes, separator):
    pattern = separator.join(codes)
    assert read_name(f"site/a_{stamp:{pattern}}.wav", pattern) == stamp


PIECES = st.sampled_from(["20200102", "030405", "200102", "99", "0", "T", "Z", "_", "-", "+", ".", "/", "0100"])


@seeded
@given(
    st.lists(PIECES | st.text(max_size=2), max_size=10).map("".join),
    st.sampled_from([None, "%y%m%d_%H%M%S", "%Y%m%dT%H%M%S%z", "%y%j%H%M%S%f"]),
)
def test_any_name_gives_a_past_time_or_a_refusal(key, pattern):
    try:
        assert read_name(key, pattern).year <= datetime.now().year + 1
    except BadFileError as error:
        assert str(error).isprintable()
