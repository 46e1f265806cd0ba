"""A long job under random faults: is any file or review lost, doubled or misdated, and does memory stay flat?

    python -m benchmarks.soak [--files 5000] [--faults 200] [--seed 1]

It starts its own Postgres, Redis and Garage on loopback. One worker is never killed, so that its memory
can be followed; the other takes the kills. The seed fixes the files and the faults, not their timing.
"""

import argparse
import io
import random
import signal
import tempfile
import time
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import psutil
import soundfile

from benchmarks.soak_archive import Archive
from tests.support import faults
from tests.support.garage import garage
from tests.support.processes import wait_for
from tests.support.scenes import scene

N_SOUNDS = 20


class Soak:
    def __init__(self, service, rng, archive):
        self.service, self.rng, self.archive = service, rng, archive
        self.survivor, self.spool = faults.start_worker_with_small_spool(service, megabytes=4)
        self.victim = service.start_worker()
        self.settings, self.reviews = {}, {}
        self.job = None

    def done(self):
        time.sleep(0.1)  # each look opens a connection
        return self.service.sql("SELECT count(*) FROM analyses WHERE job_id = %s AND state = 'done'", self.job["id"])[
            0
        ][0]

    def pause(self):
        time.sleep(self.rng.uniform(0.3, 1.5))

    def _started_victim(self):
        wait_for(
            lambda: "started" in self.service.log_of(self.victim), explain=lambda: self.service.log_of(self.victim)
        )
        return self.victim

    def kill_9(self):
        self.service.kill(self._started_victim())
        self.victim = self.service.start_worker()

    def sigterm(self):
        self._started_victim().terminate()
        self.victim.wait(60)
        self.victim = self.service.start_worker()

    def sigstop(self):
        self._started_victim().send_signal(signal.SIGSTOP)
        time.sleep(self.rng.uniform(0.5, 1.5) * faults.LEASE_S)
        self.victim.send_signal(signal.SIGCONT)

    def scoring_process_killed(self):
        for child in psutil.Process(self._started_victim().pid).children():
            child.kill()

    def redis_flushed(self):
        self.service.flush_redis()

    def redis_restarted(self):
        self.service.kill(self.service.redis)
        self.pause()
        self.service.start_redis()

    def postgres_crashed(self):
        with self.service.postgres_down():
            self.pause()

    def s3_down(self):
        self.service.s3.stop()
        self.pause()
        self.service.s3.start()

    def s3_slow(self):
        self.service.proxy.delay_s = 1
        self.pause()

    def s3_denies(self):
        self.service.s3.deny(self.service.bucket)
        self.pause()
        self.service.s3.allow(self.service.bucket)

    def object_replaced(self):
        """A file that is about to be read."""
        self.archive.replace(self.done() + self.rng.randrange(2, 20), but=self.reviews)

    def renamed(self):
        self._tidy_archive(self.archive.rename)

    def renamed_in_a_chain(self):
        self._tidy_archive(self.archive.rotate)

    def recopied(self):
        self._tidy_archive(self.archive.recopy)

    def compressed(self):
        self._tidy_archive(self.archive.compress)

    def _tidy_archive(self, act):
        """On reviewed files, on others that are done, and on some that are about to be read."""
        done = self.done()
        for _ in range(3):
            act(self.rng.choice([self.rng.choice([0, *self.reviews]), self.rng.randrange(done), done + 5]))
        self._when_healthy(lambda: self.service.post(self.archive.source, site="Disturbed", **self._zone()))

    def settings_changed(self):
        self.settings = {
            "timezone": self.rng.choice(["UTC", "+01:00", "-05:00"]),
            "clock_offset_s": self.rng.choice([0, 7.5]),
            "thresholds": {"vessel": self.rng.choice([None, 0.01])},
        }
        self._when_healthy(lambda: self.service.http.patch("/deployments/1", json=self.settings).raise_for_status())

    def reviewed(self):
        for number in self.rng.sample(range(self.done()), min(5, self.done())):
            if number not in self.reviews and self.archive.is_untouched(number):
                answer = self.rng.choice(["yes", "no"])
                if self._when_healthy(lambda number=number, answer=answer: self.review("Disturbed", number, answer)):
                    self.reviews[number] = answer

    def review(self, site, number, answer):
        (recording,) = self.service.recordings(site=site, file=self.archive.names[number]).values()
        review = {"recording": recording["id"], "first_sample": 0, "n_samples": 3 * recording["rate_hz"]}
        review |= {"class": "tonal", "answer": answer, "reviewer": f"of file {number}"}
        return recording["state"] == "done" and self.service.http.post("/reviews", json=review).raise_for_status()

    def _zone(self):
        return {"timezone": self.settings.get("timezone", "UTC")}

    def _when_healthy(self, request):
        """Postgres may still be coming back from the fault before."""
        wait_for(lambda: self.service.http.get("/health").is_success)
        return request()

    def api_restarted(self):
        self.service.kill(self.service.api)
        self.service.start_api()

    def spool_full(self):
        with faults.filled(self.spool):
            self.pause()

    def memory(self):
        family = [psutil.Process(self.survivor.pid), *psutil.Process(self.survivor.pid).children()]
        return " + ".join(f"{each.memory_info().rss / 1e6:.0f} MB, {each.num_fds()} files open" for each in family)


FAULTS = [
    Soak.kill_9,
    Soak.sigterm,
    Soak.sigstop,
    Soak.scoring_process_killed,
    Soak.redis_flushed,
    Soak.redis_restarted,
    Soak.postgres_crashed,
    Soak.s3_down,
    Soak.s3_slow,
    Soak.s3_denies,
    Soak.object_replaced,
    Soak.renamed,
    Soak.renamed_in_a_chain,
    Soak.recopied,
    Soak.compressed,
    Soak.settings_changed,
    Soak.reviewed,
    Soak.reviewed,
    Soak.api_restarted,
    Soak.spool_full,
]


def disturb(soak, n_faults):
    """Spread the faults over the job. Storage is slowed whenever the job runs ahead of them."""
    files_per_fault, applied = 0.9 * len(soak.archive.names) / n_faults, Counter()
    for number in range(n_faults):
        soak.service.proxy.delay_s = 0.5 if soak.done() > (number + 1) * files_per_fault else 0.02
        wait_for(lambda number=number: soak.done() > number * files_per_fault, 300, soak.service.logs)
        assert soak.done() < len(soak.archive.names), "the job ended before the faults did"
        fault = soak.rng.choice(FAULTS)
        fault(soak)
        applied[fault.__name__] += 1
        if (number + 1) % max(1, n_faults // 10) == 0:
            print(f"{number + 1} faults, {soak.done()} files; the surviving worker: {soak.memory()}", flush=True)
    soak.service.proxy.delay_s = 0
    return applied


def main(n_files, n_faults, seed):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as name, garage(Path(name) / "garage") as s3:
        scratch = Path(name)
        events = [[(rng.choice(["tonal", "clicks"]), 0, 3)] * (index % 2) for index in range(N_SOUNDS)]
        sounds = [scene(scratch / "x.wav", 3, *each, seed=index).read_bytes() for index, each in enumerate(events)]
        sounds = [soundfile.read(io.BytesIO(each), dtype="int16") for each in sounds]
        with faults.breakable_service(scratch / "service", s3) as service:
            archive = Archive(s3.client, service.bucket, sounds, n_files, rng)
            source, soak, began_s = archive.source, Soak(service, rng, archive), time.monotonic()
            soak.job = service.post(source, site="Disturbed")
            applied = disturb(soak, n_faults)
            job = service.finish(soak.job, 1800)
            print(f"{job['state']} after {(time.monotonic() - began_s) / 60:.1f} min: {job['files']}\n{dict(applied)}")
            # An object replaced after it was read is only seen by the next post.
            job = service.finish(service.post(source, site="Disturbed", **soak.settings), 600)
            print(f"Posted again: {job['analysed_since_posted']} analysed, of {len(archive.replaced)} replaced")
            assert job["analysed_since_posted"] <= len(archive.replaced)
            disturbed = faults.rows_of(service, job)
            calm = service.finish(service.post(source, site="Undisturbed", **soak.settings), 1800)
            for number, answer in soak.reviews.items():
                soak.review("Undisturbed", number, answer)
            undisturbed = faults.rows_of(service, calm)
            n_moved = sum(not archive.is_untouched(number) for number in soak.reviews)
            print(f"Reviews given: {len(soak.reviews)}, {n_moved} of files later renamed, recopied or compressed")
            print(f"Recordings, detections, reviews, rows of scores and of codes: {[len(rows) for rows in disturbed]}")
            print(f"The same as an undisturbed run: {disturbed == undisturbed}")
            for ours, theirs in zip(disturbed, undisturbed, strict=True):
                print(*[pair for pair in zip_longest(ours, theirs) if pair[0] != pair[1]][:3], end="")
            print(f"Temporary files left: {len(faults.temporary_files(service))}")
            print(f"Unexpected faults in the logs: {service.logs(last=10**9).count('unexpected fault')}")
            print(f"The surviving worker, after both runs: {soak.memory()}")
            assert disturbed == undisturbed and job["files"]["done"] == n_files


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    main(options.files, options.faults, options.seed)
