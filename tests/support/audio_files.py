"""Builders of small recorder files: WAV, FLAC, HARP, AudioMoth and SoundTrap logs.

Samples are floats within ±1, shaped (n,) or (n, channels). Each `write_*` makes its folder and returns
the path.
"""

import io
import struct
from datetime import timedelta
from pathlib import Path

import numpy as np
import soundfile


def noise(seconds, rate_hz=8000, *, channels=1, seed=0, peak=0.25):
    """Noise that 16 bits hold exactly, so that it can be compared after a round trip."""
    shape = (round(seconds * rate_hz), channels)
    steps = np.random.default_rng(seed).integers(-int(peak * 32768), int(peak * 32768), shape)
    samples = (steps / 32768).astype(np.float32)
    return samples[:, 0] if channels == 1 else samples


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)


def info_chunk(**tags):
    return chunk(b"LIST", b"INFO" + b"".join(chunk(k.encode(), v.encode() + b"\0") for k, v in tags.items()))


def wav_bytes(samples, rate_hz, *, before=b"", after=b"", stated_bytes=None):
    """A 16-bit WAV with extra chunks `before` and `after` its audio, and optionally a wrong data size."""
    samples = np.asarray(samples)
    channels = 1 if samples.ndim == 1 else samples.shape[1]
    audio = np.clip(np.round(samples * 32768), -32768, 32767).astype("<i2").tobytes()
    fmt = struct.pack("<HHIIHH", 1, channels, rate_hz, rate_hz * channels * 2, channels * 2, 16)
    size = struct.pack("<I", len(audio) if stated_bytes is None else stated_bytes)
    body = b"WAVE" + chunk(b"fmt ", fmt) + before + b"data" + size + audio + after
    return b"RIFF" + struct.pack("<I", len(body)) + body


def encoded(samples, rate_hz, format="FLAC", subtype="PCM_16", endian=None):
    """Any container and encoding, as libsndfile writes it."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate_hz, subtype, endian, format)
    return buffer.getvalue()


def without_length(flac):
    """The FLAC as an encoder leaves it when it cannot go back to fill in the length."""
    return flac[:21] + bytes([flac[21] & 0xF0]) + bytes(4) + flac[26:]


def write(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_wav(path, samples, rate_hz, **options):
    return write(path, wav_bytes(samples, rate_hz, **options))


def write_flac(path, samples, rate_hz):
    return write(path, encoded(samples, rate_hz))


def harp_chunk(bursts, rate_hz, *, version=1, gains=None, row_rates_hz=None):
    """`bursts` is a list of (UTC start, samples). `gains` and `row_rates_hz` have a value for each."""
    channels = 1 if bursts[0][1].ndim == 1 else bursts[0][1].shape[1]
    per_channel = bytes(4 * channels if version == 2 else 0)
    table = struct.pack("<B10s4s21xH18x", version, b"V2.0", b"DL01", len(bursts)) + per_channel
    position = 52 + len(table) + len(bursts) * (32 + len(per_channel))
    rows = zip(bursts, row_rates_hz or [rate_hz] * len(bursts), gains or [1] * len(bursts), strict=True)
    for (start, samples), row_rate_hz, gain in rows:
        stamp = (start.year - 2000, *start.timetuple()[1:6], start.microsecond // 1000)
        table += struct.pack("<6BH4IB7x", *stamp, position, 2 * samples.size, 0, row_rate_hz, gain) + per_channel
        position += 2 * samples.size
    return chunk(b"harp", table)


def write_harp(path, bursts, rate_hz, **options):
    """An `.x.wav`, or an `.x.flac` if the path ends so, from a list of (UTC start, samples)."""
    audio = np.concatenate([samples for _, samples in bursts])
    table = harp_chunk(bursts, rate_hz, **options)
    if Path(path).suffix != ".flac":
        return write_wav(path, audio, rate_hz, before=table)
    flac = encoded(audio, rate_hz)
    block = b"\2" + (len(table) + 4).to_bytes(3) + b"riff" + table
    return write(path, flac[:42] + block + flac[42:])


def write_audiomoth(path, samples, rate_hz, start, *, serial="24A1B2C3D4E5F607"):
    """`start` is aware, in the zone that the device was set to."""
    minutes = round(start.utcoffset().total_seconds() / 60)
    hours, rest = divmod(abs(minutes), 60)
    zone = (f"{'-' if minutes < 0 else '+'}{hours}" if minutes else "") + (f":{rest:02}" if rest else "")
    comment = f"Recorded at {start:%H:%M:%S %d/%m/%Y} (UTC{zone}) by AudioMoth {serial} at medium gain."
    return write_wav(path, samples, rate_hz, before=info_chunk(ICMT=comment, IART=f"AudioMoth {serial}"))


def write_soundtrap_log(audio_path, start_utc, *, style="%Y-%m-%dT%H:%M:%S", rate_hz=None, info=(), **stated):
    """The log beside a recording. `info` and `stated` are the wav stream's lines and figures.

    Its click stream comes first, starts later and is nearly all gap, to catch a wrong pick.
    """
    clicks = {
        "Info": "Sampling Gap 292971001 us at sample 172 (293 s), chunk 1",
        "SamplingStartTimeUTC": f"{start_utc + timedelta(seconds=7):{style}}",
        "CumulativeSamplingGap": "292971001 us",
    }
    audio = [*(("Info", line) for line in info), ("SamplingStartTimeUTC", f"{start_utc:{style}}"), *stated.items()]
    rate = f"<FS> {rate_hz} </FS>" if rate_hz else ""
    text = (
        f'<ST>\n<CFG ID="4" FTYPE="wav">{rate}<SUFFIX> wav </SUFFIX></CFG>\n'
        '<CFG ID="9" FTYPE="wav"><FS> 576000 </FS><SUFFIX> dwv </SUFFIX></CFG>\n'
        + "".join(
            f'<PROC_EVENT ID="{stream}"><WavFileHandler {name}="{value}"/></PROC_EVENT>\n'
            for stream, events in [("9", clicks.items()), ("4", audio)]
            for name, value in events
        )
        + "</ST>\n"
    )
    return write(Path(audio_path).with_suffix(".log.xml"), text.encode())
