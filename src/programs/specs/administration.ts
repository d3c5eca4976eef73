// Programs that administer the machine. Their queries are service reads, since a sandbox would hide or replace the answer.
import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";
import { GRANTS, readWith, STOPS_MACHINE } from "./common.js";

const OPENS_FIREWALL = { destroys: "drops the firewall's rules" } as const;

/** ip takes any start of a command's name, and `s` is `set` for some objects, so only these spellings are reads. */
const ipObject = (reads = ""): CommandSpec => ({
  commands: { [`show sho sh list lis li lst ls, get, help, ${reads}`]: "service-read" },
  when: { "#0": { does: "service-read" } },
});

export const administration: readonly ProgramSpec[] = [
  {
    program: "shutdown, reboot, halt, poweroff, init, telinit",
    summary: "turn off or restart the machine",
    does: "service-change",
    why: "stops the machine",
    ...STOPS_MACHINE,
    about: "",
  },
  {
    program: "useradd adduser, usermod, groupadd, groupmod, gpasswd, passwd, chpasswd, visudo, setcap, setenforce",
    summary: "change the machine's users and their rights",
    does: "service-change",
    ...GRANTS,
  },
  {
    program: "userdel deluser, groupdel delgroup",
    summary: "delete a user or a group",
    does: "service-change",
    destroys: "deletes an account",
  },
  {
    program: "chsh, modprobe, insmod, rmmod, nginx, apachectl, adb",
    summary: "administer the machine's kernel, servers or devices",
    does: "service-change",
  },
  {
    program: "ldconfig",
    summary: "list or index shared libraries",
    ...readWith("-p --print-cache"),
    about: "--version",
  },
  {
    program: "update-alternatives",
    summary: "show or choose the default programs",
    ...readWith("--display, --list, --query, --get-selections"),
  },
  {
    program: "timedatectl, hostnamectl, localectl, loginctl, resolvectl, networkctl",
    summary: "show or change the machine's clock, name, locale, sessions and network",
    does: "service-change",
    helps: "--help, -h",
    flags: "--no-pager, --no-legend, -a --all, -l --full, --value, --monitor, --static, --pretty, --transient, -j",
    values: "-p --property, -P, --json",
    when: { "#0": { does: "service-read" } },
    commands: {
      "status, show, list, statistics, help, timesync-status, session-status, user-status, show-*, list-*":
        "service-read",
      "hostname, chassis, dns, domain": { when: { "#0": { does: "service-read" } } },
    },
  },
  {
    program: "sysctl",
    summary: "read or set kernel settings",
    does: "service-read",
    flags: "-a --all, -A, -n --values, -N --names, -e --ignore, -b, -h",
    values: "-r --pattern",
    when: { "*=*": { does: "service-change" } },
  },
  {
    program: "ip",
    summary: "show or change network addresses and routes",
    does: "service-change",
    singleDash: true,
    about: "-V, -Version, --version, -help, --help",
    flags: `-4, -6, -0, -br -brief, -o -oneline, -s -stats -statistics, -j -json, -p -pretty, -c -color, -d -details,
      -r -resolve, -h -human -human-readable, -N -Numeric, -t -timestamp, -ts -tshort, -iec`,
    values: "-f -family, -n -netns",
    commands: {
      "address addr add ad a, route ro r, neighbour neighbor neigh n, rule ru, maddress maddr m, mroute":
        ipObject("s, l"),
      "link li l": ipObject("l, xstats, afstats"),
      "addrlabel, ntable, tunnel, tuntap, mrule, tcp_metrics tcpmetrics, token, nexthop, stats": ipObject(),
      "netns, vrf": ipObject("identify, pids, list-id"),
      xfrm: { commands: { policy: ipObject("count"), state: { does: ["service-change", "secret"] } } },
      "monitor, help": "service-read",
    },
  },
  {
    program: "ifconfig",
    summary: "show or change network interfaces",
    does: "service-read",
    flags: "-a, -s, -v, -l, -u",
    when: { "#2+": { does: "service-change" } },
  },
  {
    program: "route, arp",
    summary: "show or change routes and neighbours",
    does: "service-change",
    flags: "-n, -a, -e, -v, -4, -6",
    when: { "#0": { does: "service-read" }, "get #2 !add !del* !change !flush": { does: "service-read" } },
  },
  {
    program: "nmcli",
    summary: "show or change NetworkManager's connections",
    does: "service-change",
    flags: "-t --terse, -p --pretty, -a --active",
    values: "-f --fields, -g --get-values, -m --mode, -c --colors",
    options: { "-s --show-secrets": "secret" },
    groups: "general g, connection con c, device dev d, wifi, radio, networking",
    when: { "#0": { does: "service-read" } },
    commands: {
      "show, status, list, connectivity, permissions": "service-read",
      "show-password": "secret",
      "delete del": { destroys: "deletes a saved connection" },
    },
  },
  {
    program: "iptables, ip6tables",
    summary: "list or change the firewall's rules",
    does: "service-change",
    flags: "-L --list, -S --list-rules, -n --numeric, -v --verbose, -x --exact, --line-numbers",
    values: "-t --table",
    options: { "-F --flush, -X --delete-chain": "service-change" },
    when: { "-L, -S": { does: "service-read" }, "-F, -X": OPENS_FIREWALL },
  },
  {
    program: "nft",
    summary: "list or change the firewall's rules",
    does: "service-change",
    flags: "-a --handle, -n --numeric, -j --json",
    // A semicolon or a line break starts another command.
    commands: { "list, describe": { does: "service-read", operands: "label" }, flush: OPENS_FIREWALL },
  },
  {
    program: "ufw",
    summary: "show or change the firewall",
    does: "service-change",
    commands: { "status, show, version": "service-read", "reset, disable": OPENS_FIREWALL },
  },
  {
    program: "firewall-cmd",
    summary: "show or change the firewall",
    ...readWith(
      "--state, --list-all, --list-all-zones, --list-ports, --list-services, --get-zones, --get-active-zones, --get-default-zone",
      "--permanent",
    ),
    values: "--zone",
  },
  {
    program: "lspci, lshw, lsns, lslocks, getenforce, sestatus, last",
    summary: "describe the machine",
    does: "service-read",
    flags: "-v, -n, -k, -a, -NUM",
  },
];

export const examples: Examples = {
  reboot: "destructive service-change",
  "usermod -aG sudo a": "destructive service-change",
  "userdel a": "destructive service-change",
  "modprobe a": "service-change",
  "ldconfig -p": "service-read",
  "update-alternatives --list java": "service-read",
  timedatectl: "service-read",
  "timedatectl list-timezones": "service-read",
  "timedatectl set-ntp false": "service-change",
  "timedatectl -H a.example status": "service-change",
  "hostnamectl hostname a": "service-change",
  "sysctl -n hw.ncpu": "service-read",
  "sysctl a=1": "service-change",
  "ip -br a": "service-read",
  "ip rule list table main": "service-read",
  "ip link set eth0 down": "service-change",
  "ip l s eth0 down": "service-change",
  "ip -b cmds": "service-change",
  "ip netns exec a sh": "service-change",
  "ifconfig en0 down": "service-change",
  "route -n": "service-read",
  "route add default": "service-change",
  "nmcli dev wifi list": "service-read",
  "nmcli radio wifi off": "service-change",
  "iptables -nvL": "service-read",
  "iptables -L -F": "destructive service-change",
  "nft list ruleset": "service-read",
  "nft list 'ruleset; flush ruleset'": "service-change",
  "ufw disable": "destructive service-change",
  "firewall-cmd --list-all": "service-read",
  "lspci -k": "service-read",
};
