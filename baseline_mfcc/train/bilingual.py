"""Bhat, Srinivas and Rao's phone sets: one Kaldi model put together from two languages' monophones."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from baseline_mfcc.hmm.model import Manifest, Model
from baseline_mfcc.hmm.phone_sets import bilingual_units, choose_units, inventory
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import SILENCE
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_text, write_text
from baseline_mfcc.train.lang_dir import write_lang

GAUSSIANS_PER_STATE = {"en": 24, "hi": 8}
MIXTURE = re.compile(r"<DiagGMM>.*?</DiagGMM>", re.DOTALL)
LOG_PROBS = re.compile(r"(?<=<LogProbs>).*?(?=</LogProbs>)", re.DOTALL)


def assemble(name: str, donors: Mapping[str, Model], folder: Path, jobs: Jobs) -> None:
    """Each unit keeps the Gaussians and transitions that its own language's model learned."""
    units = choose_units(name, [])
    language_of = {unit: lang for sequence in bilingual_units(name).values() for lang, unit in sequence}
    write_lang(folder / "lang", {unit: [(unit,)] for unit in inventory(units)}, inventory(units))
    for lang, donor in donors.items():
        shutil.copyfile(donor.folder / "final.mdl", folder / f"{lang}.mdl")
    as_text = {f"read_{lang}": f"gmm-copy --binary=false {lang}.mdl {lang}.txt && rm {lang}.mdl" for lang in donors}
    jobs.run(as_text | {"init": "gmm-init-mono --binary=false lang/topo 39 flat.txt tree.txt"}, folder)
    learned = {lang: MIXTURE.findall(read_text(folder / f"{lang}.txt")) for lang in donors}
    mixtures, log_probs = [], [0.0]
    for unit in SILENCE, *inventory(units):
        lang = language_of[unit]
        own = unit if unit in donors[lang].unit_ids else donors[lang].units(unit)[-1]
        if donors[lang].tree.width > 1:
            raise InputError(f"{donors[lang].folder} is a triphone model. The phone sets are made of monophones.")
        for pdf, arcs in donors[lang].hmm(SILENCE, own, SILENCE):
            mixtures.append(learned[lang][pdf])
            log_probs += [log_prob for _, log_prob in arcs]
    remaining = iter(mixtures)
    text = MIXTURE.sub(lambda _: next(remaining), read_text(folder / "flat.txt"))
    write_text(folder / "flat.txt", LOG_PROBS.sub(f" [ {' '.join(map(str, log_probs))} ] ", text))
    jobs.run({"write": "gmm-copy flat.txt final.mdl && copy-tree tree.txt tree && cp lang/phones.txt ."}, folder)
    for stem in "flat", "tree", *donors:
        (folder / f"{stem}.txt").unlink()
    Manifest(["en"], name, units).write(folder)
