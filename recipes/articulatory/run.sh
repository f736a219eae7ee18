#!/usr/bin/env bash
# Tepperman and Narayanan's experiment: hidden-articulator streams, and scores against people's.
#
#   --train CORPUS    native English to train the streams on (default: use the bundled streams)
#   --natives CORPUS  native English to plant errors in (required)
#   --rated CORPUS    learners with experts' scores (speechocean762) or labels (L2-ARCTIC)
#   --out DIR         where results go (default: exp/articulatory)
#   --stage N         start at stage N: 0 train, 1 planted errors, 2 people's errors, 3 people's scores
#   --stop-stage N    stop after stage N
#   --nj N            jobs at a time (default: one a core)
set -euo pipefail
recipe=$(dirname "$0")
train= natives= rated= out=exp/articulatory stage=0 stop_stage=3 nj=
. "$recipe/../options.sh"
. "$recipe/../cmd.sh"
[[ $natives ]] || { echo "Error: give --natives. See --help." >&2; exit 2; }
. "$recipe/../path.sh"

jobs=(${nj:+--nj "$nj"} "${overwrite[@]}" "${allow_commands[@]}")
errors=($(conf "$recipe/conf/errors.conf") ${train:+--model "$out/model"} "${jobs[@]}")

if [[ $train ]] && stage 0 "train phones, then the eight streams from their alignments"; then
  aspiration train "$train" --lang en --out "$out/model" "${jobs[@]}"
  aspiration learn streams "en:$train" --model "$out/model" "${jobs[@]}"
fi

if stage 1 "the paper's error pairs, planted"; then
  aspiration study articulators "$natives" "${errors[@]}" --out "$out/streams"
  aspiration study planted "$natives" "${errors[@]}" --out "$out/planted"
fi

if [[ $rated ]] && stage 2 "errors that people marked"; then
  aspiration study articulators "$rated" --labelled "${errors[@]}" --out "$out/labelled"
fi

if [[ $rated ]] && stage 3 "scores against people's"; then
  aspiration evaluate "$rated" --out "$out/scores" "${jobs[@]}"
fi
