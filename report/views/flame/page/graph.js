const ROW_HEIGHT = 19;
const NARROWEST_BOX = 1;
const TEXT_INSET = 4;

/** @typedef {{ box: Box | null, x: number, width: number }} Cell without a box, it stands for all that are too narrow */

/**
 * @typedef {object} GraphStyle
 * @property {(box: Box) => string} name
 * @property {(box: Box) => string} colour
 * @property {(box: Box) => boolean} isMatch
 */

/** The boxes on a canvas that is as high as the window, however deep the stacks are. */
class Graph {
	/** @type {Cell[][]} by depth, from left to right */
	rows = [];
	/** @type {(box: Box | null, event: MouseEvent) => void} */
	onHover = () => {};
	/** @type {() => void} */
	onSelect = () => {};

	/**
	 * @param {HTMLElement} scroller
	 * @param {HTMLElement} extent
	 * @param {HTMLCanvasElement} canvas
	 * @param {GraphStyle} style
	 */
	constructor(scroller, extent, canvas, style) {
		this.scroller = scroller;
		this.extent = extent;
		this.canvas = canvas;
		this.style = style;
		this.root = new Box(ROOT_CAPTION, 0, 0, () => []);
		this.zoomed = this.root;
		this.selected = this.root;

		scroller.addEventListener("scroll", () => this.draw());
		scroller.addEventListener("keydown", (event) => this.#handleKey(event));
		canvas.addEventListener("mouseleave", (event) => this.onHover(null, event));
		canvas.addEventListener("mousemove", (event) => {
			const box = this.#boxAt(event);
			canvas.style.cursor = box ? "pointer" : "";
			this.onHover(box, event);
		});
		canvas.addEventListener("click", (event) => {
			const box = this.#boxAt(event);
			if (box) this.zoom(box);
			this.onHover(null, event);
		});
		new ResizeObserver(() => this.#layOut()).observe(scroller);
	}

	/**
	 * @param {Box} root
	 * @param {boolean} keepZoom
	 */
	show(root, keepZoom) {
		this.root = root;
		this.zoom(keepZoom ? root.follow(this.zoomed) : root);
	}

	/** @param {Box} box */
	zoom(box) {
		this.zoomed = box;
		this.selected = box;
		this.#layOut();
		this.select(box);
	}

	/** @param {Box | null | undefined} box */
	select(box) {
		if (!box) return;
		const { scroller } = this;
		const top = box.depth * ROW_HEIGHT;
		this.selected = box;
		scroller.scrollTop = clamp(scroller.scrollTop, top + 2 * ROW_HEIGHT - scroller.clientHeight, top - ROW_HEIGHT);
		this.draw();
		this.onSelect();
	}

	/** @param {1 | -1} step */
	selectMatch(step) {
		const boxes = this.rows.flat().flatMap(({ box }) => (box ? [box] : []));
		if (step < 0) boxes.reverse();
		const at = boxes.indexOf(this.selected) + 1;
		this.select([...boxes.slice(at), ...boxes.slice(0, at)].find(this.style.isMatch));
	}

	#layOut() {
		const width = this.scroller.clientWidth;
		this.rows = this.zoomed.path().map((box) => [{ box, x: 0, width }]);
		for (let row = this.rows[this.zoomed.depth]; row.length; ) {
			row = row.flatMap((cell) => this.#cellsUnder(cell, width / this.zoomed.weight));
			this.rows.push(row);
		}
		this.extent.style.height = `${this.rows.length * ROW_HEIGHT}px`;
		this.canvas.style.height = `${this.scroller.clientHeight}px`;
		this.draw();
	}

	/**
	 * @param {Cell} parent
	 * @param {number} scale pixels for one unit of weight
	 * @returns {Cell[]}
	 */
	#cellsUnder(parent, scale) {
		/** @type {Cell[]} */
		const cells = [];
		let x = parent.x;
		let narrow = 0;
		for (const box of parent.box?.children ?? []) {
			const width = box.weight * scale;
			if (width < NARROWEST_BOX) {
				narrow += width;
			} else {
				cells.push({ box, x, width });
				x += width;
			}
		}
		if (narrow >= NARROWEST_BOX) cells.push({ box: null, x, width: narrow });
		return cells;
	}

	draw() {
		const context = prepareCanvas(this.canvas);
		const { scrollTop, clientHeight } = this.scroller;
		const ink = { text: themeValue("text"), narrow: themeValue("narrow"), advance: context.measureText("m").width };
		const end = Math.min(this.rows.length, (scrollTop + clientHeight) / ROW_HEIGHT);
		for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth < end; depth++) {
			for (const cell of this.rows[depth]) this.#drawCell(context, cell, depth * ROW_HEIGHT - scrollTop, ink);
		}
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Cell} cell
	 * @param {number} y
	 * @param {{ text: string, narrow: string, advance: number }} ink
	 */
	#drawCell(context, { box, x, width }, y, ink) {
		const left = Math.round(x);
		const whole = Math.round(x + width) - left;
		const inner = whole > 2 ? whole - 1 : whole;
		context.globalAlpha = box && box.depth < this.zoomed.depth ? 0.55 : 1;
		context.fillStyle = box ? this.style.colour(box) : ink.narrow;
		context.fillRect(left, y, inner, ROW_HEIGHT - 1);
		if (!box) return;

		const room = Math.floor((inner - 2 * TEXT_INSET) / ink.advance);
		if (room >= 3) {
			const name = this.style.name(box);
			const text = name.length > room ? `${name.slice(0, room - 1)}…` : name;
			context.fillStyle = ink.text;
			context.fillText(text, left + TEXT_INSET, y + ROW_HEIGHT / 2, inner - TEXT_INSET);
		}
		if (box === this.selected && box !== this.root) {
			context.strokeStyle = ink.text;
			context.lineWidth = 2;
			context.strokeRect(left + 1, y + 1, inner - 2, ROW_HEIGHT - 3);
		}
	}

	/** @param {MouseEvent} event */
	#boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
		return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box ?? null;
	}

	/** @param {number} depth */
	#boxesAt(depth) {
		return (this.rows[depth] ?? []).flatMap(({ box }) => (box ? [box] : []));
	}

	/** @param {KeyboardEvent} event */
	#handleKey(event) {
		const { selected } = this;
		const row = this.#boxesAt(selected.depth);
		/** @type {Record<string, (() => void) | undefined>} */
		const actions = {
			ArrowUp: () => this.select(selected.parent),
			ArrowDown: () => this.select(this.#boxesAt(selected.depth + 1).find((box) => box.parent === selected)),
			ArrowLeft: () => this.select(row[row.indexOf(selected) - 1]),
			ArrowRight: () => this.select(row[row.indexOf(selected) + 1]),
			Enter: () => this.zoom(selected),
			Backspace: () => this.zoom(this.zoomed.parent ?? this.root),
		};
		runKeyAction(actions, event);
	}
}

/**
 * @param {Record<string, (() => void) | undefined>} actions by key
 * @param {KeyboardEvent} event
 */
function runKeyAction(actions, event) {
	const action = actions[event.key];
	if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
	event.preventDefault();
	event.stopPropagation();
	action();
}
