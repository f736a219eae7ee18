"""A model folder as release 0.1.0 stored it, with every learned part, and what that release said with it."""

import json
from pathlib import Path

import pytest

import aspiration

RELEASED = Path(__file__).parent / "released"
RESULTS = json.loads((RELEASED / "results.json").read_text(encoding="utf-8"))


def probabilities(record):
    """Of each word's first plosive."""
    return [word["phones"][0]["aspiration"]["probability"] for word in record["words"]]


@pytest.mark.parametrize("detector", ["contour", "ap-gmm", "mfcc-hmm", "neural"])
def test_its_network_and_detectors_hear_what_they_did(synthetic, detector):
    record = aspiration.score(*synthetic, "hi", rate=16000, model=RELEASED / "model", detector=detector)
    assert [word["start"] for word in record["words"]] == pytest.approx(RESULTS[detector]["word_starts"], abs=0.011)
    rounding = 0.1 if detector == "neural" else 0.02  # wav2vec2 is multiplied in 8 bits
    assert probabilities(record) == pytest.approx(RESULTS[detector]["probabilities"], abs=rounding)


@pytest.mark.parametrize("detector", ["contour", "neural"])
def test_its_english_scores_are_what_they_were(sentence, detector):
    record = aspiration.score(*sentence, "en", rate=16000, model=RELEASED / "model", detector=detector)
    before = RESULTS[f"en {detector}"]
    for name in "overall", "accuracy", "fluency", "prosody":
        assert record["scores"][name] == pytest.approx(before["scores"][name], abs=1)
    kept = [(w["score"], old) for w, old in zip(record["words"], before["word_scores"], strict=True) if not w["error"]]
    assert len(kept) >= 9
    assert [new for new, _ in kept] == pytest.approx([old for _, old in kept], abs=2)


def test_it_needs_no_encoder(run, demo, synthetic, tmp_path):
    nowhere = {"ASPIRATION_CACHE": str(tmp_path), "ASPIRATION_WHISPER": str(tmp_path)}
    audio = demo / "audio/m1-02.opus"
    result = run("score", audio, synthetic[1], "--lang", "hi", "--json", "--model", RELEASED / "model", env=nowhere)
    assert json.loads(result.stdout)["scores"]["completeness"] == 100
