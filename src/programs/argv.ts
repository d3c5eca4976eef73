import type { Word } from "../model/word.js";
import { behaviourOf } from "./behaviour.js";
import {
  endsOptions,
  findSubcommand,
  inherited,
  mayEndOptions,
  type OptionRule,
  type OptionTable,
  optionTable,
} from "./grammar.js";
import type { GivenOption, Invocation } from "./invocation.js";
import { refuseMistakes } from "./mistakes.js";
import type { CommandSpec, ProgramSpec } from "./spec.js";
import { dropStart, mayBeOption, splits, startOf, textOf } from "./words.js";

/** Deeper than any real command, so that a long line of group words stays cheap. */
const MAX_SUBCOMMANDS = 8;

/** The one reader of argument lists: bundles, `--name=value`, abbreviations, `--` and subcommands. */
export function parseArgv(program: ProgramSpec, argv: readonly Word[]): Invocation {
  const call = new ArgvReader(program, argv).read();
  refuseMistakes(call);
  return call;
}

class ArgvReader {
  private readonly path: CommandSpec[];
  private readonly subcommand: string[] = [];
  private options: GivenOption[] = [];
  private readonly operands: Word[] = [];
  private readonly positions: number[] = [];
  private readonly doubts: string[] = [];
  private tables: OptionTable[];
  private spec: CommandSpec;
  private next = 1;
  private stem = 1;
  private optionsEnded = false;
  private sawUnlisted = false;
  private beforeDashes: number | undefined;
  private hiddenOption: Word | undefined;

  constructor(
    private readonly program: ProgramSpec,
    private readonly argv: readonly Word[],
  ) {
    this.spec = program;
    this.path = [program];
    this.tables = [optionTable(program)];
  }

  read(): Invocation {
    if (this.program.bareBundle) this.readBareBundle();
    for (let word = this.take(); word; word = this.take()) {
      if (this.optionsEnded) this.readOperand(word);
      else if (textOf(word) === "--") this.readDashes();
      else if (!this.readOption(word)) this.readOperand(word);
    }
    return this.soFar();
  }

  private soFar(): Invocation {
    const { program, argv, spec, path, tables, subcommand, options, operands, positions, stem } = this;
    const { doubts, beforeDashes, hiddenOption } = this;
    return {
      program,
      spec,
      path,
      tables,
      argv,
      subcommand,
      options,
      operands,
      positions,
      stem,
      beforeDashes,
      doubts,
      hiddenOption,
    };
  }

  private take(): Word | undefined {
    return this.argv[this.next++];
  }

  private get expectsSubcommand(): boolean {
    return this.spec.commands !== undefined && this.operands.length === 0 && this.path.length <= MAX_SUBCOMMANDS;
  }

  private readBareBundle(): void {
    const letters = textOf(this.argv[1]) ?? "";
    if (!/^[A-Za-z]+$/.test(letters)) return;
    this.next++;
    for (const letter of letters) this.readNamed(`-${letter}`, undefined);
  }

  /** An unlisted option may take the next word as its value, and so change what a word with a dash is. */
  private checkAfterUnlisted(word: Word): void {
    if (this.sawUnlisted && startOf(word).startsWith("-")) this.hiddenOption ??= word;
  }

  private readDashes(): void {
    this.optionsEnded = true;
    this.beforeDashes = this.operands.length;
  }

  private readOperand(word: Word): void {
    if (this.expectsSubcommand && this.readSubcommand(word)) return;
    if (!this.optionsEnded) {
      if (mayBeOption(word)) this.hiddenOption ??= word;
      this.optionsEnded = this.operandEndsOptions();
    } else if (this.beforeDashes !== undefined) this.checkAfterUnlisted(word);
    this.operands.push(word);
    this.positions.push(this.next - 1);
  }

  private operandEndsOptions(): boolean {
    const index = this.operands.length;
    if (index > MAX_SUBCOMMANDS || !mayEndOptions(this.spec)) return false;
    const { first = [], each } = behaviourOf(this.soFar()).operands;
    return endsOptions(first[index] ?? each);
  }

  private readSubcommand(word: Word): boolean {
    if (word.kind !== "known") {
      this.doubts.push(`has a subcommand that is known only at run time (${word.text})`);
      return false;
    }
    const found = findSubcommand(this.spec, word.text);
    if (!found) return this.readAsUnlistedValue(word);
    const unlisted = this.options.find((option) => option.unlisted && option.value === undefined);
    if (unlisted) this.doubts.push(`has an option that is not known (${unlisted.names[0]})`);
    if (this.path.length === 1) this.options = this.options.map((option) => ({ ...option, global: true }));
    this.tables = [optionTable(found.spec), ...this.tables.slice(this.spec.globalsFirst ? 1 : 0)];
    this.spec = found.spec;
    this.path.push(found.spec);
    this.subcommand.push(found.name);
    this.stem = this.next;
    return true;
  }

  /** In `npm --new-option x publish`, the subcommand must still be found, or a deny rule would miss it. */
  private readAsUnlistedValue(word: Word): boolean {
    const last = this.options.at(-1);
    if (!last?.unlisted || last.value !== undefined || last.position !== this.next - 2) return false;
    const later = this.argv.slice(this.next, this.next + MAX_SUBCOMMANDS);
    if (!later.some((each) => findSubcommand(this.spec, each.text))) return false;
    this.options[this.options.length - 1] = { ...last, value: word };
    this.doubts.push(`has an option that is not known (${last.names[0]})`);
    return true;
  }

  private find(spelling: string): OptionRule | undefined {
    return this.tables[0]?.get(spelling) ?? this.tables.find((table) => table.has(spelling))?.get(spelling);
  }

  private readOption(word: Word): boolean {
    const text = startOf(word);
    if (text[0] !== "-" && text[0] !== "+") return false;
    const pattern = /^-\d+$/.test(text) ? "-NUM" : /^\+./.test(text) ? "+WORD" : undefined;
    const patterned = pattern && word.kind === "known" && !this.find(text) ? this.find(pattern) : undefined;
    if (patterned) {
      this.add(patterned, [dropStart(word, 1)]);
      return true;
    }
    if (text[0] !== "-" || text === "-") return false;
    const equals = text.indexOf("=");
    const name = equals < 0 ? text : text.slice(0, equals);
    const isWhole = text.startsWith("--") || this.program.singleDash || (name.length > 2 && this.find(name));
    if (word.kind !== "known" && !(isWhole ? text.includes("=") : this.find(text.slice(0, 2))?.roles.length)) {
      return false;
    }
    if (splits(word)) this.hiddenOption ??= word;
    if (isWhole) this.readNamed(name, name === text ? undefined : dropStart(word, name.length + 1));
    else this.readBundle(word, text);
    return true;
  }

  private readNamed(name: string, attached: Word | undefined): void {
    const rule = this.find(name) ?? this.findWithOtherDashes(name) ?? this.expand(name);
    if (rule) this.readValues(rule, attached);
    else this.addUnlisted(name, attached);
  }

  private findWithOtherDashes(name: string): OptionRule | undefined {
    return this.program.singleDash ? this.find(name.startsWith("--") ? name.slice(1) : `-${name}`) : undefined;
  }

  private expand(start: string): OptionRule | undefined {
    if (!this.program.abbreviates || !start.startsWith("--")) return undefined;
    const spellings = this.tables.flatMap((table) => [...table.keys()]).filter((name) => name.startsWith(start));
    const rules = new Set(spellings.map((name) => this.find(name)));
    if (rules.size > 1) this.doubts.push(`has an option that could stand for several (${start})`);
    return rules.size === 1 ? [...rules][0] : undefined;
  }

  private readBundle(word: Word, text: string): void {
    for (let index = 1; index < text.length; index++) {
      const name = `-${text[index]}`;
      const rule = this.find(name) ?? (/\d/.test(name) ? this.find("-NUM") : undefined);
      const hasMore = index + 1 < text.length || word.kind !== "known";
      if (rule?.roles.length && !this.program.detachedValues) {
        // Some parsers take `-f=x` to mean `x`, and others `=x`.
        if (text[index + 1] === "=" && rule.roles[0] !== "text")
          this.doubts.push(`could be read in two ways (${text})`);
        this.readValues(rule, hasMore ? dropStart(word, index + 1) : undefined);
        return;
      }
      if (rule) this.readValues(rule, undefined);
      else this.addUnlisted(name, undefined);
    }
  }

  private readValues(rule: OptionRule, attached: Word | undefined): void {
    const values = attached ? [attached] : [];
    while (!rule.optional && values.length < rule.roles.length) {
      const value = this.take();
      if (!value) break;
      if (splits(value)) this.hiddenOption ??= value;
      this.checkAfterUnlisted(value);
      // All but the first of several paths would be operands.
      if (value.kind === "paths") this.doubts.push(`gives an option any number of paths (${value.text})`);
      values.push(value);
    }
    this.add(rule, values);
    if (endsOptions(rule.roles[0])) this.optionsEnded = true;
  }

  private add(rule: OptionRule, values: readonly Word[]): void {
    this.options.push({ names: rule.names, value: values[0], values, rule, position: this.next - 1 });
  }

  private addUnlisted(name: string, value: Word | undefined): void {
    const rule = { names: [name], roles: [] };
    this.sawUnlisted ||= value === undefined;
    this.options.push({ names: rule.names, value, values: [], rule, unlisted: true, position: this.next - 1 });
    // Some parsers read `--cache_dir` as `--cache-dir`.
    const isVouchedFor = inherited(this.path, "open") && !this.find(name.replaceAll("_", "-"));
    if (!isVouchedFor) this.doubts.push(`has an option that is not known (${name})`);
  }
}
