// Preloaded into contained programs. It appends each C library call that failed as a refusal would to a log, from
// which the helper works out what the sandbox withheld. It enforces nothing, and changes no call's result.
//
// A record is `KIND PROGRAM \t SUBJECT \0`. The kinds are listed in attempts.ts. A capital says "no such file".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <features.h>
#include <linux/fcntl.h>
#include <linux/in.h>
#include <string.h>
#include <sys/syscall.h>

#if !__GLIBC_PREREQ(2, 34)
#error "Before glibc 2.34, dlsym allocates, and an allocator that opens a file would wait for itself."
#endif

#define LOG "/run/sallyport/attempts"
#define MAX_PATH 4096
#define MAX_PROGRAM 200
/** Absent files are common, so they get half of the log, and cannot crowd the rest out. */
#define MAX_LOG (2L << 20)
#define CWD AT_FDCWD

/** Every function here takes at most six integers or pointers, so one signature passes them all on. */
#define PARAMETERS long a, long b, long c, long d, long e, long f
typedef long Function(PARAMETERS);

static long real(long number, PARAMETERS) {
  static long (*next)(long, PARAMETERS);
  if (!next) next = dlsym(RTLD_NEXT, "syscall");
  return next(number, a, b, c, d, e, f);
}
#define KERNEL(name, a, b, c, d, e) real(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), 0)

static char program[MAX_PROGRAM];

static size_t append(char *to, size_t at, size_t size, const char *text) {
  while (*text && at + 1 < size) to[at++] = *text++;
  to[at] = 0;
  return at;
}

/** The program's name. For git, its arguments too, since they say which command a person would have to approve. */
__attribute__((constructor)) static void start(int count, char **words) {
  size_t at = append(program, 0, MAX_PROGRAM, program_invocation_short_name);
  if (strcmp(program, "git") != 0) return;
  for (int index = 1; index < count; index++)
    at = append(program, append(program, at, MAX_PROGRAM, " "), MAX_PROGRAM, words[index]);
}

static int is_repeat(const char *record) {
  static unsigned seen[1024];
  unsigned hash = 5381;
  while (*record) hash = hash * 33 + *record++;
  unsigned *slot = &seen[hash % 1024], before = *slot;
  *slot = hash;
  return before == hash;
}

/** A relative `subject` lies in `directory`, a descriptor. */
static void record(char kind, int directory, const char *subject, long limit) {
  char text[MAX_PATH] = {kind};
  size_t at = append(text, append(text, 1, MAX_PATH, program), MAX_PATH, "\t");
  if (subject[0] != '/' && directory != -1) {
    char link[32] = "/proc/self/cwd";
    if (directory != CWD) {
      char digits[12] = {0}, *digit = digits + 11;
      do *--digit = '0' + directory % 10;
      while (directory /= 10);
      append(link, append(link, 0, 32, "/proc/self/fd/"), 32, digit);
    }
    long length = KERNEL(readlinkat, CWD, link, text + at, MAX_PATH / 2, 0);
    if (length <= 0) return;
    at = append(text, at + length, MAX_PATH, "/");
  }
  at = append(text, at, MAX_PATH, subject);
  long log = is_repeat(text) ? -1 : KERNEL(openat, CWD, LOG, O_WRONLY | O_APPEND | O_CLOEXEC, 0, 0);
  if (log < 0) return;
  if (KERNEL(lseek, log, 0, 2 /* SEEK_END */, 0, 0) < limit) KERNEL(write, log, text, at + 1, 0, 0);
  KERNEL(close, log, 0, 0, 0, 0);
}

/** Module searches try thousands of absent names. Only a link among them can lead out of the workspace. */
static int is_search(int directory, const char *path) {
  char target;
  if (!strncmp(path, "/usr/", 5) || !strncmp(path, "/proc/", 6) || !strncmp(path, "/sys/", 5)) return 1;
  return strstr(path, "node_modules/") && KERNEL(readlinkat, directory, path, &target, 1, 0) < 0;
}

static void failed(char kind, int directory, long address) {
  const char *path = (const char *)address;
  int error = errno;
  if (!path || !*path || error == EFAULT) return;
  if (error == EROFS || error == EACCES || error == EPERM || error == EBUSY || error == ENXIO || (error == EISDIR && kind == 'w'))
    record(kind, directory, path, MAX_LOG);
  else if (error == ENOENT && !is_search(directory, path))
    record(kind - 'a' + 'A', directory, path, MAX_LOG / 2);
  errno = error;
}

static char opening(long flags) { return flags & (O_ACCMODE | O_CREAT) ? 'w' : 'r'; }
static char streaming(long mode) { return strpbrk((const char *)mode, "wa+") ? 'w' : 'r'; }

static void connecting(int socket, long address, unsigned length) {
  const struct sockaddr_in *target = (const void *)address;
  int error = errno, type = 0, size = sizeof type;
  char path[109] = {0};
  if (error == ENETUNREACH) {
    // Programs connect datagram sockets just to learn whether there is a route.
    KERNEL(getsockopt, socket, 1 /* SOL_SOCKET */, 3 /* SO_TYPE */, &type, &size);
    if (type == 1 /* SOCK_STREAM */) record('n', -1, "", MAX_LOG);
  } else if ((error == ENOENT || error == EACCES || error == ECONNREFUSED) && target->sin_family == 1 /* AF_UNIX */) {
    if (length > 2) memcpy(path, (const char *)address + 2, length > 110 ? 108 : length - 2);
    if (*path) record('u', CWD, path, MAX_LOG);
  }
  errno = error;
}

static void resolving(long name) {
  int error = errno;
  if (name) record('n', -1, (const char *)name, MAX_LOG);
  errno = error;
}

#define WRAP(name, has_failed, report)                     \
  long wrap_##name(PARAMETERS) __asm__(#name);             \
  long wrap_##name(PARAMETERS) {                           \
    static Function *next;                                 \
    if (!next) next = dlsym(RTLD_NEXT, #name);             \
    long result = next(a, b, c, d, e, f);                  \
    if (has_failed) report;                                \
    return result;                                         \
  }
#define CALL(name, kind, directory, path) WRAP(name, (int)result < 0, failed(kind, directory, path))
#define HANDLE(name, kind) WRAP(name, !result, failed(kind, CWD, a))
#define BOTH_SIZES(MACRO, name, ...) MACRO(name, __VA_ARGS__) MACRO(name##64, __VA_ARGS__)

BOTH_SIZES(CALL, open, opening(b), CWD, a)
BOTH_SIZES(CALL, openat, opening(c), a, b)
BOTH_SIZES(CALL, creat, 'w', CWD, a)
BOTH_SIZES(CALL, truncate, 'w', CWD, a)
BOTH_SIZES(HANDLE, fopen, streaming(b))
CALL(__open_2, opening(b), CWD, a)
CALL(__open64_2, opening(b), CWD, a)
CALL(__openat_2, opening(c), a, b)
HANDLE(opendir, 'r')
BOTH_SIZES(CALL, scandir, 'r', CWD, a)
CALL(chdir, 'r', CWD, a)
CALL(execve, 'r', CWD, a)

BOTH_SIZES(CALL, stat, 's', CWD, a)
BOTH_SIZES(CALL, lstat, 's', CWD, a)
BOTH_SIZES(CALL, fstatat, 's', a, b)
BOTH_SIZES(CALL, __xstat, 's', CWD, b)
CALL(statx, 's', a, b)
WRAP(access, (int)result < 0 && errno != EROFS, failed('s', CWD, a))

CALL(mkdir, 'd', CWD, a)
CALL(mkdirat, 'd', a, b)
CALL(unlink, 'e', CWD, a)
CALL(unlinkat, 'e', a, b)
CALL(rmdir, 'e', CWD, a)
CALL(symlink, 'e', CWD, b)
CALL(symlinkat, 'e', b, c)
BOTH_SIZES(CALL, mkstemp, 'e', CWD, a)
BOTH_SIZES(CALL, mkostemp, 'e', CWD, a)
HANDLE(mkdtemp, 'e')
WRAP(rename, (int)result < 0, (failed('e', CWD, a), failed('e', CWD, b)))
WRAP(renameat, (int)result < 0, (failed('e', a, b), failed('e', c, d)))
WRAP(renameat2, (int)result < 0, (failed('e', a, b), failed('e', c, d)))
CALL(chmod, 'w', CWD, a)
CALL(fchmodat, 'w', a, b)

WRAP(connect, (int)result < 0, connecting(a, b, c))
WRAP(getaddrinfo, (int)result == -3 /* EAI_AGAIN */, resolving(a))

/** Node makes `statx` this way. Every other number is a jump, which leaves no frame behind a `clone`. */
long syscall(long number, PARAMETERS) {
  if (number != SYS_statx) return real(number, a, b, c, d, e, f);
  long result = real(number, a, b, c, d, e, f);
  if (result < 0) failed('s', a, b);
  return result;
}
