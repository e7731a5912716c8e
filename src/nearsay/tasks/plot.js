"use strict";
// The dots and lines are drawn on a canvas. Labels are elements, so the browser says which one is pointed at.
// Users' words reach the page through textContent alone.

const byId = id => document.getElementById(id);
const { points, arrows, periods } = JSON.parse(byId("data").textContent);
const map = byId("map"), layer = byId("labels"), search = byId("search");
const canvas = map.querySelector("canvas"), pen = canvas.getContext("2d");

const COLOURS = ["#1f5fa8", "#b84a12", "#1f7a3a", "#9c2f8f", "#7d6400", "#08787f", "#b3263a", "#5b4bb5", "#556b14", "#7a4a32", "#c02672", "#46586b"];
const MAX_ZOOM = 64, STEP = 1.6, MAX_LABEL = 220, MARGIN = 14, CELL = 48, REACH = 14, NUDGE = 12;

const view = { zoom: 1, x: 0, y: 0, width: 0, height: 0 };  // x and y are where the map's corner lies.
let pinned = null, hovered = null, matches = [];
let boxes = new Map(), boxesStale = true, frame = 0;
const elements = new Map(), pointOf = new WeakMap();

const folded = text => text.normalize("NFKD").replace(/\p{Mn}/gu, "").replaceAll("_", " ").toLowerCase();
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const neighboursOf = point => point ? point.near.map(([, , index]) => points[index]).filter(Boolean) : [];

points.forEach((point, rank) => {
  const marked = point.role !== "other", size = marked || rank < 25 ? 15 : rank < 150 ? 13 : 12;
  point.height = size + (marked ? 9 : 4);
  pen.font = point.font = `${marked ? 600 : 400} ${size}px/${point.height}px system-ui, sans-serif`;
  point.width = Math.min(Math.ceil(pen.measureText(point.word).width) + (marked ? 16 : 7), MAX_LABEL);
  point.colour = COLOURS[point.group % COLOURS.length];
  point.key = folded(point.word);
});

// Placing labels. A place depends on the zoom and not on the pan, so dragging changes no label.

const across = (point, zoom = view.zoom) => point.homeX * zoom;
const down = (point, zoom = view.zoom) => point.homeY * zoom;

/** A box for each label that has room. Earlier points go first, and a search takes no label's place. */
function place(zoom, wanted = []) {
  const placed = new Map(), grid = new Map();
  function claim(point, dx, dy) {
    const left = Math.round(across(point, zoom) + dx - point.width / 2), top = Math.round(down(point, zoom) + dy - point.height / 2);
    const box = { left, top, right: left + point.width, bottom: top + point.height, moved: Math.hypot(dx, dy) > NUDGE }, cells = [];
    if (left < 0 || top < 0 || box.right > view.width * zoom || box.bottom > view.height * zoom) return false;
    for (let i = Math.floor(left / CELL); i * CELL <= box.right; i++) {
      for (let j = Math.floor(top / CELL); j * CELL <= box.bottom; j++) {
        const cell = i * 65536 + j;
        if (grid.get(cell)?.some(other => other.left <= box.right && left <= other.right && other.top <= box.bottom && top <= other.bottom)) return false;
        cells.push(cell);
      }
    }
    for (const cell of cells) grid.get(cell)?.push(box) ?? grid.set(cell, [box]);
    placed.set(point, box);
    return true;
  }
  function claimNear(point, reach) {
    for (let turn = 0; !placed.has(point) && 3 * Math.sqrt(turn) <= reach; turn++) {
      const radius = 3 * Math.sqrt(turn), angle = 2.4 * turn;  // A sunflower's spiral covers a disc evenly.
      claim(point, radius * Math.cos(angle), radius * Math.sin(angle));
    }
  }
  for (const point of points) claimNear(point, point.role !== "other" ? 200 : points.length <= 1000 ? NUDGE : 0);
  for (const [point, reach] of wanted) claimNear(point, reach);
  return placed;
}

function wantedLabels() {
  const wanted = [[pinned, 200], ...[...neighboursOf(pinned), ...matches.slice(0, 20)].map(point => [point, 45]), [hovered, 45]];
  return wanted.filter(([point]) => point);
}

// Drawing

function redraw(labelsToo = true) {
  boxesStale ||= labelsToo;
  frame ||= requestAnimationFrame(() => {
    if (boxesStale) boxes = place(view.zoom, wantedLabels());
    frame = 0;
    boxesStale = false;
    drawMarks();
    drawLabels();
  });
}

function centre(point) {
  const box = boxes.get(point);
  return box && point.role !== "other" ? [(box.left + box.right) / 2, (box.top + box.bottom) / 2] : [across(point), down(point)];
}

function stroke(colour, width, ...corners) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  for (const corner of corners) pen.lineTo(...corner);
  pen.stroke();
}

function dot(point, colour, radius) {
  const x = across(point), y = down(point);
  if (x + view.x < 0 || y + view.y < 0 || x + view.x > view.width || y + view.y > view.height) return;
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function arrow(from, to) {
  const [x0, y0] = centre(from), [x1, y1] = centre(to), angle = Math.atan2(y1 - y0, x1 - x0);
  const edge = 3 + Math.min(to.width / 2 / Math.abs(Math.cos(angle)), to.height / 2 / Math.abs(Math.sin(angle)));
  const back = ([x, y], length, turn) => [x - length * Math.cos(angle + turn), y - length * Math.sin(angle + turn)];
  const tip = back([x1, y1], edge, 0);
  stroke(to.colour + "99", 1.5, [x0, y0], tip);
  stroke(to.colour, 2, back(tip, 10, 0.45), tip, back(tip, 10, -0.45));
}

function drawMarks() {
  const scale = canvas.width / view.width, focus = hovered ?? pinned;
  pen.setTransform(scale, 0, 0, scale, scale * view.x, scale * view.y);
  pen.clearRect(-view.x, -view.y, view.width + 1, view.height + 1);
  for (const point of points) if (!boxes.has(point)) dot(point, point.colour + "50", 1.8);
  for (const [from, to] of arrows) arrow(points[from], points[to]);
  for (const point of matches) if (!boxes.has(point)) dot(point, "#e0a500", 3.5);
  for (const point of neighboursOf(focus)) stroke("#1d232966", 1, centre(focus), centre(point));
  for (const point of focus ? [focus, ...neighboursOf(focus)] : []) dot(point, "#1d2329", 2.5);
  for (const [point, box] of boxes) {
    if (box.moved && point.role === "other") {
      dot(point, point.colour, 2);
      stroke(point.colour, 1, centre(point), [(box.left + box.right) / 2, (box.top + box.bottom) / 2]);
    }
  }
}

function drawLabels() {
  const focus = hovered ?? pinned, near = new Set(neighboursOf(focus)), matched = new Set(matches);
  const inView = box => box && box.right + view.x > 0 && box.left + view.x < view.width && box.bottom + view.y > 0 && box.top + view.y < view.height;
  layer.style.transform = `translate(${Math.round(view.x)}px, ${Math.round(view.y)}px)`;
  for (const [point, element] of elements) {
    if (!inView(boxes.get(point))) {
      element.remove();
      elements.delete(point);
    }
  }
  for (const [point, box] of boxes) {
    if (!inView(box)) continue;
    let element = elements.get(point);
    if (!element) {
      element = layer.appendChild(document.createElement("div"));
      element.textContent = point.word;
      element.style.cssText = `font: ${point.font}; width: ${point.width}px; height: ${point.height}px; --colour: ${point.colour}`;
      elements.set(point, element);
      pointOf.set(element, point);
    }
    const state = point === focus ? "focus" : matched.has(point) ? "match" : near.has(point) ? "near" : "";
    if (element.className !== `label ${point.role} ${state}`) element.className = `label ${point.role} ${state}`;
    element.style.left = box.left + "px";
    element.style.top = box.top + "px";
  }
}

// The side panel

/** Fill a list with rows of [text, figure, the point that a click goes to]. */
function list(id, rows) {
  byId(id).replaceChildren(...rows.map(([text, figure, point]) => {
    const item = document.createElement("li"), button = item.appendChild(document.createElement("button"));
    button.appendChild(document.createElement("bdi")).textContent = text;
    button.appendChild(document.createElement("small")).textContent = figure;
    if (point) {
      button.style.setProperty("--colour", point.colour);
      button.onclick = () => goTo(point);
    } else {
      button.disabled = true;
      button.title = "Not on this map";
    }
    return item;
  }));
}

const periodOf = point => !periods ? "" : " in " + periods[point.old ? 0 : 1];

function describe() {
  const focus = hovered ?? pinned, searching = search.value.trim() !== "";
  byId("status").textContent = !searching ? "" : !matches.length ? "No word on this map matches."
    : `${matches.length} ${matches.length === 1 ? "match" : "matches. Enter goes to the next."}`;
  byId("status").hidden = !searching;
  byId("card").hidden = !focus;
  byId("guide").hidden = Boolean(focus);
  if (focus) {
    const seen = focus.count === null ? "" : `Seen ${focus.count.toLocaleString()} times. `;
    byId("word").textContent = focus.word + periodOf(focus);
    byId("facts").textContent = seen + "Nearest:";
    list("near", focus.near.map(([word, cosine, index]) => [word, cosine.toFixed(2), points[index]]));
  }
  redraw();
}

// Moving the view

function moveTo(zoom, x, y) {
  const zoomed = zoom !== view.zoom;
  // Half a screen of slack lets any word come to the middle, and no drag loses the map.
  Object.assign(view, { zoom, x: clamp(x, view.width * (0.5 - zoom), view.width / 2), y: clamp(y, view.height * (0.5 - zoom), view.height / 2) });
  redraw(zoomed);
}

function zoomBy(factor, x = view.width / 2, y = view.height / 2) {
  const zoom = clamp(view.zoom * factor, 1, MAX_ZOOM), ratio = zoom / view.zoom;
  if (zoom === 1 && factor < 1) moveTo(1, 0, 0);
  else moveTo(zoom, x - (x - view.x) * ratio, y - (y - view.y) * ratio);
}

/** Select a word. The view moves only if it must: to bring the word in, or to make room for its label. */
function goTo(point) {
  let zoom = view.zoom, box;
  while (!(box = place(zoom, [[point, 30]]).get(point)) && zoom < MAX_ZOOM) zoom = Math.min(zoom * STEP, MAX_ZOOM);
  const inView = box && box.left + view.x >= 0 && box.right + view.x <= view.width && box.top + view.y >= 0 && box.bottom + view.y <= view.height;
  if (zoom !== view.zoom || !inView) moveTo(zoom, view.width / 2 - across(point, zoom), view.height / 2 - down(point, zoom));
  [pinned, hovered] = [point, null];
  describe();
}

function find() {
  const query = folded(search.value.trim()), order = point => point.key === query ? 0 : point.key.startsWith(query) ? 1 : 2;
  matches = query ? points.filter(point => point.key.includes(query)).sort((a, b) => order(a) - order(b)) : [];
  pinned = hovered = null;
  if (matches.length) goTo(matches[0]);
  else describe();
}

function reset() {
  search.value = "";
  find();
  moveTo(1, 0, 0);
}

function fit() {
  const { width, height } = map.getBoundingClientRect();
  if (!width || !height) return;
  const [x, y] = view.width ? [view.x * width / view.width, view.y * height / view.height] : [0, 0];
  Object.assign(view, { width, height });
  [canvas.width, canvas.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  const side = MARGIN + Math.min(width / 20, 40);
  for (const point of points) {
    point.homeX = clamp(side + point.x * (width - 2 * side), point.width / 2 + 1, width - point.width / 2 - 1);
    point.homeY = 1.5 * MARGIN + point.y * (height - 3 * MARGIN);
  }
  moveTo(view.zoom, x, y);
  redraw();
}

// Pointers and keys

const pressed = new Map();
let travelled = 0, pressedOn = null;

function position(event) {
  const { left, top } = map.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** The word whose label is under the pointer, or else the nearest dot within reach. */
function pointedAt(event) {
  if (pointOf.has(event.target)) return pointOf.get(event.target);
  const [x, y] = position(event);
  let nearest = null, least = REACH;
  for (const point of points) {
    const distance = Math.hypot(across(point) + view.x - x, down(point) + view.y - y);
    if (distance < least) [nearest, least] = [point, distance];
  }
  return nearest;
}

function hover(point) {
  if (point === hovered) return;
  hovered = point;
  describe();
}

/** The middle of the pressed pointers, and how far they are from it. */
function grip() {
  const all = [...pressed.values()], mean = values => values.reduce((sum, value) => sum + value) / values.length;
  const x = mean(all.map(each => each[0])), y = mean(all.map(each => each[1]));
  return { x, y, spread: mean(all.map(each => Math.hypot(each[0] - x, each[1] - y))) };
}

map.onpointerdown = event => {
  if (event.button) return;
  [travelled, pressedOn] = pressed.size ? [Infinity, null] : [0, pointedAt(event)];
  pressed.set(event.pointerId, position(event));
  map.setPointerCapture(event.pointerId);
};
map.onpointermove = event => {
  if (!pressed.has(event.pointerId)) return hover(pointedAt(event));
  const before = grip();
  pressed.set(event.pointerId, position(event));
  const after = grip();
  travelled += Math.hypot(after.x - before.x, after.y - before.y);
  moveTo(view.zoom, view.x + after.x - before.x, view.y + after.y - before.y);
  if (before.spread && after.spread) zoomBy(after.spread / before.spread, after.x, after.y);
};
map.onpointerup = event => {
  if (pressed.delete(event.pointerId) && travelled < 8) {
    [pinned, hovered] = [pressedOn, null];
    describe();
  }
};
map.onpointercancel = event => pressed.delete(event.pointerId);
map.onpointerleave = () => hover(null);
map.ondblclick = event => zoomBy(STEP, ...position(event));
map.addEventListener("wheel", event => {
  event.preventDefault();
  // A trackpad's pinch arrives as small turns of the wheel with Ctrl held.
  zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), ...position(event));
}, { passive: false });

const pan = (dx, dy) => () => moveTo(view.zoom, view.x + 80 * dx, view.y + 80 * dy);
const zoomIn = byId("zoom-in").onclick = () => zoomBy(STEP), zoomOut = byId("zoom-out").onclick = () => zoomBy(1 / STEP);
const KEYS = {
  ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1),
  "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: reset, Escape: reset, "/": () => search.select(),
};
byId("reset").onclick = reset;
search.oninput = find;
onkeydown = event => {
  if (event.target === search) {
    if (event.key === "Enter" && matches.length) goTo(matches[(matches.indexOf(pinned) + 1) % matches.length]);
  } else if (Object.hasOwn(KEYS, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    KEYS[event.key]();
  }
};

// Start

if (periods) {
  byId("marks").hidden = false;
  [byId("old-name").textContent, byId("new-name").textContent] = periods;
}
const groups = [];
for (const point of points) if (point.role !== "before") (groups[point.group] ??= []).push(point);
list("groups", groups.filter(Boolean).map(members => {
  const named = members[0].role === "chosen" ? members.slice(0, 1) : members.slice(0, 3);
  return [named.map(point => point.word).join(", "), "", members[0]];
}));
fit();
new ResizeObserver(fit).observe(map);
search.value = new URLSearchParams(location.hash.slice(1)).get("find") ?? "";
find();
