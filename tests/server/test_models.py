"""Serving other models than the bundled one."""

import shutil
import tempfile

import numpy as np
from fastapi.testclient import TestClient

from aspiration import bundled
from aspiration.align.encoder_model import ENCODER_FILE
from aspiration.align.hybrid import NETWORK_FILE
from aspiration.server.app import create_app
from aspiration.server.scorers import Scorers, Settings
from baseline_mfcc.lexicon.phone_maps import read_phone_map


def stock_copy(model, folder):
    """As a Kaldi recipe for Hindi leaves it, with phones in the common label set."""
    folder.mkdir()
    for name in "final.mdl", "tree":
        shutil.copy(model / name, folder)
    labels = {phone: label for label, phone in reversed(read_phone_map("cls").items())}
    symbols = (line.split() for line in (model / "phones.txt").read_text(encoding="utf-8").splitlines())
    (folder / "phones.txt").write_text("".join(f"{labels.get(phone, phone)} {number}\n" for phone, number in symbols))
    return folder


def test_a_stock_model_of_one_language_is_served_and_no_upload_reaches_the_disk(mono, take, tmp_path, monkeypatch):
    scorers = Scorers(settings=Settings(stock_copy(mono, tmp_path / "stock")))
    client = TestClient(create_app(scorers), base_url="http://localhost")
    codes = [language["code"] for language in client.get("/languages").json()]
    assert "hi" in codes and "en" not in codes
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no such folder"))
    files_before = set(tmp_path.rglob("*"))
    for route in "/score", "/practice":
        assert client.post(route, **take).status_code == 200
    assert set(tmp_path.rglob("*")) == files_before


def test_a_model_that_serves_no_language_stops_the_server(run, tmp_path):
    result = run("serve", "--port", 0, "--model", tmp_path / "absent", status=2)
    assert "does not exist" in result.stderr and "Serving" not in result.stdout


def test_an_encoder_that_cannot_be_downloaded_stops_the_server_before_it_listens(run, tmp_path):
    model = shutil.copytree(bundled.FOLDER, tmp_path / "model")
    compact = dict(np.load(model / NETWORK_FILE))
    head = {f"head.{name}": values for name, values in compact.items()}  # it is loaded, and never run
    np.savez(model / ENCODER_FILE, **compact, **head, encoder_layers=[4], projection=[0], projection_bias=[0])
    offline = {"ASPIRATION_CACHE": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    result = run("serve", "--port", 0, "--model", model, status=2, env=offline | {"ASPIRATION_WHISPER": ""})
    assert "aspiration download" in result.stderr and "Serving" not in result.stdout
