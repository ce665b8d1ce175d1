// What one question asks for: its kind of answer, and what that kind needs. `asked` is how the draft holds it.

import { element } from "../api.js";
import { numberOf } from "../numbers.js";
import { button, div, entryList, faultsOf, field, group, hint, menu, redraw, text, tick } from "./controls.js";
import { entry, filled } from "./entries.js";

/** In each language, the words for the ends of a scale of 1 to 9, and for yes and no. */
const { nine_ends: NINE_ENDS, buttons: YES_NO } = JSON.parse(document.getElementById("editor").dataset.given);

const said = (words) => String(words ?? "").trim();
const answerNames = (asked) => filled(asked.answers).map((answer) => said(answer.text));
const verdicts = (asked) => [["no", said(asked.negative) || "No"], ["yes", said(asked.positive) || "Yes"]];
const listed = (asked) => filled(asked.answers).map((answer) => [answer.key, said(answer.text)]);
/** What is no number goes as it was typed, and the check names it. */
const limit = (typed) => (said(typed) === "" ? undefined : typeof typed === "number" || Number.isNaN(numberOf(typed)) ? typed : numberOf(typed));

function answerList(asked, legend, help, { id, at, frozen }) {
  return group(legend, faultsOf(`${at}response.answers`, entryList(asked.answers, "Answer", { id: `${id}-add`, frozen, rewordable: true })), hint(help));
}

/**
 * Each kind has its `fields`, the `response` that they make, and the `buttons` of the preview. `decisions` are the
 * [key, name] of what a knockout may answer, or null if it is typed. `raised` is what a later level may make likelier.
 */
const KINDS = {
  yes_no: {
    title: ["Yes or no", "One patient at a time."],
    fields: (asked, { id, at, frozen, language }) => [
      div("grid fields", ...[["positive", "yes"], ["negative", "no"]].map(([key, answer]) =>
        field(`What ${answer} is called`, text(asked, key, { id: `${id}-${key}`, name: at + key, placeholder: YES_NO[language ?? "en"][answer] })))),
      div("field", tick("Also ask how sure", asked.certainty, (on) => (asked.certainty = on), { id: `${id}-certainty`, disabled: frozen },
        "Four buttons, from surely no to surely yes. It is still one tap, and each answer says more.")),
    ],
    response: (asked) => (asked.certainty ? { certainty: true } : asked.written ? {} : undefined),
    buttons(asked, language) {
      const words = YES_NO[language ?? "en"];
      const called = { no: said(asked.negative) || words.no, yes: said(asked.positive) || words.yes };
      if (!asked.certainty) return [called.yes, called.no];
      const plain = called.no === words.no && called.yes === words.yes;
      return [["surely", "no"], ["probably", "no"], ["probably", "yes"], ["surely", "yes"]].map(([degree, answer]) =>
        plain ? words[`${degree} ${answer}`] : words[degree].replace("%(answer)s", () => called[answer]));
    },
    decisions: verdicts,
    raised: (asked) => `“${verdicts(asked)[1][1]}”`,
  },
  choice: {
    title: ["Choice", "One patient, three or more treatments."],
    fields: (asked, place) => [answerList(asked, "Answers", "Three or more, in no order. The others are compared with the first.", place)],
    response: (asked) => ({ answers: answerNames(asked) }),
    buttons: answerNames,
    decisions: listed,
    raised: (asked) => `the answers other than “${answerNames(asked)[0] ?? "the first"}”`,
  },
  scale: {
    title: ["Scale", "Answers in an order, such as 1 to 9."],
    fields(asked, place) {
      const { id, at, frozen, language } = place;
      const oneToNine = () => {
        asked.answers = Array.from({ length: 9 }, (_, a) => entry(a + 1));
        Object.assign(asked, { yesFrom: asked.answers[6].key, ends: [...NINE_ENDS[language ?? "en"]] });
      };
      const end = (i, label) => field(label, text(asked.ends, i, { id: `${id}-end-${i}`, placeholder: "Optional" }));
      const choices = () => [["", "None"], ...listed(asked).slice(1)];
      const yesFrom = menu(choices(), asked.yesFrom, (key) => (asked.yesFrom = key), { id: `${id}-yes-from`, name: `${at}response.yes_from`, disabled: frozen });
      const answers = answerList(asked, "Answers, from low to high", "Words or numbers, three or more.", place);
      answers.oninput = () => yesFrom.replaceChildren(...menu(choices(), asked.yesFrom).options);
      return [
        !frozen && div("field", div("", button("Use 1 to 9", "plus", oneToNine, { id: `${id}-nine` })),
          hint("The RAND/UCLA scale of appropriateness. Its assessments also give that method's verdict.")),
        answers,
        div("field", faultsOf(`${at}response.ends`, div("grid fields", end(0, "Words for the lowest"), end(1, "Words for the highest")))),
        field("Lowest answer that counts as yes", yesFrom, "Assessments then lead with the share from there up. Bedside rules need it too."),
      ];
    },
    response: (asked) => ({
      answers: answerNames(asked),
      yes_from: listed(asked).slice(1).find(([key]) => key === asked.yesFrom)?.[1],
      ends: asked.ends.some(said) ? asked.ends.map(said) : undefined,
    }),
    buttons: answerNames,
    decisions: listed,
    raised: () => "a higher answer",
  },
  number: {
    title: ["Number", "Such as a chance of survival."],
    fields(asked, { id, at, frozen }) {
      const own = (key, more) => text(asked, key, { id: `${id}-${key}`, name: `${at}response.${key}`, disabled: frozen, ...more });
      const end = (key, label) => field(label, own(key, { required: true }));
      return [div("grid fields", end("low", "Lowest number"), end("high", "Highest number"), field("Unit of the answer", own("unit", { placeholder: "Optional" })))];
    },
    response: (asked) => ({ low: limit(asked.low), high: limit(asked.high), unit: said(asked.unit) || undefined }),
    buttons: (asked) => [`A number from ${said(asked.low) || "…"} to ${said(asked.high) || "…"} ${said(asked.unit)}`],
    decisions: () => null,
    raised: () => "a higher number",
  },
};

/** Of a study, or of one of its further questions. What every kind was given is kept, so a slip of the kind loses nothing. */
export function askedOf({ response, positive = "", negative = "" } = {}) {
  const { kind = "yes_no", certainty = false, answers = ["", "", ""], yes_from, ends = ["", ""], low = "", high = "", unit = "" } = response ?? {};
  const entries = answers.map((answer) => entry(answer));
  const yesFrom = entries.find((answer) => answer.text.toLowerCase() === yes_from?.toLowerCase())?.key ?? "";
  return { kind, written: Boolean(response), positive, negative, certainty, answers: entries, yesFrom, ends: [...ends], low, high, unit };
}

/** The keys that `askedOf` was made from. */
export function keysOf(asked) {
  const own = KINDS[asked.kind].response(asked);
  return { response: own && { kind: asked.kind, ...own }, positive: said(asked.positive) || undefined, negative: said(asked.negative) || undefined };
}

/** `basis` in the wording of `asked`: all of it that a frozen study can take. */
export const inWordsOf = (basis, { positive, negative, ends }) => ({ ...basis, positive, negative, ends });

/** Words that the editor itself filled in follow the study's language. */
export function inLanguage(asked, language) {
  if (Object.values(NINE_ENDS).some((ends) => String(ends) === String(asked.ends))) asked.ends = [...NINE_ENDS[language]];
}

export const buttonsOf = (asked, language) => KINDS[asked.kind].buttons(asked, language);
export const decisionsOf = (asked) => KINDS[asked.kind].decisions(asked);
export const raisedBy = (asked) => KINDS[asked.kind].raised(asked);

/**
 * The choice of a kind, and that kind's fields. `place` has `id` to begin ids with, `at` to begin the names of
 * faults with (such as `also[0].`), `frozen` and `language`. `other` is one more kind, whose fields are elsewhere.
 */
export function responseFields(asked, place, other) {
  const { id, at, frozen } = place;
  const radio = (kind, [title, help], checked) => {
    const choose = () => {
      if (KINDS[kind]) asked.kind = kind;
      other?.choose(!KINDS[kind]);
      redraw(`${id}-kind-${kind}`);
    };
    const box = tick(title, checked, choose, { type: "radio", id: `${id}-kind-${kind}`, name: `${at}response.kind`, disabled: frozen }, help);
    box.classList.add("boxed");
    return box;
  };
  const radios = Object.entries(KINDS).map(([kind, { title }]) => radio(kind, title, kind === asked.kind && !other?.chosen));
  const kinds = element("div", { className: "choices" }, ...radios, other ? radio("other", other.title, other.chosen) : "");
  return [group("Kind of answer", kinds), ...(other?.chosen ? [] : KINDS[asked.kind].fields(asked, place).filter(Boolean))];
}
