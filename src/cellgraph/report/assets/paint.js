// Draws a view. A camera has the position at the canvas's top left corner, and CSS pixels per unit.

const MOST_ROUND_DOTS = 20000;
const MOST_LINES = 120000;

function cellsInSight(view, camera, margin) {
  const [left, top] = [camera.x - margin / camera.scale, camera.y - margin / camera.scale];
  const right = camera.x + (camera.width + margin) / camera.scale;
  const bottom = camera.y + (camera.height + margin) / camera.scale;
  const { x, y } = view;
  const rows = new Uint32Array(x.length);
  let count = 0;
  for (let i = 0; i < x.length; i++) if (x[i] >= left && x[i] <= right && y[i] >= top && y[i] <= bottom) rows[count++] = i;
  return rows.subarray(0, count);
}

function paintPicture(context, picture, view, camera) {
  context.imageSmoothingEnabled = camera.scale * view.width < 6 * picture.width;
  const { x, y, scale } = camera;
  context.drawImage(picture, -x * scale, -y * scale, view.width * scale, view.height * scale);
}

// Returns false where there are too many edges in sight to tell apart.
function paintEdges(context, view, camera, rows, layer, hidden, spacing) {
  if ((rows.length * view.sources.length) / view.count > MOST_LINES) return false;
  const { x, y, sources, targets } = view;
  const seen = new Uint8Array(view.count);
  for (const row of rows) seen[row] = 1;
  context.strokeStyle = view.light ? (view.picture ? "#101820b0" : "#55616ea0") : "#ffffffa0";
  context.lineWidth = Math.min(1.5, Math.max(0.3, spacing / 28));
  context.beginPath();
  for (let edge = 0, drawn = 0; edge < sources.length; edge++) {
    const [a, b] = [sources[edge], targets[edge]];
    if (!(seen[a] || seen[b]) || hidden[layer.codes[a]] || hidden[layer.codes[b]]) continue;
    context.moveTo((x[a] - camera.x) * camera.scale, (y[a] - camera.y) * camera.scale);
    context.lineTo((x[b] - camera.x) * camera.scale, (y[b] - camera.y) * camera.scale);
    // Browsers stroke many short paths far quicker than one long one.
    if (++drawn % 200 === 0) {
      context.stroke();
      context.beginPath();
    }
  }
  context.stroke();
  return true;
}

function paintDots(context, view, camera, rows, layer, hidden, radius) {
  const styles = layer.table.map((colour) => `rgb(${colour})`);
  context.strokeStyle = "#fff";
  context.lineWidth = Math.min(1, radius / 4);
  for (const row of rows) {
    if (hidden[layer.codes[row]]) continue;
    context.fillStyle = styles[layer.codes[row]];
    context.beginPath();
    context.arc((view.x[row] - camera.x) * camera.scale, (view.y[row] - camera.y) * camera.scale, radius, 0, 7);
    context.fill();
    if (view.picture && radius > 3.5) context.stroke();
  }
}

// Very many cells are written straight into pixels.
function paintSpecks(context, view, camera, rows, layer, hidden, radius) {
  const { width, height } = context.canvas;
  const image = context.getImageData(0, 0, width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const colours = new Uint32Array(Uint8Array.from(layer.table.flatMap((colour) => [...colour, 255])).buffer);
  const scale = (camera.scale * width) / camera.width;
  const side = Math.ceil((2.8 * radius * width) / camera.width - 0.3);
  for (const row of rows) {
    const code = layer.codes[row];
    const left = Math.round((view.x[row] - camera.x) * scale - side / 2);
    const top = Math.round((view.y[row] - camera.y) * scale - side / 2);
    if (hidden[code] || left < 0 || top < 0 || left + side > width || top + side > height) continue;
    for (let y = top; y < top + side; y++) for (let x = left; x < left + side; x++) pixels[y * width + x] = colours[code];
  }
  context.putImageData(image, 0, 0);
}

// Returns the cells in sight, and whether the edges had to wait for a closer look.
function paint(canvas, view, camera, layer, hidden, shown) {
  canvas.width = Math.round(camera.width * devicePixelRatio);
  canvas.height = Math.round(camera.height * devicePixelRatio);
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.scale(devicePixelRatio, devicePixelRatio);
  const spacing = camera.scale * Math.sqrt((view.width * view.height) / Math.max(view.count, 1));
  // Fluorescence is dimmed under the marks, and outlines fade where they would crowd them.
  const marked = view.count > 0 && (shown.points || (shown.edges && view.sources.length > 0));
  context.globalAlpha = marked && !view.light ? 0.55 : 1;
  if (view.picture && shown.picture) paintPicture(context, view.picture, view, camera);
  context.globalAlpha = marked ? Math.min(0.8, Math.max(0.35, spacing / 60)) : 1;
  if (view.outlines && shown.outlines) paintPicture(context, view.outlines, view, camera);
  context.globalAlpha = 1;
  const radius = Math.min(7, Math.max(0.5, spacing * (view.picture ? 0.15 : 0.24)));
  const rows = cellsInSight(view, camera, radius);
  const crowded = shown.edges && !paintEdges(context, view, camera, rows, layer, hidden, spacing);
  if (shown.points) (rows.length > MOST_ROUND_DOTS ? paintSpecks : paintDots)(context, view, camera, rows, layer, hidden, radius);
  return { rows, crowded };
}
