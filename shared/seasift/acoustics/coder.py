"""The analyser that keeps a code of each frame's embedding, and of each masking probe's."""

import numpy as np

from seasift.acoustics.analyser import Analyser, Fact, SegmentContext
from seasift.acoustics.codes.projection import MAX_MAGNITUDE, Projection
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.masking.prober import Prober
from seasift.acoustics.results import CODES_TABLE, PROBE_CODE, SCORES_TABLE, Row
from seasift.acoustics.scoring import ModelScorer
from seasift.core.arrays import Codes, Float32s
from seasift.schemas.cards import CODE_BYTES

_BATCH_FRAMES = 64


class Coder(Analyser):
    """It takes the embeddings from the runs of the graph that give the scores. The context must have a projection."""

    writes = Fact(CODES_TABLE, version=1)
    needs = (ModelScorer, EffortChecks, Prober)

    def __init__(self, context: SegmentContext) -> None:
        super().__init__(context)
        if context.projection is None:
            raise ValueError("Codes need a projection.")
        self._of_frames, self._of_probes = _Encoder(context.projection), _Encoder(context.projection)
        self._frames: list[int] = []
        self._probes: list[tuple[int, int, float]] = []
        context.analysers[ModelScorer].subscribe(self._on_scored, "embedding")
        context.analysers[Prober].subscribe(self._on_probed, "embedding")

    def finish(self) -> Row:
        """Like the probes themselves, probes' codes are kept only where their frame is still effort."""
        checks, scores = self.context.analysers[EffortChecks], self.context.rows[SCORES_TABLE]["scores"]
        codes = np.zeros((len(scores), CODE_BYTES), np.int8)
        codes[self._frames] = self._of_frames.finish()
        codes[checks.is_dead] = 0
        rows = [(*probe, code) for probe, code in zip(self._probes, self._of_probes.finish(), strict=True)]
        probes = np.array(rows, PROBE_CODE)
        probes = probes[~np.isnan(scores[probes["frame"], probes["column"]])]
        return {"codes": codes, "probes": probes, "true_rate_hz": int(checks.true_rate_hz)}

    def _on_scored(self, index: int, _: Float32s, outputs: dict[str, Float32s]) -> None:
        self._frames.append(index)
        self._of_frames.add(outputs["embedding"])

    def _on_probed(self, index: int, column: int, level_db: float, outputs: dict[str, Float32s]) -> None:
        self._probes.append((index, column, level_db))
        self._of_probes.add(outputs.get("embedding"))


class _Encoder:
    """Encodes embeddings in batches. One that is absent, of another size, not finite or huge gets zeros."""

    def __init__(self, projection: Projection) -> None:
        self._projection = projection
        self._batch = np.empty((_BATCH_FRAMES, len(projection.axes)), np.float32)
        self._n_waiting = 0
        self._codes: list[Codes] = []

    def add(self, embedding: Float32s | None) -> None:
        row = self._batch[self._n_waiting]
        row[:] = embedding.ravel() if embedding is not None and embedding.size == len(row) else np.nan
        self._n_waiting += 1
        if self._n_waiting == _BATCH_FRAMES:
            self._encode()

    def finish(self) -> Codes:
        self._encode()
        return np.concatenate(self._codes)

    def _encode(self) -> None:
        batch, self._n_waiting = self._batch[: self._n_waiting], 0
        usable = (np.abs(batch) <= MAX_MAGNITUDE).all(axis=1)
        codes = np.zeros((len(batch), CODE_BYTES), np.int8)
        codes[usable] = self._projection.encode(batch[usable])
        self._codes.append(codes)
