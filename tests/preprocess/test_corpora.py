import functools
import gzip
import io
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from preprocess import iwslt15, multi30k
from syntax_nmt.data.graph_file import GraphFile

FILES = {
    "en": b"We left .\n\n",
    "vi": b"Di roi .\n\n",
    "en.trees": b"(S (PRP We) (VBD left) (. .))\n",
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The address of a loopback server with the three archives, which lie in tmp_path."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for split, name in iwslt15.ARCHIVES.items():
        with tarfile.open(tmp_path / name, "w:gz") as archive:
            for language in iwslt15.LANGUAGES:
                member = tarfile.TarInfo(f"./data/{split}.{language}")
                member.size = len(FILES[language])
                archive.addfile(member, io.BytesIO(FILES[language]))
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_iwslt15_by_download_then_from_the_folder(tmp_path, mirror):
    folder = tmp_path / "text"
    folder.mkdir()
    for split in iwslt15.ARCHIVES:
        (folder / f"{split}.en.trees").write_bytes(FILES["en.trees"])
    command = [str(folder), "--base-url", mirror, "--bpe-merges", "0", "--destdir"]
    assert iwslt15.main([*command, str(tmp_path / "data")]) == 1
    assert iwslt15.main([*command, str(tmp_path / "data"), "--download"]) == 0
    assert iwslt15.main([*command, str(tmp_path / "again")]) == 0
    sizes = [len(GraphFile(tmp_path / f"again/{name}.en-vi.en")) for name in ("train", "test")]
    assert sizes == [1, 2]


@pytest.mark.parametrize(
    "content",
    [None, b"<html>Sign in</html>", gzip.compress(bytes(99))[:15]],
    ids=["missing", "page", "cut"],
)
def test_a_failed_download_gives_the_ways_out(tmp_path, mirror, capsys, content):
    archive = tmp_path / iwslt15.ARCHIVES["train"]
    archive.unlink()
    if content:
        archive.write_bytes(content)
    command = f"{tmp_path}/text --download --base-url {mirror} --destdir {tmp_path}/data"
    assert iwslt15.main(command.split()) == 1
    assert "put the files in" in capsys.readouterr().err
    assert not (tmp_path / "text").exists()


def test_multi30k_as_its_repository_names_it(tmp_path):
    for split in ("train", "val", "test_2016_flickr"):
        for suffix, content in FILES.items():
            (tmp_path / f"{split}.{suffix.replace('vi', 'de')}.gz").write_bytes(
                gzip.compress(content)
            )
    assert multi30k.main([str(tmp_path), "--destdir", str(tmp_path / "data")]) == 0
    assert GraphFile(tmp_path / "data/test.en-de.en")[0].labels == ("TOP", "S", "PRP", "VBD", ".")
