"use strict";
// The class report's recordings: reading them from the page, and finding words and sounds among them.

// From `_summary` in aspiration/report/class_report.py.
function readRecordings() {
  const recordings = [...document.querySelectorAll("[data-recording]")]
    .map(element => ({ element, ...JSON.parse(element.dataset.recording) }));
  for (const recording of recordings) recording.folded = recording.words.map(folded);
  // Those that have no score come last.
  return recordings.sort((a, b) => (a.overall ?? Infinity) - (b.overall ?? Infinity) || 0);
}

async function unpack({ element, sound }) {
  const [packed, blocks] = element.textContent.split("\n");
  const inflated = new Blob([fromBase64(packed)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return { ...await new Response(inflated).json(), sound: { ...sound, blocks } };
}

// One form for a word however it is typed: its case, joiners, apostrophes and the punctuation around it.
function folded(word) {
  return word.normalize().toLowerCase().replace(/\p{Cf}/gu, "").replace(/[’ʼ]/g, "'").replace(/^\p{P}+|\p{P}+$/gu, "");
}

// The indices of a recording's words that lie in the phrase. Whole words only: ने is not in चुने.
function indicesOf(phrase, words) {
  const starts = [...words.keys()].filter(start => phrase.every((word, offset) => words[start + offset] === word));
  return starts.flatMap(start => phrase.map((_, offset) => start + offset));
}

// The recordings that pass the filters, each with `at`, the first word that does.
function search(recordings, { pupil, sound, word = "" }) {
  const hers = recordings.filter(({ speaker }) => !pupil || speaker === pupil);
  const phrase = word.split(/\s+/).map(folded).filter(Boolean);
  const isText = phrase.length > 0 && recordings.some(recording => indicesOf(phrase, recording.folded).length);
  const named = ({ id }) => isText || id.normalize().toLowerCase().includes(word.trim().normalize().toLowerCase());
  return hers.filter(named).flatMap(recording => {
    let indices = isText ? indicesOf(phrase, recording.folded) : null;
    if (sound) {
      const wrong = recording.errors.filter(error => error.phone === sound || error.key === sound).map(error => error.word);
      indices = wrong.filter(index => indices?.includes(index) ?? true);
    }
    return indices?.length === 0 ? [] : [{ recording, at: indices?.[0] }];
  });
}

// A group of options for each sound that was ever wrong: any error in it, then each confusion, the commonest first.
function soundOptions(recordings) {
  const byCount = groups => [...groups.values()].sort((a, b) => b.length - a.length);
  const errors = recordings.flatMap(recording => recording.errors);
  return byCount(groupBy(errors, error => error.phone)).map(ofPhone => {
    const [{ name, phone }] = ofPhone, confusions = byCount(groupBy(ofPhone, error => error.key));
    return html("optgroup", { label: `${name}  /${phone}/` },
      new Option(`${name}: any error`, phone),
      confusions.map(same => new Option(same[0].finding, same[0].key)));
  });
}

// The words that were marked, or why the recording does not count.
function markedWords({ overall, reason, marked, words }) {
  if (overall === null) return reason;
  return [...new Set(marked.map(index => words[index]))].join(", ");
}
