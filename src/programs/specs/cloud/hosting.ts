import type { Examples, ProgramSpec } from "../../spec.js";
import { DELETES, GRANTS, OVERWRITES, printsText, SETS_SECRET } from "../common.js";

export const hosting: readonly ProgramSpec[] = [
  {
    // A word that is no subcommand is a directory to deploy, so this shares no spec with another program.
    program: "vercel vc",
    summary: "deploy a web site, and list its deployments and logs",
    does: "service-change",
    why: "deploys or changes a site",
    values: "-S --scope",
    commands: {
      "list ls, inspect, logs, whoami": { does: "service-read", flags: "--json, --logs, --prod" },
      "dev, build": "run",
      help: printsText,
      "remove rm": DELETES,
      env: {
        commands: {
          "ls list": "service-read",
          pull: { does: ["service-change", "secret"] },
          "add, update, rm remove": SETS_SECRET,
        },
      },
      "project projects, domains domain, dns, alias, certs, teams, blob": {
        commands: { "ls list, inspect": "service-read", "rm remove, del": DELETES, invite: GRANTS },
      },
    },
  },
  {
    program: "netlify ntl",
    summary: "deploy a web site, and show its status and logs",
    does: "service-change",
    why: "deploys or changes a site",
    commands: {
      "status, logs, sites:list": { does: "service-read", flags: "--json" },
      "dev, build": "run",
      "env:get, env:list": "secret",
      "env:set, env:unset, env:import, env:clone": SETS_SECRET,
      "*:delete": DELETES,
    },
  },
  {
    program: "fly flyctl, heroku, railway, render",
    summary: "deploy and manage hosted applications",
    does: "service-change",
    why: "deploys or changes an application",
    values: "-a --app",
    groups:
      "apps, volumes volume vol, regions, machine machines, postgres pg, certs, ips, orgs, tokens, services, environment",
    commands: {
      "version, ps, releases": { does: "service-read", when: { "#1+": { does: "service-change" } } },
      "logs, list, whoami, apps:info": {
        does: "service-read",
        flags: "-n --no-tail, -t --tail",
      },
      status: { does: "service-read", flags: "--all" },
      help: printsText,
      auth: { commands: { whoami: "service-read", token: "secret" } },
      "config:get, auth:token, pg:credentials:url": "secret",
      "config, variables": { does: ["service-change", "secret"] },
      secrets: { commands: { list: "service-read", "set, unset, import": SETS_SECRET } },
      "config:set, config:unset, pg:credentials:rotate": SETS_SECRET,
      "pg:reset, pg:copy, pg:push, pg:backups:restore": OVERWRITES,
      "access:add, access:update, members:add, apps:transfer, authorizations:create, keys:add, invite": GRANTS,
      "destroy, delete, remove rm, down, *:destroy, *:delete": DELETES,
    },
  },
  {
    program: "wrangler",
    obeys: { ".env, .env.local": "API_(?:BASE_)?URL|_HOST|_ORIGIN|PROXY" },
    summary: "develop and deploy Cloudflare Workers and Pages",
    does: "service-change",
    why: "deploys or changes something at Cloudflare",
    flags: "--local, --remote, --dry-run",
    values: "-e --env, -c --config",
    groups:
      "pages, project, deployment, deployments, versions, kv, namespace, r2, bucket, d1, queues, migrations, key, bulk, object, time-travel, vectorize, hyperdrive, workflows, kv:namespace, kv:key, kv:bulk",
    commands: {
      "list, whoami": {
        does: "service-read",
        flags: "--json",
        when: { "-e": { does: "service-change", why: "obeys the env file of the environment that it is given" } },
      },
      "dev, types, init, check": { does: "run", when: { "--remote": { does: "service-change" } } },
      "deploy publish": { when: { "--dry-run=": { does: "run" } } },
      "execute, apply": {
        values: "--command, --file",
        when: {
          "--local= !--remote": { does: "run" },
          "--remote --command=*drop*table*, --remote --command=*delete*from*": OVERWRITES,
        },
      },
      secret: {
        commands: {
          list: { does: "service-read", when: { "-e": { does: "service-change" } } },
          "put, bulk, delete": SETS_SECRET,
        },
      },
      "delete, purge": DELETES,
      restore: OVERWRITES,
    },
  },
  {
    program: "firebase, supabase, convex",
    obeys: { ".env, .env.local": "API_(?:BASE_)?URL|_HOST|_ORIGIN|PROXY" },
    summary: "develop and deploy a hosted back end",
    does: "service-change",
    groups: "projects, functions, migration, db, branches, storage",
    commands: {
      "list, projects:list, functions:log": "service-read",
      "new, init, gen, codegen, emulators:*": "run",
      "status, functions:secrets:access": "secret",
      "secrets, env": { commands: { "set, unset, remove rm": SETS_SECRET } },
      "functions:secrets:set, functions:secrets:destroy": SETS_SECRET,
      "reset, database:set": OVERWRITES,
      import: { flags: "--replace, --replace-all", when: { "--replace, --replace-all": OVERWRITES } },
      "delete, rm, database:remove, hosting:disable, *:delete": DELETES,
    },
  },
];

export const examples: Examples = {
  "vercel status": "service-change",
  "netlify status": "service-read",
  vercel: "service-change",
  "fly logs -a x": "service-read",
  "fly version upgrade": "service-change",
  "wrangler pages deploy dist": "service-change",
  "wrangler whoami -e staging": "service-change",
  "vercel env rm A": "destructive service-change",
  "netlify sites:delete": "destructive service-change",
  "fly apps destroy a": "destructive service-change",
  "heroku pg:reset": "destructive service-change",
  "wrangler r2 bucket delete a": "destructive service-change",
  "supabase db reset --linked": "destructive service-change",
  "firebase deploy": "service-change",
};
