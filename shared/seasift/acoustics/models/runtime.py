"""Opens a graph in ONNX Runtime, on the processor or on another provider that is really used."""

import os
from typing import Any

from seasift.acoustics.models.files import default_model_bytes
from seasift.core.errors import InvalidInputError, UnavailableError
from seasift.core.settings import CPU


class InferenceError(UnavailableError):
    """Memory ran out, or the provider failed. Every frame has the same shape, so no file is to blame."""


def open_session(data: bytes, provider: str = CPU) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    import onnxruntime

    if provider not in (available := onnxruntime.get_available_providers()):
        raise InvalidInputError(
            f"SEASIFT_PROVIDER is {provider}, but this ONNX Runtime has only {', '.join(available)}. "
            "For CUDA, install onnxruntime-gpu in place of onnxruntime."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # there is a process for each core
    options.log_severity_level = 4  # its faults reach the user once, as exceptions
    # A graph may name other files for its weights. Its hash would not cover them, so it gets no folder.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    # TF32 is on by default, and would make a GPU's scores differ from a processor's.
    settings = {"use_tf32": "0"} if provider == "CUDAExecutionProvider" else {}
    try:
        session = onnxruntime.InferenceSession(data, options, providers=[(provider, settings)])
    except Exception as error:
        raise InvalidInputError(f"The model is not a usable, self-contained ONNX file: {error}") from error
    if session.get_providers()[0] != provider:
        raise InvalidInputError(
            f"SEASIFT_PROVIDER is {provider}, but ONNX Runtime could not start it and fell back to "
            f"{session.get_providers()[0]}. Check the device, its driver and its libraries."
        )
    session.disable_fallback()  # or a fault in mid-run would move it to the processor without a word
    return session


def require_provider(provider: str) -> None:
    """Raise if the provider cannot be used, so that such a worker stops at once rather than holding up every job."""
    if provider != CPU:
        open_session(default_model_bytes(), provider)
