"use strict";
// One reading, on the practice page and in the class report: what to fix first, then every word, then the scores.

const MARKS = { right: "✓", doubtful: "?", wrong: "✗" };
const CORRECTIONS_FIRST = 3, EXAMPLES_SHOWN = 4;
const LEAST_WORDS_FOR_PACE = 8; // a drill of two words has no reading speed

const graphemes = new Intl.Segmenter();
const outcome = word => word.start === null ? "unheard" : word.verdict;

// A word with the letters of some of its sounds marked. A vowel sign cannot be drawn apart from its consonant.
function markedWord(word, spelt, positions, lang) {
  const spans = positions.map(position => spelt.sounds[position]?.span).filter(Boolean);
  let start = 0;
  const pieces = [...graphemes.segment(word.text)].map(({ segment }) => {
    const end = start + [...segment].length, marked = spans.some(([from, to]) => from < end && to > start);
    start = end;
    return marked ? html("mark", {}, segment) : segment;
  });
  return html("span", { class: "text", lang }, pieces);
}

class ReadingView {
  // `reading` and `legend` come from aspiration/report/reading.py. `onWord` is told which word the user opens.
  constructor(reading, legend, onWord = () => {}) {
    Object.assign(this, { reading, legend, onWord, record: reading.record, sound: new Sound(reading.sound) });
    this.wordPanel = html("section", { class: "word-panel", tabindex: -1, hidden: "" });
    this.element = html("div", { class: "reading" }, reading.reads_prompt ? this.parts() : this.refusal());
  }

  refusal() {
    return [html("p", { class: "message reason" }, this.record.reason), html("p", {}, this.playButton())];
  }

  parts() {
    return [
      this.headline(),
      this.record.reason && html("p", { class: "message reason" }, this.record.reason),
      this.corrections(),
      this.passage(),
      this.wordPanel,
      disclosure("all-scores", "All the scores", () => this.scores()),
      note(this.legend.trust),
    ];
  }

  playButton() {
    return listenButton("Listen", () => this.sound.play());
  }

  playWord({ start, end }) {
    return start !== null && this.sound.play(start - WORD_MARGIN_S / 2, end + WORD_MARGIN_S / 2);
  }

  headline() {
    const { scores, reading } = this.record, count = this.reading.corrections.length;
    let summary = count ? `${counted(count, "thing")} to work on` : "No sound was marked wrong";
    if (count > CORRECTIONS_FIRST) summary = `${CORRECTIONS_FIRST} things to work on first`;
    const unsure = this.record.words.filter(word => word.verdict === "doubtful").length;
    const doubt = !count && unsure > 0 && html("span", {}, `${counted(unsure, "word")} could not be judged for sure.`);
    const pace = reading.words_attempted >= LEAST_WORDS_FOR_PACE && html("span", { class: "pace" },
      `${reading.words_correct} of ${reading.words_attempted} words read correctly, ${Math.round(reading.wcpm)} a minute`);
    return html("div", { class: "headline" },
      html("p", { class: "overall" }, html("b", {}, `${scores.overall}`), " of 100"),
      html("p", { class: "outcome" },
        html("b", {}, summary), doubt, pace),
      this.playButton());
  }

  corrections() {
    const { corrections } = this.reading, cards = corrections.map(correction => this.correction(correction));
    if (!cards.length) return null;
    const list = html("ol", { class: "corrections" }, cards.slice(0, CORRECTIONS_FIRST));
    const showAll = button(() => {
      list.append(...cards.slice(CORRECTIONS_FIRST));
      cards[CORRECTIONS_FIRST].querySelector("button").focus();
      showAll.remove();
    }, `Show all ${cards.length}`);
    return [list, cards.length > CORRECTIONS_FIRST && showAll];
  }

  correction({ finding, roman, advice, places }) {
    const indices = [...new Set(places.map(([index]) => index))];
    const byText = groupBy(indices, index => this.record.words[index].text.toLowerCase());
    const examples = [...byText.values()].slice(0, EXAMPLES_SHOWN).map(([index]) => {
      const positions = places.filter(place => place[0] === index).map(([, position]) => position);
      return button(() => this.chooseWord(index), this.word(index, positions));
    });
    const others = byText.size - examples.length;
    return html("li", { class: "correction" },
      html("p", { class: "finding" }, html("b", {}, finding), " ",
        html("span", { class: "note" }, [roman, places.length > 1 && `${places.length} times`].filter(Boolean).join(", "))),
      advice && html("p", { class: "advice" }, advice),
      oneTabStop(html("p", { class: "examples" }, examples, others > 0 && html("span", { class: "note" }, `and ${others} more`))));
  }

  word(index, positions) {
    const spelt = this.reading.spelling[index];
    return [
      markedWord(this.record.words[index], spelt, positions, this.record.lang),
      spelt.roman && html("span", { class: "roman" }, spelt.roman),
    ];
  }

  // The corrections that concern a word, each with the positions of its sounds there.
  correctionsOf(index) {
    return this.reading.corrections
      .map(one => ({ ...one, positions: one.places.filter(place => place[0] === index).map(([, position]) => position) }))
      .filter(({ positions }) => positions.length);
  }

  passage() {
    const { words, inserted_words: extras } = this.record;
    this.wordButtons = words.map((word, index) => {
      const positions = this.correctionsOf(index).flatMap(one => one.positions), kind = outcome(word);
      const attributes = { type: "button", class: `word ${kind}`, "aria-pressed": false, onclick: () => this.chooseWord(index) };
      return html("button", attributes, this.word(index, positions), html("span", { class: "unseen" }, ` (${kind})`));
    });
    const inOrder = [...this.wordButtons];
    for (const extra of extras) {
      const next = words.findIndex(word => word.start !== null && word.start >= extra.start);
      const label = extra.text ? `+ ${extra.text}` : "+ other speech";
      const element = html("button", { type: "button", class: "extra", onclick: () => this.playWord(extra) }, label);
      inOrder.splice(next < 0 ? inOrder.length : inOrder.indexOf(this.wordButtons[next]), 0, element);
    }
    const kinds = new Set(words.map(outcome));
    const keys = { wrong: "Underlined: wrong", doubtful: "Dotted: not sure, so no error", unheard: "Struck out: not heard" };
    return [
      html("h3", {}, "Word by word"),
      oneTabStop(html("div", { class: "passage", role: "toolbar", "aria-label": "The words; the arrow keys move among them" }, inOrder)),
      html("p", { class: "note keys" }, html("span", {}, "Choose a word to hear it and see its sounds."),
        Object.keys(keys).filter(kind => kinds.has(kind))
          .map(kind => html("span", { class: kind }, html("span", { class: "text" }, keys[kind]))),
        extras.length > 0 && html("span", {}, "+ Said, but not in the text")),
    ];
  }

  chooseWord(index) {
    this.showWord(index);
    this.element.querySelector(".keys").after(this.wordPanel);
    this.playWord(this.record.words[index]);
    this.wordPanel.scrollIntoView({ block: "nearest" });
    this.onWord(index);
  }

  // For a word that was searched for: it comes before the reading's other findings.
  leadWithWord(index) {
    this.showWord(index);
    this.element.prepend(this.wordPanel);
  }

  showWord(index) {
    const word = this.record.words[index], corrections = this.correctionsOf(index);
    const said = word.start !== null && word.error !== "substitution";
    const wasOpen = this.wordPanel.querySelector(".measurements")?.open;
    const measured = said && disclosure("measurements", "Measurements", () => measurements(index, this.reading, this.sound, this.legend));
    this.wordButtons.forEach((one, at) => one.setAttribute("aria-pressed", at === index));
    replace(this.wordPanel,
      html("div", { class: "word-title" },
        html("h3", {}, this.word(index, corrections.flatMap(one => one.positions))),
        word.start !== null && listenButton("Hear the word", () => this.playWord(word))),
      word.start === null && !corrections.length && html("p", {}, "This word was not reached."),
      corrections.map(({ finding, advice }) => html("p", { class: "finding" }, html("b", {}, `${finding}.`), " ", advice)),
      said && word.verdict === "doubtful" &&
        html("p", {}, "A sound marked ? may be right or wrong: the recording does not settle it. It is not counted as an error."),
      said && word.stress && word.stress.heard !== word.stress.expected &&
        html("p", {}, `The stress seemed to fall on syllable ${word.stress.heard + 1}. It belongs on syllable ${word.stress.expected + 1}.`),
      said && this.sounds(word, this.reading.spelling[index]),
      measured);
    if (measured && wasOpen) measured.open = true;
    this.wordPanel.hidden = false;
  }

  sounds(word, spelt) {
    const chips = word.phones.map((phone, position) => html("li", { class: `sound ${phone.verdict}` },
      html("span", { class: "letters", lang: this.record.lang }, spelt.sounds[position].letters),
      html("span", { class: "ipa" }, `/${phone.phone}/`),
      html("span", { class: "score" }, `${MARKS[phone.verdict]} ${phone.score}`)));
    return [
      html("ul", { class: "sounds" }, chips),
      note("Each sound's letter, its phonetic symbol (IPA) and its score of 100: ✓ right, ? not sure, ✗ wrong."),
    ];
  }

  scores() {
    const row = (name, value, meaning) =>
      html("div", {}, html("dt", {}, name), html("dd", { class: "value" }, `${value}`), html("dd", { class: "note" }, meaning));
    const { scores, reading } = this.record, { score_terms: terms, miscue_terms: miscues } = this.legend;
    const made = Object.keys(miscues).filter(kind => reading.miscues[kind]);
    return html("dl", { class: "scores" },
      Object.keys(terms).map(name => row(capitalised(name), scores[name], terms[name])),
      made.map(kind => row(capitalised(miscues[kind]), reading.miscues[kind], "A slip in reading, not in pronunciation.")));
  }
}

// Plays, and while it plays, stops.
function listenButton(label, play) {
  const element = button(async () => {
    if (element.classList.contains("playing")) return Sound.stop();
    const source = await play();
    if (!source) return;
    element.classList.add("playing");
    source.addEventListener("ended", () => element.classList.remove("playing"));
  }, label);
  element.className = "listen";
  return element;
}
