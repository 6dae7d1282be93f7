// Builds elements. Text only ever becomes text nodes, so no name can turn into markup.

export const byId = (id) => document.getElementById(id);

// `on...` attributes are listeners. Attributes and children that are false or missing are left out.
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

// One of the symbols in index.html.
export function icon(name) {
  const svg = document.querySelector("svg.icon").cloneNode(true);
  svg.firstElementChild.setAttribute("href", `#${name}-icon`);
  return svg;
}

// Runs `redraw`, and if that replaced the focused element, focuses the one with the same data-key.
export function keepingFocus(redraw, fallback) {
  const before = document.activeElement;
  redraw();
  if (before.isConnected) return;
  const again = document.querySelector(`[data-key="${CSS.escape(before.dataset.key)}"]`);
  (again ?? fallback).focus({ preventScroll: again !== null });
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// For screen readers alone.
export function speak(text) {
  byId("spoken").textContent = text;
}

let noticeTimer;

// Shows a message for as long as it takes to read.
export function notify(text) {
  byId("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(byId("notice")), 4000 + 60 * text.length);
}
