// Turns a typed question into a new relation, and asks it of a document.

import { previewExtraction } from "./api.js";
import { getEntityId, resolveTriples } from "./facts.js";

export const SUBJECT = "{subject}";
const MIN_SHORT_NAME_LENGTH = 3;
// Words that occur in names ("Bank of the West", "The Who") and in questions, and identify no entity.
const FUNCTION_WORDS = new Set(
  "and are did does for from has how the was were what when where which who whom why with".split(" "),
);

function buildNamePattern(name) {
  const words = name.split(/\s+/).map(RegExp.escape);
  return new RegExp(`(?<![\\p{L}\\p{N}])${words.join("\\s+")}(?![\\p{L}\\p{N}])`, "iu");
}

/** Returns each leading and trailing run of words: "Norvane" and "Robotics" for "Norvane Robotics". */
function listShortNames(name) {
  const words = name.split(/[\s,]+/);
  return words
    .flatMap((_, index) => (index ? [words.slice(0, index), words.slice(index)] : []))
    .filter((run) =>
      [run[0], run.at(-1)].every((word) => /^\p{Lu}/u.test(word) && !FUNCTION_WORDS.has(word.toLowerCase())),
    )
    .map((run) => run.join(" "))
    .filter((shortName) => shortName.length >= MIN_SHORT_NAME_LENGTH);
}

/**
 * Returns the question's template, and the ids of the entities that it names. With {subject} or X there are no ids,
 * and it is asked of every entity. A short name that several entities share is asked of each of them.
 */
export function parseQuestion(question, entities) {
  if (question.includes(SUBJECT)) return { template: question };
  const lowerCaseQuestion = question.toLowerCase();
  const candidates = entities
    .filter((entity) => entity.key)
    .flatMap((entity) => {
      const names = [...new Set(entity.mentions.map((mention) => mention.text))];
      const describe = (isComplete) => (name) => ({ name, entity, isComplete });
      return [...names.map(describe(true)), ...names.flatMap(listShortNames).map(describe(false))];
    })
    .filter(
      ({ name }) =>
        lowerCaseQuestion.includes(name.split(/\s/)[0].toLowerCase()) && buildNamePattern(name).test(question),
    )
    // A name outranks a term ("founder"), and a word capitalized as in the name outranks a common noun ("bank").
    .map(({ name, entity, isComplete }) => ({
      name,
      entity,
      rank: [entity.type !== "VALUE", isComplete || question.includes(name), name.length, isComplete].map(Number),
    }));
  const compareRanks = (a, b) => b.rank.map((value, index) => value - a.rank[index]).find(Boolean) ?? 0;
  const [best] = candidates.sort(compareRanks);
  if (/\bX\b/.test(question) && !best?.name.includes("X")) return { template: question.replace(/\bX\b/, SUBJECT) };
  if (!best) throw new Error(`Name an entity of the text in the question, or write ${SUBJECT} to ask it of each one.`);
  const matches = candidates.filter(
    (other) => !compareRanks(best, other) && other.name.toLowerCase() === best.name.toLowerCase(),
  );
  return {
    template: question.replace(buildNamePattern(best.name), SUBJECT),
    subjectIds: matches.map(({ entity }) => getEntityId(entity)),
  };
}

/** Returns a valid id for a relation or an entity type. */
export const buildSchemaId = (label) =>
  (label.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("_").slice(0, 80).replace(/_$/, "").toWellFormed();

/** Returns `{question, template, facts}`. */
export async function askQuestion(question, { text, entities, date }) {
  const { template, subjectIds } = parseQuestion(question, entities);
  const relation = {
    id: `asked_${buildSchemaId(template)}`,
    label: template.replace(SUBJECT, "…"),
    question: template,
  };
  // Given entities keep their indexes, so that the answers refer to the entities on screen.
  const response = await previewExtraction({ text, date, entities, relations: [relation] });
  response.entities = [...entities, ...response.entities.slice(entities.length)];
  const answers = resolveTriples(response, `${buildSchemaId(question)}.`);
  return {
    question,
    template,
    facts: answers.filter((fact) => subjectIds?.includes(getEntityId(fact.subject)) ?? true),
  };
}
