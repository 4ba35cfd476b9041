/** A frame of the graph. Its children are found on first use, so the work follows what is drawn. */
class Box {
	/** @type {Box[] | null} */
	#children = null;
	#findChildren;

	/**
	 * @param {number} caption
	 * @param {number} weight what its width stands for
	 * @param {number} other its weight in the other profile of a difference
	 * @param {() => Box[]} findChildren
	 */
	constructor(caption, weight, other, findChildren) {
		this.caption = caption;
		this.weight = weight;
		this.other = other;
		this.#findChildren = findChildren;
		/** @type {Box | null} */
		this.parent = null;
		this.depth = 0;
	}

	/** @returns {Box[]} the widest first */
	get children() {
		if (!this.#children) {
			this.#children = this.#findChildren().sort((a, b) => b.weight - a.weight);
			for (const child of this.#children) {
				child.parent = this;
				child.depth = this.depth + 1;
			}
		}
		return this.#children;
	}

	/** @returns {Box[]} from the root to this box */
	path() {
		const path = [];
		for (let box = /** @type {Box | null} */ (this); box; box = box.parent) path.push(box);
		return path.reverse();
	}

	/**
	 * @param {Box} box of another tree
	 * @returns {Box} the deepest box under this root that is on the same path
	 */
	follow(box) {
		let found = /** @type {Box} */ (this);
		for (const { caption } of box.path().slice(1)) {
			const next = found.children.find((child) => child.caption === caption);
			if (!next) break;
			found = next;
		}
		return found;
	}
}

/**
 * The tree from callers to callees.
 * @param {Profile} profile
 * @param {Weights} shown
 * @param {Weights} other
 * @param {number} node
 * @returns {Box}
 */
function calleeBoxes(profile, shown, other, node = 0) {
	return new Box(profile.caption[node], shown.total[node], other.total[node], () => {
		const children = [];
		for (let child = profile.firstChild[node]; child; child = profile.nextSibling[child]) {
			if (shown.total[child]) children.push(calleeBoxes(profile, shown, other, child));
		}
		return children;
	});
}

/**
 * The tree from leaves to their callers. A box owns a run of `leaves`: the stacks that end with its path. `cursors`
 * has the next caller of each. Opening a box sorts its run by those callers, and each part becomes a child.
 * @param {Profile} profile
 * @param {Weights} shown
 * @param {Weights} other
 * @returns {Box}
 */
function callerBoxes(profile, shown, other) {
	const leaves = profile.parent.map((_, node) => node).filter((node) => shown.self[node] || other.self[node]);
	const cursors = leaves.slice();
	const sortedLeaves = leaves.slice();
	const sortedCursors = leaves.slice();
	const places = new Int32Array(profile.data.names.length);

	/** @type {(caption: number, start: number, end: number) => Box} */
	const makeBox = (caption, start, end) => {
		let weight = 0;
		let otherWeight = 0;
		for (let at = start; at < end; at++) {
			weight += shown.self[leaves[at]];
			otherWeight += other.self[leaves[at]];
		}
		return new Box(caption, weight, otherWeight, () => split(start, end));
	};

	/** @type {(start: number, end: number) => Box[]} */
	const split = (start, end) => {
		const captions = [];
		for (let at = start; at < end; at++) {
			if (cursors[at] && places[profile.caption[cursors[at]]]++ === 0) captions.push(profile.caption[cursors[at]]);
		}
		let filled = start;
		for (const caption of captions) {
			const count = places[caption];
			places[caption] = filled;
			filled += count;
		}
		for (let at = start; at < end; at++) {
			if (!cursors[at]) continue;
			const place = places[profile.caption[cursors[at]]]++;
			sortedLeaves[place] = leaves[at];
			sortedCursors[place] = profile.parent[cursors[at]];
		}
		leaves.set(sortedLeaves.subarray(start, filled), start);
		cursors.set(sortedCursors.subarray(start, filled), start);

		const children = [];
		let from = start;
		for (const caption of captions) {
			const child = makeBox(caption, from, places[caption]);
			if (child.weight) children.push(child);
			from = places[caption];
			places[caption] = 0;
		}
		return children;
	};

	return makeBox(ROOT_CAPTION, 0, leaves.length);
}
