import pg from "pg";

export const CHANNEL = "sallyport";
const RETRY_MS = 500;

/** Calls `wake` on each notification, and after each connecting, since some may have been missed. Returns how to stop. */
export function listen(config: pg.ClientConfig, wake: () => void): () => Promise<void> {
  let client: pg.Client;
  let retry: NodeJS.Timeout | undefined;
  let stopped = false;

  function connect(): void {
    const current = new pg.Client(config);
    let lost = false;
    const onLoss = (): void => {
      if (lost || stopped) return;
      lost = true;
      void current.end();
      retry = setTimeout(connect, RETRY_MS);
    };
    client = current;
    current.on("notification", wake).on("error", onLoss).on("end", onLoss);
    current
      .connect()
      .then(() => current.query(`LISTEN ${CHANNEL}`))
      .then(wake, onLoss);
  }

  connect();
  return () => {
    stopped = true;
    clearTimeout(retry);
    return client.end();
  };
}
