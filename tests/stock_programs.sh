#!/usr/bin/env bash
# The folders that stock_recipe.sh leaves, made by Kaldi's programs alone, for machines without steps/ and utils/.
# As there: phones marked by their place in the word, five-state silences, CMVN and fMLLR by speaker.
set -euo pipefail
data=data/train lang=data/lang
mkdir -p conf $lang exp/{mono,deltas,lda_mllt,sat,sat_ali}
printf '%s\n' '--use-energy=false  # as in most recipes' '--sample-frequency=8000' >conf/mfcc.conf

numbered() { awk '{ print $1, NR - 1 }'; }
as_numbers() { awk -v from="$2" 'NR == FNR { id[$1] = $2; next } { for (i = from; i <= NF; i++) $i = id[$i]; print }' "$1" -; }

# A line for each phone, with its forms.
awk '{ print $1, $1 "_B", $1 "_E", $1 "_I", $1 "_S" }' data/dict/silence_phones.txt >$lang/silences
awk '{ print $1 "_B", $1 "_E", $1 "_I", $1 "_S" }' data/dict/nonsilence_phones.txt >$lang/sounds
{ echo '<eps>'; cat $lang/{silences,sounds} | tr ' ' '\n'; echo '#0'; echo '#1'; } | numbered >$lang/phones.txt
{ echo '<eps>'; cut -d' ' -f1 data/dict/lexicon.txt | sort -u; } | numbered >$lang/words.txt
cat $lang/{silences,sounds} | as_numbers $lang/phones.txt 1 >$lang/sets.int
sed 's/^/shared split /' $lang/sets.int >$lang/roots.int
silences=$(as_numbers $lang/phones.txt 1 <$lang/silences | xargs)
sounds=$(as_numbers $lang/phones.txt 1 <$lang/sounds | xargs)

state() {  # NUMBER NEXT...: equally likely
  echo -n "<State> $1 <PdfClass> $1"
  for next in "${@:2}"; do echo -n " <Transition> $next $(awk -v n=$# 'BEGIN { print 1 / (n - 1) }')"; done
  echo " </State>"
}
{
  echo "<Topology> <TopologyEntry> <ForPhones> $sounds </ForPhones>"
  state 0 0 1; state 1 1 2; state 2 2 3
  echo "<State> 3 </State> </TopologyEntry> <TopologyEntry> <ForPhones> $silences </ForPhones>"
  state 0 0 1 2 3; state 1 1 2 3 4; state 2 1 2 3 4; state 3 1 2 3 4; state 4 4 5
  echo "<State> 5 </State> </TopologyEntry> </Topology>"
} >$lang/topo

# State 1 lies between words, and state 2 before a pause.
awk 'BEGIN { print "0 1 <eps> <eps> 0.69\n0 2 <eps> <eps> 0.69\n2 1 SIL <eps>\n1"; newest = 2 }
  { from = 1; word = $1
    for (i = 2; i < NF; i++) { print from, ++newest, $i (i == 2 ? "_B" : "_I"), word; from = newest; word = "<eps>" }
    for (to = 1; to <= 2; to++) print from, to, $NF (NF == 2 ? "_S" : "_E"), word, 0.69 }' data/dict/lexicon.txt |
  fstcompile --isymbols=$lang/phones.txt --osymbols=$lang/words.txt | fstarcsort --sort_type=olabel >$lang/L.fst

as_numbers $lang/words.txt 2 <$data/text >$data/text.int
awk '{ own[$2] = own[$2] " " $1 } END { for (s in own) print s own[s] }' $data/utt2spk | sort >$data/spk2utt
compute-mfcc-feats --config=conf/mfcc.conf scp:$data/wav.scp ark:mfcc
compute-cmvn-stats --spk2utt=ark:$data/spk2utt ark:mfcc ark:cmvn
by_speaker=--utt2spk=ark:$data/utt2spk

# These work on the model in $dir, the features in the file `feats` and the alignments in `ali`.
normalised() { apply-cmvn $(<$dir/cmvn_opts) $by_speaker ark:cmvn ark:mfcc ark:-; }
graphs() { compile-train-graphs $dir/tree $dir/final.mdl $lang/L.fst ark:$data/text.int ark:graphs; }
align() {
  gmm-align-compiled --transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=100 \
    $dir/final.mdl ark:graphs ark:feats ark:ali
}
estimate() {  # GAUSSIANS
  gmm-acc-stats-ali $dir/final.mdl ark:feats ark:ali stats
  gmm-est --min-gaussian-occupancy=3 --mix-up="$1" $dir/final.mdl stats $dir/final.mdl
}
finish() {
  align
  gzip <ali >$dir/ali.1.gz
  echo 1 >$dir/num_jobs
  cp $lang/phones.txt $dir
}
triphones() {  # the earlier model's FOLDER
  acc-tree-stats --ci-phones="${silences// /:}" "$1/final.mdl" ark:feats ark:ali stats
  cluster-phones stats $lang/sets.int questions
  compile-questions $lang/topo questions questions.qst
  build-tree --max-leaves=250 stats $lang/roots.int questions.qst $lang/topo $dir/tree
  gmm-init-model $dir/tree stats $lang/topo $dir/final.mdl
  convert-ali "$1/final.mdl" $dir/final.mdl $dir/tree "ark:gunzip -c $1/ali.1.gz |" ark:ali
  graphs
  for gaussians in 350 500 500; do estimate $gaussians; done
}

dir=exp/mono
echo >$dir/cmvn_opts
normalised | add-deltas ark:- ark:feats
gmm-init-mono --shared-phones=$lang/sets.int --train-feats=ark:feats $lang/topo 39 $dir/final.mdl $dir/tree
graphs
align-equal-compiled ark:graphs ark:feats ark:ali
for gaussians in $(seq 160 20 400); do estimate "$gaussians" && align; done
finish

dir=exp/deltas
echo --norm-vars=true >$dir/cmvn_opts
normalised | add-deltas ark:- ark:feats
triphones exp/mono
finish

dir=exp/lda_mllt
echo >$dir/cmvn_opts
echo --left-context=3 --right-context=3 >$dir/splice_opts
normalised | splice-feats $(<$dir/splice_opts) ark:- ark:spliced
ali-to-post ark:ali ark:- | acc-lda exp/deltas/final.mdl ark:spliced ark:- stats
est-lda --dim=40 $dir/0.mat stats
transform-feats $dir/0.mat ark:spliced ark:feats
triphones exp/deltas
ali-to-post ark:ali ark:- | gmm-acc-mllt $dir/final.mdl ark:feats ark:- stats
est-mllt mllt stats
gmm-transform-means mllt $dir/final.mdl $dir/final.mdl
compose-transforms mllt $dir/0.mat $dir/2.mat
ln -s 2.mat $dir/final.mat
transform-feats $dir/final.mat ark:spliced ark:feats
estimate 500
finish

dir=exp/sat
cp exp/lda_mllt/{cmvn_opts,splice_opts,final.mat} $dir
mv feats unadapted
ali-to-post ark:ali ark:- |
  gmm-est-fmllr --spk2utt=ark:$data/spk2utt exp/lda_mllt/final.mdl ark:unadapted ark:- ark:$dir/trans.1
transform-feats $by_speaker ark:$dir/trans.1 ark:unadapted ark:feats
triphones exp/lda_mllt
finish
ali-to-post ark:ali ark:- | gmm-acc-stats-twofeats $dir/final.mdl ark:feats ark:unadapted ark:- stats
gmm-est --remove-low-count-gaussians=false $dir/final.mdl stats $dir/final.alimdl

# Alignments in two jobs' archives.
cp $dir/{cmvn_opts,splice_opts,final.mat,final.mdl,final.alimdl,tree,phones.txt} exp/sat_ali
copy-int-vector ark:ali ark,t:ali.txt
head -n 8 ali.txt | copy-int-vector ark:- ark:- | gzip >exp/sat_ali/ali.1.gz
tail -n +9 ali.txt | copy-int-vector ark:- ark:- | gzip >exp/sat_ali/ali.2.gz
echo 2 >exp/sat_ali/num_jobs
