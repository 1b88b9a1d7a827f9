"""Downloads and what a visitor may reach, against a Hub that is a function in this file."""

import hashlib
import re

import httpx2
import huggingface_hub
import pytest
import transformers
from huggingface_hub.utils import _http

from attention_core import InputError, models
from attention_core.models.checkpoints import hub
from attention_core.server import access
from tests.tiny_models import tiny, tiny_tokenizer

COMMIT = "a" * 40


class FakeHub:
    def __init__(self, files):
        self.files, self.fetched, self.claimed_size = files, [], None
        self.is_down = self.breaks_off = False

    def __call__(self, request):
        if self.is_down:
            raise httpx2.ConnectError("no network", request=request)
        path = request.url.path
        if "/gated" in path:
            return httpx2.Response(403, headers={"X-Error-Code": "GatedRepo"})
        if "/typo" in path or ("/private" in path and "owner-token" not in request.headers.get("authorization", "")):
            return httpx2.Response(401, headers={"X-Error-Code": "RepoNotFound"})
        if "/no-such-branch" in path:
            return httpx2.Response(404, headers={"X-Error-Code": "RevisionNotFound"})
        if "/tree/" in path:
            listing = [
                {"type": "file", "path": name, "size": self.size(name), "oid": self.tag(name)} for name in self.files
            ]
            return httpx2.Response(200, json=listing)
        if path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in self.files]
            return httpx2.Response(200, json={"id": "a/b", "sha": COMMIT, "siblings": siblings})
        name = path.rpartition("/")[2]
        headers = {"X-Repo-Commit": COMMIT, "ETag": self.tag(name), "Content-Length": str(self.size(name))}
        if request.method == "HEAD":
            return httpx2.Response(200, headers=headers)
        self.fetched.append(name)
        is_cut = self.breaks_off and name.endswith("safetensors")
        return httpx2.Response(200, headers=headers, content=self.files[name][: 100 if is_cut else None])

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
    huggingface_hub.set_client_factory(lambda: httpx2.Client(transport=httpx2.MockTransport(fake)))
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
    assert [repo.name for repo in access.visitors_folder().glob("models--*")] == ["models--a--third"]
