#!/usr/bin/env bash
# Build every model that ships in aspiration/models from a list of corpora, and measure them.
# It installs the `neural` extra, and takes hours on two cores; a GPU is used if there is one.
#
#   --data DIR        holds the corpora (required)
#   --corpora FILE    which they are, and the role of each (default: conf/corpora.txt, which explains its columns)
#   --out DIR         the model goes to DIR/model, for `--model` (default: exp/bundled)
#   --epochs N        passes over the speech, for each acoustic network (default: 3 for the compact one, 4 for whisper)
#   --neural yes      also learn the parts on wav2vec2 (default: no)
#   --install yes     replace the package's own models at the end of stage 8 (default: no)
#   --stage N         start at stage N: 0 split, 1 GMM, 2 network, 3 encoder, 4 landmarks, 5 detectors, 6 verdicts,
#                     7 English scores, 8 install, 9 measure
#   --stop-stage N    stop after stage N
#   --nj N            jobs at a time (default: one a core)
set -euo pipefail
recipe=$(dirname "$0")
data= corpora=$recipe/conf/corpora.txt out=exp/bundled epochs= neural=no install=no stage=0 stop_stage=9 nj=
. "$recipe/../options.sh"
. "$recipe/../cmd.sh"
[[ -d $data ]] || { echo "Error: give --data the folder that holds the corpora. See --help." >&2; exit 2; }
ASPIRATION_EXTRAS=neural . "$recipe/../path.sh"

# Each list holds language:corpus.
natives=() indic=() english=() weights=() english_weights=() limits=() unseen=() rated=() marked=() splits=()
while read -r role lang every name || [[ $role ]]; do
  [[ $role && $role != \#* ]] || continue
  whole=$([[ $name == /* ]] || echo "$data/")$name
  train=$whole held=
  if [[ $every != - ]]; then
    split=$out/data/$((${#splits[@]} / 3))-$(basename "$name")
    splits+=("$whole" "$split" "$every")
    train=$split/train held=$split/held-out
  fi
  case $role:$lang in
    train:en) english+=("en:$train") english_weights+=(${held:+"en:$held"}) ;;
    train:*) indic+=("$lang:$train") weights+=(${held:+"$lang:$held"}) ;;
    unseen:*) indic+=("$lang:$train") unseen+=(${held:+"$lang:$held"}) ;;
    limits:*) limits+=("$lang:$whole") ;;
    rated:en) rated+=("en:$train") all_rated=${all_rated:-$whole} ;;
    marked:*) marked+=("$lang:$whole") ;;
    *) echo "Error: $corpora has the unknown role $role for $lang. See conf/corpora.txt." >&2; exit 2 ;;
  esac
done < <(tr -d '\r' <"$corpora")
if ! ((${#weights[@]} && ${#limits[@]})); then
  echo "Error: $corpora needs a \`train\` corpus with speakers held out, and a \`limits\` corpus." >&2
  exit 2
fi
natives=("${indic[@]}" "${english[@]}")
jobs=(${nj:+--nj "$nj"} "${overwrite[@]}" "${allow_commands[@]}")
into=(--model "$out/model" "${jobs[@]}")

# `as_arguments L:A L:B` sets `arguments` to: A --lang L --also L:B
as_arguments() {
  arguments=("${1#*:}" --lang "${1%%:*}")
  for other in "${@:2}"; do arguments+=(--also "$other"); done
}

if stage 0 "hold out speakers"; then
  for ((n = 0; n < ${#splits[@]}; n += 3)); do
    aspiration learn split "${splits[n]}" --out "${splits[n + 1]}" --every "${splits[n + 2]}" "${overwrite[@]}" "${allow_commands[@]}"
  done
fi

if stage 1 "train pooled monophones"; then
  as_arguments "${natives[@]}" "${rated[@]}"
  aspiration train "${arguments[@]}" --out "$out/model" $(conf "$recipe/conf/train.conf") "${jobs[@]}"
fi

if stage 2 "train the compact network"; then
  aspiration learn network "${natives[@]}" "${rated[@]}" --epochs "${epochs:-3}" "${into[@]}"
fi

if stage 3 "adapt whisper's encoder"; then
  # It hears only half of the learners, so that their scores also learn from voices that are new to it.
  halves=()
  for corpus in "${rated[@]}"; do
    half=$out/data/half-${#halves[@]}
    aspiration learn split "${corpus#*:}" --out "$half" --every 2 "${overwrite[@]}" "${allow_commands[@]}"
    halves+=("en:$half/train")
  done
  aspiration learn encoder "${natives[@]}" "${halves[@]}" --epochs "${epochs:-4}" "${into[@]}"
fi

if stage 4 "learn landmarks, norms and articulator streams"; then
  ((!${#marked[@]})) || aspiration learn landmarks "${marked[@]}" --model "$out/model" "${overwrite[@]}" "${allow_commands[@]}"
  aspiration learn norms "${natives[@]}" "${into[@]}"
  aspiration learn streams "${english[@]}" "${indic[0]}" "${into[@]}"
fi

if stage 5 "learn the aspiration detectors"; then
  aspiration learn detector --name contour "${natives[@]}" "${into[@]}"
  for name in ap-gmm mfcc-hmm whisper $([[ $neural == no ]] || echo neural); do
    aspiration learn detector --name "$name" "${indic[@]}" "${into[@]}"
  done
fi

if stage 6 "learn the verdicts"; then
  for scored_by in best network gmm; do
    aspiration learn verdicts "${weights[@]}" "${limits[@]/#/--natives=}" --scored-by $scored_by "${into[@]}"
  done
fi

if stage 7 "learn English verdicts and experts' scores" && ((${#rated[@]} && ${#english_weights[@]})); then
  for scored_by in best network gmm; do
    aspiration learn verdicts "${english[@]}" "${rated[@]}" "${english_weights[@]/#/--natives=}" \
      --scored-by $scored_by "${into[@]}"
  done
  aspiration learn scores "$all_rated" --natives "${english[0]#*:}" "${into[@]}"
  for kind in --compact $([[ $neural == no ]] || echo --neural); do
    aspiration learn scores $kind "${rated[0]#*:}" --natives "${english[0]#*:}" "${into[@]}"
  done
fi

if stage 8 "install" && [[ $install == yes ]]; then
  (cd "$out/model" && cp -r final.mdl tree phones.txt ./*.json ./*.npz streams "$ASPIRATION_ROOT/aspiration/models/")
fi

if stage 9 "measure on speech that trained nothing"; then
  as_arguments "${limits[@]}"
  aspiration study verdicts "${arguments[@]}" --fold --out "$out/verdicts" "${into[@]}"
  if ((${#unseen[@]})); then
    as_arguments "${unseen[@]}"
    aspiration study verdicts "${arguments[@]}" --quick --out "$out/verdicts-unseen" "${into[@]}"
  fi
  ((!${#marked[@]})) || aspiration study timing "${marked[@]#*:}" --out "$out/timing" "${into[@]}"
fi
