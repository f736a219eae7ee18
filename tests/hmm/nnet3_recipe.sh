#!/usr/bin/env bash
# A tiny nnet3 model with i-vectors and a tiny chain model, made and aligned by Kaldi's own programs.
# Run it in a folder with wav.scp and m, a monophone model of the same utterances.
set -euo pipefail
mkdir -p conf exp/nnet3/{extractor,tdnn} exp/chain/tdnn
printf -- '--%s\n' use-energy=false num-mel-bins=24 num-ceps=20 high-freq=-400 >conf/mfcc_hires.conf
echo --use-energy=false >conf/mfcc.conf
compute-mfcc-feats --config=conf/mfcc_hires.conf scp:wav.scp ark:raw
# The monophones' alignments have unsnipped edges, so their first frame goes, and what is left over at the end.
feat-to-len ark:raw ark,t:lengths
gunzip -c m/ali.1.gz | copy-int-vector ark:- ark,t:- |
  awk 'NR == FNR { n[$1] = $2; next } { printf "%s", $1; for (i = 0; i < n[$1]; i++) printf " %s", $(i + 3); print "" }' \
    lengths - >ali
sym2int() { awk 'NR == FNR { id[$1] = $2; next } { for (i = 2; i <= NF; i++) $i = id[$i]; print }' "$1" "$2"; }
sym2int m/lang/words.txt m/data/text >text.int

x=exp/nnet3/extractor
echo --left-context=1 --right-context=1 >$x/splice_opts
tr ' ' '\n' <$x/splice_opts >splice.conf
echo '# the defaults' >$x/online_cmvn.conf
compute-cmvn-stats --binary=false ark:raw $x/global_cmvn.stats
apply-cmvn-online $x/global_cmvn.stats ark:raw ark:- | splice-feats --config=splice.conf ark:- ark:spliced
est-pca --dim=10 --normalize-mean=true --normalize-variance=true ark:spliced $x/final.mat
transform-feats $x/final.mat ark:spliced ark:projected
gmm-global-init-from-feats --num-gauss=8 --num-iters=3 --num-threads=1 ark:projected $x/final.dubm
gmm-global-to-fgmm $x/final.dubm - | ivector-extractor-init --ivector-dim=4 --use-weights=false - 0.ie
gmm-global-get-post --n=4 $x/final.dubm ark:projected ark:post
ivector-extractor-acc-stats --num-threads=1 0.ie ark:projected ark:post ie.acc
ivector-extractor-est --num-threads=1 0.ie ie.acc $x/final.ie
ivector-extract-online2 --num-threads=1 --cmvn-config=$x/online_cmvn.conf --splice-config=splice.conf \
  --lda-matrix=$x/final.mat --global-cmvn-stats=$x/global_cmvn.stats --diag-ubm=$x/final.dubm \
  --ivector-extractor=$x/final.ie ark:m/data/spk2utt ark:raw ark:ivectors
ivectors=(--online-ivectors=ark:ivectors --online-ivector-period=10)

# One hidden layer. Arguments: its input, that input's size, the number of pdfs, and the last component's type.
network() {
  cat <<EOF
input-node name=input dim=20
component name=norm type=BatchNormComponent dim=$2
component-node name=norm component=norm input=$1
component name=hidden type=NaturalGradientAffineComponent input-dim=$2 output-dim=64 max-change=1
component-node name=hidden component=hidden input=norm
component name=relu type=RectifiedLinearComponent dim=64
component-node name=relu component=relu input=hidden
component name=final type=NaturalGradientAffineComponent input-dim=64 output-dim=$3 param-stddev=0 max-change=1.5
component-node name=final component=final input=relu
component name=last type=$4 dim=$3
component-node name=last component=last input=final
output-node name=output input=last
EOF
}
frames='Offset(input, -2), input, Offset(input, 2)'
pdfs() { tree-info "$1" | awk '$1 == "num-pdfs" { print $2 }'; }
align() {
  compile-train-graphs $d/tree $d/final.mdl m/lang/L.fst ark:text.int ark:- |
    nnet3-align-compiled --use-gpu=no --beam=200 --retry-beam=0 "$@" $d/final.mdl ark:- ark:feats ark:- |
    gzip >$d/ali.1.gz
}

d=exp/nnet3/tdnn
cp m/{tree,phones.txt} $d
echo --norm-means=false --norm-vars=false >$d/cmvn_opts
cp raw feats
{ echo input-node name=ivector dim=4; network "Append($frames, ReplaceIndex(ivector, t, 0))" 64 "$(pdfs $d/tree)" LogSoftmaxComponent; } |
  nnet3-init - - | nnet3-copy --learning-rate=0.004 - 0.raw
ali-to-pdf m/final.mdl ark:ali ark:- | ali-to-post ark:- ark:targets
nnet3-get-egs --num-pdfs="$(pdfs $d/tree)" --num-frames=8 --left-context=2 --right-context=2 "${ivectors[@]}" \
  ark:feats ark:targets ark:- | nnet3-shuffle-egs ark:- ark:- | nnet3-merge-egs --minibatch-size=16 ark:- ark:egs
cat egs egs egs egs egs egs | nnet3-train --use-gpu=no 0.raw ark:- 1.raw
post-to-tacc --per-pdf=true m/final.mdl 'ark:ali-to-post ark:ali ark:- |' counts
nnet3-am-init m/final.mdl 1.raw - | nnet3-am-adjust-priors - counts $d/final.mdl
align "${ivectors[@]}" --transition-scale=0.1 --self-loop-scale=0.1 --acoustic-scale=0.1
nnet3-compute --use-gpu=no "${ivectors[@]}" $d/final.mdl ark:feats ark:$d/output.ark

d=exp/chain/tdnn
cp m/phones.txt $d
echo 3 >$d/frame_subsampling_factor
echo --norm-means=true --norm-vars=false >$d/cmvn_opts
compute-cmvn-stats --spk2utt=ark:m/data/spk2utt ark:raw ark:cmvn
apply-cmvn --utt2spk=ark:m/data/utt2spk ark:cmvn ark:raw ark:feats
phones=$(awk '$2 > 0 && $1 !~ /^#/ { print $2 }' m/phones.txt)
cat >topo <<EOF
<Topology> <TopologyEntry> <ForPhones> $phones </ForPhones>
<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State> <State> 1 </State>
</TopologyEntry> </Topology>
EOF
gmm-init-mono topo 20 mono.mdl mono.tree
gunzip -c exp/nnet3/tdnn/ali.1.gz >ali
convert-ali --frame-subsampling-factor=3 m/final.mdl mono.mdl mono.tree ark:ali ark:mono.ali
biphones=(--context-width=2 --central-position=1)
subsample-feats --n=3 ark:feats ark:- | acc-tree-stats "${biphones[@]}" mono.mdl ark:- ark:mono.ali tree.acc
echo "$phones" >sets.int
sed 's/^/shared split /' sets.int >roots.int
cluster-phones "${biphones[@]}" --pdf-class-list=0 tree.acc sets.int questions.int
compile-questions "${biphones[@]}" topo questions.int questions.qst
build-tree "${biphones[@]}" --max-leaves=110 --thresh=10 --cluster-thresh=0 tree.acc roots.int questions.qst topo $d/tree
gmm-init-model $d/tree tree.acc topo biphone.mdl
convert-ali mono.mdl biphone.mdl $d/tree ark:mono.ali ark:biphone.ali
ali-to-phones biphone.mdl ark:biphone.ali ark:- | chain-est-phone-lm --num-extra-lm-states=0 --no-prune-ngram-order=2 ark:- lm.fst
chain-make-den-fst $d/tree biphone.mdl lm.fst den.fst normalization.fst
network "Append($frames)" 60 "$(pdfs $d/tree)" NoOpComponent | nnet3-init - - | nnet3-copy --learning-rate=0.01 - 0.raw
ali-to-phones --write-lengths m/final.mdl ark:ali ark:- |
  chain-get-supervision --frame-subsampling-factor=3 --left-tolerance=2 --right-tolerance=2 $d/tree biphone.mdl ark:- ark:- |
  nnet3-chain-get-egs --frame-subsampling-factor=3 --num-frames=60 --left-context=2 --right-context=2 normalization.fst \
    ark:feats ark:- ark:- | nnet3-chain-shuffle-egs ark:- ark:- | nnet3-chain-merge-egs --minibatch-size=4 ark:- ark:egs
cat egs egs egs egs egs egs | nnet3-chain-train --use-gpu=no --l2-regularize=0.0005 0.raw den.fst ark:- 1.raw
nnet3-am-init biphone.mdl 1.raw $d/final.mdl
align --frame-subsampling-factor=3 --transition-scale=1 --self-loop-scale=1 --acoustic-scale=1
