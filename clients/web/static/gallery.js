// The thumbnails. Together they are one stop for the Tab key.

import { byId, counted, element, fill, icon } from "./dom.js";

const SUMMARY_LABELS = 3;

function summaryOf(photo) {
  if (photo.error) return "Failed";
  if (!photo.answer) return "Waiting…";
  const names = photo
    .rows()
    .filter((row) => row.present)
    .map((row) => row.name);
  return names.slice(0, SUMMARY_LABELS).join(", ") || "No labels";
}

export class Gallery {
  #album;
  #list = byId("tiles");
  // By photo: its button, and a record of what that shows.
  #tiles = new Map();

  constructor(album) {
    this.#album = album;
    this.#list.onkeydown = (event) => this.#move(event);
  }

  // Redraws one photo's tile, or all.
  draw(changed) {
    const { photos } = this.#album;
    if (changed) {
      if (this.#tiles.has(changed)) this.#drawTile(changed);
      return;
    }
    const staying = new Set(photos);
    for (const [photo, { button }] of this.#tiles) {
      if (staying.has(photo)) continue;
      button.parentElement.remove();
      this.#tiles.delete(photo);
    }
    for (const photo of photos) this.#drawTile(photo);
    byId("count").textContent = counted(photos.length, "photo");
  }

  focus() {
    this.#tiles.get(this.#album.selected).button.focus();
  }

  #drawTile(photo) {
    if (!this.#tiles.has(photo)) {
      const button = element("button", {
        class: "tile",
        title: photo.name,
        onclick: () => this.#album.select(photo),
      });
      this.#list.append(element("li", {}, button));
      this.#tiles.set(photo, { button });
    }
    const tile = this.#tiles.get(photo);
    const selected = photo === this.#album.selected;
    tile.button.tabIndex = selected ? 0 : -1;
    tile.button.ariaCurrent = selected;

    const summary = summaryOf(photo);
    const corrected = photo.corrections.size > 0;
    const shown = [photo.thumbnail, summary, corrected].join();
    if (shown === tile.shown) return;
    tile.shown = shown;
    tile.button.classList.toggle("failed", photo.error !== null);
    fill(
      tile.button,
      photo.thumbnail
        ? element("img", { src: photo.thumbnail, alt: "", loading: "lazy", draggable: "false" })
        : element("span", { class: "placeholder" }, icon("picture")),
      element("span", { class: "unseen" }, `${photo.name}: `),
      element("span", { class: "summary" }, summary),
      corrected && element("span", { class: "badge" }, "edited"),
    );
  }

  #move(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { photos, selected } = this.#album;
    const at = photos.indexOf(selected);
    const columns = getComputedStyle(this.#list).gridTemplateColumns.split(" ").length;
    const targets = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      ArrowUp: at - columns,
      ArrowDown: at + columns,
      Home: 0,
      End: photos.length - 1,
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    this.#album.select(photos[targets[event.key]] ?? selected);
    this.focus();
  }
}
