import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.features import frame_count
from baseline_mfcc.hmm.pauses import speech_stretches


def syllables(count):
    """A tone that swells and fades four times a second, standing in for speech."""
    times = np.arange(count) / RATE
    return np.sin(2 * np.pi * 500 * times) * np.sin(4 * np.pi * times) ** 4


@given(
    st.lists(
        st.tuples(st.sampled_from(["speech", "hiss", "zeros"]), st.integers(400, 14 * RATE)), min_size=1, max_size=4
    )
)
def test_stretches_cover_any_recording_and_are_heard_frame_for_frame(gaussians, parts):
    rng = np.random.default_rng(0)
    makers = {"speech": syllables, "hiss": lambda count: rng.normal(0, 0.01, count), "zeros": np.zeros}
    samples = np.concatenate([makers[kind](count) for kind, count in parts]).astype(np.float32)
    stretches = speech_stretches(samples)
    assert stretches[0].start == 0 and stretches[-1].end == len(samples)
    assert all(one.end == other.start for one, other in itertools.pairwise(stretches))
    for start, end, pause in stretches:
        assert start < end and start % 320 == 0
        assert np.abs(samples[start:end]).max() < 0.5 if pause else end - start < 12.02 * RATE

    evidence = gaussians.evidence(samples)
    assert evidence.frames == frame_count(len(samples))
    assert np.isfinite(evidence.scores(0, evidence.frames, np.arange(4))).all()


def test_a_drawn_out_vowel_is_no_pause():
    held = 0.5 * np.sin(2 * np.pi * 500 * np.arange(RATE) / RATE)
    samples = np.r_[syllables(RATE), held, syllables(RATE)].astype(np.float32)
    assert not any(stretch.pause for stretch in speech_stretches(samples))
