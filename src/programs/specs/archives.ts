import type { Examples, ProgramSpec } from "../spec.js";

export const archives: readonly ProgramSpec[] = [
  {
    program: "tar gtar bsdtar",
    summary: "pack, list or extract an archive",
    abbreviates: true,
    bareBundle: true,
    flags: `-c --create, -x --extract --get, -t --list, -r --append, -u --update, -v --verbose, -z --gzip --gunzip, -j --bzip2,
      -J --xz, --zstd, -a --auto-compress, -p --preserve-permissions, -k --keep-old-files, -m --touch, -h --dereference,
      -O --to-stdout, -o --no-same-owner, --no-same-permissions, --numeric-owner, --wildcards, --overwrite, --exclude-vcs,
      --no-xattrs, --no-mac-metadata, --remove-files, --totals, --checkpoint, --skip-old-files`,
    values: "-f --file, -C --directory, --exclude, --strip-components, --owner, --group, --mtime, --sort, --format",
    options: {
      "-X --exclude-from": "read",
      "-T --files-from": "code-file",
      "-I --use-compress-program, --to-command, --checkpoint-action, -F --info-script, --rsh-command": "code",
      "--transform --xform": "code",
    },
    operands: "text",
    reader: "tar",
  },
  {
    program: "zip",
    summary: "pack files into a zip archive",
    flags:
      "-r --recurse-paths, -q --quiet, -v, -j --junk-paths, -y --symlinks, -u, -X, -D, -NUM, -m --move, -x --exclude",
    // Two letters that would otherwise be read as a bundle of harmless ones.
    options: { "-TT --unzip-command": "code" },
    operands: "text",
    reader: "zip",
  },
  {
    program: "unzip",
    summary: "list or extract a zip archive",
    flags: "-l, -v, -t, -p, -c, -z, -q, -o, -n, -j, -u, -a, -x, -Z, -1",
    options: { "-d": "write-tree" },
    operands: { first: ["read"], each: "text" },
    reader: "unzip",
  },
  { program: "zipinfo", summary: "list a zip archive", open: true, operands: { first: ["read"], each: "text" } },
  {
    program: "gzip, gunzip, bzip2, bunzip2, xz, unxz, zstd, unzstd, pigz",
    summary: "compress or decompress files",
    flags:
      "-c --stdout, -d --decompress, -k --keep, -f --force, -t --test, -l --list, -q --quiet, -v --verbose, -n, -NUM",
    operands: "text",
    reader: "compressor",
  },
  {
    program: "zcat gzcat, bzcat, xzcat, zstdcat",
    summary: "print a compressed file",
    flags: "-f, -q",
    operands: "read",
  },
  {
    program: "zgrep",
    summary: "search compressed files",
    flags: "-i, -n, -E, -F, -c, -l, -h, -H, -v, -w, -o, -a",
    values: "-A, -B, -C, -m",
    operands: { first: ["text"], each: "read" },
  },
  {
    program: "7z 7za 7zz, unrar, cpio, ar, jar, pax",
    summary: "pack or extract archives of other formats",
    does: "run",
  },
];

export const examples: Examples = {
  "tar czf out.tgz src": "write out.tgz; read-tree src",
  "tar -C /etc -cf - ssh": "read-tree /etc/ssh",
  "tar -cf - src --exclude .env": "read-tree src; read-tree .env",
  "tar xfC in.tar out": "read in.tar; write-tree out",
  "tar -xzf in.tgz": "read in.tgz; write-tree .",
  "tar tf in.tar": "read in.tar",
  "tar -xf in.tar --to-com=sh": "read in.tar; write-tree .; run",
  "tar -cf host:out a": "write host:out; read-tree a; run",
  "zip -r out.zip src -x '*.log'": "write out.zip; read-tree src",
  "zip -T -TT sh out.zip a": "write out.zip; read a; run",
  "zip -u out.zip": "write out.zip; run",
  "unzip -q a.zip": "read a.zip; write-tree .",
  "unzip a.zip -d out": "read a.zip; write-tree out",
  "unzip a.zip -l *": "read a.zip; write-tree .",
  "unzip -l a.zip": "read a.zip",
  "zipinfo a.zip": "read a.zip",
  "gzip a": "read a; write a.gz; delete a",
  "gunzip -k a.gz": "read a.gz; write a",
  "xz -dc a.xz": "read a.xz",
  "zcat a.gz": "read a.gz",
  "zgrep -i foo a.gz": "read a.gz",
  "7z x a.7z": "run",
};
