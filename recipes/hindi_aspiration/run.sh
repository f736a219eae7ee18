#!/usr/bin/env bash
# Patil and Rao's experiment: aspiration in plosives, by acoustic-phonetic features against MFCC-HMMs.
#
#   --corpus CORPUS   the speech (default: a small synthetic demo)
#   --lang L          its language (default: hi)
#   --test CORPUS     test on this corpus, in place of cross-validating
#   --test-lang L     its language (default: --lang)
#   --detector NAME   one to compare beside the paper's two and their controls: any that `aspiration compare`
#                     takes, or none (default: contour; for the demo, none)
#   --out DIR         where results go (default: exp/<corpus name>)
#   --stage N         start at stage N: 0 check, 1 train, 2 align, 3 measure, 4 compare
#   --stop-stage N    stop after stage N
#   --nj N            jobs at a time (default: one a core)
#   --cmd CMD         where jobs run (default: see recipes/cmd.sh)
#   --overwrite       replace results of another corpus in --out
#   --allow-commands  run the commands in the corpus's wav.scp
set -euo pipefail
recipe=$(dirname "$0")
corpus= lang=hi test= test_lang= detector= out= stage=0 stop_stage=4 nj= cmd=
. "$recipe/../options.sh"
. "$recipe/../cmd.sh"
. "$recipe/../path.sh"

folds=()
if [[ -z $corpus ]]; then
  corpus=$recipe/demo detector=${detector:-none} folds=(--speaker-folds 2)
  echo "No --corpus: using the demo corpus, which is SYNTHETIC speech." >&2
fi
out=${out:-exp/$(basename "$(cd "$corpus" 2>/dev/null && pwd || echo "$corpus")")}
export ASPIRATION_CMD=${cmd:-$ASPIRATION_CMD}
common=("$corpus" --lang "$lang" ${nj:+--nj "$nj"} "${allow_commands[@]}")
writing=("${common[@]}" "${overwrite[@]}")

if stage 0 "check the corpus"; then
  aspiration check "${common[@]}"
fi

if stage 1 "train monophones"; then
  aspiration train "${writing[@]}" --out "$out/mono" $(conf "$recipe/conf/train.conf")
fi

if stage 2 "align"; then
  aspiration align "${writing[@]}" --model "$out/mono" --out "$out/align"
fi

if stage 3 "measure landmarks and features"; then
  aspiration measure "${writing[@]}" --model "$out/mono" --out "$out/measure"
fi

# Stage 1's model has heard every speaker, so the comparison trains its own in each fold.
if stage 4 "compare the detectors"; then
  aspiration compare "${writing[@]}" --out "$out/compare" $(conf "$recipe/conf/compare.conf") "${folds[@]}" \
    --detector "${detector:-contour}" ${test:+--test "$test"} ${test_lang:+--test-lang "$test_lang"}
  echo "Report: $out/compare/report.html"
fi

if [[ $corpus == "$recipe/demo" ]]; then
  echo "That was synthetic speech: its figures say nothing about real speakers. For a real corpus, run"
  echo "  ./run.sh --corpus /path/to/corpus"
fi
