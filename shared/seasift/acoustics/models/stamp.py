"""Finishes an ONNX graph as a model file: its card, its scores for the test signal, and what it learned from."""

from collections.abc import Iterable

import onnx

from seasift.acoustics.models.model import Model
from seasift.schemas.cards import CARD_KEY, LEARNED_KEY, Card


def with_card(graph: bytes, card: Card, learned_from: Iterable[str] = ()) -> bytes:
    """`learned_from` holds the fingerprints of the recordings that shaped it, so that they never judge it."""
    proto = onnx.load_from_string(graph)
    learned = {LEARNED_KEY: joined} if (joined := " ".join(sorted(set(learned_from)))) else {}

    def stamped(card: Card) -> bytes:
        onnx.helper.set_model_props(proto, {CARD_KEY: card.model_dump_json()} | learned)
        return bytes(proto.SerializeToString())

    check_scores = Model.open_unchecked(stamped(card)).score_check_signal()
    return stamped(card.model_copy(update={"check_scores": tuple(round(score, 5) for score in check_scores)}))
