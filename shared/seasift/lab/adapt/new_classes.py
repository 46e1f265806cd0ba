"""The card of a class that the original model lacks, whether it is taught or named in reviews. No I/O."""

from collections.abc import Iterable

from seasift.core.arrays import Codes
from seasift.lab.adapt.teaching import Answers, fit_class
from seasift.schemas.cards import Card, ClassCard

_RATE_SHARE = 0.9  # lets 44.1 kHz stand for 48 kHz


def safe_min_rate_hz(rates_hz: Iterable[int], card: Card) -> int:
    """The lowest rate at which a class is known to be heard, from the rates of the frames that held it."""
    return int(_RATE_SHARE * min([card.rate_hz, *rates_hz]))


def fit_new_class(name: str, answers: Answers, background: Codes, min_rate_hz: int) -> ClassCard:
    return ClassCard(name=name, threshold=0.5, min_rate_hz=min_rate_hz, head=fit_class(answers, background))
