"use strict";
// The class report's list of recordings. A recording is unpacked only when it is chosen.

const PAGE = 50;

async function unpack({ element, sound }) {
  const [packed, blocks] = element.textContent.split("\n");
  const inflated = new Blob([fromBase64(packed)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return { ...await new Response(inflated).json(), sound: { ...sound, blocks } };
}

document.addEventListener("DOMContentLoaded", () => {
  const byId = id => document.getElementById(id), legend = JSON.parse(byId("legend").textContent);
  const [speaker, phone, search] = ["speaker", "phone", "search"].map(byId), rows = byId("recordings").tBodies[0];
  const folded = text => text.normalize().toLowerCase();
  const recordings = [...document.querySelectorAll("[data-recording]")]
    .map(element => ({ element, ...JSON.parse(element.dataset.recording) }))
    .sort((a, b) => a.overall - b.overall);
  let listed = [], chosen;

  async function open(recording, row) {
    chosen = recording;
    rows.querySelector("[aria-current]")?.removeAttribute("aria-current");
    row.setAttribute("aria-current", true);
    const reading = await unpack(recording), sought = folded(search.value.trim());
    if (chosen !== recording) return;
    const prefer = word => sought && folded(word.text).includes(sought) ||
      word.phones.some(p => p.phone === phone.value && p.heard !== p.phone);
    Sound.stop();
    byId("recording").replaceChildren(
      html("h2", {}, recording.id), readingView(reading, legend, { prefer, articulatorsOpen: true }));
  }

  function rowOf(recording) {
    const level = grade(recording.overall, legend), onclick = () => open(recording, row).then(() => {
      byId("recording").focus({ preventScroll: true });
      byId("recording").scrollIntoView();
    });
    const row = html("tr", {},
      html("td", {}, html("button", { class: "link", onclick }, recording.id)),
      html("td", { class: "cut" }, recording.speaker),
      html("td", {}, html("span", { class: `tag ${level}` }, `${MARKS[level]} ${recording.overall}`)),
      html("td", { class: "cut prompt" }, recording.prompt.slice(0, 200)),
      html("td", { class: recording.reason ? "cut" : "cut ipa" }, recording.reason ?? recording.wrong.join(" ")));
    return row;
  }

  function showMore() {
    rows.append(...listed.slice(rows.children.length, rows.children.length + PAGE).map(rowOf));
    byId("more").hidden = rows.children.length === listed.length;
  }

  function list() {
    const sought = folded(search.value.trim());
    listed = recordings.filter(recording =>
      (!speaker.value || recording.speaker === speaker.value) && (!phone.value || recording.wrong.includes(phone.value)) &&
      (!sought || folded(`${recording.id} ${recording.prompt}`).includes(sought)));
    byId("found").textContent = counted(listed.length, "recording");
    rows.replaceChildren();
    showMore();
    if (listed.length) return open(listed[0], rows.firstChild);
    chosen = null;
    byId("recording").replaceChildren();
  }

  phone.append(...[...new Set(recordings.flatMap(recording => recording.wrong))].sort().map(name => new Option(name, name)));
  speaker.onchange = phone.onchange = search.oninput = list;
  byId("more").onclick = showMore;
  document.addEventListener("click", async ({ target }) => {
    const choice = target.closest("[data-speaker]")?.dataset;
    if (!choice) return;
    [speaker.value, phone.value, search.value] = [choice.speaker, choice.phone ?? "", ""];
    await list();
    byId("recordings-heading").focus({ preventScroll: true });
    byId("recordings-heading").scrollIntoView();
  });
  list();
});
