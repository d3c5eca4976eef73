import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A certificate authority in `file`, as a company has one, and a server's key and certificate from it. */
export function authority(root, names = "DNS:localhost,DNS:*.example.invalid,IP:127.0.0.1,IP:127.0.0.2") {
  const cwd = mkdtempSync(join(root, "authority-"));
  const make = (name, more) =>
    execFileSync(
      "openssl",
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.private -out ${name}.crt ${more}`
        .trim()
        .split(" "),
      { cwd, stdio: "pipe" },
    );
  make("company", "");
  make(
    "server",
    `-CA company.crt -CAkey company.private -addext subjectAltName=${names} -addext basicConstraints=CA:FALSE`,
  );
  const [key, cert] = ["server.private", "server.crt"].map((name) => readFileSync(join(cwd, name)));
  return { file: join(cwd, "company.crt"), key, cert };
}
