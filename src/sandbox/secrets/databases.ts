// The local databases and queues that an env file names.

/** By a URL's scheme. */
// biome-ignore format: a table
export const SERVICE_PORTS: Readonly<Record<string, number>> = {
  amqp: 5672, mariadb: 3306, memcached: 11211, mongodb: 27017, mysql: 3306, nats: 4222, postgres: 5432,
  postgresql: 5432, redis: 6379, rediss: 6379, sqlserver: 1433,
};
const LOCAL_URL = /\b([a-z]+)\d?(?:\+\w+)?:\/\/(?:[^\s/]*@)?(?:localhost|127\.0\.0\.1|\[::1\])(?::(\d+))?/gi;
const PORT_SETTING =
  /^\W*(?:export +)?(?:PG|(?:\w+_)?(?:DB|DATABASE|POSTGRES|MYSQL|REDIS|MONGO)\w*_)PORT *= *["']?(\d+)/gim;

/** A setting that holds the login to one. Such a protocol is not HTTP, so the proxy cannot put the real value in. */
export const isDatabaseLogin = (name: string): boolean =>
  /^PGPASSWORD$|(?:^|_)(?:DB|DATABASE|DIRECT_URL|POSTGRES\w*|MYSQL|MARIADB|MONGO\w*|REDIS|AMQP)(?:_|$)/i.test(name);

export function localPortsIn(envText: string): number[] {
  const text = envText.replace(/^\s*#.*/gm, "");
  const inUrls = [...text.matchAll(LOCAL_URL)].flatMap(([, scheme = "", port]) =>
    Object.hasOwn(SERVICE_PORTS, scheme.toLowerCase()) ? Number(port ?? SERVICE_PORTS[scheme.toLowerCase()]) : [],
  );
  return [...inUrls, ...[...text.matchAll(PORT_SETTING)].map(([, port]) => Number(port))];
}
