// The recording that packing.py made, and the stores as they are after any one of its steps.

async function unpacked(view) {
  const stream = new Blob([view]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const entries = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length)));
  const things = entries.map((one) => (one.array ? new window[one.array](buffer, 8 + length + one.at, one.n) : one));
  const linked = (value) => {
    if (typeof value === "string" && value[0] === "\b") return things[+value.slice(1)];
    if (typeof value !== "object" || !value) return value;
    if (Array.isArray(value)) return value.map(linked);
    for (const key in value) value[key] = linked(value[key]);
    return value;
  };
  entries.forEach(linked);
  things.filter((one) => one.copies).forEach(allocate);
  for (const step of things[0].steps) {
    step.touches = step.touches.map(([kind, store, size, at, items, lines, data, unset]) => ({
      kind, store, size, at, items, lines, data, unset, changes: kind === "write" || kind === "declare",
    }));
  }
  return new Replay(things[0]);
}

// Gives a store its bytes: those of a variable or an array. Of a large array, it holds only a window.
function allocate(store) {
  const { window: part, initial, copies } = store;
  store.held = part ? part.rows * part.columns * store.type.size : store.size;
  store.data = new Uint8Array(store.held * copies);
  store.unset = new Uint8Array(store.data.length).fill(initial ? 0 : 1);
  store.view = new DataView(store.data.buffer);
  for (let copy = 0; initial && copy < copies; copy++) store.data.set(initial, copy * store.held);
}

// Where a byte is held, or -1.
function placeIn(store, at) {
  if (!store.window) return at;
  const { width, top, left, rows, columns } = store.window;
  const [size, within] = [store.type.size, at % store.size];
  const element = Math.floor(within / size);
  const [row, column] = [Math.floor(element / width) - top, (element % width) - left];
  if (row < 0 || row >= rows || column < 0 || column >= columns) return -1;
  return Math.floor(at / store.size) * store.held + (row * columns + column) * size + (within % size);
}

// The work-item and the line of the last of these touches that writes any of these bytes.
function lastWriteIn(touches, store, start, size) {
  for (const touch of touches.filter((one) => one.store === store && one.kind === "write").reverse()) {
    const n = touch.at.findLastIndex((at) => at < start + size && at + touch.size > start);
    if (n >= 0) return { item: touch.items[n], line: touch.lines[n % touch.lines.length] };
  }
  return null;
}

class Replay {
  constructor(data) {
    Object.assign(this, data);
    this.groupSize = product(this.localSize);
    this.groupCounts = this.globalSize.map((n, axis) => n / this.localSize[axis]);
    this.rowCount = this.groups.length * this.groupSize;
    this.now = -1;
    this.ending = new Uint8Array(this.rowCount);
    for (const step of this.steps) if (step.ends) for (const row of step.rows) this.ending[row] = 1;
  }

  get step() {
    return this.steps[this.now];
  }

  itemOf(row) {
    return this.groups[Math.floor(row / this.groupSize)] * this.groupSize + (row % this.groupSize);
  }

  // -1 if its group is not shown.
  rowOf(item) {
    const slot = this.groups.indexOf(Math.floor(item / this.groupSize));
    return slot < 0 ? -1 : slot * this.groupSize + (item % this.groupSize);
  }

  groupId(item) {
    return indicesOf(Math.floor(item / this.groupSize), [...this.groupCounts].reverse()).reverse();
  }

  globalId(item) {
    const local = indicesOf(item % this.groupSize, [...this.localSize].reverse()).reverse();
    return this.groupId(item).map((n, axis) => n * this.localSize[axis] + local[axis] + this.offset[axis]);
  }

  // Where the row's copy of a store starts.
  startOf(store, row) {
    return store.size * ({ private: row, local: Math.floor(row / this.groupSize) }[store.space] ?? 0);
  }

  lineName(line) {
    const found = this.source.find((one) => one.line === line);
    return found ? `line ${found.number}${found.file ? ` of ${found.file}` : ""}` : "a line of clnb's";
  }

  // `after(touch)` hears of each touch of the last step, as soon as it has happened.
  seek(target, after) {
    for (; this.now >= target; this.now--) {
      for (const touch of [...this.step.touches].reverse()) if (touch.changes) this.undo(touch);
    }
    while (this.now < target) {
      for (const touch of this.steps[++this.now].touches) {
        if (touch.changes) this.apply(touch);
        if (this.now === target) after(touch);
      }
    }
  }

  apply(touch) {
    const { store, at, size, data, unset } = touch;
    const before = (touch.before ??= new Uint16Array(at.length * size));
    for (let n = 0; n < before.length; n++) {
      const to = placeIn(store, at[Math.floor(n / size)] + (n % size));
      if (to < 0) continue;
      before[n] = store.data[to] | (store.unset[to] << 8);
      store.data[to] = data ? data[n % data.length] : 0;
      store.unset[to] = unset ? unset[n % unset.length] : !data;
    }
  }

  undo({ store, at, size, before }) {
    for (let n = before.length - 1; n >= 0; n--) {
      const to = placeIn(store, at[Math.floor(n / size)] + (n % size));
      if (to >= 0) [store.data[to], store.unset[to]] = [before[n] & 255, before[n] >> 8];
    }
  }

  // For each row: "running", "finished", or "waiting" with the line that it runs next, if known.
  states() {
    const next = new Int32Array(this.rowCount);
    const seen = new Set();
    for (let n = this.now + 1; n < this.steps.length; n++) {
      const { rows, line, lastBrace } = this.steps[n];
      if (lastBrace || seen.has(rows)) continue;
      seen.add(rows);
      for (const row of rows) next[row] ||= line;
      if (rows.length === this.rowCount) break;
    }
    const states = Array.from(next, (line, row) => (!line && this.ending[row] ? "finished" : "waiting"));
    if (!this.step.lastBrace) for (const row of this.step.rows) states[row] = "running";
    return { states, next };
  }

  // The nearest step after `from`, or before it, that passes the test. -1 if there is none.
  find(direction, test, from = this.now) {
    for (let n = from + direction; n >= 0 && n < this.steps.length; n += direction) {
      if (test(this.steps[n])) return n;
    }
    return -1;
  }

  // The same line in the loop's next or last pass, or as near as there is. Outside: the next loop.
  findPass(direction) {
    const { pass, spot } = this.step;
    if (!pass) return this.find(direction, (step) => step.pass);
    const within = (step) => {
      let one = step.pass;
      while (one && one.first !== pass.first) one = one.parent;
      return one;
    };
    const edge = this.find(direction, (step) => within(step) !== pass);
    const other = edge >= 0 && within(this.steps[edge]);
    if (!other) return edge;
    const first = direction > 0 ? edge : this.find(-1, (step) => within(step) !== other, edge) + 1;
    const before = this.find(-1, (step) => step.spot === spot || within(step) !== pass);
    const again = before >= 0 && within(this.steps[before]) === pass; // a line can take two steps
    const same = [];
    for (let n = first; n < this.steps.length && within(this.steps[n]) === other; n++) {
      if (this.steps[n].spot === spot) same.push(n);
    }
    return same.at(again ? -1 : 0) ?? first;
  }

  // The nearest write to any of these bytes: its step, its work-item and its line.
  findWrite(store, start, size, direction, from) {
    let found = null;
    const step = this.find(direction, ({ touches }) => (found = lastWriteIn(touches, store, start, size)), from);
    return found && { ...found, step };
  }
}
