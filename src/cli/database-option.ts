import { Option } from "commander";

/** In the environment, the URL's password is not shown to everyone who lists processes. */
export const databaseOption = (): Option =>
  new Option("--database <url>", "a PostgreSQL database in place of the local store").env("SALLYPORT_DATABASE");
