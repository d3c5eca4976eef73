import type { Examples, ProgramSpec } from "../spec.js";
import { DELETES, GRANTS, OVERWRITES, openRead, readWith } from "./common.js";

const UNPROTECTS = { destroys: "switches off a protection of the machine" } as const;

const NETWORK_QUERIES = `-listallnetworkservices, -listnetworkserviceorder, -listallhardwareports, -listlocations,
  -listpreferredwirelessnetworks, -listvalidMTUrange, -listvalidmedia, -listVLANs, -listdevicesthatsupportVLAN, -listBonds,
  -listpppoeservices, -listalluserprofiles, -listloginprofiles, -getinfo, -getmacaddress, -getcomputername,
  -getcurrentlocation, -getdnsservers, -getsearchdomains, -getadditionalroutes, -getv6additionalroutes, -getwebproxy,
  -getsecurewebproxy, -getftpproxy, -getstreamingproxy, -getgopherproxy, -getsocksfirewallproxy, -getproxybypassdomains,
  -getproxyautodiscovery, -getautoproxyurl, -getpassiveftp, -getairportnetwork, -getairportpower, -getnetworkserviceenabled,
  -getMTU, -getmedia -getMedia, -isBondSupported, -showBondStatus, -showpppoestatus, -version, -help, -printcommands`;

export const macos: readonly ProgramSpec[] = [
  {
    program: "defaults",
    summary: "read or change macOS preferences",
    does: "service-change",
    flags: "-currentHost",
    commands: {
      "read, read-type": { does: "service-read", flags: "-g", when: { "#0, */*": { does: "secret" } } },
      "domains, help": "service-read",
      delete: { when: { "#1": { destroys: "deletes all of an application's preferences" } } },
    },
  },
  {
    program: "networksetup",
    summary: "show or change macOS's network settings",
    does: "service-change",
    singleDash: true,
    flags: NETWORK_QUERIES,
    // Several commands may follow one another.
    when: { [NETWORK_QUERIES]: { does: "service-read" }, "#2+": { does: "service-change" } },
  },
  {
    program: "scutil",
    summary: "show or change macOS's names, DNS and VPNs",
    does: "service-change",
    flags: "--dns, --proxy, --nwi, --nc",
    values: "--get",
    options: { "-r": "fetch" },
    when: {
      "--dns #0, --proxy #0, --nwi, --get #0, -r #0": { does: "service-read" },
      "--nc !list, --nc #2+": { does: "service-change" },
      "--nc list #1, --nc status #2 !st*rt !stop !select !trigger": { does: "service-read" },
    },
  },
  {
    program: "tmutil",
    summary: "list or change Time Machine's backups",
    does: "service-change",
    commands: {
      [`status, currentphase, version, help, destinationinfo, latestbackup, listbackups, listlocalsnapshots,
        listlocalsnapshotdates, machinedirectory, isexcluded, calculatedrift, uniquesize, compare, verifychecksums`]:
        openRead,
      "delete, deletelocalsnapshots, deleteinprogress, thinlocalsnapshots, removedestination": {
        destroys: "deletes backups",
      },
      restore: OVERWRITES,
    },
  },
  {
    program: "profiles",
    summary: "list or change configuration profiles",
    does: "service-change",
    singleDash: true,
    flags: "-all, -verbose, -v, -cached, -L, -C, -P",
    values: "-type, -user, -identifier",
    options: { "-R, -D": "service-change" },
    when: { "-L #0, -C #0, -P #0": { does: "service-read" }, "-R, -D": DELETES },
    commands: { "list, show, status, validate, version, help": "service-read", remove: DELETES, install: GRANTS },
  },
  {
    program: "pkgutil",
    summary: "list the packages that macOS has installed",
    ...readWith(
      `--pkgs --packages, --pkgs-plist, --files, --export-plist, --pkg-info, --pkg-info-plist, --pkg-groups, --groups,
        --groups-plist, --group-pkgs, --file-info, --file-info-plist, --check-signature, --payload-files`,
      "--only-files, --only-dirs, --regexp, -v --verbose",
    ),
    about: "--help, -h",
    values: "--volume",
  },
  {
    program: "fdesetup",
    summary: "show or change FileVault",
    does: "service-change",
    singleDash: true,
    commands: {
      [`status, list, isactive, haspersonalrecoverykey, hasinstitutionalrecoverykey, usingrecoverykey, supportsauthrestart,
        showdeferralinfo, version, help`]: { does: "service-read", flags: "-extended, -verbose, -offline" },
      "disable, removerecovery": UNPROTECTS,
      "add, remove, changerecovery": GRANTS,
    },
  },
  {
    program: "csrutil",
    summary: "show or change System Integrity Protection",
    does: "service-change",
    groups: "authenticated-root",
    commands: { status: "service-read", "disable, clear": UNPROTECTS },
  },
  {
    program: "spctl",
    summary: "show or change Gatekeeper",
    does: "service-change",
    flags: "--status, -a --assess, -v --verbose",
    values: "-t --type",
    options: { "--master-disable --global-disable, --disable": "service-change" },
    when: { "--status, -a": { does: "service-read" }, "--master-disable, --disable": UNPROTECTS },
  },
  { program: "pmset", summary: "show or change power settings", ...readWith("-g") },
  { program: "softwareupdate", summary: "list or install updates", ...readWith("-l --list, --history") },
  {
    program: "dscl",
    summary: "read or change macOS's users and groups",
    does: "service-change",
    singleDash: true,
    flags: "-read, -readall, -list, -search",
    options: { "-create, -append, -merge, -change, -passwd, -delete": "service-change" },
    when: {
      "-read ., -readall ., -list ., -search .": { does: "service-read" },
      "-create, -append, -merge, -change, -passwd, -delete": GRANTS,
    },
  },
  {
    program: "nvram, tccutil, installer, pfctl, sysadminctl, dseditgroup, systemsetup, kextload, kextunload",
    summary: "administer macOS",
    does: "service-change",
  },
];

export const examples: Examples = {
  "defaults write a b": "service-change",
  "networksetup -getdnsservers Wi-Fi": "service-read",
  "networksetup -getinfo Wi-Fi -setairportpower en0 off": "service-change",
  "scutil --dns": "service-read",
  "scutil --nc list": "service-read",
  "scutil --nc start list": "service-change",
  "scutil --set HostName a": "service-change",
  "tmutil listbackups": "service-read",
  "tmutil deletelocalsnapshots /": "destructive service-change",
  "profiles status -type enrollment": "service-read",
  "profiles remove -identifier a": "destructive service-change",
  "pkgutil --pkg-info a": "service-read",
  "pkgutil --forget a": "service-change",
  "fdesetup status": "service-read",
  "fdesetup disable": "destructive service-change",
  "csrutil status": "service-read",
  "spctl --master-disable": "destructive service-change",
  "pmset -g batt": "service-read",
  "softwareupdate -l": "service-read",
  "dscl . -list /Users": "service-read",
  "nvram -c": "service-change",
};
