"use strict";
// What is to be said, and how it is to be marked. It is kept until the tab is closed, so a reload loses nothing.

const OWN_TEXT = "", PASSAGE_LETTERS = 60;

const kept = {
  read: name => JSON.parse(sessionStorage.getItem(name)),
  write: (name, value) => sessionStorage.setItem(name, JSON.stringify(value)),
};

// Fills a menu, and returns `wanted` if it is on offer, or else the first choice.
function offer(select, choices, wanted) {
  select.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  select.value = choices.some(([value]) => value === wanted) ? wanted : choices[0][0];
  return select.value;
}

class Exercise {
  // `onChange` is called after each change by the user, with true if she moved on to another prompt.
  constructor(page, languages, onChange) {
    Object.assign(this, { page, languages });
    // The user's own text has a place of its own, so that no drill overwrites it.
    this.choices = kept.read("choices") ?? { place: 0, ownText: "", strictness: languages[0].strictness, timed: false };
    const change = (changes, movedOn = false) => {
      Object.assign(this.choices, changes);
      this.show();
      onChange(movedOn);
    };
    for (const name of ["lang", "l1", "target", "strictness"]) page[name].onchange = () => change({ [name]: page[name].value });
    page.timed.onchange = () => change({ timed: page.timed.checked });
    page.drill.onchange = () => change({ drill: page.drill.value, place: 0 }, true);
    page.previous.onclick = () => change({ place: this.choices.place - 1 }, true);
    page.next.onclick = () => change({ place: this.choices.place + 1 }, true);
    page.prompt.oninput = () => change({ drill: OWN_TEXT, ownText: page.prompt.value });
    addEventListener("resize", () => this.fitPrompt());
    this.show();
  }

  get language() {
    return this.languages.find(({ code }) => code === this.page.lang.value);
  }

  // The form's fields, as they stand on the page.
  get fields() {
    const { prompt, lang, l1, target, strictness, timed } = this.page;
    return {
      prompt: prompt.value.trim(), lang: lang.value, l1: l1.value, target: target.value,
      strictness: strictness.value, timed: timed.checked,
    };
  }

  show() {
    const { page, choices } = this;
    choices.lang = offer(page.lang, this.languages.map(({ code, name }) => [code, name]), choices.lang);
    const { l1s, targets, code } = this.language;
    const l1Name = name => name === "indian" ? "Another Indian language" : capitalised(name);
    offer(page.l1, [["", "Not listed"], ...l1s.map(name => [name, l1Name(name)])], choices.l1);
    offer(page.target, targets.map(name => [name, capitalised(name)]), choices.target);
    page["l1-choice"].hidden = !l1s.length;
    page["target-choice"].hidden = targets.length < 2;
    page.strictness.value = choices.strictness;
    page.timed.checked = choices.timed;
    page.prompt.lang = code;
    this.showPrompt(this.chooseDrill());
    kept.write("choices", choices);
  }

  chooseDrill() {
    const { page, choices } = this, l1 = page.l1.value;
    const suited = this.language.drills
      .filter(({ l1s }) => !l1 || !l1s.length || l1s.includes(l1))
      .filter(({ target }) => !target || target === page.target.value);
    const title = offer(page.drill, [...suited.map(one => [one.title, one.title]), [OWN_TEXT, "My own text"]], choices.drill);
    if (title !== choices.drill) Object.assign(choices, { drill: title, place: 0 });
    return suited.find(one => one.title === title);
  }

  showPrompt(drill) {
    const { page, choices } = this, count = drill?.prompts.length ?? 1;
    choices.place = (choices.place + count) % count;
    const text = drill ? drill.prompts[choices.place] : choices.ownText;
    if (page.prompt.value !== text) page.prompt.value = text; // setting it would move the caret
    page.place.textContent = count > 1 ? `(${choices.place + 1} of ${count})` : "";
    page.previous.hidden = page.next.hidden = count < 2;
    this.fitPrompt();
  }

  fitPrompt() {
    const { prompt } = this.page;
    prompt.classList.toggle("passage-length", prompt.value.length > PASSAGE_LETTERS);
    prompt.style.height = "auto";
    prompt.style.height = `${prompt.scrollHeight + 2}px`;
  }

  // While a recording is made or scored, the prompt stays readable but nothing can change.
  hold(held) {
    const controls = "#exercise select, #previous, #next, #model button, #marking";
    for (const control of document.querySelectorAll(controls)) control.disabled = held;
    this.page.prompt.readOnly = held;
  }
}
