"""Fetching benepar's pretrained models into NLTK's data folder, where benepar keeps them too.

A model appears whole or not at all, so the jobs of an array may all ask for it at once.
"""

import hashlib
import logging
import os
import tempfile
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen
from xml.etree import ElementTree

import nltk
from tqdm import tqdm

from syntax_nmt.errors import InputError

logger = logging.getLogger(__name__)

INDEX_VARIABLE = "SYNTAX_NMT_PARSER_INDEX"  # the address of a mirror's index.xml
TIMEOUT_SECONDS = 30


def installed_model(name: str) -> Path:
    """The model's folder, downloaded now if no NLTK data folder has it."""
    for root in nltk.data.path:
        if (folder := Path(root, "models", name)).is_dir():
            return folder
    from benepar.integrations.downloader import BENEPAR_SERVER_INDEX

    index = os.environ.get(INDEX_VARIABLE) or BENEPAR_SERVER_INDEX
    home = os.environ.get("NLTK_DATA", "").split(os.pathsep)[0] or "~/nltk_data"
    folder = Path(home, "models", name).expanduser()
    try:
        _install(_find_package(index, name), folder)
    except (
        OSError,
        ValueError,
        HTTPException,
        ElementTree.ParseError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(
            f"could not fetch {name} through {index}: {error}\nThe ways out:\n"
            f"  - run `python -c \"import benepar; benepar.download('{name}')\"` on a machine "
            f"that is online, and copy the folder to {folder}\n"
            f"  - set {INDEX_VARIABLE} to the index of a mirror\n"
            "  - train a parser with `syntax-nmt train-parser` and give its folder as --parser\n"
            "  - bring trees from another parser"
        ) from None
    return folder


def _find_package(index: str, name: str) -> dict[str, str]:
    with urlopen(index, timeout=TIMEOUT_SECONDS) as response:
        entries = ElementTree.parse(response).iter("package")
    packages = {entry.get("id", ""): entry.attrib for entry in entries if entry.get("url")}
    if name not in packages:
        raise ValueError(f"the index lists only {', '.join(sorted(packages)) or 'nothing'}")
    return packages[name]


def _install(package: dict[str, str], folder: Path) -> None:
    logger.info("Fetching %s into %s", package["url"], folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download") as scratch:
        archive = Path(scratch, "model.zip")
        checksum = _fetch(package["url"], archive)
        if checksum != package.get("checksum", checksum):
            raise ValueError("the file does not have the checksum that the index gives")
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(scratch)
        try:
            Path(scratch, folder.name).rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another job was quicker.
                raise


def _fetch(url: str, path: Path) -> str:
    """Save the file and return its MD5, the checksum of NLTK's indices."""
    digest = hashlib.md5(usedforsecurity=False)
    with (
        urlopen(url, timeout=TIMEOUT_SECONDS) as response,
        path.open("wb") as stream,
        tqdm(unit="B", unit_scale=True, leave=False, disable=None) as progress,
    ):
        while block := response.read(1 << 20):
            digest.update(block)
            progress.update(stream.write(block))
    return digest.hexdigest()
