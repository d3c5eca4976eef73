/** Is told how far long work has come. Work that can pause waits for what it returns. */
export type Progress = (done: number, total: number) => unknown;
