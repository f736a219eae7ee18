"use strict";
// Building a page. Strings become text nodes: nothing in the pages is ever parsed as HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const replace = (element, ...children) => element.replaceChildren(...children.flat(Infinity).filter(Boolean));
const button = (onclick, ...label) => html("button", { type: "button", onclick }, label);
const note = (...text) => html("p", { class: "note" }, text);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const spaced = name => name.replaceAll("_", " ");
const capitalised = name => name[0].toUpperCase() + name.slice(1);
const elementsById = () => Object.fromEntries([...document.querySelectorAll("[id]")].map(one => [one.id, one]));

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// A closed section. Its content is made when it is first opened.
function disclosure(kind, title, content) {
  const details = html("details", { class: kind }, html("summary", {}, title));
  details.addEventListener("toggle", () => fill(details, {}, [content()]), { once: true });
  return details;
}

// Makes a run of buttons one Tab stop, within which the arrow keys, Home and End move.
function oneTabStop(group) {
  const buttons = [...group.querySelectorAll("button")];
  const makeTheStop = chosen => buttons.forEach(one => { one.tabIndex = one === chosen ? 0 : -1; });
  makeTheStop(buttons[0]);
  group.addEventListener("focusin", ({ target }) => makeTheStop(target));
  group.addEventListener("keydown", event => {
    const at = buttons.indexOf(event.target);
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 };
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    buttons[moves[event.key]]?.focus();
  });
  return group;
}
