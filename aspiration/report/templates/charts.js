"use strict";
// Charts of one reading. Horizontal places are percentages, so a chart fits any width without being redrawn.

const PITCH_RANGE_ST = 8, FRAME_S = 0.01, LONGEST_JOIN_S = 0.3, TRACK_STEPS = 8, TRACK_GAP = -128;

const scale = (low, high) => value => `${100 * (value - low) / (high - low)}%`;
const chart = (height, label, ...parts) =>
  svg("svg", { class: "chart", width: "100%", height, role: "img", "aria-label": label }, parts);
const upright = (x, y1, y2, kind) => svg("line", { x1: x, x2: x, y1, y2, class: kind });
const caption = (x, y, text, kind = "") => svg("text", { x, y, class: kind }, text);
const key = (kind, text) =>
  html("span", { class: "key" },
    svg("svg", { width: 24, height: 10, "aria-hidden": true }, svg("line", { x2: 24, y1: 5, y2: 5, class: kind })), text);

// A track's [time, value] points between two times. It comes as signed bytes in base 64.
function framesOf(track, [start, end]) {
  const first = Math.max(0, Math.floor(start / FRAME_S));
  const steps = Int8Array.from(atob(track).slice(first, Math.ceil(end / FRAME_S)), byte => byte.charCodeAt(0));
  return Array.from(steps, (step, i) => [(first + i + 0.5) * FRAME_S, step === TRACK_GAP ? null : step / TRACK_STEPS]);
}

// Lines through [time, value] points, by class. A null, or a jump in time, breaks a line.
function curves([start, end], [low, high], height, lines) {
  const paths = Object.entries(lines).map(([kind, points]) => {
    let before = -Infinity;
    const steps = points.map(([time, value]) => {
      const move = time - before > LONGEST_JOIN_S ? "M" : "L";
      before = value === null ? -Infinity : time;
      return value === null ? "" : `${move}${1000 * (time - start)} ${high - clamp(value, low, high)}`;
    });
    return svg("path", { d: steps.join(""), class: kind });
  });
  return svg("svg", { viewBox: `0 0 ${1000 * (end - start)} ${high - low}`, preserveAspectRatio: "none", height }, paths);
}

// Boundaries and, below `height`, names of stretches such as phones.
function stretches(parts, span, height, name) {
  const x = scale(...span);
  return parts.filter(part => part.start !== null && part.end > span[0] && part.start < span[1]).map(part => {
    const [start, end] = [part.start, part.end].map(time => clamp(time, ...span));
    return [
      [start, end].map(time => upright(x(time), 0, height + (name ? 20 : 0), "boundary")),
      name && caption(x((start + end) / 2), height + 16, name(part), "middle name"),
    ];
  });
}

function spectrogramChart(sound, word, span) {
  const x = scale(...span), height = 170;
  const landmarks = word.phones.flatMap(phone => ["burst", "vowel_onset"].map(name =>
    phone.aspiration?.[name] == null ? null : upright(x(phone.aspiration[name]), 0, height, name)));
  const overlay = chart(height + 22, `Spectrogram of ${word.text}`,
    stretches([...word.phones, ...word.inserted], span, height, part => ("heard" in part ? "" : "+") + part.phone),
    [2, 4, 6].map(kHz => caption(3, height * (1 - 2000 * kHz / sound.rate) + 4, `${kHz} kHz`, "halo")),
    landmarks);
  return html("figure", {},
    html("figcaption", {}, html("b", {}, "Spectrogram"),
      landmarks.some(Boolean) && [key("burst", "burst"), key("vowel_onset", "vowel starts")],
      html("span", { class: "key" }, `${span[0].toFixed(2)} to ${span[1].toFixed(2)} s`)),
    html("div", { class: "spectrogram" }, sound.spectrogram(...span), overlay),
    note("Time runs to the right and frequency upward; darker is louder. The symbols beneath are IPA.",
      landmarks.some(Boolean) && " The burst is where the mouth opens. Any puff of air comes between it and the vowel."));
}

function pitchChart(tracks, words, chosen, span) {
  const height = 110, x = scale(...span), pitch = framesOf(tracks.pitch, span);
  const reference = tracks.reference_pitch?.filter(([time]) => time >= span[0] && time <= span[1]);
  const reach = Math.max(PITCH_RANGE_ST, ...pitch.map(([, value]) => Math.min(Math.abs(value) + 1, 14)));
  // A name that is wider than its word would run into the next.
  const lettersPerSecond = Math.min(innerWidth, 600) / 9 / (span[1] - span[0]);
  const name = word => word === chosen || (word.end - word.start) * lettersPerSecond > word.text.length;
  return html("figure", { class: "pitch" },
    html("figcaption", {}, html("b", {}, "Pitch"), key("heard", "this reading"),
      reference && key("expected", "model speaker")),
    chart(height + 22, "Pitch contour",
      svg("rect", { x: x(chosen.start), width: x(span[0] + chosen.end - chosen.start), height, class: "chosen" }),
      svg("line", { x2: "100%", y1: height / 2, y2: height / 2, class: "boundary" }),
      stretches(words, span, height, word => name(word) ? word.text : ""),
      curves(span, [-reach, reach], height, { expected: reference ?? [], heard: pitch }),
      [6, 0, -6].map(st => caption(3, height / 2 * (1 - st / reach) + 4, `${st > 0 ? "+" : ""}${st}`, "halo"))),
    note("How high the voice was, in semitones above or below its usual level. The word is shaded."));
}

function articulatorChart(stream, classes, track, word, span, advised) {
  const height = 72, lines = { expected: framesOf(track.expected, span), heard: framesOf(track.heard, span) };
  return html("figure", { class: "articulator" },
    html("figcaption", {}, html("b", {}, spaced(stream)), advised && html("span", { class: "wrong tag" }, "see the advice")),
    chart(height + 22, `Expected and heard ${spaced(stream)}`,
      stretches(word.phones, span, height, phone => phone.phone),
      curves(span, [-0.4 * (classes.length - 1), 1.4 * (classes.length - 1)], height, lines),
      caption(3, 9, spaced(classes.at(-1)), "halo"), caption(3, height - 1, spaced(classes[0]), "halo")));
}

// A scale between two names, with a mark at `share` of the way. The `wanted` name's half is coloured.
function leaningChart(left, right, share, wanted) {
  const x = scale(-0.02, 1.02), named = side => side === wanted ? `${side} (wanted)` : side;
  const half = (side, start) =>
    svg("rect", { x: x(start), width: x(0.48), y: 26, height: 10, class: side === wanted ? "target" : "other" });
  return chart(44, `${Math.round(100 * share)}% of the way from ${left} to ${right}`,
    half(left, 0), half(right, 0.5), upright(x(share), 20, 42, "value"),
    caption(x(0), 14, named(left), "name"), caption(x(1), 14, named(right), "name end"));
}

// Where a value falls among natives': `sides` maps a name to five percentiles, and `target` is one of the names.
function nativesChart(title, unit, value, sides, target) {
  const all = [value, ...Object.values(sides).flat()], low = Math.min(...all), high = Math.max(...all);
  const margin = 0.12 * (high - low) || 1, x = scale(low - margin, high + margin), rows = Object.entries(sides);
  const boxes = rows.map(([side, [p5, p25, median, p75, p95]], row) => {
    const y = 28 + 40 * row, kind = side === target ? "target" : "other";
    return [
      svg("line", { x1: x(p5), x2: x(p95), y1: y, y2: y, class: kind }),
      svg("rect", { x: x(p25), width: x(low - margin + p75 - p25), y: y - 6, height: 12, class: kind }),
      upright(x(median), y - 6, y + 6, "median"),
    ];
  });
  const names = rows.map(([side, percentiles], row) => caption(0, 14 + 40 * row,
    `${side}${side === target ? " (wanted)" : ""}: ${Math.round(percentiles[0])} to ${Math.round(percentiles[4])}`, "halo"));
  const height = 40 * rows.length, reading = `${Math.round(value)} ${unit}`;
  return chart(height + 18, `${title} is ${reading}. Natives: ${names.map(name => name.textContent).join("; ")}`,
    boxes, upright(x(value), 18, height, "value"), names, caption(x(value), height + 14, reading, "middle value"));
}
