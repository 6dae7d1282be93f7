// Writes the CSV that `tagbank train` reads; see docs/datasets.md.

const MAX_LABEL_BYTES = 200;

// Why `train` would not read this name back as one label, or null.
export function labelProblem(name) {
  if (!/[\p{L}\p{N}]/u.test(name)) return "A label needs a letter or a digit.";
  if (/[|\p{Cc}]/u.test(name)) return "A label cannot hold | or a tab: in the CSV, | joins labels.";
  if (/^[?!]/.test(name)) return "A label cannot start with ? or !, which mean unknown and absent.";
  if (new Blob([name]).size > MAX_LABEL_BYTES)
    return `A label has at most ${MAX_LABEL_BYTES} bytes.`;
  return null;
}

// The apostrophe keeps a spreadsheet from running the cell as a formula, and `train` takes it off.
function cell(text) {
  const inert = /^'*[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;|\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

// Returns the text, its number of rows, and the labels that it could not hold. A photo that has
// neither an answer nor a correction gets no row.
export function csvOf(photos) {
  const unwritable = new Set();
  const lines = [];
  for (const photo of photos) {
    const words = [];
    for (const row of photo.rows()) {
      if (!row.present && (photo.answer || !row.corrected)) continue;
      if (labelProblem(row.name)) unwritable.add(row.name);
      else words.push(row.present ? row.name : `!${row.name}`);
    }
    if (!photo.answer) {
      if (words.length === 0) continue;
      words.push("?"); // Only the corrections are known.
    }
    // The reader trims cells.
    const path = /^\s/.test(photo.name) ? `./${photo.name}` : photo.name;
    lines.push(`${cell(path)},${cell(words.join("|"))}\r\n`);
  }
  // Excel needs the byte order mark to read UTF-8.
  return {
    text: `\uFEFFimage,labels\r\n${lines.join("")}`,
    rows: lines.length,
    unwritable: [...unwritable],
  };
}
