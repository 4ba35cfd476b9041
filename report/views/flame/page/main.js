const SHADES = 4;
const CHANGE_STEPS = 16;
const TIP_DISTANCE = 14;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
	const found = document.getElementById(id);
	if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
	return found;
}

/** @param {string} id */
const button = (id) => element(id, HTMLButtonElement);

/** @param {string} id */
const isPressed = (id) => button(id).getAttribute("aria-pressed") === "true";

/**
 * @param {string} query text to find in any case, or a regular expression between slashes
 * @returns {RegExp | null}
 */
function compileQuery(query) {
	const pattern = /^\/(.+)\/(i?)$/.exec(query);
	try {
		if (pattern) return new RegExp(pattern[1], pattern[2]);
	} catch {
		return null;
	}
	return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
}

function readPalette() {
	const page = themeValue("page");
	return {
		match: themeValue("match"),
		kinds: KINDS.map((kind) =>
			Array.from({ length: SHADES }, (_, shade) => mixColours(themeValue(kind.toLowerCase()), page, shade * 0.08)),
		),
		changes: Array.from({ length: 2 * CHANGE_STEPS + 1 }, (_, at) =>
			mixColours(themeValue("same"), themeValue(at > CHANGE_STEPS ? "more" : "less"), Math.abs(at / CHANGE_STEPS - 1)),
		),
	};
}

/** Joins the controls to the profile, the graph and the strip. Names reach the document only as text. */
class Page {
	search = element("search", HTMLInputElement);
	threads = element("threads", HTMLSelectElement);
	tip = element("tip", HTMLElement);
	palette = readPalette();
	refreshIsDue = false;

	/** @param {FlameData} data */
	constructor(data) {
		this.data = data;
		this.profile = new Profile(data);
		this.matches = new Uint8Array(data.names.length);
		this.strip = new Strip(element("strip", HTMLCanvasElement), this.profile.activity(null), data.bucketNs);
		this.graph = new Graph(
			element("graph", HTMLElement),
			element("extent", HTMLElement),
			element("boxes", HTMLCanvasElement),
			{
				name: (box) => this.profile.nameOf(box.caption),
				colour: (box) => this.#colourOf(box),
				isMatch: (box) => this.matches[box.caption] === 1,
			},
		);
		this.#fillIn();
		this.#connectControls();
		this.#connectKeys();
		this.refresh(false);
		this.graph.scroller.focus();
	}

	#fillIn() {
		const { data } = this;
		document.title = data.title;
		element("title", HTMLElement).textContent = data.title;
		this.strip.canvas.hidden = data.bucketCount < 2;
		button("widths").hidden = !data.old;

		const weights = this.profile.threadWeights();
		const total = weights.reduce((sum, weight) => sum + weight, 0);
		this.threads.add(new Option(data.old ? "All commands" : "All threads", ""));
		for (const thread of [...weights.keys()].sort((a, b) => weights[b] - weights[a]))
			this.threads.add(new Option(`${data.threads[thread]} (${formatShare(weights[thread], total)})`, `${thread}`));

		for (const name of data.old ? ["More", "Same", "Less"] : KINDS.slice(0, -1)) {
			const item = element("legend", HTMLElement).appendChild(document.createElement("li"));
			item.textContent = name;
			item.style.setProperty("--swatch", `var(--${name.toLowerCase()})`);
		}
	}

	#connectControls() {
		const dark = matchMedia("(prefers-color-scheme: dark)");
		this.#setTheme(dark.matches);
		dark.addEventListener("change", () => this.#setTheme(dark.matches));
		button("theme").onclick = () => this.#setTheme(document.documentElement.dataset.theme !== "dark");
		button("keys").onclick = () => element("help", HTMLDialogElement).showModal();
		element("help", HTMLDialogElement).onclick = () => element("help", HTMLDialogElement).close();
		button("reset").onclick = () => this.#reset();
		for (const id of ["invert", "widths"]) {
			button(id).onclick = () => {
				button(id).setAttribute("aria-pressed", `${!isPressed(id)}`);
				this.refresh(id === "widths");
				this.graph.scroller.focus();
			};
		}
		this.search.oninput = () => this.#find();
		this.threads.onchange = () => {
			this.strip.activity = this.profile.activity(this.#thread());
			this.refresh(true);
		};
		this.strip.onChange = () => this.#refreshSoon();
		this.graph.onSelect = () => {
			element("status", HTMLElement).textContent = this.#describe(this.graph.selected).join("  ·  ");
		};
		this.graph.onHover = (box, event) => this.#showTip(box, event);
	}

	#connectKeys() {
		const focusGraph = () => this.graph.scroller.focus();
		const clearSearch = () => {
			this.search.value = "";
			this.#find();
			focusGraph();
		};
		const firstMatch = () => {
			focusGraph();
			this.graph.selectMatch(1);
		};
		this.search.onkeydown = (event) => {
			event.stopPropagation();
			runKeyAction({ Escape: clearSearch, Enter: firstMatch }, event);
		};
		this.threads.onkeydown = (event) => {
			event.stopPropagation();
			runKeyAction({ Escape: focusGraph, Enter: focusGraph }, event);
		};
		this.strip.canvas.onkeydown = (event) => runKeyAction({ Enter: focusGraph }, event);
		element("help", HTMLDialogElement).onkeydown = (event) => event.stopPropagation();
		const actions = {
			"/": () => this.search.focus(),
			"?": () => button("keys").click(),
			0: () => this.#reset(),
			d: () => button("theme").click(),
			i: () => button("invert").click(),
			n: () => this.graph.selectMatch(1),
			N: () => this.graph.selectMatch(-1),
			r: () => this.strip.canvas.focus(),
			t: () => this.threads.focus(),
			w: () => this.data.old && button("widths").click(),
			Escape: () => (this.graph.zoomed === this.graph.root ? clearSearch() : this.graph.zoom(this.graph.root)),
		};
		document.onkeydown = (event) => runKeyAction(actions, event);
	}

	#thread() {
		return this.threads.value ? Number(this.threads.value) : null;
	}

	/** @returns {[Weights, Weights]} those that give the widths, and the others */
	#sides() {
		return isPressed("widths") ? [this.profile.old, this.profile.new] : [this.profile.new, this.profile.old];
	}

	/** @param {Box} box */
	#oldAndNew({ weight, other }) {
		return isPressed("widths") ? [weight, other] : [other, weight];
	}

	/** @param {boolean} keepZoom */
	refresh(keepZoom) {
		const { data, profile } = this;
		const { range } = this.strip;
		profile.weigh({ thread: this.#thread(), range });
		this.graph.show((isPressed("invert") ? callerBoxes : calleeBoxes)(profile, ...this.#sides()), keepZoom);
		this.strip.draw();
		this.#showMatchedShare();

		const totals = (data.old ? [profile.old, profile.new] : [profile.new]).map(({ total }) => total[0]);
		const parts = [`${totals.map((total) => profile.formatPeriod(total)).join(" → ")} of ${data.event}`];
		if (range) parts.push([range.from, range.to].map((at) => formatDuration(at * data.bucketNs)).join(" to "));
		else if (this.#thread() === null && !data.old) parts.push(`${data.samples.toLocaleString("en")} samples`);
		element("summary", HTMLElement).textContent = parts.join(" · ");
	}

	/** A drag changes the range more often than the screen is painted. */
	#refreshSoon() {
		if (this.refreshIsDue) return;
		this.refreshIsDue = true;
		requestAnimationFrame(() => {
			this.refreshIsDue = false;
			this.refresh(true);
		});
	}

	#reset() {
		this.search.value = "";
		this.matches.fill(0);
		this.threads.value = "";
		this.strip.range = null;
		this.strip.activity = this.profile.activity(null);
		this.refresh(false);
		this.graph.scroller.focus();
	}

	/** @param {boolean} isDark */
	#setTheme(isDark) {
		document.documentElement.dataset.theme = isDark ? "dark" : "light";
		this.palette = readPalette();
		this.graph.draw();
		this.strip.draw();
	}

	#find() {
		const pattern = this.search.value ? compileQuery(this.search.value) : null;
		this.matches = Uint8Array.from(this.data.names, (name) => Number(pattern?.test(name) ?? false));
		this.#showMatchedShare();
		this.graph.draw();
	}

	#showMatchedShare() {
		const [shown] = this.#sides();
		const query = this.search.value;
		let text = "";
		if (query && !compileQuery(query)) text = "bad pattern";
		else if (query) text = `${formatShare(this.profile.matchedWeight(this.matches, shown), shown.total[0])} matched`;
		element("matched", HTMLElement).textContent = text;
	}

	/** @param {Box} box */
	#colourOf(box) {
		if (this.matches[box.caption]) return this.palette.match;
		if (!this.data.old) return this.palette.kinds[this.profile.kindOf(box.caption)][(box.caption + 1) % SHADES];
		// The colour is full once the weight has doubled or halved.
		const [before, after] = this.#oldAndNew(box);
		const change = clamp((2 * (after - before)) / Math.max(before, after, 1), -1, 1);
		return this.palette.changes[Math.round((change + 1) * CHANGE_STEPS)];
	}

	/**
	 * @param {Box} box
	 * @returns {string[]}
	 */
	#describe(box) {
		const { profile } = this;
		const total = this.graph.root.weight;
		const kind = KINDS[profile.kindOf(box.caption)];
		let weights = `${formatShare(box.weight, total)}, ${profile.formatPeriod(box.weight)}`;
		if (this.data.old) {
			const [before, after] = this.#oldAndNew(box);
			const change = before ? `${after >= before ? "+" : ""}${formatShare(after - before, before)}` : "new";
			weights = `${profile.formatPeriod(before)} → ${profile.formatPeriod(after)} (${change})`;
		} else if (!isPressed("invert") && box.parent) {
			const self = box.children.reduce((rest, child) => rest - child.weight, box.weight);
			weights += `, self ${formatShare(self, total)}`;
		}
		const place = kind === "Other" ? [] : [`${kind}, ${profile.objectOf(box.caption)}`];
		return [profile.nameOf(box.caption), weights, ...place];
	}

	/**
	 * @param {Box | null} box
	 * @param {MouseEvent} event
	 */
	#showTip(box, { clientX, clientY }) {
		const { tip } = this;
		tip.hidden = !box;
		if (!box) return;
		tip.textContent = this.#describe(box).join("\n");
		const below = clientY + TIP_DISTANCE;
		const top = below + tip.offsetHeight > innerHeight ? clientY - TIP_DISTANCE - tip.offsetHeight : below;
		tip.style.left = `${clamp(clientX + TIP_DISTANCE, 0, innerWidth - tip.offsetWidth - TIP_DISTANCE)}px`;
		tip.style.top = `${top}px`;
	}
}

new Page(JSON.parse(element("data", HTMLScriptElement).text));
