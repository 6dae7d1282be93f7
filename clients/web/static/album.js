// The page's state, and the work that fills it in. It knows nothing of how it is shown.

import { annotate, KeyError, scoreNames } from "./api.js";
import { keyOf, Photo } from "./photo.js";
import { thumbnailOf } from "./pictures.js";

// Under a browser's six connections, so that a heat map never waits for one.
const MAX_CALLS = 3;
const MAX_HEAT_MAPS = 256;

export class Album {
  photos = [];
  selected = null;
  // The key of the selected photo's label whose explanation is shown.
  opened = null;
  // As v1/models lists it.
  model = null;
  // The texts that every photo is scored for.
  typed = [];
  // The photos that were corrected since the last download.
  unsaved = new Set();

  #onChange;
  #onKeyError;
  #paused = false;
  #calls = 0;
  #thumbnails = Promise.resolve();
  #identities = new Map();
  #names = new Set();

  // `onChange` gets the photo that changed, or nothing if any may have.
  constructor({ onChange, onKeyError }) {
    this.#onChange = onChange;
    this.#onKeyError = onKeyError;
  }

  // Takes what intake.js gives. Returns how many were new.
  add(arrivals) {
    const first = this.photos.length;
    for (const { file, path, pasted } of arrivals) {
      const identity = JSON.stringify([path, file.size, file.lastModified]);
      if (this.#identities.has(identity)) continue;
      const name = this.#claimName(path);
      const clash = name !== path && "Another photo has this file’s name.";
      const photo = new Photo(file, name, pasted ? "This photo was pasted." : clash);
      this.#identities.set(identity, photo);
      this.photos.push(photo);
      // One at a time: a decoded photo can take hundreds of megabytes.
      this.#thumbnails = this.#thumbnails.then(() => this.#makeThumbnail(photo));
    }
    this.select(this.photos[first] ?? this.selected);
    return this.photos.length - first;
  }

  remove(photos) {
    const leaving = new Set(photos);
    const position = this.photos.indexOf(this.selected);
    this.photos = this.photos.filter((photo) => !leaving.has(photo));
    for (const [identity, photo] of this.#identities) {
      if (!leaving.has(photo)) continue;
      this.#identities.delete(identity);
      this.#names.delete(photo.name);
      this.unsaved.delete(photo);
      photo.forgetAnswers();
      if (photo.thumbnail) URL.revokeObjectURL(photo.thumbnail);
    }
    this.select(this.photos[position] ?? this.photos.at(-1) ?? null);
  }

  select(photo) {
    if (photo !== this.selected) this.opened = null;
    this.selected = photo;
    this.#changed();
  }

  setModel(model) {
    this.model = model;
    this.opened = null;
    this.#paused = false;
    for (const photo of this.photos) photo.forgetAnswers();
    this.#changed();
  }

  addTyped(text) {
    if (!this.typed.some((other) => keyOf(other) === keyOf(text))) this.typed.push(text);
    this.#changed();
  }

  removeTyped(text) {
    this.typed = this.typed.filter((other) => other !== text);
    this.opened = null;
    for (const photo of this.photos) {
      photo.typed.delete(text);
      if (photo.answer) photo.error = null; // It may have been this label's.
    }
    this.#changed();
  }

  retry() {
    for (const photo of this.photos) photo.error = null;
    this.#changed();
  }

  // Says whether the selected photo has a label. With `present` undefined, takes that back.
  correct(name, present) {
    const photo = this.selected;
    if (present === undefined) photo.corrections.delete(keyOf(name));
    else photo.corrections.set(keyOf(name), { name, present });
    if (photo.corrections.size > 0) this.unsaved.add(photo);
    else this.unsaved.delete(photo);
    this.#changed(photo);
  }

  // Shows the explanation of one of the selected photo's rows, or of none.
  open(row) {
    this.opened = row?.key ?? null;
    const known = this.selected.explained.get(this.opened);
    if (row && (!known || known.error)) this.#explain(this.selected, row);
    this.#changed(this.selected);
  }

  // Whether the server has yet to answer something about the photo.
  awaits(photo) {
    return !photo.error && (!photo.answer || this.typed.some((text) => !photo.typed.has(text)));
  }

  // `train` would merge two rows of one name.
  #claimName(path) {
    let name = path;
    for (let copy = 2; this.#names.has(name); ++copy)
      name = path.replace(/(\.[^./]*)?$/, ` (${copy})$1`);
    this.#names.add(name);
    return name;
  }

  async #makeThumbnail(photo) {
    if (!this.photos.includes(photo)) return;
    const blob = await thumbnailOf(photo.file);
    if (!this.photos.includes(photo)) return;
    photo.thumbnail = blob && URL.createObjectURL(blob);
    this.#changed(photo);
  }

  #changed(photo) {
    const ready = (other) => other && !other.busy && this.awaits(other);
    while (this.model && !this.#paused && this.#calls < MAX_CALLS) {
      const next = ready(this.selected) ? this.selected : this.photos.find(ready);
      if (!next) break;
      this.#advance(next);
    }
    this.#onChange(photo);
  }

  // Makes the photo's next call: for the model's labels, and then for the typed ones.
  async #advance(photo) {
    const { signal } = photo.requests;
    photo.busy = true;
    ++this.#calls;
    try {
      if (photo.answer) {
        const texts = this.typed.filter((text) => !photo.typed.has(text));
        const labels = await scoreNames(photo.file, this.model.name, texts, { signal });
        signal.throwIfAborted();
        texts.forEach((text, i) => this.typed.includes(text) && photo.typed.set(text, labels[i]));
      } else {
        const answer = await annotate(photo.file, this.model.name, signal);
        signal.throwIfAborted();
        photo.setAnswer(answer);
      }
    } catch (error) {
      if (error instanceof KeyError) {
        this.#paused = true;
        this.#onKeyError(error);
      } else if (!signal.aborted) {
        photo.error = error.message;
      }
    }
    if (!signal.aborted) photo.busy = false;
    --this.#calls;
    this.#changed(photo);
  }

  // One pass of the backbone explains any number of labels, so the other scored rows come along.
  async #explain(photo, wanted) {
    const { explained, requests } = photo;
    const others = photo
      .rows()
      .filter((row) => row.label && row.key !== wanted.key && !explained.has(row.key));
    const rows = [wanted, ...others].slice(0, MAX_HEAT_MAPS);
    for (const row of rows) explained.set(row.key, {});
    try {
      const names = rows.map((row) => row.name);
      const options = { heatMaps: true, signal: requests.signal };
      const labels = await scoreNames(photo.file, this.model.name, names, options);
      rows.forEach((row, i) => explained.set(row.key, { label: labels[i] }));
    } catch (error) {
      for (const row of rows) explained.set(row.key, { error: error.message });
    }
    this.#changed(photo);
  }
}
