"use strict";

// A small copy of a depth map, in disparity. Points are shares of its width and height.
class MdnbMap {
  static async decode(stored) {
    const bytes = Uint8Array.from(atob(stored.steps), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const steps = new Int16Array(await new Response(stream).arrayBuffer());
    let level = 0;
    const disparity = Float64Array.from(steps, (step) => stored.least + stored.step * (level += step));
    return Object.assign(new MdnbMap(), stored, { disparity });
  }

  at(point, right = 0, down = 0) {
    const [x, y] = [right, down].map((shift, axis) => {
      const cell = Math.floor(point[axis] * this.size[axis]) + shift;
      return Math.min(Math.max(cell, 0), this.size[axis] - 1);
    });
    return this.disparity[y * this.size[0] + x];
  }

  // In the model's own units.
  value(point) {
    const disparity = this.at(point);
    return { disparity, depth: -disparity, metres: 1 / Math.max(disparity, 0) }[this.kind];
  }

  around(point) {
    return [-1, 0, 1].flatMap((x) => [-1, 0, 1].map((y) => this.at(point, x, y)));
  }

  // There, a small copy may show the other side of the edge, or a mix of both.
  isNearEdge(point) {
    const values = this.around(point);
    return Math.max(...values) - Math.min(...values) > 0.05 * (this.range[1] - this.range[0]);
  }

  // 1 if `a` is nearer and -1 if `b` is. Null unless all the cells around them agree.
  order(a, b) {
    const nearer = (one, other) => Math.min(...this.around(one)) > Math.max(...this.around(other));
    if (nearer(a, b)) return 1;
    return nearer(b, a) ? -1 : null;
  }

  // 0 for far and 1 for near.
  nearness(disparity) {
    const [low, high] = this.range;
    return Math.min(Math.max((disparity - low) / (high - low || 1), 0), 1);
  }

  picture(colours) {
    if (this.canvas) return this.canvas;
    const [width, height] = this.size;
    const image = new ImageData(width, height);
    this.disparity.forEach((disparity, index) => {
      image.data.set([...colours[Math.round(255 * this.nearness(disparity))], 255], 4 * index);
    });
    this.canvas = Object.assign(document.createElement("canvas"), { width, height });
    this.canvas.getContext("2d").putImageData(image, 0, 0);
    return this.canvas;
  }
}
