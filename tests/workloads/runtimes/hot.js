// Spends its time in hotLoop, under outerCall.
function hotLoop(seed) {
	for (let i = 0; i < 1e6; i++)
		seed = (seed * 31 + i) | 0;
	return seed;
}

function outerCall(seed) {
	return hotLoop(seed) + 1;
}

let total = 0;
while (process.cpuUsage().user < 500000)
	total = outerCall(total);
