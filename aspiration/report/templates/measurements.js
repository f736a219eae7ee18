"use strict";
// The measurements behind one word's verdict, each with what it means.

const WORD_MARGIN_S = 0.06, PITCH_REACH_S = 2.5;
const BREATH = { unaspirated: "no breath", aspirated: "with breath" };
const CUES = {
  lag_vot_ms: {
    title: "Delay before the vowel", unit: "ms",
    meaning: "The time from the mouth's opening to the vowel (voice onset time, VOT). A puff of air makes it longer.",
  },
  h1_h2_db: {
    title: "Breathiness of the vowel", unit: "dB",
    meaning: "How much the voice's lowest tone outweighs the next (H1-H2). A breathy vowel makes it larger.",
  },
};

const wantedSide = ({ expected }) => ({ true: BREATH.aspirated, false: BREATH.unaspirated })[expected];

// One cue often fits both kinds of sound, and a chart that did not say so would seem to contradict the verdict.
function whatCueShows(value, sides) {
  const fits = Object.keys(sides).filter(side => sides[side][0] <= value && value <= sides[side][4]);
  if (fits.length === 1) return `Taken alone, this value fits natives' sounds ${fits[0].replace("no ", "with no ")}.`;
  return `This value fits ${fits.length ? "both kinds" : "neither kind"} of sound, so alone it settles nothing.`;
}

function cueFigure(name, aspiration, natives) {
  if (!natives || aspiration[name] == null) return null;
  const { title, unit, meaning } = CUES[name], value = aspiration[name];
  const sides = Object.fromEntries(Object.entries(natives).map(([side, cues]) => [BREATH[side], cues[name]]));
  return html("figure", { class: "natives" },
    html("figcaption", {}, html("b", {}, title)),
    nativesChart(title, unit, value, sides, wantedSide(aspiration)),
    note(html("b", {}, whatCueShows(value, sides)), " ", meaning));
}

function breathSection({ aspiration }, spelt, legend) {
  if (aspiration?.vowel_onset == null) return null;
  const wanted = wantedSide(aspiration);
  const cues = Object.keys(CUES).map(name => cueFigure(name, aspiration, legend.natives[aspiration.class]));
  return html("section", { class: "plosive" },
    html("h4", {}, `The breath after ${spelt.letters}`),
    html("figure", {},
      leaningChart(BREATH.unaspirated, BREATH.aspirated, aspiration.probability, wanted),
      note("The mark shows how it sounded, from many cues together.", !wanted && " Either way is right here.")),
    html("div", { class: "grid" }, cues),
    cues.some(Boolean) && note("A box holds the middle half of native speakers' values, and its line nine in ten of them."));
}

function articulatorSection(word, tracks, span, legend) {
  const charts = Object.entries(tracks.articulators).map(([stream, track]) =>
    articulatorChart(stream, legend.streams[stream], track, word, span, word.phones.some(p => p.articulator === stream)));
  return [
    note("Where each part of the mouth should be through the word, and a rough estimate from the sound of where it was. ",
      "The velum is the soft palate, which lets air into the nose."),
    html("p", {}, key("expected", "expected"), key("heard", "estimated")),
    html("div", { class: "grid" }, charts),
  ];
}

function measurements(index, { record, spelling, tracks }, sound, legend) {
  const word = record.words[index], span = [word.start - WORD_MARGIN_S, word.end + WORD_MARGIN_S];
  const around = [Math.max(sound.start, word.start - PITCH_REACH_S), Math.min(sound.end, word.end + PITCH_REACH_S)];
  return [
    word.phones.map((phone, position) => breathSection(phone, spelling[index].sounds[position], legend)),
    html("div", { class: "grid" }, spectrogramChart(sound, word, span), pitchChart(tracks, record.words, word, around)),
    disclosure("articulators", "Lips, tongue and voice over time", () => articulatorSection(word, tracks, span, legend)),
  ];
}
