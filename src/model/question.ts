/** What a person reads first about a call that asks. */
export interface Question {
  /** What will happen: a sentence for each thing that asks. */
  readonly says: string;
  /** What could not be taken back, a sentence for each loss. A question with any is destructive. */
  readonly loses: readonly string[];
}
