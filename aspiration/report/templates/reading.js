"use strict";
// One reading: its scores, its words and sounds, and a close look at the chosen word.

const MARKS = { good: "✓", fair: "~", poor: "✗" };
const MEASURES = { lag_vot_ms: ["Burst to vowel", "ms"], h1_h2_db: ["Breathiness, H1-H2", "dB"] };
const WORD_MARGIN_S = 0.06, PITCH_REACH_S = 2.5;

const grade = (score, legend) => score >= legend.good ? "good" : score >= legend.fair ? "fair" : "poor";
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const ipa = phone => html("span", { class: "ipa" }, `/${phone}/`);
const change = difference => difference ? `${difference > 0 ? "▲ up" : "▼ down"} ${Math.abs(difference)}` : "no change";

function scoreTiles(record, legend, previous) {
  return html("dl", { class: "scores" }, Object.entries(record.scores).map(([name, score]) =>
    html("div", { class: name === "overall" ? grade(score, legend) : "" },
      html("dt", {}, name), html("dd", {}, `${score}`),
      previous && html("dd", { class: "change" }, change(score - previous.scores[name])))));
}

function errorCounts(record) {
  const said = record.words.filter(word => word.start !== null), phones = said.flatMap(word => word.phones);
  const omitted = record.words.length - said.length, extra = record.inserted_words.length;
  return [
    counted(phones.filter(phone => phone.heard !== null && phone.heard !== phone.phone).length, "substitution"),
    counted(phones.filter(phone => phone.heard === null).length, "deletion"),
    counted(said.flatMap(word => word.inserted).length, "insertion"),
    omitted && `${counted(omitted, "word")} not heard`,
    extra && counted(extra, "extra word"),
  ].filter(Boolean).join(", ");
}

// The expected phones in order, with each added one before the first that starts after it.
function soundsInOrder(word) {
  const sounds = [...word.phones];
  for (const added of word.inserted) {
    const next = sounds.findIndex(sound => sound.start > added.start);
    sounds.splice(next < 0 ? sounds.length : next, 0, added);
  }
  return sounds;
}

function soundChip(sound, legend) {
  if (!("heard" in sound)) return html("span", { class: "sound poor" }, `+${sound.phone}`, html("small", {}, "added"));
  const level = sound.heard === sound.phone ? grade(sound.score, legend) : "poor";
  const heard = sound.heard === sound.phone ? "" : ` → ${sound.heard ?? "∅"}`;
  return html("span", { class: `sound ${level}` }, sound.phone + heard, html("small", {}, `${MARKS[level]} ${sound.score}`));
}

function findings(word, legend) {
  const item = (level, advice, ...finding) =>
    html("li", { class: level }, `${MARKS[level]} `, finding, advice && html("strong", {}, ` ${advice}`));
  const items = soundsInOrder(word).map(sound => {
    const { phone, heard, advice, aspiration } = sound;
    if (heard === undefined) return item("poor", advice, ipa(phone), " was added.");
    if (heard === null) return item("poor", advice, ipa(phone), " was left out.");
    if (heard !== phone) return item("poor", advice, ipa(phone), " was heard as ", ipa(heard), ".");
    const level = grade(sound.score, legend);
    if (aspiration?.verdict === "unsure" && aspiration.vowel_onset !== null) {
      return item("fair", advice, ipa(phone), " was between aspirated and unaspirated.");
    }
    return level !== "good" && item(level, advice, ipa(phone), " was not clear.");
  }).filter(Boolean);
  if (word.stress && word.stress.heard !== word.stress.expected) {
    const { heard, expected } = word.stress;
    items.push(item("poor", `Stress syllable ${expected + 1}.`, `The stress fell on syllable ${heard + 1}.`));
  }
  return html("ul", { class: "findings" }, items.length ? items : item("good", null, "Every sound was heard as expected."));
}

function plosiveMeasures({ phone, aspiration }, legend) {
  if (aspiration?.vowel_onset == null) return null;
  const natives = Object.entries(legend.natives[aspiration.class] ?? {});
  const target = { true: "aspirated", false: "unaspirated" }[aspiration.expected];
  const charts = Object.entries(MEASURES).map(([name, [title, unit]]) => natives.length > 0 && aspiration[name] !== null &&
    nativesChart(title, unit, aspiration[name], Object.fromEntries(natives.map(([side, all]) => [side, all[name]])), target));
  const verdict = aspiration.verdict === "unsure" ? "was in between" : `was ${aspiration.verdict}`;
  const figures = `${Math.round(100 * aspiration.probability)}% likely aspirated, VOT ${Math.round(aspiration.vot_ms)} ms`;
  return html("div", { class: "plosive" },
    html("p", {}, html("b", {}, ipa(phone), ` ${verdict}`), " ", html("span", { class: "note" }, figures)),
    html("div", { class: "grid" }, charts));
}

function wordDetails(word, { record, tracks }, sound, legend, articulatorsOpen) {
  const heading = html("h3", { lang: record.lang }, word.text);
  if (word.start === null) return [heading, html("p", {}, "This word was not heard.")];
  const span = [word.start - WORD_MARGIN_S, word.end + WORD_MARGIN_S];
  const around = [Math.max(sound.start, word.start - PITCH_REACH_S), Math.min(sound.end, word.end + PITCH_REACH_S)];
  const plosives = word.phones.map(phone => plosiveMeasures(phone, legend)).filter(Boolean);
  const articulators = Object.entries(tracks.articulators).map(([stream, track]) =>
    articulatorChart(stream, legend.streams[stream], track, word, span, word.phones.some(p => p.articulator === stream)));
  return [
    heading,
    findings(word, legend),
    html("div", { class: "columns" },
      html("div", {}, spectrogramChart(sound, word, span), pitchChart(tracks, record.words, word, around)),
      plosives.length > 0 && html("div", {}, plosives,
        html("p", { class: "note" }, "Boxes hold the middle half of native speakers' values, and lines the middle 90%."))),
    html("details", articulatorsOpen ? { open: "" } : {},
      html("summary", {}, "Lips, tongue and voice over time"),
      html("p", {}, key("expected", "expected"), key("heard", "heard")),
      html("div", { class: "grid" }, articulators)),
  ];
}

// `reading` holds a record, its tracks and its sound; `legend` is from aspiration/report/reading.py.
// `previous` is an earlier record of the same prompt. `prefer` picks the word to show first; by default, the weakest.
function readingView(reading, legend, { previous, prefer = () => false, articulatorsOpen = false } = {}) {
  const { record } = reading, sound = new Sound(reading.sound), details = html("div", { class: "word-details" });
  const buttons = record.words.map((word, index) =>
    html("button", { type: "button", class: "word", "aria-pressed": false, onclick: () => choose(index, true) },
      html("span", { class: "text", lang: record.lang }, word.text), " ",
      html("span", { class: "note" }, word.start === null ? "not heard" : `${word.score}`),
      html("span", { class: "sounds" }, soundsInOrder(word).map(phone => soundChip(phone, legend)))));
  const words = html("div", { class: "words" }, buttons);

  function choose(index, aloud) {
    const word = record.words[index], open = details.querySelector("details")?.open ?? articulatorsOpen;
    words.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    buttons[index].setAttribute("aria-pressed", true);
    details.replaceChildren(...wordDetails(word, reading, sound, legend, open));
    if (aloud && word.start !== null) sound.play(word.start - WORD_MARGIN_S / 2, word.end + WORD_MARGIN_S / 2);
  }

  const weakness = word => (word.start === null ? 1000 : word.score) - 2000 * prefer(word);
  choose(record.words.reduce((best, word, i) => weakness(word) < weakness(record.words[best]) ? i : best, 0), false);
  requestAnimationFrame(() => { words.scrollTop = words.querySelector("[aria-pressed=true]").offsetTop - 100; });
  return html("div", { class: "reading" },
    scoreTiles(record, legend, previous),
    record.reason && html("p", { class: "poor reason" }, record.reason),
    html("p", { class: "toolbar" },
      html("button", { type: "button", onclick: () => sound.play() }, "Play all"),
      html("button", { type: "button", onclick: Sound.stop }, "Stop playing"),
      html("span", { class: "note" }, `${errorCounts(record)}. Choose a word to hear it.`)),
    words, details);
}
