"""Small changes to a batch of views that leave its labels true, so that no scene is met twice."""

import torch
from torch import Tensor
from torch.nn import functional

STEPS = 25  # of 120 ms: what the views and the marks can all be turned by


def augment(views: dict[str, Tensor], marks: list[Tensor]) -> tuple[dict[str, Tensor], list[Tensor]]:
    """Turn the frame round in time, nudge pitches and rhythms, and change the contrast."""
    steps = int(torch.randint(STEPS, ()))

    def turned(values: Tensor, slack: int = 0) -> Tensor:
        return values.roll(values.shape[-1] * steps // STEPS + _nudge(slack), -1)

    changed = {
        "contours": _shift_rows(turned(views["contours"], 3), _nudge(1)),
        "low": _shift_rows(turned(views["low"], 2), _nudge(2)),
        "clicks": turned(views["clicks"], 6),
        "rhythm": _stretch(views["rhythm"], 0.2),
        "lines": _stretch(views["lines"], 0.2),
        "shape": _stretch(views["shape"], 0.03),
    }
    for name in ("contours", "low", "clicks"):
        changed[name] *= _draw(changed[name], 0.12).add_(1)
    for name in ("rhythm", "lines", "shape"):
        changed[name] += 0.012 * torch.randn_like(changed[name])
    level = changed["shape"][:, 0]
    level += _draw(level, 0.05) * torch.linspace(-1, 1, level.shape[1], device=level.device)
    return changed, [turned(each) for each in marks]


def _nudge(most: int) -> int:
    return int(torch.randint(-most, most + 1, ()))


def _draw(like: Tensor, most: float) -> Tensor:
    """One number for each scene of the batch."""
    return like.new_empty(len(like), *[1] * (like.dim() - 1)).uniform_(-most, most)


def _shift_rows(picture: Tensor, rows: int) -> Tensor:
    return functional.pad(picture, (0, 0, rows, -rows))


def _stretch(strip: Tensor, most: float) -> Tensor:
    n = strip.shape[-1]
    places = (torch.arange(n, device=strip.device) * (1 + _draw(strip, most))).round().long()
    return strip.gather(2, torch.where(places < n, places, 2 * n - 1 - places).expand_as(strip))
