// The selected photo, under the heat map and regions of the label that is open.

import { byId, element, fill } from "./dom.js";
import { paintHeat } from "./pictures.js";

// A map whose hottest patch is below this is called faint.
const FAINT_HEAT = 0.3;

// In words, such as "top left".
export function placeOf({ left, top, right, bottom }) {
  const third = (from, to) => Math.floor((3 * (from + to)) / 2);
  const words = [
    ["top", "", "bottom"][third(top, bottom)],
    ["left", "", "right"][third(left, right)],
  ];
  return words.join(" ").trim() || "centre";
}

function regionBox({ name, region }, rank) {
  const box = element("div", { class: "region" }, element("span", {}, name));
  const edges = [region.top, 1 - region.right, 1 - region.bottom, region.left];
  box.style.inset = edges.map((edge) => `${100 * edge}%`).join(" ");
  box.classList.toggle("minor", rank > 0);
  box.classList.toggle("at-top", region.top === 0);
  box.classList.toggle("at-right", region.left > 0.5);
  box.dataset.object = name;
  return box;
}

// Brings one object's box to the front, or with no name the strongest.
export function highlightRegion(name) {
  [...byId("regions").children].forEach((box, rank) => {
    box.classList.toggle("minor", name === undefined ? rank > 0 : box.dataset.object !== name);
  });
}

export class Viewer {
  #album;
  #photo = null;
  #url = null;
  #label = null;

  constructor(album) {
    this.#album = album;
    const image = byId("photo");
    image.onload = () => this.#setShape(image.naturalWidth, image.naturalHeight);
    image.onerror = () => this.#showImage(false);
  }

  draw() {
    const { selected: photo, opened } = this.#album;
    if (photo !== this.#photo) this.#load(photo);
    const { answer } = photo;
    byId("photo-size").textContent = answer ? `${answer.width} × ${answer.height}` : "";
    if (answer && byId("photo").hidden) this.#setShape(answer.width, answer.height);
    byId("rename").hidden = !(photo.renamed && answer);
    const label = photo.explained.get(opened)?.label;
    if (label !== this.#label) this.#drawEvidence(label);
  }

  #load(photo) {
    this.#photo = photo;
    if (this.#url) URL.revokeObjectURL(this.#url);
    // Without its type, an SVG or HTML file that is opened from this URL cannot run as our page.
    this.#url = URL.createObjectURL(
      photo.file.slice(0, photo.file.size, "application/octet-stream"),
    );
    Object.assign(byId("photo"), { src: this.#url, alt: photo.name, draggable: false });
    Object.assign(byId("save-photo"), { href: this.#url, download: photo.name.split("/").pop() });
    byId("photo-name").textContent = photo.name;
    byId("rename-reason").textContent = photo.renamed || "";
    this.#showImage(true);
  }

  #showImage(shown) {
    byId("photo").hidden = !shown;
    byId("no-preview").hidden = shown;
    if (!shown) this.#setShape(this.#photo.answer?.width ?? 3, this.#photo.answer?.height ?? 2);
  }

  #setShape(width, height) {
    byId("frame").style.setProperty("--ratio", width / height);
  }

  #drawEvidence(label) {
    this.#label = label;
    const { heat_map: heat, supporting = [] } = label?.explanation ?? {};
    fill(byId("regions"), supporting.filter((object) => !object.absent).map(regionBox));
    byId("heat").hidden = !heat;
    if (!heat) {
      fill(
        byId("legend"),
        label
          ? "This label reads no object bank, so it has no heat map."
          : "Pick a label to see where it is.",
      );
      return;
    }
    paintHeat(byId("heat"), heat);
    byId("heat").ariaLabel = `Heat map of ${label.name}`;
    const name = element("b", {}, label.name);
    fill(
      byId("legend"),
      element(
        "span",
        {},
        Math.max(...heat) < FAINT_HEAT ? "No one place looks much like " : "Where it looks like ",
        name,
      ),
      element(
        "span",
        { class: "key", "aria-hidden": "true" },
        "little",
        element("i", { class: "scale" }),
        "much",
      ),
    );
  }
}
