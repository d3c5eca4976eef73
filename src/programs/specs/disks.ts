import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";
import { OVERWRITES, openRead } from "./common.js";

const CHANGES_DISK = { does: "service-change", why: "changes a disk" } as const;
const ERASES = { destroys: "erases the data on a disk or a volume" } as const;

const LVM_REPORTS = "lvs, vgs, pvs, lvdisplay, vgdisplay, pvdisplay, lvscan, vgscan, pvscan, lvmdiskscan";
const LVM_ERASERS = "lvremove, vgremove, pvremove, lvreduce, lvresize, vgreduce, lvconvert, vgcfgrestore";
const LVM_OTHERS = `lvcreate, lvextend, lvchange, lvrename, vgcreate, vgextend, vgchange, vgrename, vgmerge, vgsplit, vgimport,
  vgexport, vgcfgbackup, vgck, pvchange, pvmove, pvresize, pvck`;
const lvmReport: CommandSpec = {
  does: "service-read",
  flags: `-a --all, -v --verbose, -m --maps, -C --columns, -c --colon, -s --short, --noheadings, --nosuffix, --segments,
    --rows, --aligned, --nameprefixes, --unquoted, --readonly`,
  values: "-o --options, -O --sort, -S --select, --units, --separator, --reportformat",
};

export const disks: readonly ProgramSpec[] = [
  {
    program: "mkfs, mke2fs, mkswap, mkdosfs, mkntfs, newfs, blkdiscard, pvcreate",
    summary: "format or erase a disk",
    ...CHANGES_DISK,
    ...ERASES,
    open: true,
    reader: "device",
  },
  {
    program: "wipefs",
    summary: "list or erase the signatures on a disk",
    ...CHANGES_DISK,
    abbreviates: true,
    flags: "-a --all, -f --force, -n --no-act, -q --quiet",
    values: "-o --offset, -t --types",
    ...ERASES,
    when: { "!-a !-o, -n": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "fdisk, sfdisk, cfdisk, gdisk",
    summary: "list or change the partitions of a disk",
    ...CHANGES_DISK,
    flags: "-l --list, -s",
    ...ERASES,
    when: { "-l #0, -l #1": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "parted",
    summary: "list or change the partitions of a disk",
    ...CHANGES_DISK,
    flags: "-l --list, -s --script",
    ...ERASES,
    when: { "-l #0, print #2": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "badblocks",
    summary: "test a disk, perhaps by overwriting it",
    ...CHANGES_DISK,
    flags: "-w, -n, -s, -v",
    when: { "!-w !-n": { does: "service-read", operands: "read" }, "-w": ERASES },
    reader: "device",
  },
  {
    program: "sgdisk",
    summary: "print or change a GUID partition table",
    ...CHANGES_DISK,
    flags: "-p --print",
    ...ERASES,
    when: { "-p": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "diskutil",
    summary: "list, erase or partition disks on macOS",
    ...CHANGES_DISK,
    groups: "apfs ap",
    commands: {
      "list, info information, activity, listFilesystems, listSnapshots, listUsers, listCryptoUsers": {
        does: "service-read",
        flags: "-plist, -all",
      },
      "erase*, zero*, random*, secure*, partition*, reformat, delete*": { ...ERASES, reader: "device" },
    },
  },
  {
    program: "cryptsetup, nvme",
    summary: "encrypt or format a disk",
    ...CHANGES_DISK,
    commands: {
      "status, isLuks, luksUUID, list, smart-log, id-ctrl": "service-read",
      "luksFormat, luksErase erase, reencrypt, format, sanitize, write*": { ...ERASES, reader: "device" },
      "luksKillSlot, luksRemoveKey, delete-ns": ERASES,
    },
  },
  {
    program: "mount",
    summary: "list or mount file systems",
    ...CHANGES_DISK,
    flags: "-l",
    when: { "#0": { does: "service-read" } },
  },
  { program: LVM_REPORTS, helps: "--help, -h", summary: "list logical volumes", ...lvmReport },
  {
    program: LVM_ERASERS,
    helps: "--help, -h",
    summary: "remove or shrink logical volumes",
    ...CHANGES_DISK,
    ...ERASES,
  },
  { program: LVM_OTHERS, helps: "--help, -h", summary: "make and change logical volumes", ...CHANGES_DISK },
  {
    program: "lvm",
    summary: "list and change logical volumes",
    ...CHANGES_DISK,
    helps: "--help, -h",
    commands: {
      [`${LVM_REPORTS}, version, help, fullreport, formats, segtypes`]: lvmReport,
      [LVM_ERASERS]: ERASES,
      pvcreate: { ...ERASES, reader: "device" },
      [LVM_OTHERS]: {},
    },
  },
  {
    program: "zpool, zfs",
    summary: "list and change ZFS pools and datasets",
    ...CHANGES_DISK,
    commands: {
      // `-c` runs scripts for `status` and `iostat`, and clears `events`.
      "list, status, iostat, get, history, events, version, holds, diff, userspace, groupspace": {
        ...openRead,
        options: { "-c": "service-change" },
      },
      "import, upgrade": { when: { "#0": { does: "service-read" } } },
      "destroy, labelclear": { flags: "-n, -v, -r, -R, -p, -f", ...ERASES, when: { "-n": { does: "service-read" } } },
      "create, add, replace, attach, receive recv": { flags: "-f -F", when: { "-f": ERASES } },
      rollback: OVERWRITES,
    },
  },
  {
    program: "btrfs",
    summary: "list and change Btrfs file systems",
    ...CHANGES_DISK,
    groups: "filesystem fi, subvolume subvol sub, device dev, scrub, balance, qgroup",
    commands: {
      "show, df, usage, list, status": { does: "service-read", flags: "-h, -T, -a, -p, -t" },
      "delete del, remove": ERASES,
    },
  },
  {
    program: "mdadm",
    summary: "show and change RAID arrays",
    ...CHANGES_DISK,
    flags: "-D --detail, -E --examine, -Q --query, -s --scan, -v --verbose",
    options: { "-C --create, --zero-superblock": "service-change" },
    when: { "-D, -E, -Q": { does: "service-read" }, "-C, --zero-superblock": ERASES },
  },
  {
    program: "swapon, losetup",
    summary: "list or set up swap and loop devices",
    ...CHANGES_DISK,
    flags: "-s --summary, --show, -l --list",
    when: { "#0": { does: "service-read" } },
  },
  {
    program: "umount, swapoff, hdparm, hdiutil, mknod, fsck, e2fsck, tune2fs, resize2fs, debugfs",
    summary: "manage volumes, swap and devices",
    ...CHANGES_DISK,
  },
];

export const examples: Examples = {
  "mkfs.ext4 -L data /dev/sda1": "destructive service-change; write /dev/sda1",
  "mkfs -t ext4 disk.img": "destructive service-change",
  "wipefs -a /dev/sda": "destructive service-change; write /dev/sda",
  "wipefs /dev/sda": "service-read",
  "badblocks -wsv /dev/sda": "destructive service-change; write /dev/sda",
  "fdisk -l": "service-read",
  "parted -s /dev/sda mklabel gpt": "destructive service-change; write /dev/sda",
  "sgdisk -p -Z /dev/sda": "destructive service-change; write /dev/sda",
  "diskutil eraseDisk APFS x disk2": "destructive service-change; write /dev/disk2",
  "cryptsetup luksFormat /dev/sda": "destructive service-change; write /dev/sda",
  mount: "service-read",
  "mount -a": "service-change",
  "umount /mnt": "service-change",
  "lvs -o +devices": "service-read",
  "lvremove -y a/b": "destructive service-change",
  "lvextend -L +1G a/b": "service-change",
  "lvm vgs": "service-read",
  "lvm lvremove -y a/b": "destructive service-change",
  "zpool status -v": "service-read",
  "zpool status -c smart": "service-change",
  "zpool import -a": "service-change",
  "zfs destroy -r a/b": "destructive service-change",
  "btrfs fi df /": "service-read",
  "mdadm --detail /dev/md0": "service-read",
  "swapon --show": "service-read",
};
