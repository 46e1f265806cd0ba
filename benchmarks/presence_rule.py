"""What the presence rule lets through and what it misses, in hours put together from a model's own scores.

    python -m benchmarks.presence_rule TABLE CACHE [--model FILE] [--draw 3]

TABLE is one of those that `benchmarks.clip_halves` writes. CACHE is a folder that keeps the scores of the empty seas,
which take 12 core-minutes for each model and draw. The rest takes under a minute.
"""

import argparse
import os
from datetime import UTC, date, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.signal
import soundfile

from benchmarks.clip_halves import COLLECTIONS
from seasift.acoustics.models.files import default_model_bytes, read_model_file
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.core.bins import Bin
from seasift.core.calendar import Days
from seasift.core.spans import HOUR_US, SECOND_US
from seasift.lab.evaluation.trials import REPORT_DRAW, empty_sea_scores
from seasift.lab.simulate.empty_sea import CONDITIONS, PIECE_S
from seasift.queries.presence.rule import Rule
from seasift.queries.presence.tally import Tally
from tests.support.frame_scores import heard_in

SEA_HOURS = 10  # of each condition
REAL_SHARE = 0.1  # of an empty hour's time, in the mix that the targets are for
EFFORTS_MIN = (5, 20, 60)
EITHER = ("tonal", "clicks")
CLEAR_DB, CLEAR_S = 15, 0.2
BLOCK_DAYS = 50  # held in memory at once


class Clip(NamedTuple):
    kind: str
    source: str
    is_toothed: bool
    has_clear_whistle: bool
    scores: np.ndarray  # (frames, classes)


def has_clear_whistle(audio, rate_hz):
    """By the audio alone: a peak 100 Hz wide stands over its own frequency's median, and over its own instant's."""
    hz, times_s, power = scipy.signal.spectrogram(audio, rate_hz, "hann", rate_hz // 100, noverlap=0)
    level_db = 10 * np.log10(power[(hz >= 2000) & (hz <= min(20_000, 0.45 * rate_hz))] + 1e-30)
    level_db -= np.median(level_db, axis=1, keepdims=True)
    level_db -= np.median(level_db, axis=0)
    return (level_db.max(axis=0) >= CLEAR_DB).sum() * (times_s[1] - times_s[0]) >= CLEAR_S


def score_clips(model, table):
    """Those that are effort for whistles or clicks."""
    columns = [model.card.class_names.index(name) for name in EITHER]
    for row in pd.read_csv(table, dtype={"source": str}).itertuples():
        audio, rate_hz = soundfile.read(COLLECTIONS / row.file, dtype="float32")
        scores = score_segment(model, [audio], rate_hz).scores
        if not np.isnan(scores[:, columns]).all():
            yield Clip(row.kind, row.source, bool(row.toothed_whale), has_clear_whistle(audio, rate_hz), scores)


def score_seas(data, model, cache, draw, workers):
    """For each condition, (pieces, frames, classes)."""
    cache.mkdir(parents=True, exist_ok=True)
    for condition in CONDITIONS:
        path = cache / f"{model.sha256[:12]}-{condition}-{draw}.npy"
        if not path.exists():
            np.save(path, empty_sea_scores(data, condition, draw=draw, hours=SEA_HOURS, workers=workers))
        yield np.load(path).reshape(SEA_HOURS * 3600 // PIECE_S, -1, len(model.card.classes))


class Pool:
    """Pieces of any lengths, from which rows of frames are drawn. Only the last piece of a row is cut."""

    def __init__(self, pieces, chances=None):
        self._frames, self._lengths = np.concatenate(pieces), np.array([len(each) for each in pieces])
        self._firsts, self._chances = np.cumsum(self._lengths) - self._lengths, chances

    def draw(self, rng, n_rows, n_frames):
        mean_length = np.average(self._lengths, weights=self._chances)
        drawn = rng.choice(len(self._lengths), (n_rows, int(1.3 * n_frames / mean_length) + 12), p=self._chances)
        lengths = self._lengths[drawn]
        lengths = np.diff(np.minimum(lengths.cumsum(axis=1), n_frames), prepend=0).ravel()
        shifts = np.repeat(self._firsts[drawn].ravel() - (lengths.cumsum() - lengths), lengths)
        return self._frames.take(shifts + np.arange(len(shifts)), axis=0).reshape(n_rows, n_frames, -1)


class Trial:
    def __init__(self, card, seas, lookalikes):
        self.card, self.seas, self.lookalikes, self.rng = card, seas, lookalikes, np.random.default_rng(0)

    def frames_in(self, length_s):
        return round(length_s / self.card.hop_s)

    def empty_hours(self, n_hours, minutes, real_share):
        """(hours, frames, classes). Each hour has one condition, and each real clip is as likely as any other."""
        hours, n_real = [], len(self.lookalikes)
        for sea in self.seas:
            chances = np.append(
                np.full(len(sea), (1 - real_share) / sea[..., 0].size),
                np.full(n_real, real_share / sum(map(len, self.lookalikes))),
            )
            pool = Pool([*sea, *self.lookalikes], chances / chances.sum())
            hours.append(pool.draw(self.rng, n_hours // len(self.seas), self.frames_in(60 * minutes)))
        return self.rng.permutation(np.concatenate(hours))

    def positive(self, hours, classes, threshold=None):
        """Flags for the hours, each recorded from its start, and for their days."""
        first = date(2000, 1, 1)
        days = Days(first, first + timedelta(days=-(-len(hours) // 24)), UTC)
        offsets_us = round(self.card.hop_s * SECOND_US) * np.arange(hours.shape[1])
        starts_us = (days.start_us + HOUR_US * np.arange(len(hours))[:, None] + offsets_us).ravel()
        activity = {
            each.name: heard_in(
                days,
                [(starts_us, hours[..., column].ravel())],
                model_threshold=each.threshold,
                threshold=threshold,
                frame_s=self.card.frame_s,
            )
            for column, each in enumerate(self.card.classes)
            if each.name in classes
        }
        by_hour, by_day = (Tally(activity, days, kind, Rule()).positive for kind in (Bin.HOUR, Bin.DAY))
        return by_hour[: len(hours)], by_day

    def false_shares(self, n_days, minutes, classes, real_share, threshold=None):
        blocks = (self.empty_hours(24 * BLOCK_DAYS, minutes, real_share) for _ in range(-(-n_days // BLOCK_DAYS)))
        return np.mean([[each.mean() for each in self.positive(hours, classes, threshold)] for hours in blocks], axis=0)

    def found_share(self, clips, length_s, minutes, name, threshold=None, step=1, n_hours=1200):
        """Each visit is of one source's clips, so that a hard source is not made up for by an easy one."""
        hours, n_frames = self.empty_hours(n_hours, minutes, 0), self.frames_in(length_s)
        sources = self.rng.choice([clip.source for clip in clips], n_hours)
        for source in np.unique(sources):
            rows = np.flatnonzero(sources == source)
            frames = self.rng.integers(hours.shape[1] - step * n_frames, size=(len(rows), 1))
            frames = frames + step * np.arange(n_frames)
            pool = Pool([clip.scores for clip in clips if clip.source == source])
            hours[rows[:, None], frames] = pool.draw(self.rng, len(rows), n_frames)
        return self.positive(hours, [name], threshold)[0].mean()

    def n_positive_if_repeated(self, pieces, classes):
        hours = np.array([np.resize(each, (self.frames_in(120), each.shape[1])) for each in pieces])
        return self.positive(hours, classes)[0].sum()


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n" + "| --- " * len(header) + "|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def visit_rows(trial, clips):
    whistles = [clip for clip in clips if clip.kind in {"dolphin", "blackfish"} and clip.has_clear_whistle]
    clicks, calls, ships = ([c for c in clips if c.kind == kind] for kind in ("sperm_whale", "killer_whale", "ship"))
    for title, chosen, length_s, name, threshold, *step in (
        ("**15 s of clear whistles**", whistles, 15, "tonal", None),
        ("The same, with a threshold of 0.99", whistles, 15, "tonal", 0.99),
        ("The same 15 s, spread over 4 minutes", whistles, 15, "tonal", None, 19),
        ("9 s of clear whistles", whistles, 9, "tonal", None),
        ("**30 s of sperm whale clicks**", clicks, 30, "clicks", None),
        ("15 s of sperm whale clicks", clicks, 15, "clicks", None),
        ("30 s of killer whale calls, clear or not", calls, 30, "tonal", None),
        ("60 s of a ship", ships, 60, "vessel", None),
    ):
        if chosen:
            shares = [
                f"{trial.found_share(chosen, length_s, each, name, threshold, *step):.1%}" for each in EFFORTS_MIN
            ]
            yield [title, f"`{name}`", f"{len(chosen)}, {len({clip.source for clip in chosen})}", *shares]


def empty_rows(trial, n_days):
    for title, classes, real_share, threshold, days in (
        (f"**{REAL_SHARE:.0%} real lookalikes**", EITHER, REAL_SHARE, None, n_days),
        ("Simulated seas alone", EITHER, 0, None, n_days // 5),
        ("50% real lookalikes", EITHER, 0.5, None, n_days // 5),
        (f"{REAL_SHARE:.0%} real, with thresholds of 0.5", EITHER, REAL_SHARE, 0.5, n_days // 5),
        (f"{REAL_SHARE:.0%} real, with thresholds of 0.25", EITHER, REAL_SHARE, 0.25, n_days // 5),
        ("Simulated seas alone", ["vessel"], 0, None, n_days // 5),  # the real ones hold ships
    ):
        shares = [trial.false_shares(days, minutes, classes, real_share, threshold) for minutes in (20, 60)]
        yield [title, f"`{','.join(classes)}`", f"{days:,}", *(f"{share:.2%}" for share in np.ravel(shares))]


def repeated_rows(trial, lookalikes):
    groups = {f"Real: {c.kind}": [each.scores for each in lookalikes if each.kind == c.kind] for c in lookalikes}
    groups |= {f"Simulated: {condition}": sea for condition, sea in zip(CONDITIONS, trial.seas, strict=True)}
    for title, pieces in groups.items():
        yield [title, f"{trial.n_positive_if_repeated(pieces, EITHER)} of {len(pieces):,}"]


def main(args):
    data = read_model_file(args.model) if args.model else default_model_bytes()
    model = Model.load(data)
    clips = list(score_clips(model, args.table))
    lookalikes = [clip for clip in clips if not clip.is_toothed]
    seas = list(score_seas(data, model, args.cache, args.draw, args.workers))
    trial = Trial(model.card, seas, [clip.scores for clip in lookalikes])
    print(f"{model.card.name} ({model.sha256[:12]}), draw {args.draw}, {args.table.name}")
    print(f"Real lookalikes: {len(lookalikes)} clips, {sum(map(len, trial.lookalikes))} frames")
    efforts = [f"{minutes} min" for minutes in EFFORTS_MIN]
    print_table(["Visit", "Class", "Clips, sources", *efforts], visit_rows(trial, clips))
    shares = [f"{kind}, {minutes} min" for minutes in (20, 60) for kind in ("Hours", "Days")]
    print_table(["Empty hours of", "Class", "Days tried", *shares], empty_rows(trial, args.days))
    print_table(["Repeated for two minutes", "Clips that turn positive"], repeated_rows(trial, lookalikes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--draw", type=int, default=REPORT_DRAW)
    parser.add_argument("--days", type=int, default=1000, help="of the main mix; the others get a fifth")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    main(parser.parse_args())
