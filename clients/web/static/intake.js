// The ways in for photos: choosing, dropping and pasting. Each gives a list of {file, path, pasted}.

import { byId, notify } from "./dom.js";

// Formats that a system may have no media type for.
const EXTENSIONS =
  `heic heif hif avif jxl mpo dng cr2 cr3 crw nef nrw arw sr2 srf raf orf rw2 rwl pef
  srw mrw 3fr iiq erf kdc dcr mef mos`.split(/\s+/);

// A folder also holds sidecars, videos and hidden files. A file given by itself is always sent.
function picturesAmong(arrivals) {
  return arrivals.filter(({ file, path }) => {
    const [, ...inside] = path.split("/");
    if (inside.length === 0) return true;
    if (inside.some((part) => part.startsWith("."))) return false;
    return (
      file.type.startsWith("image/") || EXTENSIONS.includes(path.split(".").pop().toLowerCase())
    );
  });
}

async function filesUnder(entry) {
  if (entry.isFile) {
    return [{ file: await new Promise(entry.file.bind(entry)), path: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const batch = await new Promise(reader.readEntries.bind(reader));
    if (batch.length === 0) return found.flat();
    for (const child of batch) found.push(await filesUnder(child));
  }
}

async function dropped(transfer) {
  // The items can be read only until the event's handler first waits.
  const items = [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      if (entry?.isDirectory) return filesUnder(entry);
      const file = item.getAsFile();
      return { file, path: file.name };
    });
  return (await Promise.all(items)).flat();
}

export function listenForPhotos(receive) {
  const byPath = new Intl.Collator(undefined, { numeric: true });
  const take = (arrivals) =>
    receive(picturesAmong(arrivals).sort((a, b) => byPath.compare(a.path, b.path)));

  byId("files").accept = ["image/*", ...EXTENSIONS.map((extension) => `.${extension}`)].join();
  for (const button of document.querySelectorAll("[data-choose]")) {
    button.onclick = () => byId(button.dataset.choose).click();
  }
  for (const input of [byId("files"), byId("folder")]) {
    input.onchange = () => {
      take([...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
      input.value = "";
    };
  }

  document.addEventListener("paste", (event) => {
    const files = [...event.clipboardData.files];
    if (files.length === 0) return;
    event.preventDefault();
    take(files.map((file) => ({ file, path: file.name, pasted: true })));
  });

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    dropped(event.dataTransfer).then(take, (error) =>
      notify(`The folder could not be read. ${error.message}`),
    );
  });
}
