"use strict";
// Every name comes from the image, so it is only ever set as text and never parsed as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function size(bytes) {
  let unit = 0;
  for (; bytes >= 999.95 && unit < 4; unit++) bytes /= 1000;
  return unit ? `${bytes.toFixed(1)} ${" kMGT"[unit]}B` : `${bytes} B`;
}

// Steps of the golden angle keep neighbours apart for any number of layers.
const colour = (layer) => `hsl(${(205 + layer * 137.5) % 360} 52% 74%)`;
const sum = (nodes) => nodes.reduce((total, node) => total + node.size, 0);

// The size map: a squarified treemap (Bruls, Huizing and van Wijk, 2000).

function squarify(nodes, { x, y, w, h }) {
  const scale = (w * h) / sum(nodes);
  const tiles = [];
  for (let start = 0; start < nodes.length; ) {
    const side = Math.min(w, h);
    const worst = (row) => {
      const thickness = (sum(row) * scale) / side;
      const ratio = (node) => (node.size * scale) / thickness ** 2;
      return Math.max(ratio(row[0]), 1 / ratio(row.at(-1)));
    };
    const row = [nodes[start++]];
    while (start < nodes.length && worst([...row, nodes[start]]) <= worst(row)) {
      row.push(nodes[start++]);
    }
    const thickness = (sum(row) * scale) / side;
    const upright = w >= h;
    let along = 0;
    for (const node of row) {
      const length = (node.size * scale) / thickness;
      tiles.push([
        node,
        upright
          ? { x, y: y + along, w: thickness, h: length }
          : { x: x + along, y, w: length, h: thickness },
      ]);
      along += length;
    }
    if (upright) [x, w] = [x + thickness, w - thickness];
    else [y, h] = [y + thickness, h - thickness];
  }
  return tiles;
}

const pathOf = (trail) => "/" + trail.slice(1).map((node) => node.name).join("/");

function drawTile(trail, box) {
  // A folder that holds nothing but one folder shares its caption with it.
  const first = trail.length - 1;
  for (let only; (only = trail.at(-1).children?.[0])?.children && only.size === trail.at(-1).size; ) {
    trail = [...trail, only];
  }
  const node = trail.at(-1);
  const open = node.children && box.w > 70 && box.h > 50;
  const caption = `${trail.slice(first).map((step) => step.name).join("/")} · ${size(node.size)}`;
  const facts = [pathOf(trail), size(node.size), data.layers[node.layer]?.name, node.target];
  const tile = html(
    "div",
    { class: open ? "folder" : node.target ? "kernel" : "", title: facts.filter(Boolean).join("\n") },
    box.w > 44 && box.h > 15 ? caption : "",
  );
  tile.style.cssText = `left:${box.x}px;top:${box.y}px;width:${box.w}px;height:${box.h}px`;
  if (!tile.textContent) tile.style.padding = 0;
  if (!open) tile.style.backgroundColor = colour(node.layer);
  if (node.children) {
    fill(tile, { role: "button", tabindex: 0 }, []);
    tile.onclick = () => drawMap(trail);
    tile.onkeydown = (event) => event.key === "Enter" && drawMap(trail);
  }
  byId("map").append(tile);
  if (open) drawChildren(trail, { x: box.x + 2, y: box.y + 18, w: box.w - 4, h: box.h - 20 });
}

function drawChildren(trail, box) {
  for (const [child, tile] of squarify(trail.at(-1).children ?? [], box)) {
    if (tile.w >= 2 && tile.h >= 2) drawTile([...trail, child], tile);
  }
}

function drawMap(trail) {
  const map = byId("map");
  map.replaceChildren();
  drawChildren(trail, { x: 0, y: 0, w: map.clientWidth, h: map.clientHeight });
  byId("trail").replaceChildren(
    ...trail.map((node, depth) => {
      const step = html("button", {}, depth ? node.name + "/" : "/");
      step.onclick = () => drawMap(trail.slice(0, depth + 1));
      return step;
    }),
  );
  window.onresize = () => drawMap(trail);
}

// The layer graph: each layer one column to the right of the last that it needs.

function drawGraph() {
  const [width, height, gapX, gapY] = [150, 44, 44, 12];
  const placed = new Map();
  const rows = [];
  const [edges, boxes] = [[], []];
  data.layers.forEach((layer, index) => {
    const needs = layer.needs.map((name) => placed.get(name));
    const column = Math.max(-1, ...needs.map((need) => need.column)) + 1;
    const row = rows[column] ?? 0;
    rows[column] = row + 1;
    const [x, y] = [column * (width + gapX), row * (height + gapY)];
    // An edge that others imply would only run behind their boxes.
    const implied = new Set(needs.flatMap((need) => [...need.below]));
    for (const need of needs.filter((need) => !implied.has(need))) {
      const [fromX, fromY, toY] = [need.x + width, need.y + height / 2, y + height / 2];
      const [turn, middle] = [x - gapX, x - gapX / 2];
      edges.push(svg("path", { d: `M${fromX} ${fromY}H${turn}C${middle} ${fromY} ${middle} ${toY} ${x} ${toY}` }));
    }
    placed.set(layer.name, { column, x, y, below: new Set([...implied, ...needs]) });
    const name = layer.name.length > 18 ? layer.name.slice(0, 17) + "…" : layer.name;
    const blobs = layer.blobs > 1 ? ` in ${layer.blobs} blobs` : "";
    const facts = [layer.name, layer.origin, layer.needs.length && "needs " + layer.needs.join(", ")];
    boxes.push(
      svg("g", { transform: `translate(${x} ${y})` },
        svg("title", {}, facts.filter(Boolean).join("\n")),
        svg("rect", { width, height, rx: 6, fill: colour(index) }),
        svg("text", { x: 9, y: 18, class: "name" }, name),
        svg("text", { x: 9, y: 35 }, size(layer.size) + blobs)),
    );
  });
  const extent = { width: rows.length * (width + gapX), height: Math.max(1, ...rows) * (height + gapY) - gapY };
  byId("graph").append(svg("svg", extent, ...edges, ...boxes));
}

// Tables. A column is its heading, the cell of a row, and a class for both.

function drawTable(id, rows, columns, whenEmpty) {
  const line = (tag, content) =>
    html("tr", {}, ...columns.map((column) => html(tag, { class: column[2] ?? "" }, content(column))));
  byId(id).append(
    rows.length
      ? html("table", {},
          line("th", ([heading]) => heading),
          ...rows.map((row, index) => line("td", ([, cell]) => cell(row, index))))
      : html("p", { class: "none" }, whenEmpty),
  );
}

const sizes = (heading, field) => [heading, (row) => (row[field] ? size(row[field]) : "–"), "number"];

function bars(rows, ...fields) {
  const most = Math.max(1, ...rows.map((row) => fields.reduce((total, field) => total + row[field], 0)));
  const part = (bytes) => html("span", { style: `width:${(100 * bytes) / most}%` });
  return ["", (row) => html("div", { class: "bar" }, ...fields.map((field) => part(row[field])))];
}

function drawTables() {
  const swatch = (index) => html("span", { class: "swatch", style: `background:${colour(index)}` });
  drawTable("layers", data.layers, [
    ["Layer", (layer, index) => html("span", { title: layer.origin }, swatch(index), layer.name), "long"],
    sizes("Files", "size"),
    sizes("Compressed", "compressedSize"),
    sizes("Hidden later", "hiddenSize"),
    bars(data.layers, "size"),
  ], "The image has no layers.");

  drawTable("targets", data.targets, [
    ["Target", (row) => row.target],
    sizes("Kernel files", "kernelFiles"),
    sizes("Inside libraries", "embedded"),
    bars(data.targets, "kernelFiles", "embedded"),
  ], "Nothing in the image is for an AMD GPU.");

  const builds = (library, processor) =>
    library.targets.filter((target) => target.split(":")[0] === processor);
  const mark = (library, processor) => {
    const built = builds(library, processor);
    const whole = built.some((target) => !library.partial.includes(target));
    const sign = library.unknown ? "?" : whole ? "●" : built.length ? "◐" : "";
    return html("span", { title: library.unknown ?? built.join(", ") }, sign);
  };
  const processors = data.targets.filter((row) => row.embedded).map((row) => row.target);
  const label = (library) => library.path + (library.unknown ? ` (unknown: ${library.unknown})` : "");
  drawTable("libraries", data.libraries, [
    ["File", label, "long"],
    sizes("Size", "size"),
    ...processors.map((processor) => [processor, (library) => mark(library, processor), "mark"]),
  ], "No library or program has device code.");

  const packages = [...data.packages, { name: "(no package)", version: "", size: data.unpackagedSize }]
    .sort((a, b) => b.size - a.size);
  drawTable("packages", packages, [
    ["Package", (row) => row.name, "long"],
    ["Version", (row) => row.version, "long"],
    sizes("Size", "size"),
    bars(packages, "size"),
  ]);

  drawTable("files", data.largestFiles, [
    ["File", (file) => file.path, "long"],
    ["Layer", (file) => file.layer],
    sizes("Size", "size"),
  ], "The image has no files.");
}

document.title = `${data.title} · varve inspect`;
byId("title").append(data.title);
byId("digest").append(data.digest);
for (const [name, value] of [
  ["Unpacked", size(data.size)],
  ["Compressed", size(data.compressedSize)],
  ["Files", data.files.toLocaleString("en")],
  ["Packages", data.packages.length.toLocaleString("en")],
]) {
  byId("totals").append(html("div", {}, html("dt", {}, name), html("dd", {}, value)));
}
byId("problems").append(...data.problems.map((problem) => html("li", {}, problem)));
drawGraph();
drawTables();
drawMap([data.map]);
