"""One clear line for a missing optional dependency."""

from importlib.util import find_spec

_MODULES = {
    "train": ("torch", "sb3_contrib", "tensorboard", "onnx", "onnxscript"),
    "web": ("starlette", "uvicorn"),
    "ray": ("ray",),
    "datasets": ("minari", "h5py"),
}


class MissingExtraError(ImportError):
    pass


def require_extra(extra: str, *modules: str) -> None:
    """If `modules` are named, the rest of the extra is not needed."""
    if any(find_spec(module) is None for module in modules or _MODULES[extra]):
        raise MissingExtraError(
            f"this needs the '{extra}' extra: in Easthaven's folder, run pip install \".[{extra}]\""
        )
