"use strict";
// The class report's views. The address holds the view, so that Back, reload and a bookmark return to it.

const ROWS_FIRST = 20, SAVE_MS = 150;
const FILTERS = ["pupil", "sound", "word"];

const viewInAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const addressOf = view => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value !== "" && value != null))}`;
const focusable = () => [...document.querySelectorAll("a, button, select, input, summary")];

function moveTo(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}

class ClassReport {
  constructor() {
    this.page = elementsById();
    this.legend = JSON.parse(this.page.legend.textContent);
    this.recordings = readRecordings();
    this.sections = new Map([...document.querySelectorAll(".pupil")].map(section => [section.dataset.pupil, section]));
    this.page.sound.append(...soundOptions(this.recordings));
    this.fillPrintedRecordings();
    this.listen();
    this.restore();
  }

  listen() {
    const { page } = this, filters = () => Object.fromEntries(FILTERS.map(name => [name, page[name].value]));
    // A filter changes what lies above it, so the page is moved to keep the filter where it was.
    const refilter = async (control, replacing) => {
      const before = control.getBoundingClientRect().top;
      await this.go(filters(), replacing);
      scrollBy(0, control.getBoundingClientRect().top - before);
    };
    page.pupil.onchange = () => refilter(page.pupil);
    page.sound.onchange = () => refilter(page.sound);
    page.word.oninput = () => refilter(page.word, "word" in viewInAddress());
    page.all.onclick = async () => {
      const shown = page.recordings.children.length;
      await this.go({ ...viewInAddress(), all: 1 }, true);
      page.recordings.children[shown].firstChild.focus();
    };
    page.kind?.addEventListener("change", () => this.go({ ...viewInAddress(), kind: page.kind.value }, true));
    document.addEventListener("click", event => this.follow(event));

    history.scrollRestoration = "manual";
    addEventListener("popstate", () => this.restore());
    for (const name of ["scroll", "focusin"]) {
      addEventListener(name, () => {
        clearTimeout(this.saveTimer);
        this.saveTimer = setTimeout(() => this.savePlace(), SAVE_MS);
      });
    }
    addEventListener("beforeunload", () => this.savePlace());
  }

  async follow(event) {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { jump } = link.dataset, start = () => document.querySelector("#class:not(.elsewhere), .pupil:not(.elsewhere)");
    if (jump) return moveTo(this.page[jump] ?? start());
    const view = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
    link.focus({ preventScroll: true });
    await this.go(view);
    moveTo(view.sound || link === this.page.unfiltered ? this.page["recordings-heading"] : start());
  }

  savePlace() {
    clearTimeout(this.saveTimer);
    history.replaceState({ scroll: scrollY, focus: focusable().indexOf(document.activeElement) }, "");
  }

  async restore() {
    clearTimeout(this.saveTimer);
    const place = history.state, address = location.hash;
    await this.show(viewInAddress());
    if (location.hash !== address) return; // she has gone further back meanwhile
    focusable()[place?.focus]?.focus({ preventScroll: true });
    scrollTo(0, place?.scroll ?? 0);
  }

  go(view, replacing = false) {
    this.savePlace();
    history[replacing ? "replaceState" : "pushState"](history.state, "", addressOf(view));
    return this.show(view);
  }

  async show(view) {
    const { page } = this, section = this.sections.get(view.pupil);
    Sound.stop();
    page.class.classList.toggle("elsewhere", Boolean(section));
    for (const one of this.sections.values()) one.classList.toggle("elsewhere", one !== section);
    for (const name of FILTERS) page[name].value = view[name] ?? "";
    if (page.kind) page.kind.value = view.kind ?? "";
    for (const body of document.querySelectorAll("[data-kind]")) body.hidden = body.dataset.kind !== (view.kind ?? "");

    const found = search(this.recordings, view), filtered = FILTERS.some(name => view[name]);
    // A filter opens its first example, unless the user has opened or closed one since.
    const openIndex = view.recording ? found.findIndex(({ recording }) => recording.id === view.recording) : -1;
    const opened = found[filtered && !view.recording && !view.closed ? 0 : openIndex];
    const listed = view.all ? found : found.slice(0, Math.max(ROWS_FIRST, openIndex + 1));
    const items = listed.map(one => this.item(one));
    page.recordings.replaceChildren(...items);
    page.found.textContent = (listed.length < found.length ? `The first ${listed.length} of ` : "") + counted(found.length, "recording");
    page.all.hidden = listed.length === found.length;
    page.unfiltered.hidden = !view.sound && !view.word;
    page.unfiltered.href = addressOf({ pupil: view.pupil });
    if (opened) await this.open(items[listed.indexOf(opened)], opened.recording, view.at ?? opened.at);
  }

  item({ recording, at }) {
    const toggle = async () => {
      const closing = row.getAttribute("aria-expanded") === "true", before = row.getBoundingClientRect().top;
      const view = { ...viewInAddress(), recording: closing ? null : recording.id, closed: closing ? 1 : null, at: null };
      this.savePlace();
      history.pushState(history.state, "", addressOf(view));
      this.closeRecording();
      scrollBy(0, row.getBoundingClientRect().top - before);
      if (closing) return;
      await this.open(item, recording, at);
      moveTo(row);
    };
    const marked = markedWords(recording);
    const row = html("button", { type: "button", class: "row", "aria-expanded": false, onclick: toggle },
      html("b", { title: "Score, of 100" }, `${recording.overall ?? "–"}`),
      html("span", {}, html("span", { class: "recording-name" }, recording.id), " ",
        !recording.id.includes(recording.speaker) && html("span", { class: "note" }, recording.speaker)),
      html("span", {}, recording.words.slice(0, 30).join(" ")),
      html("span", { class: "note" }, recording.overall !== null && marked ? `Marked: ${marked}` : marked));
    const item = html("li", {}, row);
    return item;
  }

  closeRecording() {
    Sound.stop();
    this.page.recordings.querySelector(".reading")?.remove();
    this.page.recordings.querySelector("[aria-expanded=true]")?.setAttribute("aria-expanded", false);
  }

  async open(item, recording, at) {
    item.firstChild.setAttribute("aria-expanded", true);
    const reading = await unpack(recording);
    if (item.firstChild.getAttribute("aria-expanded") !== "true" || item.children.length > 1) return;
    const onWord = index => history.replaceState(history.state, "", addressOf({ ...viewInAddress(), at: index }));
    const view = new ReadingView(reading, this.legend, onWord);
    item.append(view.element);
    if (reading.reads_prompt && reading.record.words[at]) view.leadWithWord(Number(at));
  }

  fillPrintedRecordings() {
    for (const [name, hers] of groupBy(this.recordings, ({ speaker }) => speaker)) {
      const rows = hers.map(recording => html("tr", {},
        html("th", { scope: "row" }, recording.id),
        html("td", {}, `${recording.overall ?? "–"}`),
        html("td", {}, markedWords(recording) || "none")));
      const head = html("tr", {}, ["Recording", "Score", "Words marked wrong or not heard"].map(title => html("th", {}, title)));
      this.sections.get(name).querySelector(".printed-recordings")
        .append(html("h3", {}, "Recordings"), html("table", {}, html("thead", {}, head), html("tbody", {}, rows)));
    }
  }
}

document.addEventListener("DOMContentLoaded", () => new ClassReport());
