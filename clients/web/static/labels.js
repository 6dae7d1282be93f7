// The panel beside the photo: labels, explanations, corrections, typed labels and rules.

import { labelProblem } from "./csv.js";
import { byId, element, fill, icon, keepingFocus, speak } from "./dom.js";
import { keyOf } from "./photo.js";
import { highlightRegion, placeOf } from "./viewer.js";

const percent = (score) => `${Math.round(100 * score)}%`;
const signed = (amount) => `${amount < 0 ? "−" : "+"}${Math.abs(amount).toFixed(2)}`;
const hint = (text) => element("p", { class: "hint" }, text);

function meter(fraction) {
  const bar = element("span", { class: "meter" });
  bar.style.setProperty("--value", fraction);
  return bar;
}

function objectList(title, objects, largest) {
  if (objects.length === 0) return [];
  const item = ({ name, contribution, region, absent }) =>
    element(
      "li",
      {
        class: contribution < 0 && "against",
        onpointerenter: () => highlightRegion(name),
        onpointerleave: () => highlightRegion(),
      },
      element(
        "span",
        {},
        absent ? `lack of ${name}` : name,
        !absent && element("small", {}, ` · ${placeOf(region)}`),
      ),
      meter(Math.abs(contribution) / largest),
      element("span", { class: "number" }, signed(contribution)),
    );
  return [element("h3", {}, title), element("ul", { class: "objects" }, objects.map(item))];
}

function explanationOf({ label, error }) {
  if (error) return [element("p", { class: "error", role: "alert" }, error)];
  if (!label) return [hint("Looking…")];
  const { logit, baseline, features, supporting, opposing } = label.explanation;
  const largest = Math.max(
    ...[...supporting, ...opposing].map((object) => Math.abs(object.contribution)),
  );
  const terms = [
    ["A typical photo", baseline],
    ...Object.entries(features),
    ["Logit, before rules", logit],
  ];
  const term = ([name, amount]) => [
    element("dt", {}, name),
    element("dd", { class: "number" }, signed(amount)),
  ];
  return [
    ...objectList("Objects for", supporting, largest),
    ...objectList("Objects against", opposing, largest),
    element("h3", {}, "How it adds up"),
    element("dl", { class: "sum" }, terms.flatMap(term)),
  ];
}

function tagOf({ corrected, present, asked, label }) {
  if (corrected) return present ? "added" : "removed";
  if (asked) return "yours";
  return { added: "by rule", removed: "ruled out" }[label.change?.effect];
}

function ruleItem({ name, score, change }) {
  return element(
    "li",
    {},
    element("span", { class: "rule" }, change.rule),
    element(
      "span",
      { class: "hint" },
      `${name} ${change.effect}, from ${percent(change.score_before)} to ${percent(score)}`,
    ),
  );
}

export class LabelPanel {
  #album;
  // The model's name for each key of a name or alias.
  #names = new Map();

  constructor(album) {
    this.#album = album;
    this.#onSubmit("add", (text) => {
      const name = this.#names.get(keyOf(text)) ?? text;
      album.correct(name, true);
      speak(`Added ${name}.`);
    });
    this.#onSubmit("typed", (text) => album.addTyped(text));
  }

  suggest(labels) {
    this.#names = new Map(
      labels.flatMap(({ name, aliases = [] }) =>
        [name, ...aliases].map((word) => [keyOf(word), name]),
      ),
    );
    fill(
      byId("names"),
      labels.map(({ name }) => element("option", { value: name })),
    );
  }

  draw() {
    keepingFocus(() => this.#draw(this.#album.selected), byId("labels-title"));
  }

  #onSubmit(form, accept) {
    const [input, error] = [byId(`${form}-name`), byId(`${form}-error`)];
    input.oninput = () => fill(error);
    byId(`${form}-form`).onsubmit = (event) => {
      event.preventDefault();
      const text = input.value.trim();
      fill(error, labelProblem(text));
      if (error.textContent) return;
      input.value = "";
      accept(text);
    };
  }

  #draw(photo) {
    const rows = photo.rows();
    // A removed label stays where it was, so that the list does not jump under the pointer.
    const isListed = (row) => row.present || row.corrected;
    const listed = rows.filter(isListed);
    const close = rows
      .filter((row) => !isListed(row))
      .sort((a, b) => b.label.score - a.label.score);
    const list = (some) =>
      some.length > 0 &&
      element(
        "ul",
        { class: "rows" },
        some.map((row) => this.#row(photo, row)),
      );
    fill(byId("labels"), this.#state(photo, listed), list(listed));
    fill(byId("close"), list(close));
    byId("close-section").hidden = close.length === 0;
    fill(
      byId("typed"),
      this.#album.typed.map((text) => this.#chip(text, photo.typed.get(text))),
    );

    // Those that changed a verdict come first.
    const decides = (label) => ["added", "removed"].includes(label.change.effect);
    const changed = rows.map((row) => row.label).filter((label) => label?.change);
    changed.sort((a, b) => decides(b) - decides(a));
    fill(
      byId("rules"),
      changed.length > 0
        ? changed.map(ruleItem)
        : element("li", { class: "hint" }, "No rule changed these labels."),
    );
    byId("rules-section").hidden = !photo.answer;
  }

  #state(photo, listed) {
    if (photo.error) {
      return element(
        "div",
        { class: "failure" },
        element("p", { class: "error" }, photo.error),
        element("button", { "data-key": "retry", onclick: () => this.#album.retry() }, "Try again"),
      );
    }
    if (!photo.answer) return hint("Looking…");
    return listed.length === 0 && hint("The model accepts no label for this photo.");
  }

  #row(photo, row) {
    const album = this.#album;
    const open = album.opened === row.key;
    const explained = photo.explained.get(row.key);
    const score = (row.label ?? explained?.label)?.score;
    const tag = tagOf(row);
    const [action, present, done] = row.corrected
      ? ["Undo", undefined, "Took back the correction of"]
      : row.present
        ? ["Remove", false, "Removed"]
        : ["Add", true, "Added"];
    const correct = () => {
      if (open && !row.label) album.open(null);
      album.correct(row.name, present);
      speak(`${done} ${row.name}.`);
    };
    return element(
      "li",
      { class: `row ${row.present ? "present" : "absent"}`, "data-corrected": row.corrected },
      element(
        "button",
        {
          class: "label",
          "data-key": `open ${row.key}`,
          "aria-expanded": String(open),
          onclick: () => album.open(open ? null : row),
        },
        element(
          "span",
          { class: "words" },
          element("span", { class: "name" }, row.name),
          tag && element("span", { class: "tag" }, tag),
        ),
        score !== undefined && [meter(score), element("span", { class: "number" }, percent(score))],
      ),
      element(
        "button",
        {
          class: "quiet square",
          "data-key": `correct ${row.key}`,
          "aria-label": `${action} ${row.name}`,
          title: action,
          onclick: correct,
        },
        icon(action.toLowerCase()),
      ),
      open && element("div", { class: "explanation" }, explanationOf(explained)),
    );
  }

  #chip(text, label) {
    const remove = () => {
      byId("typed-name").focus();
      this.#album.removeTyped(text);
    };
    return element(
      "li",
      {},
      element("span", { class: "name" }, text),
      element("span", { class: "number" }, label ? percent(label.score) : "…"),
      label?.near_labels && element("small", {}, `did you mean ${label.near_labels[0]}?`),
      element(
        "button",
        {
          class: "quiet square",
          "data-key": `forget ${text}`,
          "aria-label": `Stop scoring ${text}`,
          onclick: remove,
        },
        icon("remove"),
      ),
    );
  }
}
