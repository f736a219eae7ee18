#!/usr/bin/env bash
# A small stock recipe, run with Kaldi's own scripts in a folder that holds data/train and data/dict.
set -euo pipefail
ln -s "$KALDI_EGS/steps" "$KALDI_EGS/utils" .
echo 'export PATH=$PWD/utils:$PATH LC_ALL=C' >path.sh
. ./path.sh
mkdir conf
printf '%s\n' '--use-energy=false  # as in most recipes' '--sample-frequency=8000' >conf/mfcc.conf

utils/utt2spk_to_spk2utt.pl data/train/utt2spk >data/train/spk2utt
utils/prepare_lang.sh data/dict '<unk>' data/tmp data/lang
steps/make_mfcc.sh --nj 1 data/train
steps/compute_cmvn_stats.sh data/train
steps/train_mono.sh --nj 1 --num-iters 16 --max-iter-inc 12 --totgauss 400 data/train data/lang exp/mono
short=(--num-iters 5 --realign-iters 3)
steps/train_deltas.sh "${short[@]}" --cmvn-opts --norm-vars=true 250 500 data/train data/lang exp/mono exp/deltas
steps/train_lda_mllt.sh "${short[@]}" --mllt-iters 2 --splice-opts '--left-context=3 --right-context=3' \
  250 500 data/train data/lang exp/deltas exp/lda_mllt
steps/train_sat.sh "${short[@]}" --fmllr-iters 2 250 500 data/train data/lang exp/lda_mllt exp/sat
steps/align_fmllr.sh --nj 2 data/train data/lang exp/sat exp/sat_ali
