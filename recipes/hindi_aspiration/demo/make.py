"""Write the synthetic demo corpus beside this script. Needs espeak-ng on PATH."""

import io
import subprocess
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.runtime.files import atomic, remove, write_lines
from baseline_mfcc.runtime.tables import pairs

FOLDER = Path(__file__).parent
# Each speaker's espeak-ng variant, pitch and words a minute. The name starts with the voice's sex.
VOICES = {
    "f1": ("f1", 55, 150),
    "f2": ("f2", 60, 160),
    "f3": ("f4", 50, 145),
    "m1": ("m1", 45, 155),
    "m2": ("m3", 50, 150),
    "m3": ("m7", 40, 165),
}
SHARED_PROMPTS, OWN_PROMPTS, WORDS_PER_PROMPT = 10, 14, 4
MARGIN_S, NOISE, BIT_RATE = 0.2, 0.001, 24000


def deal(words: list[str], count: int, random: np.random.Generator) -> list[str]:
    """Prompts in which no word comes twice."""
    dealt = random.permutation(words)[: count * WORDS_PER_PROMPT]
    return [" ".join(prompt) for prompt in dealt.reshape(count, WORDS_PER_PROMPT)]


def speak(prompt: str, variant: str, pitch: int, speed: int, random: np.random.Generator) -> np.ndarray:
    command = ["espeak-ng", "-v", f"hi+{variant}", "-p", str(pitch), "-s", str(speed), "-g", "4", "--stdout", prompt]
    samples = audio.decode(io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout), prompt)[0]
    samples = np.pad(samples / (2 * np.abs(samples).max()), (round(MARGIN_S * audio.RATE), 0))
    return samples + NOISE * random.standard_normal(len(samples))


def main() -> None:
    random, words = np.random.default_rng(0), list(pairs("hi/word_list.tsv"))
    shared = deal(words, SHARED_PROMPTS, random)
    unshared = [word for word in words if word not in " ".join(shared).split()]
    remove(FOLDER / "audio")
    prompts = {}
    for speaker, voice in VOICES.items():
        for number, prompt in enumerate(shared + deal(unshared, OWN_PROMPTS, random), 1):
            prompts[utt := f"{speaker}-{number:02d}"] = prompt
            with atomic(FOLDER / f"audio/{utt}.opus", "wb") as file:
                file.write(audio.encode(speak(prompt, *voice, random), "ogg", "libopus", BIT_RATE))
    write_lines(FOLDER / "text", (f"{utt} {prompt}" for utt, prompt in prompts.items()))
    write_lines(FOLDER / "wav.scp", (f"{utt} audio/{utt}.opus" for utt in prompts))
    write_lines(FOLDER / "utt2spk", (f"{utt} {utt.partition('-')[0]}" for utt in prompts))
    write_lines(FOLDER / "spk2gender", (f"{speaker} {speaker[0]}" for speaker in VOICES))


if __name__ == "__main__":
    main()
