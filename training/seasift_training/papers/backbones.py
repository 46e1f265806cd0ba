"""Networks that were trained on ImageNet, from timm's hub or from a file."""

import os
from pathlib import Path

from torch import nn

from seasift.core.errors import InvalidInputError

EFFICIENTNET, VGG16 = "efficientnet_b0.ra_in1k", "vgg16.tv_in1k"


def pretrained(name: str, weights: Path | None) -> nn.Module:
    """Load a pretrained network, without its classifier."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import timm

    try:
        overlay = {"file": str(weights)} if weights else None
        held = timm.models.load_state_dict(str(weights)).keys() if weights else None
        network = timm.create_model(name, pretrained=True, num_classes=0, pretrained_cfg_overlay=overlay)
    except Exception as error:  # the hub, the network and the file formats share no narrower base
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InvalidInputError(
            f"The pretrained weights {name} could not be loaded ({cause}). Connect "
            f"to huggingface.co once, or give the model.safetensors of timm/{name} with --weights."
        ) from error
    # Without the classifier, timm leaves whatever the file lacks at random. VGG16's dense layers are never used.
    needed = {key for key, _ in network.named_parameters() if not key.startswith("pre_logits.")}
    if held is not None and needed - held:
        raise InvalidInputError(
            f"{weights} holds another network's weights. Give the model.safetensors of timm/{name}."
        )
    return network
