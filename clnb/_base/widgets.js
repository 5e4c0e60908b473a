// What the widgets of the trace and the debugger have in common. It goes before their own scripts.

const product = (numbers) => numbers.reduce((a, b) => a * b, 1);

// The last axis changes fastest, as in C.
function indicesOf(number, shape) {
  return shape.reduceRight((found, length, axis) => {
    found.unshift(axis ? ((number % length) + length) % length : number);
    number = Math.floor(number / length);
    return found;
  }, []);
}

function idText(id) {
  return id.length > 1 ? `(${id.join(", ")})` : String(id[0]);
}

// Text is only ever appended, so the learner's source and names stay text.
function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function sizedPen(canvas, width, height) {
  const scale = Math.max(2, Math.ceil(window.devicePixelRatio));
  Object.assign(canvas, { width: width * scale, height: height * scale });
  canvas.style.width = `${width}px`;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  return pen;
}
