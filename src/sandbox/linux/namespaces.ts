import type { Scope } from "../../model/policy.js";
import type { Grounds } from "../grounds.js";
import type { Order } from "../order.js";
import type { KeptBack } from "../secrets/kept-back.js";
import { userKindFor } from "./isolation.js";
import { Namespace } from "./namespace.js";
import { privilegesOf } from "./privileges.js";
import { ProcessSpace } from "./process-space.js";

/** Each costs a process, so all but the latest few are closed once idle. */
const MAX_IDLE = 3;

/** What a namespace's proxy asks about the commands that use it. */
export interface Users {
  keptBackIn(namespace: Namespace): KeptBack[];
  onRefusal(namespace: Namespace, needed: Scope): boolean | Promise<boolean>;
  isOwnServer(port: number): boolean;
}

/** A repository's process space, and the namespaces in it: one for each set of privileges. */
export class Namespaces {
  private space: ProcessSpace | undefined;
  /** The most lately used comes last. */
  private readonly byPrivileges = new Map<string, Namespace>();

  constructor(private readonly users: Users) {}

  get ready(): Namespace[] {
    return [...this.byPrivileges.values()].filter(({ isAlive, proxyPort }) => isAlive && proxyPort !== 0);
  }

  for(order: Order, grounds: Grounds): Namespace {
    const { env, site } = order;
    if (!this.space?.isAlive) {
      this.close();
      this.space = new ProcessSpace(env);
    }
    const key = privilegesOf(order, grounds);
    const known = this.byPrivileges.get(key);
    const namespace: Namespace = known?.isAlive
      ? known
      : new Namespace(this.space, grounds.network, userKindFor(site), {
          env,
          stateDir: site.stateDir,
          authorityFiles: grounds.authorityFiles,
          keptBack: () => this.users.keptBackIn(namespace),
          onRefusal: (needed) => this.users.onRefusal(namespace, needed),
          isOwnServer: this.users.isOwnServer,
        });
    this.byPrivileges.delete(key);
    this.byPrivileges.set(key, namespace);
    return namespace;
  }

  retire(isInUse: (namespace: Namespace) => boolean): void {
    const idle = [...this.byPrivileges].filter(([, namespace]) => !isInUse(namespace));
    for (const [key, namespace] of idle.slice(0, -MAX_IDLE)) {
      namespace.close();
      this.byPrivileges.delete(key);
    }
  }

  /** Ends every contained process. */
  close(): void {
    for (const namespace of this.byPrivileges.values()) namespace.close();
    this.byPrivileges.clear();
    this.space?.close();
  }
}
