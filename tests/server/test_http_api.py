"""What the server answers to good requests."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from aspiration.server import schema
from aspiration.server.drills import drills, language_codes
from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.rules import known_l1s
from baseline_mfcc.lexicon.words import Lexicon


@pytest.mark.parametrize(
    ("prompt", "options"),
    [("तुलसी थाली खूबी पीछडा", {"lang": "hi"}), ("tall tally coop", {"lang": "en", "l1": "tamil", "target": "indian"})],
)
def test_the_answer_is_the_commands_record_and_fits_its_description(client, take, run, demo, prompt, options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = json.loads(run("score", demo / "audio/f1-07.opus", prompt, "--json", *flags).stdout)
    answer = client.post("/score", files=take["files"], data={"prompt": prompt, **options})
    assert answer.json() == printed
    assert schema.Record.model_validate(printed).model_dump(mode="json", by_alias=True, exclude_unset=True) == printed


def test_the_description_gives_the_form_and_needs_no_other_site(client):
    described = client.get("/openapi.json")
    operation = described.json()["paths"]["/score"]["post"]
    form = operation["requestBody"]["content"]["multipart/form-data"]["schema"]
    assert form["required"] == ["audio", "prompt", "lang"]
    assert {"200", "413", "422", "503"} <= operation["responses"].keys()
    assert "://" not in described.text
    assert client.get("/docs").status_code == 404


def test_learners_at_once_get_their_own_answers(client, demo):
    prompts = dict(line.split(None, 1) for line in (demo / "text").read_text(encoding="utf-8").splitlines()[::7][:20])

    def ask(utt):
        files = {"audio": (f"{utt}.opus", (demo / f"audio/{utt}.opus").read_bytes())}
        return client.post("/score", files=files, data={"prompt": prompts[utt], "lang": "hi"}).json()

    with ThreadPoolExecutor(len(prompts)) as learners:
        together = list(learners.map(ask, prompts))
    assert [record["id"] for record in together] == list(prompts)
    assert together == list(map(ask, prompts))


@pytest.mark.parametrize("lang", language_codes())
def test_every_drill_can_be_pronounced_and_names_known_l1s(lang):
    lexicon, found = Lexicon(lang), drills(lang)
    assert found
    for drill in found:
        assert set(drill.l1s) <= set(known_l1s(lang))
        assert all(lexicon.words(prompt) for prompt in drill.prompts)


def test_hindi_aspiration_pairs_differ_in_that_alone():
    lexicon = Lexicon("hi")
    prompts = [p for drill in drills("hi") if drill.title.endswith(("stops", "affricates")) for p in drill.prompts]
    assert len(prompts) > 20
    for prompt in prompts:
        plain, aspirated = (word.pronunciations[0].phones for word in lexicon.words(prompt))
        assert (plain[0], aspirated[0]) == aspiration_pair(plain[0]) and plain[1:] == aspirated[1:], prompt


def test_a_taken_port_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in run("serve", "--port", port, status=2).stderr
