/**
 * Give a canvas one pixel for each of the screen's, and clear it.
 * @param {HTMLCanvasElement} canvas
 * @returns {CanvasRenderingContext2D} a context in CSS pixels
 */
function prepareCanvas(canvas) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = `11px ${themeValue("mono")}`;
	context.textBaseline = "middle";
	return context;
}

/** @param {string} name of a property of the style sheet, without its dashes */
function themeValue(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * @param {string} from as #rrggbb
 * @param {string} to
 * @param {number} amount from 0 to 1
 */
function mixColours(from, to, amount) {
	/** @type {(colour: string, at: number) => number} */
	const channel = (colour, at) => Number.parseInt(colour.slice(at, at + 2), 16);
	return `rgb(${[1, 3, 5].map((at) => Math.round(channel(from, at) * (1 - amount) + channel(to, at) * amount))})`;
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
