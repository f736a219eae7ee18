"""score and variants."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from aspiration.cli import options as o

L1 = Annotated[str | None, Option("--l1", metavar="NAME|FILE", help="The learner's first language, or a rule file.")]
Target = Annotated[Literal["american", "indian"], Option(help="Which English counts as right.")]
Variants = Annotated[
    Path | None, Option(metavar="FILE", help="Mispronunciations to listen for, as lines `word phone phone ...`.")
]
DetectorName = Annotated[
    str,
    Option(
        metavar="NAME",
        help="What judges aspiration: fused, contour, whisper, neural, ap-gmm, mfcc-hmm, or your own as module:Class.",
    ),
]
ScoringModel = Annotated[
    Path | None,
    Option("--model", metavar="DIR|compact", help="A model folder, or compact, which needs no download."),
]
Strictness = Annotated[
    Literal["lenient", "normal", "strict"], Option(help="A stricter setting finds more errors, and marks more natives.")
]


def score(
    source: Annotated[Path, Argument(metavar="AUDIO|CORPUS", help="One recording, or a corpus.")],
    lang: o.Lang,
    prompt: Annotated[str | None, Argument(help="What the one recording should say.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="For scores.jsonl, TextGrids and report.html.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one recording's record in place of a summary.")] = False,
    strictness: Strictness = "normal",
    timed: Annotated[bool, Option("--timed", help="Score the reading up to where it stopped.")] = False,
    detector: DetectorName = "fused",
    l1: L1 = None,
    target: Target = "american",
    reference: Annotated[
        Path | None, Option(metavar="AUDIO|CORPUS", help="A model speaker's reading of the same prompts, for prosody.")
    ] = None,
    model: ScoringModel = None,
    lexicon: o.LexiconPath = None,
    variants: Variants = None,
    hamm: Annotated[Path | None, Option(metavar="FILE", help="Add what these hidden-articulator rules find.")] = None,
    alignments: o.Alignments = None,
    phone_map: o.PhoneMap = None,
    report: Annotated[bool, Option(help="Write report.html, which holds the recordings.")] = True,
    gop: Annotated[bool, Option("--gop", help="Also write gop/, as Kaldi's compute-gop would.")] = False,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Say which sounds of a reading were wrong, and how to fix them."""
    import json
    from functools import partial

    from aspiration.align.loading import is_compact, scoring_model, with_encoder
    from aspiration.assess.scorer import Scorer
    from baseline_mfcc.corpus.audio import AUDIO_SUFFIXES
    from baseline_mfcc.runtime.errors import InputError

    make_scorer = partial(
        Scorer,
        lang,
        detector=detector,
        strictness=strictness,
        l1=l1,
        target=target,
        lexicon=lexicon,
        variants=variants,
        hamm=hamm,
    )
    if prompt is None and (source.suffix.lower() in AUDIO_SUFFIXES or not out):
        raise InputError("Give a recording and its prompt, or a corpus and --out.")
    if prompt is not None and not out:
        if alignments or gop:
            raise InputError(f"{'--gop' if gop else '--alignments'} needs --out.")
        scorer = make_scorer(model=scoring_model(model, lang, phone_map))
        record = scorer.score(source, prompt, reference=reference, timed=timed)
    else:
        from aspiration.batch.scoring import References, score_corpus
        from aspiration.cli.runs import corpus_run
        from baseline_mfcc.corpus.records import Corpus, Utterance

        utterance = Utterance(source.stem, source.stem, prompt or "", str(source))
        alone = None if prompt is None else Corpus(source, "one recording", [utterance])
        with corpus_run(
            "score", alone or source, lang, out or Path(), nj, cmd, max_failed, overwrite, allow_commands
        ) as run:
            loaded = run.model(model, lexicon, phone_map)[0]
            scorer = make_scorer(model=loaded if is_compact(model) else with_encoder(loaded))
            given = run.alignments(alignments, phone_map) if alignments else None
            references = References(reference, scorer.lexicon, allow_commands) if reference else None
            summary = score_corpus(run.corpus, scorer, run.output, run.jobs, given, references, report, timed=timed)
            if gop:
                from aspiration.align.gop import write_gop

                folder, published = run.output.draft(["gop"]) / "gop", run.output.folder / "gop"
                write_gop(run.corpus, scorer.model, scorer.lexicon, folder=folder, published=published, jobs=run.jobs)
            run.publish()
            print(summary if not alone else "", end="")
        if not alone or alone.failures:
            return
        record = json.loads((run.output.folder / "scores.jsonl").read_text(encoding="utf-8"))
    if as_json:
        print(json.dumps(record, ensure_ascii=False))
    else:
        from aspiration.report.terminal import print_record

        print_record(record)


def variants(
    prompt: str,
    lang: o.Lang = "en",
    l1: L1 = None,
    limit: Annotated[
        int, Option("--limit", "--nbest", "-n", min=1, max=10000, metavar="N", help="How many to list.")
    ] = 20,
    audio: Annotated[Path | None, Option(metavar="FILE", help="Rank them by how well they fit this recording.")] = None,
    model: o.ModelPath = None,
    lexicon: o.LexiconPath = None,
    variants: Variants = None,
) -> None:
    """List the likeliest ways a learner says a prompt, with the rules that fired."""
    from aspiration import bundled
    from aspiration.align.loading import open_model
    from aspiration.align.variant_decoding import best_variants
    from aspiration.cli.runs import entries
    from aspiration.report.variants import decoded_variants, listed_variants
    from baseline_mfcc.corpus.audio import read_audio
    from baseline_mfcc.hmm.features import normalise
    from baseline_mfcc.lexicon.rules import GENERAL, known_l1s
    from baseline_mfcc.lexicon.variants import consistent_variants, count_variants, load_accent

    loaded = open_model(model or bundled.FOLDER, lang)
    words = loaded.lexicon(lang, entries(lexicon)).words(prompt)
    l1 = l1 or (GENERAL if GENERAL in known_l1s(lang) and not variants else None)
    plan = load_accent(lang, l1, listed=variants, can_say=loaded.has, native=False).plan(words)
    if audio:
        print(decoded_variants(best_variants(plan, loaded, loaded.listen(normalise(read_audio(audio))), limit)))
    else:
        print(listed_variants(consistent_variants(plan, limit), count_variants(plan)))
