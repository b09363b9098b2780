// Gives the verdict of `olslab grade` on one entry, as grading/entry_parsing.py and scoring.py do.
// tests/practice/entries.json holds both to the same cases.
const MAX_NUMERIC_ENTRY_LENGTH = 500;
const TOO_FEW_DIGITS = "too few digits";
// "F(1, 10) = 11.16, p < .01" and "b = 4.448 ft/mph" each hold one answer.
const P_VALUE_SUFFIX = /[,;]? \(?p ?[<>=].*/i;
const EQUATION_PREFIX = /^(?!.*(?<![\p{L}\p{N}_])or(?![\p{L}\p{N}_])).*[=≈:] ?|^[~≈] ?/u;
const UNIT_SUFFIX = / [\p{L}\p{Nl}\p{No}_]\P{Nd}*2?$|(?<=\p{Nd})\.$/u;
const UPPER_BOUND = /^(?:p(?:[- ]value)?:? ?(?:= ?)?)?(?:<=?|≤) ?(.+)$/i;

function normalizeEntry(entry) {
  const words = entry.normalize("NFC").split(/[\p{White_Space}\x1c-\x1f]/u);
  return words.filter(Boolean).join(" ").replace(/^'(?=[-+=@\p{Nd}])/u, "");
}

// Unlike String.trim(), Python's str.strip() keeps U+FEFF.
function stripSpaces(text) {
  return text.replace(/^ +| +$/g, "");
}

function parseNumber(text, decimalMark) {
  const separator = `[${decimalMark === "." ? "," : "."} '’]`;
  const integer = `(?:\\d+|[1-9]\\d{0,2}(?:${separator}\\d{3})+)`;
  const mantissa = `(?:${integer}(?:[${decimalMark}]\\d*)?|[${decimalMark}]\\d+)`;
  if (!new RegExp(`^[-+]?${mantissa}(?:[eE][-+]?\\d+)?$`).test(text)) return NaN;
  return Number(text.replace(new RegExp(separator, "g"), "").replace(decimalMark, "."));
}

// Returns every number that `entry` can mean: "1,234" is 1.234 or 1234.
function parseNumberCandidates(entry, allowPercent) {
  if ([...entry].length > MAX_NUMERIC_ENTRY_LENGTH) return [];
  let text = entry.normalize("NFKC").replace(P_VALUE_SUFFIX, "").replace(EQUATION_PREFIX, "");
  if (!text.includes(" or ")) text = text.replace(UNIT_SUFFIX, "");
  const enclosed = /^\((.*)\)$/.exec(text)?.[1];
  if (enclosed !== undefined) {
    // In accounting, parentheses mean a negative number.
    return [stripSpaces(enclosed), `-${enclosed}`].flatMap((inner) => parseNumberCandidates(inner, allowPercent));
  }
  text = text.replace(/^[−–] ?|^- /, "-");
  const isPercentage = allowPercent && text.endsWith("%");
  if (isPercentage) text = stripSpaces(text.slice(0, -1));
  const decimalMarks = text.includes(",") && !text.includes(".") ? [",", "."] : [".", ","];
  return decimalMarks.map((mark) => parseNumber(text, mark) / (isPercentage ? 100 : 1)).filter(Number.isFinite);
}

function acceptsNumber({ value, tolerance }, number) {
  return Math.abs(number - value) <= tolerance;
}

// Returns the number that `entry` stands for, or undefined.
function parseNumericEntry(entry, check) {
  const boundText = UPPER_BOUND.exec(entry.normalize("NFKC"))?.[1];
  const bounds = boundText === undefined ? [] : parseNumberCandidates(boundText, false);
  if (bounds.length) {
    const bound = Math.min(...bounds);
    if (0 <= check.value && check.value < bound && bound <= check.maxBound) return check.value;
    return check.isProportion ? bound : undefined;
  }
  const text = stripSpaces(check.isProportion ? entry : entry.replace(/%$/, ""));
  const candidates = parseNumberCandidates(text, check.isProportion);
  return candidates.find((number) => acceptsNumber(check, number)) ?? candidates[0];
}

function hasTooFewDigits(entry, number, check) {
  const fractions = entry.match(/(?<=[.,])\p{Nd}+/gu) ?? [];
  let decimals = Math.max(0, ...fractions.map((digits) => [...digits].length));
  while (decimals < check.decimalPlaces && Number(number.toFixed(Math.min(decimals, 100))) !== number) decimals++;
  const halfUnit = Number(`1e-${decimals}`) / 2;
  return number !== 0 && decimals < check.decimalPlaces && Math.abs(number - check.value) <= halfUnit;
}

// `check` is an AnswerCheck of practice/answer_checks.py. The entry of a choice is its option number.
function checkEntry(rawEntry, check) {
  const entry = normalizeEntry(rawEntry);
  if (!entry) return { verdict: "blank" };
  if (check.kind !== "number") {
    const rowName = entry.toLowerCase().replace(/^(row )?#?|[.,]0+$/g, "");
    if (check.accepted.includes(rowName)) return { verdict: "correct" };
    const misconception = new Map(Object.entries(check.optionMisconceptions ?? {})).get(entry);
    return misconception ? { verdict: "slip", misconception } : { verdict: "wrong" };
  }
  const number = parseNumericEntry(entry, check);
  if (number === undefined) return { verdict: "not a number" };
  if (acceptsNumber(check, number)) return { verdict: "correct", number };
  const misconception = check.misconceptions.find((candidate) => acceptsNumber(candidate, number));
  if (misconception) return { verdict: "slip", number, misconception: misconception.name };
  if (hasTooFewDigits(entry, number, check)) return { verdict: "slip", number, misconception: TOO_FEW_DIGITS };
  return { verdict: "wrong", number };
}
