// One photo: what the current model says of it, and what the user has corrected.

// Of the labels that were not accepted, the best few are offered.
const CLOSE_LABELS = 5;
const LEAST_CLOSE_SCORE = 0.25;

// Names that differ only in letter case, spaces, hyphens or underscores are one label.
export const keyOf = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();

export class Photo {
  // A URL, null if the browser cannot show the file, and undefined until that is known.
  thumbnail;
  // By key: {name, present}. They are the user's word, and hold under every model.
  corrections = new Map();

  // `name` is its path in the CSV. `renamed` says why no file has that path yet, if none does.
  constructor(file, name, renamed) {
    this.file = file;
    this.name = name;
    this.renamed = renamed;
    this.forgetAnswers();
  }

  forgetAnswers() {
    this.requests?.abort();
    this.requests = new AbortController();
    this.busy = false;
    this.answer = null;
    this.error = null;
    // By the text that was typed: its label.
    this.typed = new Map();
    // By key: {label} with an explanation, {error}, or {} while it is being fetched.
    this.explained = new Map();
  }

  // Keeps only what can be shown, since a model may have thousands of labels.
  setAnswer({ width, height, labels }) {
    const close = labels.filter((label) => !label.accepted && label.score >= LEAST_CLOSE_SCORE);
    close.splice(CLOSE_LABELS);
    const shown = (label) =>
      label.accepted || label.change?.effect === "removed" || close.includes(label);
    this.answer = { width, height, labels: labels.filter(shown) };
  }

  // The labels to list. `label` is the server's, and is missing for one that only the user gave.
  rows() {
    const rows = new Map();
    const list = (label, asked) => {
      const key = keyOf(label.name);
      rows.set(key, {
        key,
        name: label.name,
        label,
        asked,
        present: label.accepted,
        corrected: false,
      });
    };
    for (const label of this.answer?.labels ?? []) list(label, false);
    for (const label of this.typed.values()) list(label, true);
    for (const [key, { name, present }] of this.corrections) {
      rows.set(key, { key, name, ...rows.get(key), present, corrected: true });
    }
    return [...rows.values()];
  }
}
