"""The encoders as onnxruntime runs them, against the published architectures; and where their weights come from."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from aspiration.nets import pretrained
from aspiration.nets.encoders import Wav2vec2, Whisper
from aspiration.nets.layers import Conv
from aspiration.nets.whisper_inputs import MEL_BANDS, slaney_filters, whisper_inputs
from baseline_mfcc.hmm import features

NEEDS_TORCH = "needs the neural extra"


def correlation(ours, theirs):
    return np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]


def test_wav2vec2_is_the_published_one(synthetic):
    torch = pytest.importorskip("torch", reason=NEEDS_TORCH)
    transformers = pytest.importorskip("transformers", reason=NEEDS_TORCH)
    published = transformers.Wav2Vec2Model.from_pretrained(pretrained.WAV2VEC2.repository).eval()
    samples = synthetic[0][:32000] / synthetic[0][:32000].std()
    with torch.no_grad():
        layers = published(torch.tensor(np.pad(samples, (0, 80)))[None], output_hidden_states=True).hidden_states
    theirs = np.hstack([layers[number][0] for number in (2, 4, 5)])
    assert correlation(Wav2vec2((2, 4, 5)).embed(samples), theirs) > 0.99


def test_adapted_whisper_runs_as_it_was_trained(synthetic, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason=NEEDS_TORCH)
    transformers = pytest.importorskip("transformers", reason=NEEDS_TORCH)
    from aspiration.nets.torch_models import AdaptedWhisper

    assert slaney_filters() == pytest.approx(transformers.WhisperFeatureExtractor().mel_filters, abs=1e-6)
    torch.manual_seed(0)
    trained = AdaptedWhisper(pretrained.read_weights(pretrained.WHISPER), (1, 2), 4, [Conv(3, 1)], 8).eval()
    for name, parameter in trained.named_parameters():
        if name.endswith(".up"):
            torch.nn.init.normal_(parameter, std=0.1)
    adapters = {n.removeprefix("adapter."): a for n, a in trained.arrays().items() if n.startswith("adapter.")}
    mels = whisper_inputs(synthetic[0])[:, :MEL_BANDS]
    with torch.no_grad():
        theirs = trained.embed(torch.tensor(mels)[None])[0].numpy()
    monkeypatch.setenv("ASPIRATION_CACHE", str(tmp_path))
    assert correlation(Whisper((1, 2), adapters).run(mels), theirs) > 0.995
    assert correlation(Whisper((1, 2)).run(mels), theirs) < 0.98


@pytest.mark.parametrize("length", [1600, 1679, 1680, 16001])
def test_whisper_has_a_row_for_each_of_kaldis_frames(length):
    samples = np.random.default_rng(0).standard_normal(length, np.float32)
    assert len(whisper_inputs(samples)) == len(features.mfcc(samples))


def test_whisper_hears_the_same_at_any_gain(synthetic):
    assert whisper_inputs(30000 * synthetic[0]) == pytest.approx(whisper_inputs(300 * synthetic[0]), abs=1e-3)


def test_a_long_recording_is_embedded_in_chunks_that_keep_its_times(synthetic):
    encoder, piece = Whisper((3, 4, 5)), synthetic[0][:32000]
    frames = encoder.embed(np.tile(piece, 8)).astype(float)
    assert len(frames) == 800
    assert correlation(frames[100:200], frames[700:800]) > correlation(frames[100:200], frames[697:797]) + 0.1


@pytest.fixture
def offline(tmp_path):
    """Empty caches, and no hub."""
    return {"ASPIRATION_CACHE": str(tmp_path / "cache"), "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}


def test_with_no_encoder_score_says_what_to_do_and_the_rest_works(run, demo, tiny, synthetic, offline, tmp_path):
    score = "score", demo / "audio/m1-02.opus", synthetic[1], "--lang", "hi", "--json"
    refusal = run(*score, status=2, env=offline)
    assert not refusal.stdout
    assert "aspiration download --from FOLDER" in refusal.stderr
    assert "--model compact" in refusal.stderr
    assert (
        "--model compact" in run("score", tiny, "--lang", "hi", "--out", tmp_path / "s", status=2, env=offline).stderr
    )
    assert json.loads(run(*score, "--model", "compact", env=offline).stdout)["scores"]["completeness"] == 100
    run("measure", tiny, "--lang", "hi", "--out", tmp_path / "measured", env=offline)


def test_a_folder_stands_in_for_the_hub(run, demo, synthetic, offline):
    pretrained.read_weights(pretrained.WHISPER)
    run("download", "--from", pretrained.local_weights(pretrained.WHISPER).parent, env=offline)
    score = "score", demo / "audio/m1-02.opus", synthetic[1], "--lang", "hi", "--json"
    assert run(*score, env=offline).stdout == run(*score).stdout


def test_other_weights_are_refused(run, offline, tmp_path):
    assert "cannot be read" in run("download", "--from", tmp_path, status=2, env=offline).stderr
    weights = {"model.encoder.layers.0.self_attn.q_proj.weight": np.ones((512, 512), np.float32)}
    save_file(weights, tmp_path / "model.safetensors")
    assert "another model's weights" in run("download", "--from", tmp_path, status=2, env=offline).stderr
