// Joins the album to the parts of the page.

import { Album } from "./album.js";
import { listModels } from "./api.js";
import { csvOf } from "./csv.js";
import { byId, counted, element, fill, notify, speak } from "./dom.js";
import { Gallery } from "./gallery.js";
import { listenForPhotos } from "./intake.js";
import { LabelPanel } from "./labels.js";
import { Viewer } from "./viewer.js";

const album = new Album({ onChange: draw, onKeyError: showTrouble });
const gallery = new Gallery(album);
const viewer = new Viewer(album);
const panel = new LabelPanel(album);

function draw(changed) {
  const empty = album.photos.length === 0;
  byId("welcome").hidden = !empty;
  byId("workspace").hidden = byId("download").hidden = empty;
  gallery.draw(changed);
  drawProgress();
  if (empty || (changed && changed !== album.selected)) return;
  viewer.draw();
  panel.draw();
}

function drawProgress() {
  const { photos } = album;
  const bar = byId("progress");
  const done = photos.filter((photo) => !album.awaits(photo)).length;
  if (!bar.hidden && done === photos.length) {
    const failed = photos.filter((photo) => photo.error).length;
    speak(`Labelled ${counted(done - failed, "photo")}.${failed > 0 ? ` ${failed} failed.` : ""}`);
  }
  Object.assign(bar, { max: photos.length || 1, value: done, hidden: done === photos.length });
}

function showTrouble(error) {
  byId("trouble").hidden = false;
  byId("trouble-text").textContent = error.message;
}

function useModel(model) {
  const { labels } = model.manifest;
  byId("model").value = model.name;
  byId("model-summary").textContent =
    `The model “${model.name}” knows ${counted(labels.length, "label")}.`;
  panel.suggest(labels);
  album.setModel(model);
}

async function connect() {
  byId("trouble").hidden = true;
  try {
    const models = await listModels();
    if (models.length === 0) throw new Error("The server has no models.");
    const named = (name) => models.find((model) => model.name === name);
    const select = byId("model");
    fill(
      select,
      models.map(({ name }) => element("option", { value: name }, name)),
    );
    select.disabled = false;
    select.onchange = () => useModel(named(select.value));
    useModel(named(album.model?.name) ?? named("default") ?? models[0]);
  } catch (error) {
    showTrouble(error);
  }
}

function receive(arrivals) {
  const wasEmpty = album.photos.length === 0;
  const added = album.add(arrivals);
  if (arrivals.length === 0) notify("No photos were found there.");
  else if (added < arrivals.length)
    notify(`Left out ${counted(arrivals.length - added, "photo")} that the page already has.`);
  else speak(`Added ${counted(added, "photo")}.`);
  if (wasEmpty && added > 0) gallery.focus();
}

function discard(photos) {
  const unsaved = photos.filter((photo) => album.unsaved.has(photo)).length;
  if (
    unsaved > 0 &&
    !confirm(`Corrections to ${counted(unsaved, "photo")} have not been downloaded. Discard them?`)
  )
    return;
  album.remove(photos);
  speak(`Removed ${counted(photos.length, "photo")}.`);
  if (album.photos.length === 0) byId("welcome").querySelector("button").focus();
}

function download() {
  const { text, rows, unwritable } = csvOf(album.photos);
  if (rows === 0) return notify("No photo has been labelled yet.");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: "labels.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  album.unsaved.clear();

  const missing = album.photos.length - rows;
  const unfinished = album.photos.filter(
    (photo) => photo.answer && (photo.error || album.awaits(photo)),
  ).length;
  const renamed = album.photos.filter((photo) => photo.renamed).length;
  const sentences = [
    `labels.csv has ${counted(rows, "photo")}. Put it beside them, and run tagbank train labels.csv.`,
    missing > 0 && `It leaves out ${counted(missing, "photo")} with no answer.`,
    unfinished > 0 && `It lacks your own labels for ${counted(unfinished, "photo")}.`,
    renamed > 0 &&
      `${counted(renamed, "photo")} must be saved under the name that this page shows.`,
    unwritable.length > 0 && `It cannot hold these labels: ${unwritable.join(", ")}.`,
  ];
  notify(sentences.filter(Boolean).join(" "));
}

byId("reconnect").onclick = connect;
byId("download").onclick = download;
byId("clear").onclick = () => discard(album.photos);
byId("discard").onclick = () => discard([album.selected]);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && album.opened !== null) album.open(null);
});
addEventListener("beforeunload", (event) => {
  if (album.unsaved.size > 0) event.preventDefault();
});
listenForPhotos(receive);
connect();
