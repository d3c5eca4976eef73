// Reads a Seatbelt profile, and answers from it by Seatbelt's documented order of rules. It is a model, and no Mac.

export function parse(text) {
  const stack = [[]];
  for (const [token] of text.matchAll(/;.*|#?"(?:\\.|[^"\\])*"|[()]|[^\s()]+/g)) {
    if (token === "(") stack.push([]);
    else if (token === ")") stack.at(-2).push(stack.pop());
    else if (token[0] === '"') stack.at(-1).push({ text: token.slice(1, -1).replace(/\\(.)/g, "$1") });
    else if (token[0] === "#") stack.at(-1).push({ text: token.slice(2, -1) });
    else if (token[0] !== ";") stack.at(-1).push(token);
  }
  if (stack.length !== 1) throw new Error("The profile's brackets do not match.");
  return stack[0];
}

/** Every operation, filter and constant that a profile names. */
export const wordsOf = (text) =>
  new Set(
    parse(text)
      .flat(Number.POSITIVE_INFINITY)
      .filter((each) => typeof each === "string"),
  );

function matches([name, first, second, ...rest], subject) {
  if (name === "require-all") return [first, second, ...rest].every((each) => matches(each, subject));
  if (name === "literal" || name === "global-name") return subject === first.text;
  if (name === "subpath") return `${subject}/`.startsWith(`${first.text}/`);
  if (name === "regex") return new RegExp(first.text).test(subject);
  if (first === "unix-socket") return matches(second, subject);
  return first === "ip" && new RegExp(`^${second.text.replaceAll("*", ".*")}$`).test(subject);
}

/** A rule for the operation itself wins over one for its family, and otherwise the last that matches. */
export function allows(text, operation, subject) {
  const rules = parse(text).filter((rule) => {
    const filters = rule.filter(Array.isArray);
    return filters.length === 0 || filters.some((filter) => matches(filter, subject));
  });
  const names = [operation, operation.replace(/-[a-z]+$/, "*"), "default"];
  return names.map((name) => rules.findLast((rule) => rule.includes(name))).find(Boolean)[0] === "allow";
}
