/** Where `sallyport serve` listens unless it is told otherwise. */
export const DEFAULT_PORT = 7411;
