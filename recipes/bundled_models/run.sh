#!/usr/bin/env bash
# Rebuild every model that ships in aspiration/models, and measure them. About 90 minutes on two cores.
#
#   --data DIR        holds the corpora that aspiration/models/CARD.md names (required)
#   --out DIR         the model goes to DIR/model, for `--model` (default: exp/bundled)
#   --neural yes      also learn and measure the parts that need the `neural` extra (default: no)
#   --install yes     replace the package's own models at the end of stage 6 (default: no)
#   --stage N         start at stage N: 0 split, 1 GMM, 2 network, 3 landmarks, 4 detectors, 5 scores,
#                     6 install, 7 measure
#   --stop-stage N    stop after stage N
#   --nj N            jobs at a time (default: one a core)
set -euo pipefail
recipe=$(dirname "$0")
data= out=exp/bundled neural=no install=no stage=0 stop_stage=7 nj=
. "$recipe/../options.sh"
. "$recipe/../cmd.sh"
[[ -d $data ]] || { echo "Error: give --data the folder that holds the corpora. See --help." >&2; exit 2; }
[[ $neural == no ]] || export ASPIRATION_EXTRAS=neural
. "$recipe/../path.sh"

jobs=(${nj:+--nj "$nj"})
into=(--model "$out/model" "${jobs[@]}")
sanskrit=$out/data/sanskrit-read librispeech=$out/data/librispeech speechocean=$out/data/speechocean
natives=("hi:$data/hindi-read" "sa:$sanskrit/train" "en:$librispeech/train")
detectors=(contour $([[ $neural == no ]] || echo neural))

if stage 0 "hold out speakers"; then
  aspiration learn split "$data/sanskrit-read" --out "$sanskrit" --every 10
  aspiration learn split "$data/librispeech" --out "$librispeech" --every 10
  aspiration learn split "$data/speechocean" --out "$speechocean" --every 5
fi

if stage 1 "train pooled monophones"; then
  aspiration train "$data/hindi-read" --lang hi --also "sa:$sanskrit/train" --also "en:$librispeech/train" \
    --also "en:$speechocean/train" --out "$out/model" $(conf "$recipe/conf/train.conf") "${jobs[@]}"
fi

if stage 2 "train the acoustic network"; then
  aspiration learn network "${natives[@]}" "en:$speechocean/train" "${into[@]}"
fi

if stage 3 "learn landmarks, norms and articulator streams"; then
  aspiration learn landmarks "en:$data/timit-sample" "en:$data/english-vot" --model "$out/model"
  aspiration learn norms "${natives[@]}" "${into[@]}"
  aspiration learn streams "en:$librispeech/train" "hi:$data/hindi-read" "${into[@]}"
fi

if stage 4 "learn the aspiration detectors"; then
  aspiration learn detector --name contour "${natives[@]}" "${into[@]}"
  for name in ap-gmm mfcc-hmm "${detectors[@]:1}"; do
    aspiration learn detector --name "$name" "${natives[@]:0:2}" "${into[@]}"
  done
fi

if stage 5 "learn experts' scores"; then
  aspiration learn scores "$speechocean/train" --natives "$librispeech/train" "${into[@]}"
  [[ $neural == no ]] || aspiration learn scores --neural "$speechocean/train" --natives "$librispeech/train" "${into[@]}"
fi

if stage 6 "install" && [[ $install == yes ]]; then
  (cd "$out/model" && cp -r final.mdl tree phones.txt ./*.json ./*.npz streams "$ASPIRATION_ROOT/aspiration/models/")
fi

if stage 7 "measure on speech that trained nothing"; then
  for name in "${detectors[@]}"; do
    for test in mr:marathi-words hi:hindi-commonvoice; do
      aspiration study robustness "$data/${test#*:}" --lang "${test%:*}" --detector "$name" \
        $([[ $name == contour ]] || echo --quick) --out "$out/${test#*:}-$name" "${into[@]}"
    done
  done
  aspiration study timing "$data/timit-sample" "$data/english-vot" --out "$out/timing" "${into[@]}"
fi
