// Compares a figure with the baseline that the reader chose. This repeats the rules of confidence_sequence.py,
// pairing.py, difference_test.py and significance.py in workbench/results/statistics, and must agree with them.
const sum = (values) => values.reduce((total, value) => total + value, 0);
const ascending = (values) => values.slice().sort((a, b) => a - b);
const logRatio = (a, b) => (Math.min(a, b) > 0 ? Math.log(a / b) : (2 * (a - b)) / (Math.abs(a) + Math.abs(b) || 1));

// Each measurement is a value and its round.
function pair(ours, theirs) {
  const partner = ([, round], side) => round !== null && side.find((other) => other[1] === round);
  const together = ours.filter((one) => partner(one, theirs)).map((one) => logRatio(one[0], partner(one, theirs)[0]));
  const [own, others] = [[ours, theirs], [theirs, ours]].map(([side, other]) => side.filter((one) => !partner(one, other)));
  const rest = own.slice(0, others.length).map((one, index) => logRatio(one[0], others[index][0]));
  return [together.concat(rest), together.length > 0];
}

function confidenceInterval(values, test) {
  const count = values.length, mean = sum(values) / count, ordered = ascending(values);
  let variance = sum(values.map((value) => (value - mean) ** 2)) / (count - 1), degrees = count - 1;
  if (count <= 8 && test.series >= 2) {
    variance = Math.max(variance, test.variance);
    degrees += Math.min(((test.series - 1) * (count - 1)) / 2, 4);
  }
  const shrinkage = 0.04 / (count + 0.04), root = ((0.8 * test.risk) ** 2 * shrinkage) ** (1 / (degrees + 1));
  const margin = count > 1 && root > shrinkage ? Math.sqrt(((degrees * (1 - root)) / (root - shrinkage)) * variance / count) : Infinity;
  const spared = Math.floor((count * Math.log(1.9) - Math.log(2 / (0.2 * test.risk))) / Math.log(19));
  const bySign = spared < 0 ? [-Infinity, Infinity] : [ordered[spared], ordered[count - 1 - spared]];
  const overlap = [Math.max(mean - margin, bySign[0]), Math.min(mean + margin, bySign[1])];
  return overlap[0] <= overlap[1] ? overlap : bySign;
}

function formatChange(ratio, asFactor) {
  if (asFactor) return `×${ratio.toFixed(ratio < 10 ? 1 : 0)}`;
  return Math.abs(ratio - 1) > 0.005 ? `${ratio > 1 ? "+" : "−"}${Math.abs((ratio - 1) * 100).toFixed(0)}%` : "±0%";
}

// Returns the text and the colour class for a figure's difference from another.
function difference(ours, theirs, test) {
  const [logRatios, ranTogether] = pair(ours.measurements, theirs.measurements);
  const count = logRatios.length, ordered = ascending(logRatios);
  const centre = ranTogether ? (ordered[(count - 1) >> 1] + ordered[count >> 1]) / 2 : logRatio(ours.value, theirs.value);
  const ends = test.scatter ? confidenceInterval(logRatios, test) : [ordered[0], ordered[count - 1]];
  const [low, high] = [Math.min(ends[0], centre), Math.max(ends[1], centre)];
  const isClear = (low > 0 || high < 0) && Math.abs(Math.expm1(centre)) > LEAST_CHANGE;
  const sameWithin = Math.max(Math.ceil(100 * Math.max(Math.abs(Math.expm1(low)), Math.abs(Math.expm1(high))) - 5e-7), 1);
  if (!isClear && sameWithin / 100 <= test.same) return [`same within ${sameWithin}%`, "muted"];

  const hasRatios = ours.measurements.concat(theirs.measurements).every(([value]) => value > 0);
  const ratio = ranTogether && hasRatios ? Math.exp(centre) : ours.value / theirs.value;
  const change = theirs.value > 0 && ours.value >= 0 ? formatChange(ratio, ratio >= 2)
    : ours.value === theirs.value ? "±0%" : ours.value > theirs.value ? "higher" : "lower";
  const scatter = Math.log1p(Math.max(test.scatter, LEAST_CHANGE));
  if (!isClear && count === 1 && test.scatter) return [change, "muted"];
  if (!isClear && (ordered[0] > scatter || ordered[count - 1] < -scatter)) return [`${change} (only ${count} runs)`, "muted"];

  const [from, to] = [low, high].map((end) => formatChange(Math.exp(end), ratio >= 2 || Math.exp(high) >= 3));
  const range = hasRatios && high - low < 2 * Math.log(10) && from !== to ? ` (${from} to ${to})` : "";
  if (!isClear) return [`not known${range}`, "muted"];
  return [change + range, !test.better ? "muted" : centre > 0 === (test.better === "Higher") ? "good" : "bad"];
}
