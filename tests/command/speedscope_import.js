// Prints what speedscope's own importer makes of a file: each frame's total weight. Usage: PACKAGE FILE
"use strict";
const fs = require("fs");
const path = require("path");

const [, , speedscope, file] = process.argv;
const release = path.join(speedscope, "dist", "release");
const bundleName = fs.readdirSync(release).find((name) => /^speedscope-.*\.js$/.test(name));
const bundle = fs.readFileSync(path.join(release, bundleName), "utf8");

// The package is one browser bundle. Run it up to where it would draw, and take the importer instead.
const importer = /async function (\w+)\(\w,\w\)\{return\(await \w+\)\.importProfileGroupFromText/.exec(bundle)[1];
const source = `${bundle.slice(0, bundle.lastIndexOf("console.log(`speedscope v"))}return ${importer}})()`;
const anything = new Proxy(function () {}, {
	get: (_, key) => (key === Symbol.toPrimitive || key === "hash" ? (key === "hash" ? "" : () => "") : anything),
	apply: () => anything,
	construct: () => anything,
});
const browser = ["window", "document", "navigator", "matchMedia", "console"];
const load = new Function(...browser, `return ${source.replace(/^"use strict";/, "")}`);

load(...browser.map(() => anything))(file, fs.readFileSync(file, "utf8")).then((group) => {
	for (const profile of group.profiles) {
		profile.forEachFrame((frame) => console.log(frame.name, frame.getTotalWeight().toFixed(6)));
	}
});
