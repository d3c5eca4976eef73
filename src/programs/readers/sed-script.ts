/** The files that a sed script names. */
export interface SedScript {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  /** `runs` has an `e` command or flag. After either of these, the lists hold only what came before. */
  readonly problem?: "runs" | "unreadable";
}

/** Seds differ on whether a delimiter inside `[...]` ends a regular expression, so callers try both. */
export const parseSedScript = (text: string, honoursBrackets: boolean): SedScript =>
  new SedScanner(text, honoursBrackets).scan();

class SedScanner {
  private position = 0;
  private readonly reads: string[] = [];
  private readonly writes: string[] = [];
  private labelLineEnd = -1;

  constructor(
    private readonly text: string,
    private readonly honoursBrackets: boolean,
  ) {}

  scan(): SedScript {
    let problem: SedScript["problem"];
    while (!problem && this.eat(/[\s;]*/y) !== undefined && this.position < this.text.length) {
      // BSD's labels run to the end of the line, so there the next line starts afresh, whatever began on this one.
      const limit = this.position <= this.labelLineEnd ? this.labelLineEnd : this.text.length + 1;
      problem = this.addresses() ? this.command() : "unreadable";
      if (this.position > limit) problem ??= "unreadable";
    }
    return { reads: this.reads, writes: this.writes, problem };
  }

  private eat(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text)?.[0];
    this.position += match?.length ?? 0;
    return match;
  }

  private addresses(): boolean {
    if (!this.address() || (this.eat(/[ \t]*,[ \t]*/y) && !this.address())) return false;
    this.eat(/[ \t!]*/y);
    return true;
  }

  private address(): boolean {
    if (this.eat(/[+~]?\d+(?:~\d+)?|\$/y)) return true;
    const delimiter = this.eat(/\/|\\[^\n\\]/y)?.at(-1);
    if (delimiter === undefined) return true;
    return this.delimited(delimiter, this.honoursBrackets) && this.eat(/[IM]*/y) !== undefined;
  }

  private delimited(delimiter: string, brackets: boolean): boolean {
    while (this.position < this.text.length) {
      const char = this.text[this.position++];
      if (char === delimiter) return true;
      if (char === "\\") this.position++;
      else if (char === "[" && brackets && !this.eat(/\^?\]?(?:\[:\w+:\]|\[(?![:.=])|[^[\]\n])*\]/y)) return false;
    }
    return false;
  }

  private command(): SedScript["problem"] {
    const char = this.text[this.position++] ?? "\n";
    if (char === "e") return "runs";
    if (char === "s" || char === "y") return this.substitution(char);
    if ("rRwW".includes(char)) this.file("rR".includes(char) ? this.reads : this.writes);
    else if ("qQl".includes(char)) this.eat(/[ \t]*\d*/y);
    else if (char === "#") this.eat(/[^\n]*/y);
    else if (":btT".includes(char)) return this.label();
    else if ("aic".includes(char)) this.insertedText();
    else if (!"{}pPdDnNgGhHxz=F".includes(char)) return "unreadable";
    return undefined;
  }

  private label(): SedScript["problem"] {
    this.eat(/[ \t]*[^\s;}#]*/y);
    if (this.labelLineEnd < this.position) this.labelLineEnd = `${this.text}\n`.indexOf("\n", this.position);
    // Versions of GNU sed differ on whether these end a label.
    return this.eat(/#|\}+[^\s;}]/y) ? "unreadable" : undefined;
  }

  private insertedText(): void {
    while (this.position < this.text.length && this.text[this.position] !== "\n") {
      this.position += this.text[this.position] === "\\" ? 2 : 1;
    }
  }

  private file(list: string[]): void {
    const name = this.eat(/[^\n]*/y)?.trimStart() ?? "";
    if (name !== "/dev/stdout" && name !== "/dev/stderr") list.push(name);
  }

  private substitution(command: string): SedScript["problem"] {
    const delimiter = this.eat(/[ -Z^-~]/y);
    const brackets = this.honoursBrackets && command === "s";
    if (!delimiter || !this.delimited(delimiter, brackets) || !this.delimited(delimiter, false)) return "unreadable";
    if (command === "y") return undefined;
    this.eat(/[gpiImM\d \t]*/y);
    return /^[ew;\n}#]?$/.test(this.text[this.position] ?? "") ? undefined : "unreadable";
  }
}
