// The study as the editor holds it. Parts refer to each other by key, so a rename reaches them all.

import { numberOf } from "../numbers.js";
import { aboutKeys, aboutOf } from "./about.js";
import { byKey, entry, filled, newKey } from "./entries.js";
import { askedOf, decisionsOf, inWordsOf, keysOf } from "./response.js";
import { heldVignette, writtenVignette } from "./vignette.js";

const inOrder = (_, part) => (part?.constructor === Object ? Object.fromEntries(Object.keys(part).sort().map((key) => [key, part[key]])) : part);
export const same = (a, b) => JSON.stringify(a, inOrder) === JSON.stringify(b, inOrder);
export const takesMany = ({ comparison }) => comparison.endsWith("in");
export const factorName = (factor, f) => factor.keys.label?.trim() || factor.keys.id || `Factor ${f + 1}`;

const isNumberLike = (text) => /^[-+‐‑‒–—−]?[\d.,\s'’]*\d$/.test(text.trim()) || !Number.isNaN(numberOf(text));

/** The server remembers the levels' former names, so `formerly` is left out. */
export function factorOf({ levels, frequencies, formerly, ...keys } = { levels: ["", ""] }) {
  const asWords = levels.some((level) => typeof level === "string" && isNumberLike(level));
  const entries = levels.map((level, i) => ({ ...entry(level), saved: String(level), frequency: String(frequencies?.[i] ?? "") }));
  return { key: newKey(), keys, levels: entries, saved: levels, savedFrequencies: frequencies, asWords, accepts: keys.accepts ?? ["", ""] };
}

export const furtherOf = ({ id = "", question = "", ...keys } = {}) => ({ key: newKey(), id, question, asked: askedOf(keys) });

/** `keys` holds what needs no translation, and with it whatever this editor does not know. */
export function draftOf(study, constraints, settled = []) {
  const { factors: given, options, interactions = [], forbid, knockouts, nests = {}, nest_factor, vignette = "", response, positive, negative, about_experts = [], also = [], ...keys } = study;
  const asked = askedOf({ response, positive, negative });
  const factors = given.map((factor) => factorOf(factor));
  const withId = (id) => factors.find((factor) => factor.keys.id === id);
  const ruleOf = ({ text, words, conditions }) => ({
    text,
    words,
    conditions: conditions?.map(({ factor, comparison, levels }) => ({
      factor: withId(factor).key,
      comparison,
      // A bound that lies between levels has no key, and stands for itself.
      levels: levels.map((name) => withId(factor).levels.find((level) => level.text === name)?.key ?? name),
    })),
  });
  const draft = {
    keys,
    asked,
    also: also.map((further) => furtherOf(further)),
    factors,
    about: about_experts.map(aboutOf),
    pickOne: Boolean(options),
    options: (Array.isArray(options) ? options : Array(options ?? 2).fill("")).map(entry),
    optOut: entry(),
    interactions: interactions.map((pair) => pair.map((id) => withId(id).key)),
    nestBy: nest_factor ? withId(nest_factor).key : Object.keys(nests).length ? "options" : "",
    rules: constraints.map(ruleOf),
    // An answer is held by its key, so that it follows what that answer is called.
    knockouts: settled.map((rule, k) => ({ ...ruleOf(rule), answer: decisionsOf(asked)?.[rule.answer][0] ?? knockouts[k].answer, reason: knockouts[k].reason ?? "" })),
  };
  for (const [nest, names] of Object.entries(nests)) {
    for (const [name, member] of nestMembers(draft)) if (names.includes(name)) member.nest = nest;
  }
  // What is left alone is saved exactly as it was written, which a frozen study depends on.
  const ids = idsOf(draft);
  for (const rule of everyRule(draft)) rule.asLoaded = rule.conditions && ruleText(draft, rule, ids);
  draft.vignette = heldVignette(vignette, ids);
  draft.nests = { saved: nests, asLoaded: nestsOf(draft) };
  return draft;
}

const everyRule = (draft) => [...draft.rules, ...draft.knockouts];

/** Empty where that answer has been removed since, so that the check points it out. */
function knockoutAnswer({ asked }, { answer }) {
  const decisions = decisionsOf(asked);
  return decisions ? (decisions.find(([key]) => key === answer)?.[1] ?? "") : answer;
}

export function levelsOf(factor) {
  const texts = filled(factor.levels).map(({ text }) => text.trim());
  if (factor.asWords) return texts;
  if (typeof factor.saved[0] === "number" && same(texts, factor.saved.map(String))) return factor.saved;
  const numbers = texts.map(numberOf);
  return numbers.some(Number.isNaN) ? texts : numbers;
}

export const isNumeric = (factor) => typeof levelsOf(factor)[0] === "number";

export const hasNumbers = (factor) => factor.levels.some(({ text }) => isNumberLike(text));

/** Experts could not tell two factors apart that have the same name and section. */
export function twinOf(draft, factor, f) {
  const shown = ({ keys }) => [keys.label, keys.section].map((text) => (text ?? "").trim().toLowerCase());
  const isTwin = (other) => shown(factor)[0] && same(shown(other), shown(factor));
  return draft.factors.slice(0, f).some(isTwin) ? "An earlier factor has this name. Give each its own." : "";
}

/** Why levels that hold a number cannot be taken as numbers. They become words only if the admin says so. */
export function doubtAbout(factor) {
  if (isNumeric(factor) || factor.asWords || !hasNumbers(factor)) return "";
  const odd = levelsOf(factor).find((text) => Number.isNaN(numberOf(text)));
  const fault = isNumberLike(odd)
    ? `“${odd}” could be read in two ways. Leave out the mark for thousands, as in 1500, or write a decimal as in 1.5.`
    : `“${odd}” is not a number, and other levels are. Correct it, and put a unit under Unit.`;
  return `${fault} Or tick “These levels are words”.`;
}

const slug = (text, joint) =>
  (text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? []).slice(0, 5).join(joint).slice(0, 50);

// The names of the tables' own columns, and the words that a rule could not use as a name.
const RESERVED =
  "constant expert scenario block option answer chosen seconds simulated comment group pilot excluded " +
  "and as assert async await break class continue def del elif else except finally for from global if " +
  "import in is lambda nonlocal not or pass raise return try while with yield";

/** The id of each factor and further question by its key: the one that it has, or else one made from its name. */
export function idsOf({ factors, also = [] }) {
  const named = [...factors.map(({ key, keys }) => [key, keys.id, keys.label, "factor"]), ...also.map((own) => [own.key, own.id, own.question, "question"])];
  const taken = new Set([...RESERVED.split(" "), ...named.map(([, id]) => id?.trim().toLowerCase())]);
  const made = (label = "", noun) => {
    const stem = slug(label, "_").replace(/^(?=\d)/, `${noun}_`) || noun;
    let id = stem;
    for (let n = 2; taken.has(id); n++) id = `${stem}_${n}`;
    taken.add(id);
    return id;
  };
  return Object.fromEntries(named.map(([key, id, label, noun]) => [key, id?.trim() || made(label, noun)]));
}

/** What the vignette calls each factor: its name, unless that could be misread. */
export function vignetteNames(draft) {
  const ids = idsOf(draft);
  const names = draft.factors.map(factorName);
  const isClear = (name) => !/[{}]/.test(name) && names.filter((other) => other.toLowerCase() === name.toLowerCase()).length === 1;
  return Object.fromEntries(draft.factors.map(({ key }, f) => [key, isClear(names[f]) ? names[f] : ids[key]]));
}

function ruleText(draft, rule, ids) {
  const parts = rule.conditions.map((condition) => {
    const factor = byKey(draft.factors, condition.factor);
    const values = condition.levels.map((key) => {
      const text = (byKey(factor.levels, key)?.text ?? key).trim();
      return JSON.stringify(isNumeric(factor) && !Number.isNaN(numberOf(text)) ? numberOf(text) : text);
    });
    return `${ids[factor.key]} ${condition.comparison} ${takesMany(condition) ? `[${values.join(", ")}]` : (values[0] ?? '""')}`;
  });
  return parts.join(" and ");
}

/** The [name, entry] of each thing that can be put in a nest. */
export function nestMembers(draft) {
  if (draft.nestBy !== "options") {
    const factor = byKey(draft.factors, draft.nestBy);
    return factor ? filled(factor.levels).map((level, i) => [String(levelsOf(factor)[i]), level]) : [];
  }
  const members = draft.options.map((option, j) => [option.text.trim() || String(j + 1), option]);
  return draft.keys.opt_out?.trim() ? [...members, [draft.keys.opt_out.trim(), draft.optOut]] : members;
}

function nestsOf(draft) {
  const nests = new Map();
  for (const [name, { nest }] of nestMembers(draft)) {
    if (nest.trim()) nests.set(nest.trim(), [...(nests.get(nest.trim()) ?? []), name]);
  }
  return Object.fromEntries(nests);
}

const withoutBlanks = (keys) =>
  Object.fromEntries(Object.entries(keys).filter(([, value]) => typeof value !== "string" || value.trim()));

/** The document that the API takes. */
export function studyOf(draft) {
  const ids = idsOf(draft);
  const study = withoutBlanks(draft.keys);
  study.id ??= slug(study.title ?? "", "-") || "study";
  study.factors = draft.factors.map((factor) => ({
    ...withoutBlanks(factor.keys),
    id: ids[factor.key],
    levels: levelsOf(factor),
    accepts: acceptsOf(factor),
    frequencies: frequenciesOf(factor),
    feed: feedOf(factor),
  }));
  study.vignette = writtenVignette(draft.vignette, ids).trim() || undefined;
  study.about_experts = draft.about.map(aboutKeys);
  study.interactions = draft.interactions.map((pair) => pair.map((key) => ids[key]));
  const written = (rule) => {
    const text = rule.conditions && ruleText(draft, rule, ids);
    return text === rule.asLoaded || !text ? rule.text : text;
  };
  study.forbid = draft.rules.map(written);
  // In a pick-one study too, where the check then says why they must go.
  study.knockouts = draft.knockouts.map((rule) => ({ when: written(rule), answer: knockoutAnswer(draft, rule), reason: rule.reason }));
  study.also = draft.also.map(({ key, question, asked }) => ({ id: ids[key], question, ...keysOf(asked) }));
  Object.assign(study, keysOf(draft.asked));
  if (!draft.pickOne) return { ...study, opt_out: undefined };
  study.response = undefined;
  const names = draft.options.map(({ text }) => text.trim());
  study.options = names.some(Boolean) ? names : names.length;
  study.nests = same(nestsOf(draft), draft.nests.asLoaded) ? draft.nests.saved : nestsOf(draft);
  study.nest_factor = ids[draft.nestBy];
  return study;
}

/** What the patient record feeds follows a level that is renamed, and goes with one that is removed. */
function feedOf(factor) {
  const { feed } = factor.keys;
  if (!feed?.levels || !factor.levels.some(({ saved }) => saved)) return feed;
  const names = new Map(filled(factor.levels).map(({ saved }, i) => [saved, String(levelsOf(factor)[i])]));
  return { ...feed, levels: feed.levels.filter(({ level }) => names.has(level)).map((fed) => ({ ...fed, level: names.get(fed.level) })) };
}

/** An end that is left empty is the end level itself. */
function acceptsOf(factor) {
  if (!isNumeric(factor) || factor.accepts.every((end) => end === "")) return undefined;
  const ends = [Math.min(...levelsOf(factor)), Math.max(...levelsOf(factor))];
  return factor.accepts.map((end, i) => (end === "" ? ends[i] : Number.isNaN(numberOf(end)) ? end : numberOf(end)));
}

/** What is no number goes as it was typed, and the check names it. */
function frequenciesOf(factor) {
  const texts = filled(factor.levels).map(({ frequency = "" }) => frequency.trim());
  if (!texts.some(Boolean)) return undefined;
  if (same(texts, factor.savedFrequencies?.map(String))) return factor.savedFrequencies;
  const numbers = texts.map((text) => numberOf(text.replace(/%$/, "")));
  return texts.map((text, i) => (Number.isNaN(numbers[i]) ? text : text.endsWith("%") ? `${numbers[i]}%` : numbers[i]));
}

const WORDING = ["title", "question", "introduction", "context", "consent", "language"];
const FACTOR_WORDING = ["label", "help", "section"];

/** `basis` in the wording of `draft`: all of it that a frozen study can take. */
export function reworded(basis, draft) {
  const result = structuredClone(basis);
  for (const key of WORDING) result.keys[key] = draft.keys[key];
  result.about = draft.about;
  result.asked = inWordsOf(result.asked, draft.asked);
  for (const further of result.also) {
    const own = draft.also.find(({ id }) => id === further.id);
    if (own) Object.assign(further, { question: own.question, asked: inWordsOf(further.asked, own.asked) });
  }
  result.vignette = heldVignette(writtenVignette(draft.vignette, idsOf(draft)), idsOf(basis));
  for (const factor of result.factors) {
    const own = draft.factors.find(({ keys }) => keys.id === factor.keys.id);
    if (!own) continue;
    for (const key of FACTOR_WORDING) factor.keys[key] = own.keys[key];
    factor.keys.unit ??= own.keys.unit;
    if (!same(levelsOf(own), levelsOf(factor))) continue;
    factor.accepts = own.accepts;
    filled(own.levels).forEach(({ frequency }, i) => (factor.levels[i].frequency = frequency));
  }
  for (const rule of result.knockouts) rule.reason = draft.knockouts.find(({ text }) => text === rule.text)?.reason ?? rule.reason;
  return result;
}

export function removeFactor(draft, { key }) {
  // Its name stays in the text, so that the check points out the sentence to rewrite.
  draft.vignette = writtenVignette(draft.vignette, { [key]: vignetteNames(draft)[key] });
  for (const list of ["rules", "knockouts"]) {
    draft[list] = draft[list].filter((rule) => !rule.conditions?.some(({ factor }) => factor === key));
  }
  draft.interactions = draft.interactions.filter((pair) => !pair.includes(key));
  draft.factors = draft.factors.filter((factor) => factor.key !== key);
  if (draft.nestBy === key) draft.nestBy = "";
}

/** Rules keep the level's name, so that the check points them out and none changes unseen. */
export function releaseLevel(draft, level) {
  for (const condition of everyRule(draft).flatMap((rule) => rule.conditions ?? [])) {
    condition.levels = condition.levels.map((key) => (key === level.key ? level.text : key));
  }
}
