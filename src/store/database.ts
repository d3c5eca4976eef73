export type SqlValue = string | number | null;

/** SQL that SQLite and PostgreSQL both accept, with `?` for each parameter. Integers come back as numbers. */
export interface Sql {
  all<Row>(text: string, parameters?: readonly SqlValue[]): Promise<Row[]>;
  /** Returns how many rows changed. */
  run(text: string, parameters?: readonly SqlValue[]): Promise<number>;
}

export interface Transaction extends Sql {
  /** Wakes every subscriber, in this process and in others, once the transaction commits. */
  announce(): Promise<void>;
}

export interface Database extends Sql {
  /**
   * Runs `body` as the only writer, and resolves once its changes are committed. A throw undoes them.
   * Inside, use only the transaction: a call on the database itself may wait for it for ever.
   */
  transaction<Result>(body: (sql: Transaction) => Promise<Result>): Promise<Result>;
  /** Calls `listener` after something was announced, and sometimes without cause. Returns how to stop. */
  subscribe(listener: () => void): () => void;
  /** Where the ledger's checkpoint is kept, outside the database. */
  readonly checkpointFile: string | undefined;
  close(): Promise<void>;
}

/** A step of a migration that needs code: it reads rows, and gives the statements that store them anew. */
export interface Conversion {
  readonly read: string;
  write(rows: readonly { key: string; body: string }[]): (readonly [text: string, parameters: SqlValue[]])[];
}
