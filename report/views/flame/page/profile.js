/**
 * @typedef {object} Side
 * @property {number} runs
 * @property {number} periodUnit
 * @property {number[]} rows threes of node, slice, and period in multiples of `periodUnit`
 */

/**
 * What html.c writes.
 * @typedef {object} FlameData
 * @property {string} title
 * @property {string} event
 * @property {boolean} isTime periods are nanoseconds
 * @property {number} samples
 * @property {number} bucketNs
 * @property {number} bucketCount
 * @property {string[]} threads
 * @property {string[]} names by caption
 * @property {string[]} objects
 * @property {number[]} captions pairs of kind and object
 * @property {number[]} nodes pairs of the distance back to the parent, and caption; node 0 is the root
 * @property {number[]} slices pairs of thread and bucket
 * @property {Side} new
 * @property {Side} [old] in a difference
 */

/** @typedef {{ from: number, to: number }} TimeRange buckets, without `to` */
/** @typedef {{ thread: number | null, range: TimeRange | null }} Filter */
/** @typedef {{ self: Float64Array, total: Float64Array }} Weights by node */

/** In the order of enum caption_kind. Each has a colour of that name in the style sheet. */
const KINDS = ["User", "Kernel", "JIT", "Inline", "Other"];
const ROOT_CAPTION = -1;

/** The tree of stacks, and its weights under a filter. Everything here is a pass over flat arrays. */
class Profile {
	/** @param {FlameData} data */
	constructor(data) {
		const count = data.nodes.length / 2;
		this.data = data;
		this.parent = new Int32Array(count);
		this.caption = new Int32Array(count).fill(ROOT_CAPTION);
		/** With `nextSibling`, the list of a node's children, which ends with 0. */
		this.firstChild = new Int32Array(count);
		this.nextSibling = new Int32Array(count);
		for (let node = count - 1; node > 0; node--) {
			const parent = node - data.nodes[2 * node];
			this.parent[node] = parent;
			this.caption[node] = data.nodes[2 * node + 1];
			this.nextSibling[node] = this.firstChild[parent];
			this.firstChild[parent] = node;
		}
		this.sliceWeights = new Float64Array(data.slices.length / 2);
		for (const { rows, periodUnit } of data.old ? [data.new, data.old] : [data.new]) {
			for (let at = 0; at < rows.length; at += 3) this.sliceWeights[rows[at + 1]] += rows[at + 2] * periodUnit;
		}
		/** @type {Weights} */
		this.new = { self: new Float64Array(count), total: new Float64Array(count) };
		/** @type {Weights} */
		this.old = { self: new Float64Array(count), total: new Float64Array(count) };
	}

	/** @param {number} caption */
	nameOf(caption) {
		return caption === ROOT_CAPTION ? "all" : this.data.names[caption];
	}

	/** @param {number} caption */
	kindOf(caption) {
		return caption === ROOT_CAPTION ? KINDS.length - 1 : this.data.captions[2 * caption];
	}

	/** @param {number} caption */
	objectOf(caption) {
		return caption === ROOT_CAPTION ? "" : this.data.objects[this.data.captions[2 * caption + 1]];
	}

	/** @param {Filter} filter */
	weigh(filter) {
		const passes = this.#slicesIn(filter);
		this.#weighSide(this.new, this.data.new, passes);
		if (this.data.old) this.#weighSide(this.old, this.data.old, passes);
	}

	/**
	 * @param {Filter} filter
	 * @returns {Uint8Array} by slice, whether it passes
	 */
	#slicesIn({ thread, range }) {
		const { slices, bucketCount } = this.data;
		const { from, to } = range ?? { from: 0, to: bucketCount };
		return Uint8Array.from(this.sliceWeights, (_, slice) => {
			const bucket = slices[2 * slice + 1];
			return Number((thread === null || slices[2 * slice] === thread) && bucket >= from && bucket < to);
		});
	}

	/**
	 * @param {Weights} weights
	 * @param {Side} side
	 * @param {Uint8Array} passes by slice
	 */
	#weighSide({ self, total }, { rows, periodUnit, runs }, passes) {
		self.fill(0);
		for (let at = 0; at < rows.length; at += 3) {
			if (passes[rows[at + 1]]) self[rows[at]] += (rows[at + 2] * periodUnit) / runs;
		}
		total.set(self);
		for (let node = total.length - 1; node > 0; node--) total[this.parent[node]] += total[node];
	}

	/** @returns {Float64Array} the weight of each thread */
	threadWeights() {
		const { slices, threads } = this.data;
		const weights = new Float64Array(threads.length);
		this.sliceWeights.forEach((weight, slice) => {
			weights[slices[2 * slice]] += weight;
		});
		return weights;
	}

	/**
	 * @param {number | null} thread
	 * @returns {Float64Array} the weight of each bucket of time
	 */
	activity(thread) {
		const { slices, bucketCount } = this.data;
		const weights = new Float64Array(bucketCount);
		this.sliceWeights.forEach((weight, slice) => {
			if (thread === null || slices[2 * slice] === thread) weights[slices[2 * slice + 1]] += weight;
		});
		return weights;
	}

	/**
	 * @param {Uint8Array} matches by caption
	 * @param {Weights} weights
	 * @returns {number} the weight of the stacks that hold a match, each counted once
	 */
	matchedWeight(matches, { self }) {
		const holdsMatch = new Uint8Array(self.length);
		let sum = 0;
		for (let node = 1; node < self.length; node++) {
			holdsMatch[node] = holdsMatch[this.parent[node]] | matches[this.caption[node]];
			if (holdsMatch[node]) sum += self[node];
		}
		return sum;
	}

	/** @param {number} period */
	formatPeriod(period) {
		return this.data.isTime ? formatDuration(period) : Math.round(period).toLocaleString("en");
	}
}

/** @param {number} ns */
function formatDuration(ns) {
	const power = Math.min(3, Math.floor(Math.log10(Math.max(ns, 1)) / 3));
	return `${Number((ns / 1000 ** power).toPrecision(4))} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}
