const AXIS_HEIGHT = 15;
const TICK_SPACING = 110;

/** Activity over time, on which a range is chosen by dragging or with the arrow keys. */
class Strip {
	/** @type {TimeRange | null} */
	range = null;
	/** @type {() => void} */
	onChange = () => {};

	/**
	 * @param {HTMLCanvasElement} canvas
	 * @param {Float64Array} activity by bucket
	 * @param {number} bucketNs
	 */
	constructor(canvas, activity, bucketNs) {
		this.canvas = canvas;
		this.activity = activity;
		this.bucketNs = bucketNs;

		let anchor = 0;
		canvas.addEventListener("pointerdown", (event) => {
			canvas.setPointerCapture(event.pointerId);
			anchor = this.#bucketAt(event);
			this.#choose(null);
		});
		canvas.addEventListener("pointermove", (event) => {
			const bucket = this.#bucketAt(event);
			if (canvas.hasPointerCapture(event.pointerId) && (this.range || bucket !== anchor))
				this.#choose({ from: Math.min(anchor, bucket), to: Math.max(anchor, bucket) + 1 });
		});
		canvas.addEventListener("keydown", (event) => {
			/** @param {1 | -1} direction */
			const step = (direction) => this.#step(direction, event.shiftKey);
			runKeyAction({ ArrowLeft: () => step(-1), ArrowRight: () => step(1), Escape: () => this.#choose(null) }, event);
		});
		new ResizeObserver(() => this.draw()).observe(canvas);
	}

	/** @param {PointerEvent} event */
	#bucketAt({ offsetX }) {
		const count = this.activity.length;
		return clamp(Math.floor((offsetX / this.canvas.clientWidth) * count), 0, count - 1);
	}

	/** @param {TimeRange | null} range */
	#choose(range) {
		if (range?.from === this.range?.from && range?.to === this.range?.to) return;
		this.range = range;
		this.onChange();
	}

	/**
	 * The first step chooses a fifth of the time, at the side that the arrow comes from.
	 * @param {1 | -1} direction
	 * @param {boolean} resizes
	 */
	#step(direction, resizes) {
		const count = this.activity.length;
		const distance = direction * Math.ceil(count / 40);
		if (!this.range) {
			const size = Math.ceil(count / 5);
			this.#choose(direction > 0 ? { from: 0, to: size } : { from: count - size, to: count });
			return;
		}
		const { from, to } = this.range;
		const moved = clamp(distance, -from, count - to);
		this.#choose(
			resizes ? { from, to: clamp(to + distance, from + 1, count) } : { from: from + moved, to: to + moved },
		);
	}

	draw() {
		const context = prepareCanvas(this.canvas);
		const { clientWidth, clientHeight } = this.canvas;
		const height = clientHeight - AXIS_HEIGHT;
		const highest = Math.max(...this.activity, 1);
		const { from, to } = this.range ?? { from: 0, to: this.activity.length };
		/** @param {number} bucket */
		const edge = (bucket) => Math.round((bucket * clientWidth) / this.activity.length);

		context.fillStyle = themeValue("accent");
		if (this.range) {
			context.globalAlpha = 0.15;
			context.fillRect(edge(from), 0, edge(to) - edge(from), clientHeight);
		}
		this.activity.forEach((weight, bucket) => {
			const bar = Math.ceil((weight / highest) * height);
			context.globalAlpha = bucket >= from && bucket < to ? 0.6 : 0.18;
			context.fillRect(edge(bucket), height - bar, Math.max(1, edge(bucket + 1) - edge(bucket) - 1), bar);
		});
		context.globalAlpha = 1;
		this.#drawAxis(context, height);
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {number} top
	 */
	#drawAxis(context, top) {
		const width = this.canvas.clientWidth;
		const nsPerPixel = (this.activity.length * this.bucketNs) / width;
		const least = nsPerPixel * TICK_SPACING;
		const decade = 10 ** Math.floor(Math.log10(least));
		const tickNs = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
		context.fillStyle = themeValue("faint");
		for (let ns = 0; ns / nsPerPixel < width - TICK_SPACING / 2; ns += tickNs) {
			const x = Math.round(ns / nsPerPixel);
			context.fillRect(x, top, 1, AXIS_HEIGHT - 2);
			context.fillText(ns ? formatDuration(ns) : "0", x + 4, top + AXIS_HEIGHT / 2 + 1);
		}
	}
}
