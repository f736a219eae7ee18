"use strict";
// The practice page: choose a prompt, record or upload it, and see the result beside the last try's.

// The browser's clean-up would alter the very cues that are measured.
const RAW_MICROPHONE = { audio: { echoCancellation: false, noiseSuppression: false, autoGainControl: false } };
const BITS_PER_SECOND = 128000, TRIES_SHOWN = 8;

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map(element => [element.id, element]));
const tries = new Map(); // records, by everything that a try was scored against
let languages = [], place = 0, recorder = null, busy = false;

const language = () => languages.find(({ code }) => code === page.lang.value);
const drill = () => language().drills.find(({ title }) => title === page.drill.value);
const capitalised = name => name[0].toUpperCase() + name.slice(1);

function offer(select, choices) {
  const before = select.value;
  select.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  if (before && choices.some(([value]) => value === before)) select.value = before;
}

function chooseLanguage() {
  const { l1s, targets, code } = language();
  const l1Name = name => name === "indian" ? "Another Indian language" : capitalised(name);
  offer(page.l1, [["", "Not listed"], ...l1s.map(name => [name, l1Name(name)])]);
  offer(page.target, targets.map(name => [name, capitalised(name)]));
  page["target-choice"].hidden = targets.length < 2;
  page.prompt.lang = code;
  page.prompt.value = "";
  page.drill.value = "";
  offerDrills();
}

function offerDrills() {
  const l1 = page.l1.value, before = page.drill.value, typed = !before && page.prompt.value;
  const suited = language().drills.filter(({ l1s }) => !l1 || !l1s.length || l1s.includes(l1));
  offer(page.drill, [...suited.map(({ title }) => [title, title]), ["", "My own prompt"]]);
  if (typed) page.drill.value = "";
  else if (!before || page.drill.value !== before) showPrompt(0);
}

function showPrompt(index) {
  const prompts = drill()?.prompts;
  page.previous.hidden = page.next.hidden = !prompts;
  page.place.textContent = "";
  if (!prompts) return;
  place = (index + prompts.length) % prompts.length;
  page.prompt.value = prompts[place];
  page.place.textContent = `(${place + 1} of ${prompts.length})`;
}

function tell(status, problem = "") {
  page.status.textContent = status;
  page.problem.textContent = problem;
  page.problem.hidden = !problem;
}

// Not `disabled`, which would take the keyboard's focus off the button.
function setBusy(value) {
  busy = value;
  page.upload.setAttribute("aria-disabled", busy);
  page.record.setAttribute("aria-disabled", busy && !recorder);
  page.record.textContent = recorder ? "Stop and score" : "Record";
  page.record.classList.toggle("recording", Boolean(recorder));
}

// What is to be said, or null after asking for it.
function task() {
  const prompt = page.prompt.value.trim();
  if (prompt) return { prompt, lang: page.lang.value, l1: page.l1.value, target: page.target.value };
  tell("", "Type a prompt or pick a drill first.");
  page.prompt.focus();
  return null;
}

function show(reading, fields) {
  const id = JSON.stringify(fields), earlier = tries.get(id) ?? [], previous = earlier.at(-1);
  const records = [...earlier, reading.record], overall = reading.record.scores.overall;
  tries.set(id, records);
  const { legend } = languages.find(({ code }) => code === fields.lang);
  page.result.replaceChildren(readingView(reading, legend, { previous }));
  if (!previous) return tell(`Scored ${overall} of 100.`);
  const gain = overall - previous.scores.overall;
  const verdict = gain ? `${gain > 0 ? "better" : "worse"} than` : "the same as";
  const history = records.slice(-TRIES_SHOWN).map(record => record.scores.overall).join(" → ");
  tell(`Scored ${overall} of 100, ${verdict} your last try (${history}).`);
}

async function submit(audio, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, audio })) body.append(name, value);
  setBusy(true);
  tell("Scoring…");
  const response = await fetch("practice", { method: "POST", body }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  setBusy(false);
  if (response?.ok && answer) return show(answer, fields);
  page.result.replaceChildren();
  tell("", answer?.detail ?? "The server did not answer. Check that it is running, and try again.");
}

async function startRecording(fields) {
  if (!navigator.mediaDevices) {
    return tell("", "Browsers allow the microphone only on localhost or over HTTPS. Upload a recording instead.");
  }
  Sound.stop();
  setBusy(true);
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia(RAW_MICROPHONE);
  } catch (error) {
    setBusy(false);
    return tell("", `The microphone cannot be used (${error.message}). Allow it for this page, or upload a recording.`);
  }
  const chunks = [], timer = setTimeout(() => recorder.stop(), 1000 * (language().longest_s - 2));
  recorder = new MediaRecorder(stream, { audioBitsPerSecond: BITS_PER_SECOND });
  recorder.ondataavailable = ({ data }) => chunks.push(data);
  recorder.onstart = () => tell("Recording. Speak now.");
  recorder.onstop = () => {
    clearTimeout(timer);
    stream.getTracks().forEach(track => track.stop());
    recorder = null;
    submit(new File(chunks, "recording"), fields);
  };
  recorder.start();
  setBusy(true);
}

page.lang.onchange = chooseLanguage;
page.l1.onchange = offerDrills;
page.drill.onchange = () => showPrompt(0);
page.previous.onclick = () => showPrompt(place - 1);
page.next.onclick = () => showPrompt(place + 1);
page.prompt.oninput = () => {
  page.drill.value = "";
  showPrompt(0);
};
page.record.onclick = () => {
  if (recorder) return recorder.stop();
  const fields = !busy && task();
  if (fields) startRecording(fields);
};
page.upload.onclick = () => {
  if (!busy && task()) page.file.click();
};
page.file.onchange = () => {
  const [audio] = page.file.files, fields = task();
  page.file.value = ""; // so that the same file can be sent again
  if (audio && fields) submit(audio, fields);
};

fetch("languages").then(response => response.json()).then(answer => {
  languages = answer;
  offer(page.lang, languages.map(({ code, name }) => [code, name]));
  chooseLanguage();
}, () => tell("", "The server did not answer. Check that it is running, and reload the page."));
