"""What the server answers to good requests."""

import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from pydantic import TypeAdapter

from aspiration.assess.record_types import Record
from aspiration.server.app import create_app
from aspiration.server.scorers import Scorers, Settings
from baseline_mfcc.runtime.tables import LANG


@pytest.mark.parametrize(
    ("prompt", "options"),
    [("तुलसी थाली खूबी पीछडा", {"lang": "hi"}), ("tall tally coop", {"lang": "en", "l1": "tamil", "target": "indian"})],
)
def test_the_answer_is_the_commands_record_and_fits_its_description(client, take, run, demo, prompt, options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = json.loads(run("score", demo / "audio/f1-07.opus", prompt, "--json", *flags).stdout)
    answer = client.post("/score", files=take["files"], data={"prompt": prompt, **options})
    assert answer.json() == printed
    assert json.loads(json.dumps(TypeAdapter(Record).validate_python(printed))) == printed


def test_the_description_gives_the_form_and_needs_no_other_site(client):
    described = client.get("/openapi.json")
    operation = described.json()["paths"]["/score"]["post"]
    form = operation["requestBody"]["content"]["multipart/form-data"]["schema"]
    assert form["required"] == ["audio", "prompt", "lang"]
    assert {"200", "413", "422", "503"} <= operation["responses"].keys()
    assert "://" not in described.text
    assert client.get("/docs").status_code == 404


def test_learners_at_once_get_their_own_answers(client, demo):
    prompts = dict(line.split(None, 1) for line in (demo / "text").read_text(encoding="utf-8").splitlines()[::7][:6])

    def ask(utt):
        files = {"audio": (f"{utt}.opus", (demo / f"audio/{utt}.opus").read_bytes())}
        return client.post("/score", files=files, data={"prompt": prompts[utt], "lang": "hi"}).json()

    with ThreadPoolExecutor(len(prompts)) as learners:
        together = list(learners.map(ask, prompts))
    assert [record["id"] for record in together] == list(prompts)
    assert together == list(map(ask, prompts))


def test_strictness_and_timing_come_from_the_form_or_else_the_server(client, scorers, take, spoken):
    prompt, scorer = "तुलसी थाली खूबी पीछडा काल गाल ताल", scorers.get("hi")
    asked = client.post("/score", files=take["files"], data={"prompt": prompt, "lang": "hi", "timed": "true"})
    assert asked.json()["reading"]["words_attempted"] <= 4 and asked.json()["words"][-1]["error"] is None
    lenient = TestClient(create_app(Scorers(["hi"], Settings(strictness="lenient"))), base_url="http://localhost")
    form = {"files": take["files"], "data": {"prompt": "तुलसी ताली कूबी पीछडा", "lang": "hi"}}
    by_default = lenient.post("/score", **form).json()
    strict = lenient.post("/score", files=form["files"], data=form["data"] | {"strictness": "strict"}).json()
    for answer, strictness in (by_default, "lenient"), (strict, "strict"):
        assert answer == scorer.score(spoken[0], form["data"]["prompt"], strictness=strictness)
    assert by_default != strict


def test_a_users_language_is_chosen_by_its_code_and_never_by_its_path(take, tmp_path):
    folder = shutil.copytree(LANG / "mr", tmp_path / "konkani")
    (folder / "language.tsv").write_text("code\tname\tscript\nkok\tKonkani\tdevanagari\n")
    client = TestClient(create_app(Scorers([str(folder)])), base_url="http://localhost")
    assert [(one["code"], one["name"]) for one in client.get("/languages").json()] == [("kok", "Konkani")]
    answers = [
        client.post("/practice", files=take["files"], data=take["data"] | {"lang": lang})
        for lang in ("kok", str(folder))
    ]
    assert answers[0].json()["record"]["lang"] == "kok" and answers[1].status_code == 422


def test_a_taken_port_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in run("serve", "--port", port, status=2).stderr
