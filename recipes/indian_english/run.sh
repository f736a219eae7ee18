#!/usr/bin/env bash
# Bhat, Srinivas and Rao's experiment: bilingual phone sets and constrained variant decoding.
#
#   --english CORPUS  native English to train on: LibriSpeech, or the full TIMIT as /path/to/TIMIT:train (required)
#   --hindi CORPUS    native Hindi to train on (required)
#   --labelled CORPUS English with surface phone labels: /path/to/TIMIT:core-test, a sample of it, or TextGrids
#                     annotated as in L2-ARCTIC (required)
#   --natives CORPUS  native English to plant errors in (default: --labelled)
#   --indian CORPUS   Indian English; needs no phone labels
#   --l1 NAME         whose rules make the variants (default: hindi)
#   --out DIR         where results go (default: exp/indian_english)
#   --stage N         start at stage N: 0 train, 1 surface labels, 2 planted errors, 3 Indian speech
#   --stop-stage N    stop after stage N
#   --nj N            jobs at a time (default: one a core)
set -euo pipefail
recipe=$(dirname "$0")
english= hindi= labelled= natives= indian= l1=hindi out=exp/indian_english stage=0 stop_stage=3 nj=
. "$recipe/../options.sh"
. "$recipe/../cmd.sh"
[[ $english && $hindi && $labelled ]] || { echo "Error: give --english, --hindi and --labelled. See --help." >&2; exit 2; }
. "$recipe/../path.sh"

natives=${natives:-$labelled}
jobs=(${nj:+--nj "$nj"} "${overwrite[@]}" "${allow_commands[@]}")
common=(--l1 "$l1" "${jobs[@]}")
sets=()
for name in $(conf "$recipe/conf/phone_sets.conf"); do sets+=(--model "$out/$name"); done

if stage 0 "train each language, and assemble the phone sets"; then
  aspiration learn phone-sets "$english" "$hindi" --out "$out" "${jobs[@]}"
fi

if stage 1 "choose among variants, against surface labels"; then
  aspiration study phone-sets "$labelled" --truth labels "${sets[@]}" "${common[@]}" --out "$out/labels"
fi

if stage 2 "choose among variants, against planted errors"; then
  aspiration study phone-sets "$natives" --truth planted "${sets[@]}" "${common[@]}" --out "$out/planted-sets"
  aspiration study planted "$natives" "${common[@]}" --out "$out/planted"
fi

if [[ $indian ]] && stage 3 "Indian speech: likelihoods, free decoding, and accent against room"; then
  aspiration study phone-sets "$indian" --truth none "${sets[@]}" "${common[@]}" --out "$out/fit"
  aspiration study accent "$natives" "$indian" "${common[@]}" --out "$out/accent"
fi
