// Thumbnails and heat maps.

const THUMBNAIL_WIDTH = 256;

// A small copy of the picture, or null if the browser cannot decode it.
export async function thumbnailOf(file) {
  try {
    const bitmap = await createImageBitmap(file, {
      resizeWidth: THUMBNAIL_WIDTH,
      resizeQuality: "medium",
    });
    const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    bitmap.close();
    return await canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
  } catch {
    return null;
  }
}

// Red, green, blue and opacity at even steps of heat, as in style.css's .scale. Lightness rises all
// the way, so the map reads without colour vision too.
const RAMP = [
  [14, 10, 40, 150],
  [96, 28, 128, 140],
  [214, 60, 84, 140],
  [255, 146, 30, 140],
  [255, 236, 120, 150],
];

// Interpolates `valueAt`, which is defined from 0 to `count` - 1.
function between(position, count, valueAt) {
  const at = Math.min(Math.max(position, 0), count - 1);
  const low = Math.min(Math.floor(at), count - 2);
  return valueAt(low) + (at - low) * (valueAt(low + 1) - valueAt(low));
}

// Paints a square map, whose values belong to the centres of its patches.
export function paintHeat(canvas, heat) {
  const side = Math.sqrt(heat.length);
  const image = new ImageData(canvas.width, canvas.height);
  const patchAt = (pixel, pixels) => ((pixel + 0.5) / pixels) * side - 0.5;
  let next = 0;
  for (let y = 0; y < image.height; ++y) {
    for (let x = 0; x < image.width; ++x) {
      const along = (row) =>
        between(patchAt(x, image.width), side, (column) => heat[row * side + column]);
      const step = between(patchAt(y, image.height), side, along) * (RAMP.length - 1);
      for (let channel = 0; channel < 4; ++channel) {
        image.data[next++] = between(step, RAMP.length, (stop) => RAMP[stop][channel]);
      }
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}
