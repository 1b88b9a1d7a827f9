"""Downloads and what a visitor may reach, against a Hub that is a function in this file."""

import hashlib
import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
import safetensors.torch
import torch
import transformers
from huggingface_hub.utils import _http

from attention_core import InputError, models
from attention_core.models.catalogue import BERT, CATALOGUE
from attention_core.models.checkpoints import config_file, hub
from attention_core.server import access, disk
from attention_core.server.downloads import Downloads
from tests.tiny_models import IS_OLDEST, tiny, tiny_tokenizer

httpx = sys.modules[huggingface_hub.errors.HTTPError.__module__]  # the client that this version of the library uses
COMMIT = "a" * 40


class FakeHub:
    def __init__(self, files):
        self.files, self.fetched, self.claimed_size = files, [], None
        self.is_down = self.breaks_off = self.is_limiting = self.has_xet = False
        self.requests = []

    def __call__(self, request):
        if self.is_down:
            raise httpx.ConnectError("no network", request=request)
        self.requests.append(request)
        path, token = request.url.path, request.headers.get("authorization", "")
        if "expired" in token:
            return httpx.Response(401, headers={"X-Error-Message": "Invalid credentials in Authorization header"})
        if self.is_limiting and not token:
            return httpx.Response(429)
        if "/gated" in path:
            return httpx.Response(403, headers={"X-Error-Code": "GatedRepo"})
        if "/typo" in path or ("/private" in path and "owner-token" not in token):
            return httpx.Response(401, headers={"X-Error-Code": "RepoNotFound"})
        if "/no-such-branch" in path:
            return httpx.Response(404, headers={"X-Error-Code": "RevisionNotFound"})
        if path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in self.files]
            return httpx.Response(200, json={"id": "a/b", "sha": COMMIT, "siblings": siblings})
        name = path.partition("/resolve/")[2].partition("/")[2]
        headers = {"X-Repo-Commit": COMMIT, "ETag": self.tag(name), "Content-Length": str(self.size(name))}
        if self.has_xet and name.endswith("safetensors"):
            digest = hashlib.sha256(self.files[name]).hexdigest()
            headers |= {"X-Xet-Hash": digest, "X-Xet-Refresh-Route": "http://127.0.0.1/unused"}
        if request.method == "HEAD":
            return httpx.Response(200, headers=headers)
        self.fetched.append(name)
        is_cut = self.breaks_off and name.endswith("safetensors")
        if start := re.fullmatch(r"bytes=(\d+)-", request.headers.get("Range", "")):  # an older library resumes
            return httpx.Response(206, content=self.files[name][int(start[1]) :])
        return httpx.Response(200, headers=headers, content=self.files[name][: 100 if is_cut else None])

    def size(self, name):
        return (name.endswith("safetensors") and self.claimed_size) or len(self.files[name])

    def tag(self, name):
        return hashlib.sha1(self.files[name]).hexdigest()


def save_checkpoint(folder):
    tiny("bert", transformers.AutoModelForMaskedLM).save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture
def fake_hub(tmp_path, monkeypatch):
    files = {file.name: file.read_bytes() for file in save_checkpoint(tmp_path / "source").iterdir()}
    fake = FakeHub(files | {"pytorch_model.bin": b"pickle", "modeling.py": b"code"})
    monkeypatch.setattr(huggingface_hub.constants, "HF_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "home" / "hub"))
    monkeypatch.setenv("HF_TOKEN", "owner-token")
    huggingface_hub.set_client_factory(lambda: httpx.Client(transport=httpx.MockTransport(fake)))
    yield fake
    huggingface_hub.set_client_factory(_http.default_client_factory)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (" a/b ", "a/b"),
        ("a/b@v1.0", "a/b@v1.0"),
        ("https://huggingface.co/a/b/", "a/b"),
        ("huggingface.co/a/b?library=transformers#usage", "a/b"),
        ("https://hf.co/a/b/blob/main/config.json", "a/b"),
        ("https://huggingface.co/a/b/tree/refs%2Fpr%2F3", "a/b@refs/pr/3"),
        ("https://huggingface.co/a/b/discussions/4", "a/b"),
        ("a/b.", "a/b"),
        ("https://huggingface.co/a/b.git", "a/b"),
        ("https://huggingface.co/a/b/tree/main/checkpoint-500", "a/b/checkpoint-500"),
        ("https://huggingface.co/a/b/blob/v2/runs/last/config.json", "a/b/runs/last@v2"),
        ("https://huggingface.co/a/b#text", "a/b#text"),
        ("a/b/runs/last@v2#text", "a/b/runs/last@v2#text"),
    ],
)
def test_a_pasted_address_names_its_model(text, name):
    assert str(hub.parse_name(text)) == name


def test_only_safe_files_are_fetched_with_progress_and_then_work_offline(fake_hub):
    reports = []
    access.find("a/b", lambda *report: reports.append(report))
    assert not {"pytorch_model.bin", "modeling.py"} & set(fake_hub.fetched)
    assert reports == sorted(reports) and reports[-1][0] == reports[-1][1] > 0
    fake_hub.is_down = True
    assert access.find("a/b", print).modality == "text"
    with pytest.raises(InputError, match="cannot be reached"):
        access.find("a/other", print)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a/typo", "Check the spelling"),
        ("a/gated", "is gated"),
        ("a/b@no-such-branch", "no revision"),
        ("a b", "not a model"),
        ("a--b/c", "not a model"),
        ("a/b/no-such-folder", "no config.json"),
    ],
)
def test_each_cause_has_its_message(fake_hub, name, message):
    with pytest.raises(InputError, match=message):
        models.load(name)


def test_size_and_format_are_checked_before_any_weights_are_fetched(fake_hub):
    fake_hub.claimed_size = 5 * 10**9
    with pytest.raises(InputError, match="5,000 MB to download, and the limit is 800 MB"):
        models.load("a/huge")
    fake_hub.claimed_size = None
    fake_hub.files["config.json"] = re.sub(
        rb'"vocab_size": \d+', b'"vocab_size": 10000000', fake_hub.files["config.json"]
    )
    with pytest.raises(InputError, match="as float32"):
        models.load("a/wide")
    del fake_hub.files["model.safetensors"]
    with pytest.raises(InputError, match="pickles"):
        models.load("a/pickled")
    assert fake_hub.fetched == ["config.json"]


def test_a_folder_in_a_repository_loads_with_the_tokenizer_at_its_root(fake_hub, tmp_path):
    tiny("llama").save_pretrained(tmp_path / "later")
    fake_hub.files |= {f"checkpoint-500/{file.name}": file.read_bytes() for file in (tmp_path / "later").iterdir()}
    for fake_hub.is_down in (False, True):
        model = models.load("https://huggingface.co/a/b/tree/main/checkpoint-500")
        assert model.network.config.model_type == "llama" and model.run("a b").labels == ["a", "b"]
    assert "model.safetensors" not in fake_hub.fetched


def test_shards_are_those_that_the_index_names(fake_hub):
    tensors, shard = safetensors.torch.load(fake_hub.files["model.safetensors"]), "model.safetensors-00001-of-00001"
    weights = fake_hub.files.pop("model.safetensors")

    def publish(file):
        index = json.dumps({"metadata": {}, "weight_map": dict.fromkeys(tensors, file)}).encode()
        fake_hub.files |= {"model.safetensors.index.json": index, file: weights, "bpe.codes": b"a b 1"}

    publish(f"{shard}.safetensors")
    assert models.load("a/b").card.task == "fill_mask" and "bpe.codes" in fake_hub.fetched
    publish(f"{shard}.bin")
    with pytest.raises(InputError, match="pickles"):
        models.load("a/pickled")
    assert f"{shard}.bin" not in fake_hub.fetched


def test_an_adapters_base_is_fetched_with_the_visitors_rights(fake_hub, tmp_path):
    query = "base_model.model.bert.encoder.layer.0.attention.self.query"
    tensors = {f"{query}.lora_A.weight": torch.ones(1, 32), f"{query}.lora_B.weight": torch.ones(32, 1)}
    fake_hub.files["lora/adapter_model.safetensors"] = safetensors.torch.save(tensors)

    def find(base):
        config = {"peft_type": "LORA", "base_model_name_or_path": base}
        fake_hub.files["lora/adapter_config.json"] = json.dumps(config).encode()
        return access.find(f"a/repo{len(fake_hub.requests)}/lora", print)

    assert find("a/b").adapter.base == "a/b" and "model.safetensors" in fake_hub.fetched
    for base, message in [("a/private", "no public model"), (str(tmp_path / "source"), "cannot be found")]:
        with pytest.raises(InputError, match=message):
            find(base)


def test_a_download_that_breaks_off_can_be_tried_again(fake_hub):
    fake_hub.breaks_off = True
    with pytest.raises(InputError, match="broke off"):
        models.load("a/b")
    fake_hub.breaks_off = False
    assert models.load("a/b").run("a b").labels == ["a", "b"]


def test_a_visitor_reaches_a_private_model_only_if_it_is_listed(fake_hub, configure):
    assert models.load("a/private").card.task == "fill_mask"  # the owner's own script, which fills the owner's cache
    with pytest.raises(InputError, match="no public model"):
        access.find("a/private", print)
    fake_hub.is_down = True
    with pytest.raises(InputError, match="cannot be reached"):
        access.find("a/private", print)
    configure(private_models="x/y, a/private")
    assert access.find("a/private", print).name == "a/private"


def test_a_visitor_reads_only_the_owners_models_directory(tmp_path, configure):
    inside, outside = save_checkpoint(tmp_path / "models" / "mine"), save_checkpoint(tmp_path / "secret")
    (tmp_path / "models" / "link").symlink_to(outside)
    assert not access.local_models()
    configure(models_dir=tmp_path / "models")
    assert access.local_models() == ["local:mine"]
    assert access.find(access.canonical("local:mine"), print).folder == inside
    for typed in (
        str(outside),
        "local:../secret",
        "local:link",
        "../secret",
        "~",
        "a/../b",
        "a/b@../../x",
        "C:\\models",
    ):
        with pytest.raises(InputError):
            access.canonical(typed)


def test_visitors_downloads_are_bounded_on_disk(fake_hub, configure):
    for name in ("a/first", "a/second"):
        access.find(name, print)
    configure(download_mb=1200)
    access.find("a/third", print)
    assert [repo.name for repo in disk.visitors_folder().glob("models--*")] == ["models--a--third"]


@pytest.mark.skipif(IS_OLDEST, reason="huggingface_hub 1 shares no files")
def test_making_room_frees_the_files_that_xet_shares_between_repositories(fake_hub, monkeypatch):
    def receive(*, incomplete_path, **_):
        incomplete_path.write_bytes(fake_hub.files["model.safetensors"])

    def weights_on_disk():
        files = [file for file in disk.visitors_folder().rglob("*") if file.is_file() and not file.is_symlink()]
        return [file for file in files if file.stat().st_size == len(fake_hub.files["model.safetensors"])]

    fake_hub.has_xet = True
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(huggingface_hub.file_download, "xet_get", receive)
    first, second = (access.find(name, print).folder for name in ("a/first", "a/second"))
    assert [file.parents[2] for file in weights_on_disk()] == [disk.visitors_folder()]  # once, in the shared blobs/

    disk.make_room(disk.visitors_folder(), 0, sparing=["a/second"])
    assert not first.exists() and (second / "model.safetensors").exists()
    (second.parents[1] / "refs" / "broken").write_text("b" * 40)  # the library's scan now leaves this one out
    disk.make_room(disk.visitors_folder(), 10**9)
    assert not weights_on_disk()


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (RuntimeError("Data processing error"), "broke off"),
        (OSError("No space left on device (os error 28)"), "disk is full"),
    ],
)
def test_a_download_that_fails_inside_xet_names_its_cause(fake_hub, monkeypatch, problem, message):
    def fail(**_):
        raise problem

    fake_hub.has_xet = True
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(huggingface_hub.file_download, "xet_get", fail)
    with pytest.raises(InputError, match=message):
        access.find("a/first", print)


def test_progress_never_falls_while_xet_keeps_two_bars():
    heard = []
    make = hub._progress_bar(lambda done, total: heard.append(done), 0, 100)
    for bar, count in ((make(total=100), 60), (make(total=100), 20)):
        bar.update(count)
        bar.display()
    assert heard == sorted(heard) and heard[-1] == 60


def test_menu_models_use_the_owners_token_and_others_hear_of_the_limit(fake_hub):
    access.find("a/earlier", print)
    fake_hub.is_limiting = True
    assert access.find(BERT, print).name == BERT
    assert access.find("a/earlier", print).name == "a/earlier"
    with pytest.raises(InputError, match="too many requests"):
        access.find("a/b", print)


def test_a_bad_token_is_named_and_does_not_close_the_menu(fake_hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "expired")
    with pytest.raises(InputError, match="refused the token"):
        models.load("a/b")
    assert access.find(BERT, print).name == BERT


def test_a_gated_model_asks_only_for_what_is_missing(fake_hub, monkeypatch):
    with pytest.raises(InputError, match="your token has no access yet"):
        models.load("a/gated")
    with pytest.raises(InputError, match="ATTENTION_LAB_PRIVATE_MODELS"):
        access.find("a/gated", print)
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with pytest.raises(InputError, match="with your HF_TOKEN"):
        models.load("a/gated")


@pytest.mark.parametrize("name", [BERT, "a/b"])
@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_truncated_file_is_fetched_again(fake_hub, name, file):
    (access.find(name, print).folder / file).resolve().write_bytes(fake_hub.files[file][:-20])
    fake_hub.fetched.clear()
    assert (access.find(name, print).folder / file).read_bytes() == fake_hub.files[file]
    assert fake_hub.fetched == [file]


def test_every_request_has_a_timeout(fake_hub):
    access.find("a/b", print)
    assert all(request.extensions["timeout"]["read"] for request in fake_hub.requests)


def test_a_stalled_download_holds_up_no_other(fake_hub, monkeypatch):
    is_stalled, is_over, fetch = threading.Event(), threading.Event(), hub.fetch

    def stalling(name, *given, **options):
        if name.repo == "a/stalled":
            is_stalled.set()
            assert is_over.wait(60)
        return fetch(name, *given, **options)

    monkeypatch.setattr(hub, "fetch", stalling)
    downloads = Downloads()
    with ThreadPoolExecutor(1) as visitor:
        stalled = visitor.submit(downloads.checkpoint, "a/stalled", print)
        assert is_stalled.wait(60)
        assert downloads.checkpoint("a/b", print).name == "a/b" and not stalled.done()
        is_over.set()


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Multilingual", "google-bert/bert-base-multilingual-cased"),
        ("multilingual bert", "google-bert/bert-base-multilingual-cased"),
        ("bert", BERT),
        ("ＧＰＴ ２", "openai-community/gpt2"),
        ("sst-2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"),
        ("MiniLM · 91 MB · the quick one", "sentence-transformers/all-MiniLM-L6-v2"),
        ("roberta-base", "roberta-base"),
        ("someone/bert", "someone/bert"),
        *((entry.title, name) for name, entry in CATALOGUE.items()),
    ],
)
def test_a_title_or_part_of_one_names_a_model_on_the_menu(typed, name):
    assert access.canonical(typed) == name


def test_a_config_comes_alone_with_no_token_and_leaves_nothing_on_disk(fake_hub, tmp_path):
    assert config_file.fetch_config("https://huggingface.co/a/b")["model_type"] == "bert"
    assert fake_hub.fetched == ["config.json"] and not list(tmp_path.glob("home/**/config.json"))
    fake_hub.files["config.json"] = b" " * 3_000_000
    for name, message in (("a/gated", "upload that"), ("a/private", "no public model"), ("a/b", "at most 2 MB")):
        with pytest.raises(InputError, match=message):
            config_file.fetch_config(name)
    assert fake_hub.fetched == ["config.json"]
