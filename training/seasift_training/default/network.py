"""The default network: a small convolutional branch for each view, and a head for each kind of sound."""

from itertools import chain, pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from seasift.acoustics.frontends.relative import SHAPES
from seasift.lab.simulate.mixing import SOURCE_NAMES
from seasift.lab.simulate.scene import CLASSES

Pair = tuple[int, int]

# The branches that each head may read; `vessel` is `engine` or `pings`. The steady spectra tell one
# scene or recorder from another and say nothing of dolphins, so those classes are kept from them.
READS = {
    "tonal": ("contours", "low"),
    "clicks": ("clicks", "rhythm", "contours", "low"),
    "engine": ("lines", "shape", "low", "rhythm"),
    "pings": ("contours", "clicks"),
    "other": ("contours", "low", "clicks", "rhythm", "lines"),  # no class of its own: it serves the embedding
}
HIDDEN = {"tonal": 64, "clicks": 64, "engine": 48, "pings": 32, "other": 112}
_CHANNELS = (48, 64, 96, 112)  # of the later layers of the main branches
_HEADS_OF = {"tonal": ("tonal",), "clicks": ("clicks",), "vessel": ("engine", "pings")}


class Outputs(NamedTuple):
    classes: Tensor  # logits, as is all but the embedding
    heads: Tensor
    embedding: Tensor
    sources: Tensor
    marks: list[Tensor]


def _convolution(n_in: int, n_out: int, kernel: Pair, stride: Pair, spread: int = 1) -> nn.Sequential:
    padding = spread * ((kernel[0] - 1) // 2), spread * ((kernel[1] - 1) // 2)
    convolution = nn.Conv2d(n_in, n_out, kernel, stride, padding, spread, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out), nn.ReLU(inplace=True))


def _dense(n_in: int, n_out: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm1d(n_in), nn.Dropout(0.1), nn.Linear(n_in, n_out), nn.ReLU())


def _pool(features: Tensor) -> Tensor:
    """The strongest and the mean response of each channel."""
    flat = features.flatten(2)
    return torch.cat([flat.amax(2), flat.mean(2)], 1)


def _spectra(view: Tensor) -> Tensor:
    """Each band's highest value over the frame, and its mean square."""
    return torch.cat([view.amax(-1).flatten(1), (view * view).mean(-1).flatten(1)], 1)


class Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)  # type: ignore[no-any-return, no-untyped-call]


class Branch(nn.Module):
    """Convolutions in two stages. Between them each of `places` gets a learned offset: its frequency or lag."""

    def __init__(self, early: list[nn.Module], places: tuple[int, int, int], late: list[nn.Module]) -> None:
        super().__init__()
        self.early, self.late = nn.Sequential(*early), nn.Sequential(*late)
        ramp = torch.linspace(0, 1, places[1] * places[2]).sqrt().view(1, *places[1:])
        self.place = nn.Parameter(torch.cos(ramp * torch.linspace(0, 12, places[0]).view(-1, 1, 1)))

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor]:
        """The pooled features, and the map that the late stage's first layer makes."""
        layers = iter(self.late)
        features = first = next(layers)(self.early(view) + self.place)
        for layer in layers:
            features = layer(features)
        return _pool(features), first


def _picture(*channels: int) -> list[nn.Module]:
    return [_convolution(a, b, (3, 3), (2, 2)) for a, b in pairwise(channels)]


def _refine(channels: int) -> nn.Module:
    return Residual(_convolution(channels, channels, (3, 3), (1, 1)))


def _strip(*channels: int) -> list[nn.Module]:
    return [_convolution(a, b, (1, 5), (1, 2)) for a, b in pairwise(channels)]


class Network(nn.Module):
    slopes: Tensor
    offsets: Tensor

    def __init__(self, n_own_classes: int = 0) -> None:
        """A user's own classes follow `CLASSES`."""
        super().__init__()
        a, b, c, d = _CHANNELS
        self.contours = Branch(
            [_convolution(1, 32, (8, 8), (4, 4)), *_picture(32, a)],
            (a, 27, 1),
            [nn.Sequential(_refine(a), _refine(a)), *_picture(a, c), _refine(c), *_picture(c, d)],
        )
        self.low = Branch([_convolution(1, 16, (8, 6), (4, 3))], (16, 48, 1), _picture(16, 32, a, a))
        self.clicks = Branch(
            [_convolution(16, 32, (1, 4), (1, 2)), *_strip(32, 32, a), _convolution(a, b, (1, 7), (1, 3))],
            (b, 1, 1),
            [
                nn.Sequential(*(Residual(_convolution(b, b, (1, 5), (1, 1), spread)) for spread in (1, 3, 9))),
                *_strip(b, c, d),
            ],
        )
        self.rhythm = Branch(_strip(4, 16, 16), (16, 1, 256), _strip(16, 32, 32, 32))
        self.lines = Branch(_strip(2, 16, 16), (16, 1, 256), _strip(16, 32, 32, 32))
        self.shape = Branch(_strip(2, 16), (16, 1, 192), _strip(16, 16, 32, 32))
        widths = {"contours": 2 * d, "low": 2 * a, "clicks": 2 * d, "rhythm": 64, "lines": 64, "shape": 64}
        self.hidden = nn.ModuleDict(
            {name: _dense(sum(widths[view] for view in views), HIDDEN[name]) for name, views in READS.items()}
        )
        self.heads = nn.ModuleDict({name: nn.Linear(HIDDEN[name], 1) for name in chain(*_HEADS_OF.values())})
        n_hidden = sum(HIDDEN.values())
        self.own_heads = nn.Linear(n_hidden, n_own_classes) if n_own_classes else None
        self.register_buffer("slopes", torch.ones(len(CLASSES) + n_own_classes))  # set by calibration
        self.register_buffer("offsets", torch.zeros(len(CLASSES) + n_own_classes))
        # For training only. Naming every source, and marking where whistles and clicks lie, teaches the
        # branches sooner and makes the embedding useful for new classes.
        self.source_head = nn.Linear(n_hidden, len(SOURCE_NAMES))
        self.mark_heads = nn.ModuleDict({"contours": nn.Conv2d(a, 1, 1), "clicks": nn.Conv2d(b, 1, 1)})

    def parts_only_of(self, name: str) -> list[nn.Module]:
        """What can learn for one of `CLASSES` without changing another's score."""
        heads = _HEADS_OF[name]
        shared = {view for head, views in READS.items() if head not in heads for view in views}
        branches = [getattr(self, view) for view in SHAPES if view not in shared]
        return [*branches, *(layer[head] for layer in (self.hidden, self.heads) for head in heads), self.source_head]

    def forward(self, *views: Tensor) -> Outputs:
        """From batches of the views in the order of `SHAPES`."""
        named = dict(zip(SHAPES, views, strict=True))
        parts, marks = {}, []
        for name, view in named.items():
            parts[name], features = getattr(self, name)(view if view.dim() == 4 else view[:, :, None])
            if name in self.mark_heads:
                marks.append(self.mark_heads[name](features)[:, 0] - 4)  # few places are marked
        hidden = {
            name: layer(torch.cat([parts[view] for view in READS[name]], 1)) for name, layer in self.hidden.items()
        }
        heads = torch.cat([head(hidden[name]) for name, head in self.heads.items()], 1).float()
        summary = torch.cat(list(hidden.values()), 1)
        own = [self.own_heads(summary).float() - 2] if self.own_heads else []
        classes = torch.cat([heads[:, :2], heads[:, 2:].logsumexp(1, keepdim=True), *own], 1)
        classes = classes * self.slopes + self.offsets
        # The hidden values keep what names a source, and forget its pitch. The rest tells one sound from its like.
        spectra = [_spectra(named[name]) for name in ("contours", "low", "clicks")]
        embedding = torch.cat([summary, *(part for name, part in parts.items() if name != "shape"), *spectra], 1)
        return Outputs(classes, heads, embedding, self.source_head(summary) - 2, marks)


class Scorer(nn.Module):
    """The network as it is exported."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *views: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network(*views)
        return outputs.classes.sigmoid(), outputs.embedding
