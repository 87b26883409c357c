const shortNumber = (value) => Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 7)).toLocaleString("en", { maximumSignificantDigits: 7 });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class Viewer {
  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    this.pointers = new Map();
    this.control("view").onchange = () => this.open();
    this.control("colour").onchange = () => this.colour();
    root.querySelector(".layers").onchange = () => this.redraw();
    this.control("in").onclick = () => this.zoom(2);
    this.control("out").onclick = () => this.zoom(0.5);
    this.control("fit").onclick = () => this.fit();
    this.listenToCanvas();
    new ResizeObserver(() => this.view && this.fit()).observe(this.canvas);
    this.open();
  }

  control(name) {
    return this.root.querySelector(`[name=${name}]`);
  }

  listenToCanvas() {
    const { canvas, pointers } = this;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      canvas.focus({ preventScroll: true });
      pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.describe(event.offsetX, event.offsetY);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onpointermove = (event) => (pointers.has(event.pointerId) ? this.drag(event) : this.describe(event.offsetX, event.offsetY));
    canvas.ondblclick = (event) => this.zoom(2, event.offsetX, event.offsetY);
    // The wheel goes on scrolling the page until the picture has been clicked.
    canvas.onwheel = (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      const turn = event.deltaY * (event.ctrlKey ? 0.01 : 0.003);
      this.zoom(2 ** -Math.max(-0.6, Math.min(0.6, turn)), event.offsetX, event.offsetY);
    };
    canvas.onkeydown = (event) => {
      const move = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
      const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
      if (move) this.pan(...move);
      if (factor) this.zoom(factor);
      return !(move || factor);
    };
  }

  async open() {
    const index = this.control("view").selectedIndex;
    const view = await unpack(this.root.querySelectorAll("script")[index].textContent);
    if (index !== this.control("view").selectedIndex) return;
    const menu = this.control("colour");
    const chosen = menu.value;
    menu.replaceChildren(...view.layers.map(({ name }) => new Option(name.replaceAll("_", " "), name, false, name === chosen)));
    const present = { picture: view.picture, outlines: view.outlines, edges: view.sources.length };
    for (const name in present) this.control(name).parentElement.hidden = !present[name];
    this.canvas.parentElement.classList.toggle("light", view.light);
    [this.view, this.layer] = [view, null];
    this.fit();
    await this.colour();
    this.root.dataset.showing = this.control("view").value;
  }

  async colour() {
    const { view } = this;
    const index = this.control("colour").selectedIndex;
    const layer = await view.loadLayer(view.layers[index]);
    if (view !== this.view || index !== this.control("colour").selectedIndex) return;
    [this.layer, this.hidden] = [layer, new Uint8Array(MISSING_CODE + 1)];
    this.root.querySelector(".legend").replaceChildren(...this.legend());
    this.redraw();
  }

  legend() {
    const { layer, hidden } = this;
    const toggle = (label, code) => {
      const dot = element("i", { style: `background: rgb(${layer.table[code]})` });
      const button = element("button", { type: "button", title: "Hide or show these cells" }, dot, label);
      button.onclick = () => {
        button.setAttribute("aria-pressed", !(hidden[code] ^= 1));
        this.redraw();
      };
      return button;
    };
    const missing = layer.codes.includes(MISSING_CODE) ? [toggle("no value", MISSING_CODE)] : [];
    if (layer.categories) return [...layer.categories.map(toggle), ...missing];
    const stops = layer.colours.match(/.{6}/g).map((hex) => `#${hex}`);
    const ramp = element("i", { className: "ramp", style: `background: linear-gradient(90deg, ${stops})` });
    const top = Math.round((layer.high - layer.low) / layer.step);
    return [element("span", {}, this.label(0)), ramp, element("span", {}, this.label(top)), ...missing];
  }

  label(code) {
    const { categories, low, step, rounded } = this.layer;
    if (code === MISSING_CODE) return "no value";
    if (categories) return categories[code];
    const sign = !rounded ? "" : code === 0 ? "≤ " : code === MISSING_CODE - 1 ? "≥ " : "≈ ";
    return sign + shortNumber(low + code * step);
  }

  fit() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const scale = Math.min(width / this.view.width, height / this.view.height);
    const [x, y] = [(this.view.width - width / scale) / 2, (this.view.height - height / scale) / 2];
    this.camera = { x, y, scale, width, height, fitted: scale };
    this.redraw();
  }

  zoom(factor, x = this.camera.width / 2, y = this.camera.height / 2) {
    const { camera } = this;
    const scale = Math.max(camera.fitted / 2, Math.min(camera.fitted * 1000, camera.scale * factor));
    camera.x += x / camera.scale - x / scale;
    camera.y += y / camera.scale - y / scale;
    camera.scale = scale;
    this.redraw();
  }

  pan(right, down) {
    this.camera.x -= right / this.camera.scale;
    this.camera.y -= down / this.camera.scale;
    this.redraw();
  }

  drag({ pointerId, offsetX: x, offsetY: y }) {
    const [lastX, lastY] = this.pointers.get(pointerId);
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    const gap = (fromX, fromY) => Math.max(1, Math.hypot(fromX - other[0], fromY - other[1]));
    if (other) this.zoom(gap(x, y) / gap(lastX, lastY), ...other);
    else this.pan(x - lastX, y - lastY);
    this.pointers.set(pointerId, [x, y]);
  }

  describe(x, y) {
    if (!this.layer || !this.rows) return;
    const { view, camera, layer } = this;
    let [nearest, least] = [-1, (12 / camera.scale) ** 2];
    for (const row of this.rows) {
      const distance = (view.x[row] - camera.x - x / camera.scale) ** 2 + (view.y[row] - camera.y - y / camera.scale) ** 2;
      if (distance < least && !this.hidden[layer.codes[row]]) [nearest, least] = [row, distance];
    }
    const place = () => [view.left + view.x[nearest], view.top + view.y[nearest]].map(shortNumber);
    this.root.querySelector("output").value = nearest < 0 ? "" : `${this.label(layer.codes[nearest])} · x ${place().join(", y ")}`;
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.layer && this.camera.width && this.draw());
  }

  draw() {
    const { view, camera } = this;
    const shown = Object.fromEntries([...this.root.querySelectorAll(".layers input")].map((box) => [box.name, box.checked]));
    const { rows, crowded } = paint(this.canvas, view, camera, this.layer, this.hidden, shown);
    this.rows = rows;
    this.root.querySelector(".note").textContent = view.note + (crowded ? " Zoom in to see the edges." : "");
    const longest = 150 / camera.scale;
    const length = [5, 2, 1].map((digit) => digit * 10 ** Math.floor(Math.log10(longest))).find((value) => value <= longest * 1.001);
    const bar = this.root.querySelector(".scale");
    bar.style.width = `${length * camera.scale}px`;
    bar.textContent = `${shortNumber(length)} ${view.unit}`;
  }
}

for (const root of document.querySelectorAll(".viewer")) new Viewer(root);
