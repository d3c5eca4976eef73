import type { Examples, ProgramSpec } from "../spec.js";

const CHANGES_DISK = { does: "service-change", why: "changes a disk" } as const;

export const disks: readonly ProgramSpec[] = [
  {
    program: "mkfs, mke2fs, mkswap, mkdosfs, mkntfs, newfs, blkdiscard, pvcreate",
    summary: "format or erase a disk",
    ...CHANGES_DISK,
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
    when: { "!-a !-o, -n": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "fdisk, sfdisk, cfdisk, gdisk",
    summary: "list or change the partitions of a disk",
    ...CHANGES_DISK,
    flags: "-l --list, -s",
    when: { "-l #0, -l #1": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "parted",
    summary: "list or change the partitions of a disk",
    ...CHANGES_DISK,
    flags: "-l --list, -s --script",
    when: { "-l #0, print #2": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "badblocks",
    summary: "test a disk, perhaps by overwriting it",
    ...CHANGES_DISK,
    flags: "-w, -n, -s, -v",
    when: { "!-w !-n": { does: "service-read", operands: "read" } },
    reader: "device",
  },
  {
    program: "sgdisk",
    summary: "print or change a GUID partition table",
    ...CHANGES_DISK,
    flags: "-p --print",
    when: { "-p": { does: "service-read" } },
    reader: "device",
  },
  {
    program: "diskutil",
    summary: "list, erase or partition disks on macOS",
    ...CHANGES_DISK,
    groups: "apfs ap",
    commands: {
      "list, info": "service-read",
      "erase*, zero*, random*, secure*, partition*, reformat, delete*": { reader: "device" },
    },
  },
  {
    program: "cryptsetup, nvme",
    summary: "encrypt or format a disk",
    ...CHANGES_DISK,
    commands: { "luksFormat, luksErase erase, reencrypt, format, sanitize, write*": { reader: "device" } },
  },
  {
    program: "mount",
    summary: "list or mount file systems",
    ...CHANGES_DISK,
    flags: "-l",
    when: { "#0": { does: "service-read" } },
  },
  {
    program:
      "umount, swapon, swapoff, losetup, mdadm, lvremove, vgremove, zpool, zfs, btrfs, hdparm, hdiutil, mknod, fsck, e2fsck, tune2fs, resize2fs, debugfs",
    summary: "manage volumes, swap and devices",
    ...CHANGES_DISK,
  },
];

export const examples: Examples = {
  "mkfs.ext4 -L data /dev/sda1": "service-change; write /dev/sda1",
  "mkfs -t ext4 disk.img": "service-change",
  "wipefs -a /dev/sda": "service-change; write /dev/sda",
  "wipefs /dev/sda": "service-read",
  "badblocks -wsv /dev/sda": "service-change; write /dev/sda",
  "fdisk -l": "service-read",
  "parted -s /dev/sda mklabel gpt": "service-change; write /dev/sda",
  "sgdisk -p -Z /dev/sda": "service-change; write /dev/sda",
  "diskutil eraseDisk APFS x disk2": "service-change; write /dev/disk2",
  "cryptsetup luksFormat /dev/sda": "service-change; write /dev/sda",
  mount: "service-read",
  "mount -a": "service-change",
  "umount /mnt": "service-change",
};
