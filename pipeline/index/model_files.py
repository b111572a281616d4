"""Finds the embedding model's files, and downloads them the first time."""

import sys
from contextlib import suppress
from pathlib import Path

from thence.pipeline.settings import Settings
from thence.schemas.errors import ThenceError

TOKENIZER_FILE = "tokenizer.json"
POOLING_FILE = "1_Pooling/config.json"
"""Where sentence-transformers says how to pool. Without it, token vectors are averaged."""


def fetch_model(settings: Settings) -> Path:
    """The folder that holds the model. Only a model that is not yet cached uses the network."""
    needed = [TOKENIZER_FILE, settings.embedding_file]
    folder = Path(settings.embedding_model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        if missing := [name for name in needed if not (folder / name).is_file()]:
            raise ThenceError(
                f"the embedding model folder {folder} has no {' and no '.join(missing)}. "
                "Check THENCE_EMBEDDING_MODEL and THENCE_EMBEDDING_FILE"
            )
        return folder
    cache = settings.cache / "models"
    return _cached(cache, settings.embedding_model, needed) or _download(
        cache, settings.embedding_model, needed
    )


def _cached(cache: Path, model: str, needed: list[str]) -> Path | None:
    """Reads the hub's documented cache layout, which spares each worker importing its client."""
    root = cache / f"models--{model.replace('/', '--')}"
    with suppress(OSError):
        folder = root / "snapshots" / (root / "refs" / "main").read_text().strip()
        if all((folder / name).is_file() for name in needed):
            return folder
    return None


def _download(cache: Path, model: str, needed: list[str]) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    print(f"Downloading the embedding model {model} to {cache}", file=sys.stderr, flush=True)
    try:
        with suppress(EntryNotFoundError, HfHubHTTPError):
            hf_hub_download(model, POOLING_FILE, cache_dir=cache)
        paths = [hf_hub_download(model, name, cache_dir=cache) for name in needed]
    except Exception as error:  # the hub's client passes on those of its HTTP library too
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise ThenceError(
            f"cannot download the embedding model {model}: {cause}. Check the network, or set "
            f"THENCE_EMBEDDING_MODEL to a folder that holds {' and '.join(needed)}"
        ) from None
    return Path(paths[0]).parent
