"""The paper's pretraining set."""

from __future__ import annotations

from pathlib import Path

from arrange_cli.errors import ArrangeError

REPOSITORY = "projectlosangeles/Los-Angeles-MIDI-Dataset"
ARCHIVE = "Los-Angeles-MIDI-Dataset-Ver-4-0-CC-BY-NC-SA.zip"
OFFER = (
    f"The paper pretrains on the Los Angeles MIDI Dataset ({REPOSITORY} on Hugging Face): "
    "405,000 files, 9.2 GB, licensed CC BY-NC-SA, for non-commercial use only."
)


def download_los_angeles(folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, ARCHIVE, repo_type="dataset", local_dir=folder))
    except Exception as error:  # the hub raises its own errors and those of its HTTP client
        cause = str(error).strip().partition("\n")[0]
        raise ArrangeError(f"could not download {ARCHIVE}: {cause}") from error
