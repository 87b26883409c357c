// Reads a view as cellgraph/plots/views.py packs it.

const MISSING_CODE = 255;
const MISSING_COLOUR = [154, 164, 174];

async function inflate(part, width) {
  const stream = new Blob([part]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  if (width === 1) return planes;
  const values = new Uint32Array(planes.length / width);
  for (let plane = 0; plane < width; plane++) {
    for (let i = 0; i < values.length; i++) values[i] |= planes[plane * values.length + i] << (8 * plane);
  }
  return values;
}

function colourTable(layer) {
  const stops = layer.colours.match(/.{6}/g).map((hex) => hex.match(/../g).map((pair) => parseInt(pair, 16)));
  const last = layer.categories ? stops.length - 1 : Math.round((layer.high - layer.low) / layer.step);
  return Array.from({ length: MISSING_CODE + 1 }, (_, code) => {
    if (code > last) return MISSING_COLOUR;
    const place = last ? (code * (stops.length - 1)) / last : 0;
    const [below, above] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
    return below.map((value, channel) => Math.round(value + (place % 1) * (above[channel] - value)));
  });
}

async function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  const bodyStart = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(4, bodyStart)));
  const part = ([start, stop]) => bytes.subarray(bodyStart + start, bodyStart + stop);
  const picture = (range) => range && createImageBitmap(new Blob([part(range)]));

  // Positions count from the top left corner, so that single precision is enough.
  const [left, right, bottom, top] = header.extent;
  const positions = async (range, start) => {
    const changes = await inflate(part(range), 2);
    const values = new Float32Array(changes.length);
    for (let i = 0, place = 0; i < values.length; i++) {
      place = (place + changes[i]) & 0xffff;
      values[i] = start + place * header.step;
    }
    return values;
  };

  const [degrees, targets] = await Promise.all([inflate(part(header.degrees), 4), inflate(part(header.targets), 4)]);
  const sources = new Uint32Array(targets.length);
  for (let cell = 0, edge = 0; cell < degrees.length; cell++) {
    for (let end = edge + degrees[cell], before = cell; edge < end; edge++) {
      sources[edge] = cell;
      before = targets[edge] += before;
    }
  }
  return {
    ...header,
    left,
    top,
    width: right - left,
    height: bottom - top,
    sources,
    targets,
    x: await positions(header.x, header.origin[0] - left),
    y: await positions(header.y, header.origin[1] - top),
    picture: await picture(header.picture),
    outlines: await picture(header.outlines),
    loadLayer: async (layer) => ({ ...layer, codes: await inflate(part(layer.codes), 1), table: colourTable(layer) }),
  };
}
