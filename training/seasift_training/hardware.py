"""Where training runs: on a GPU if there is one."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Much quicker where the processor has instructions for it, and much slower where it has not.
_HALF_PRECISION = DEVICE.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def half_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=_HALF_PRECISION)
