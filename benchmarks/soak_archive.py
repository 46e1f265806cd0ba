"""The soak's bucket, and the housekeeping that is done to it. A file keeps its number whatever it is called."""

import io
from datetime import datetime, timedelta

import numpy as np
import soundfile

from tests.support.housekeeping import upload_in_parts

PREFIX = "soak/"


class Archive:
    def __init__(self, client, bucket, sounds, n_files, rng):
        self._client, self._bucket, self._sounds, self._rng = client, bucket, sounds, rng
        self.source = f"s3://{bucket}/{PREFIX}"
        # Only compressed audio goes through the spool.
        self.names = [self._name(60 * number, "wav" if number % 3 else "flac") for number in range(n_files)]
        self.replaced, self._tidied = set(), set()
        for name in self.names:
            self._put(name, self._new_audio(name))

    def is_untouched(self, number):
        return number not in self.replaced | self._tidied

    def replace(self, number, but):
        if number < len(self.names) and self.is_untouched(number) and number not in but:
            self.replaced.add(number)
            self._put(self.names[number], self._new_audio(self.names[number]))

    def rename(self, number):
        if self._reserve(number):
            old = self.names[number]
            new = self._name(60 * number + self._rng.randrange(4, 56), old.rpartition(".")[2])
            if new not in self.names:
                self._move(number, new, self._get(old))

    def rotate(self, number):
        """Three files each take the name of the next."""
        numbers = [number, number + 3, number + 6]
        if all(map(self._reserve, numbers)):
            names = [self.names[each] for each in numbers]
            contents = [self._get(name) for name in names]
            for each, name, content in zip(numbers, names[1:] + names[:1], contents, strict=True):
                self._put(name, content)
                self.names[each] = name

    def recopy(self, number):
        if self._reserve(number):
            upload_in_parts(self._client, self._bucket, PREFIX + self.names[number], self._get(self.names[number]))

    def compress(self, number):
        if self._reserve(number) and (old := self.names[number]).endswith(".wav"):
            new = old.removesuffix("wav") + "flac"
            self._move(number, new, _encoded(*soundfile.read(io.BytesIO(self._get(old)), dtype="int16"), new))

    def _reserve(self, number):
        """A replaced file is left alone: renamed as well, its old audio would rightly stay on as missing."""
        if is_free := number < len(self.names) and number not in self.replaced:
            self._tidied.add(number)
        return is_free

    def _new_audio(self, name):
        """One of a few sounds, made unique in its last bit, as every real recording is."""
        samples, rate_hz = self._rng.choice(self._sounds)
        dither = np.random.default_rng(self._rng.getrandbits(64)).integers(0, 2, len(samples), np.int16)
        return _encoded(samples ^ dither, rate_hz, name)

    def _move(self, number, name, content):
        self._put(name, content)
        self._client.delete_object(Bucket=self._bucket, Key=PREFIX + self.names[number])
        self.names[number] = name

    def _name(self, start_s, suffix):
        return f"a_{datetime(2024, 1, 1) + timedelta(seconds=start_s):%Y%m%d_%H%M%S}.{suffix}"

    def _get(self, name):
        return self._client.get_object(Bucket=self._bucket, Key=PREFIX + name)["Body"].read()

    def _put(self, name, content):
        self._client.put_object(Bucket=self._bucket, Key=PREFIX + name, Body=content)


def _encoded(samples, rate_hz, name):
    content = io.BytesIO()
    soundfile.write(content, samples, rate_hz, "PCM_16", format=name.rpartition(".")[2].upper())
    return content.getvalue()
