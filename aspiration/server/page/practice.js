"use strict";
// The practice page: record or upload a reading of the prompt, and see the result beside the last try's.

const TRIES_SHOWN = 6, SLOW_MS = 10000, TYPING_MS = 250, SPARE_S = 2;
const NO_ANSWER = "The server did not answer. Check your connection.";
const KEPT = "Your recording is kept.";

const page = elementsById();
let exercise;
let step = "idle"; // or "asking" for the microphone, "recording" or "sending"
let attempt = new AbortController(); // of the step in progress
let stopRecording = null;
let unscored = null; // a recording that has no result yet
let promptTimer, promptRequest = new AbortController();

function tell(status, problem = "") {
  page.status.textContent = status;
  page.status.classList.remove("unseen");
  page.problem.textContent = problem;
  page.problem.hidden = !problem;
  if (problem && document.activeElement !== page.prompt) page.problem.scrollIntoView({ block: "nearest" });
}

// Ends the step in progress and begins another, whose signal it returns.
function begin(next) {
  attempt.abort();
  attempt = new AbortController();
  showStep(next);
  return attempt.signal;
}

function showStep(next) {
  step = next;
  const focused = document.activeElement;
  exercise.hold(step === "recording" || step === "sending");
  // Not `disabled`, which would take the keyboard's focus off the button.
  page.record.setAttribute("aria-disabled", step === "sending");
  page.upload.setAttribute("aria-disabled", step === "recording" || step === "sending");
  page.record.textContent = step === "recording" ? "Stop and score" : "Record";
  page.record.classList.toggle("recording", step === "recording");
  page.cancel.hidden = step === "idle";
  page.retry.hidden = !unscored || step !== "idle";
  if (focused.hidden) page.record.focus();
}

// The answer's JSON, or `{ problem }`.
async function ask(route, body, signal) {
  try {
    const response = await fetch(route, { method: "POST", body, signal }), answer = await response.json();
    return response.ok ? answer : { problem: answer.detail ?? NO_ANSWER };
  } catch {
    return { problem: NO_ANSWER, unanswered: true };
  }
}

function askAboutPrompt(route, signal) {
  const { prompt, lang } = exercise.fields;
  return ask(`${route}?${new URLSearchParams({ lang })}`, prompt, signal);
}

// Its Roman spelling, whether there is a model recording of it, and whether it can be read at all.
async function describePrompt(signal) {
  const answer = await askAboutPrompt("practice/prompt", signal);
  if (signal.aborted || answer.unanswered) return;
  if (answer.problem && step === "idle") tell(unscored ? KEPT : "", answer.problem);
  page.roman.textContent = answer.roman ?? "";
  page.roman.hidden = !answer.roman;
  page.model.hidden = !answer.model_recording;
  page.exercise.classList.remove("undescribed");
}

async function playModel() {
  const { signal } = promptRequest, answer = await askAboutPrompt("practice/model", signal);
  if (signal.aborted || step === "recording") return null;
  if (answer.problem) return tell("", answer.problem);
  return new Sound(answer).play();
}

function clearResult() {
  Sound.stop();
  page.result.replaceChildren();
  tell("");
}

function exerciseChanged(movedOn) {
  if (movedOn) unscored = null;
  if (step === "idle") showStep(step);
  else begin("idle");
  clearResult();
  page.exercise.classList.add("undescribed"); // its parts keep their room, so that Next stays under the finger
  clearTimeout(promptTimer);
  promptRequest.abort();
  promptRequest = new AbortController();
  if (exercise.fields.prompt) promptTimer = setTimeout(describePrompt, movedOn ? 0 : TYPING_MS, promptRequest.signal);
}

// Adds a try to those of the same exercise, and says how it compares.
function progress(fields, overall) {
  const name = `tries ${JSON.stringify(fields)}`, earlier = kept.read(name) ?? [];
  const tries = [...earlier, overall].slice(-TRIES_SHOWN);
  kept.write(name, tries);
  if (!earlier.length) return null;
  const gain = overall - earlier.at(-1), change = gain ? `${gain > 0 ? "better" : "worse"} than` : "the same as";
  return `That was ${change} your last try (${tries.join(" → ")}).`;
}

function showResult(reading, fields) {
  const { element } = new ReadingView(reading, { ...exercise.language.legend, trust: reading.trust });
  page.result.replaceChildren(element);
  const { overall } = reading.record.scores;
  const remark = reading.reads_prompt ? progress(fields, overall) : "That does not count as a try.";
  tell(remark ?? `Scored ${overall} of 100.`);
  page.status.classList.toggle("unseen", !remark); // only a screen reader needs the score said twice
  (element.querySelector(".correction") ?? element.firstChild).scrollIntoView({ block: "nearest" });
}

async function send(audio) {
  unscored = audio;
  const { fields } = exercise, body = new FormData(), signal = begin("sending");
  for (const [name, value] of Object.entries({ ...fields, audio })) body.append(name, value);
  clearResult();
  tell("Scoring…");
  const slow = setTimeout(() => {
    if (signal.aborted) return;
    tell(`This is taking longer than usual. ${KEPT}`);
    page.retry.hidden = false;
  }, SLOW_MS);
  const answer = await ask("practice", body, signal);
  clearTimeout(slow);
  if (signal.aborted) return;
  // A reading in the wrong language, or of a mistyped prompt, is worth sending again too.
  if (!answer.problem && answer.reads_prompt) unscored = null;
  begin("idle");
  if (answer.problem) tell(KEPT, answer.problem);
  else showResult(answer, fields);
}

async function record() {
  if (!navigator.mediaDevices) {
    return tell("", "Browsers allow the microphone only on localhost or over HTTPS. Upload a recording instead.");
  }
  const signal = begin("asking");
  Sound.stop();
  tell("Your browser is asking about the microphone. Allow it, or upload a recording.");
  try {
    const audio = await recordMicrophone(exercise.language.longest_s - SPARE_S, signal, stop => {
      stopRecording = stop;
      showStep("recording");
      Sound.stop();
      page.result.replaceChildren();
      tell("Recording. Speak now.");
    });
    if (audio) send(audio);
  } catch {
    if (signal.aborted) return;
    begin("idle");
    tell("", "The microphone cannot be used. Connect one and allow it for this page, or upload a recording.");
  }
}

function hasPrompt() {
  if (exercise.fields.prompt) return true;
  tell("", "Type a text or pick a drill first.");
  page.prompt.focus();
  return false;
}

function start(languages) {
  exercise = new Exercise(page, languages, exerciseChanged);
  page.model.append(listenButton("Hear it said", playModel));
  page.record.onclick = () => {
    if (step === "recording") stopRecording();
    else if (step !== "sending" && hasPrompt()) record();
  };
  page.upload.onclick = () => {
    if (["idle", "asking"].includes(step) && hasPrompt()) page.file.click();
  };
  page.file.onchange = () => {
    const [audio] = page.file.files;
    page.file.value = ""; // so that the same file can be sent again
    if (audio && hasPrompt()) send(audio);
  };
  page.retry.onclick = () => {
    if (hasPrompt()) send(unscored);
  };
  page.cancel.onclick = () => {
    const wasSending = step === "sending";
    begin("idle");
    tell(wasSending ? `Cancelled. ${KEPT}` : "Cancelled.");
  };
  exerciseChanged(true);
}

fetch("languages").then(response => response.json()).then(start, () => tell("", `${NO_ANSWER} Then reload the page.`));
