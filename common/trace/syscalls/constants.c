#include "common/trace/syscalls/constants.h"

#include "common/cli/text.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* x86 and Arm agree on all values taken from the headers. Those on which they differ are spelled out. */
#define WHOLE UINT32_MAX
/* clang-format off */
#define FLAG(prefix, name) { (uint32_t)(prefix##name), (uint32_t)(prefix##name), #name }
#define PART(mask, prefix, name) { (mask), (uint32_t)(prefix##name), #name }
#define CHOICE(prefix, name) { WHOLE, (uint32_t)(prefix##name), #name }

const struct constant open_flags_x86[] = {
	PART(O_ACCMODE, O_, RDONLY), PART(O_ACCMODE, O_, RDWR), FLAG(O_, APPEND), FLAG(O_, ASYNC), FLAG(O_, CLOEXEC),
	FLAG(O_, CREAT), { 020000000 | 0200000, 020000000 | 0200000, "TMPFILE" }, { 040000, 040000, "DIRECT" },
	{ 0200000, 0200000, "DIRECTORY" }, FLAG(O_, EXCL), { 0100000, 0100000, "LARGEFILE" },
	{ 0400000, 0400000, "NOFOLLOW" }, FLAG(O_, NOATIME), FLAG(O_, NOCTTY), FLAG(O_, NONBLOCK), FLAG(O_, PATH),
	FLAG(O_, SYNC), FLAG(O_, DSYNC), FLAG(O_, TRUNC), PART(O_ACCMODE, O_, WRONLY), { 0 }
};

const struct constant open_flags_arm[] = {
	PART(O_ACCMODE, O_, RDONLY), PART(O_ACCMODE, O_, RDWR), FLAG(O_, APPEND), FLAG(O_, ASYNC), FLAG(O_, CLOEXEC),
	FLAG(O_, CREAT), { 020000000 | 040000, 020000000 | 040000, "TMPFILE" }, { 0200000, 0200000, "DIRECT" },
	{ 040000, 040000, "DIRECTORY" }, FLAG(O_, EXCL), { 0400000, 0400000, "LARGEFILE" },
	{ 0100000, 0100000, "NOFOLLOW" }, FLAG(O_, NOATIME), FLAG(O_, NOCTTY), FLAG(O_, NONBLOCK), FLAG(O_, PATH),
	FLAG(O_, SYNC), FLAG(O_, DSYNC), FLAG(O_, TRUNC), PART(O_ACCMODE, O_, WRONLY), { 0 }
};

const struct constant file_modes[] = {
	PART(S_IFMT, S_, IFSOCK), PART(S_IFMT, S_, IFLNK), PART(S_IFMT, S_, IFREG), PART(S_IFMT, S_, IFBLK),
	PART(S_IFMT, S_, IFDIR), PART(S_IFMT, S_, IFCHR), PART(S_IFMT, S_, IFIFO), FLAG(S_, ISUID), FLAG(S_, ISGID),
	FLAG(S_, ISVTX), { 0777, 0777, "IRWXUGO" }, { 0444, 0444, "IRUGO" }, { 0222, 0222, "IWUGO" },
	{ 0111, 0111, "IXUGO" }, FLAG(S_, IRWXU), FLAG(S_, IRUSR), FLAG(S_, IWUSR), FLAG(S_, IXUSR), FLAG(S_, IRWXG),
	FLAG(S_, IRGRP), FLAG(S_, IWGRP), FLAG(S_, IXGRP), FLAG(S_, IRWXO), FLAG(S_, IROTH), FLAG(S_, IWOTH),
	FLAG(S_, IXOTH), { 0 }
};

static const struct constant signals[] = {
	CHOICE(SIG, HUP), CHOICE(SIG, INT), CHOICE(SIG, QUIT), CHOICE(SIG, ILL), CHOICE(SIG, TRAP), CHOICE(SIG, ABRT),
	CHOICE(SIG, BUS), CHOICE(SIG, FPE), CHOICE(SIG, KILL), CHOICE(SIG, USR1), CHOICE(SIG, SEGV), CHOICE(SIG, USR2),
	CHOICE(SIG, PIPE), CHOICE(SIG, ALRM), CHOICE(SIG, TERM), CHOICE(SIG, STKFLT), CHOICE(SIG, CHLD),
	CHOICE(SIG, CONT), CHOICE(SIG, STOP), CHOICE(SIG, TSTP), CHOICE(SIG, TTIN), CHOICE(SIG, TTOU), CHOICE(SIG, URG),
	CHOICE(SIG, XCPU), CHOICE(SIG, XFSZ), CHOICE(SIG, VTALRM), CHOICE(SIG, PROF), CHOICE(SIG, WINCH),
	CHOICE(SIG, IO), CHOICE(SIG, PWR), CHOICE(SIG, SYS), { 0 }
};

const struct constant socket_families[] = {
	CHOICE(AF_, UNSPEC), CHOICE(AF_, LOCAL), CHOICE(AF_, INET), CHOICE(AF_, INET6), CHOICE(AF_, NETLINK),
	CHOICE(AF_, PACKET), CHOICE(AF_, BRIDGE), CHOICE(AF_, KEY), CHOICE(AF_, RDS), CHOICE(AF_, CAN),
	CHOICE(AF_, TIPC), CHOICE(AF_, BLUETOOTH), CHOICE(AF_, ALG), CHOICE(AF_, VSOCK), CHOICE(AF_, XDP), { 0 }
};

const struct constant ip_protocols[] = {
	CHOICE(IPPROTO_, IP), CHOICE(IPPROTO_, ICMP), CHOICE(IPPROTO_, IGMP), CHOICE(IPPROTO_, TCP),
	CHOICE(IPPROTO_, UDP), CHOICE(IPPROTO_, IPV6), CHOICE(IPPROTO_, GRE), CHOICE(IPPROTO_, ICMPV6),
	CHOICE(IPPROTO_, SCTP), CHOICE(IPPROTO_, UDPLITE), CHOICE(IPPROTO_, RAW), CHOICE(IPPROTO_, MPTCP), { 0 }
};

const struct constant socket_options[] = {
	CHOICE(SO_, DEBUG), CHOICE(SO_, REUSEADDR), CHOICE(SO_, TYPE), CHOICE(SO_, ERROR), CHOICE(SO_, DONTROUTE),
	CHOICE(SO_, BROADCAST), CHOICE(SO_, SNDBUF), CHOICE(SO_, RCVBUF), CHOICE(SO_, KEEPALIVE),
	CHOICE(SO_, OOBINLINE), CHOICE(SO_, PRIORITY), CHOICE(SO_, LINGER), CHOICE(SO_, REUSEPORT),
	CHOICE(SO_, PASSCRED), CHOICE(SO_, PEERCRED), CHOICE(SO_, RCVLOWAT), CHOICE(SO_, SNDLOWAT),
	CHOICE(SO_, RCVTIMEO), CHOICE(SO_, SNDTIMEO), CHOICE(SO_, BINDTODEVICE), CHOICE(SO_, ATTACH_FILTER),
	CHOICE(SO_, TIMESTAMP), CHOICE(SO_, ACCEPTCONN), CHOICE(SO_, PEERSEC), CHOICE(SO_, SNDBUFFORCE),
	CHOICE(SO_, RCVBUFFORCE), CHOICE(SO_, MARK), CHOICE(SO_, PROTOCOL), CHOICE(SO_, DOMAIN), CHOICE(SO_, BUSY_POLL),
	CHOICE(SO_, ZEROCOPY), { 0 }
};

const struct constant tcp_options[] = {
	CHOICE(TCP_, NODELAY), CHOICE(TCP_, MAXSEG), CHOICE(TCP_, CORK), CHOICE(TCP_, KEEPIDLE),
	CHOICE(TCP_, KEEPINTVL), CHOICE(TCP_, KEEPCNT), CHOICE(TCP_, DEFER_ACCEPT), CHOICE(TCP_, INFO),
	CHOICE(TCP_, QUICKACK), CHOICE(TCP_, CONGESTION), CHOICE(TCP_, USER_TIMEOUT), CHOICE(TCP_, FASTOPEN),
	CHOICE(TCP_, NOTSENT_LOWAT), { 0 }
};

static const struct constant access_names[] = {
	{ WHOLE, F_OK, "F" }, { R_OK, R_OK, "R" }, { W_OK, W_OK, "W" }, { X_OK, X_OK, "X" }, { 0 }
};

static const struct constant access_at_names[] = {
	FLAG(AT_, SYMLINK_NOFOLLOW), FLAG(AT_, EACCESS), FLAG(AT_, EMPTY_PATH), { 0 }
};

static const struct constant advice_names[] = {
	CHOICE(, MADV_NORMAL), CHOICE(, MADV_RANDOM), CHOICE(, MADV_SEQUENTIAL), CHOICE(, MADV_WILLNEED),
	CHOICE(, MADV_DONTNEED), CHOICE(, MADV_FREE), CHOICE(, MADV_REMOVE), CHOICE(, MADV_DONTFORK),
	CHOICE(, MADV_DOFORK), CHOICE(, MADV_MERGEABLE), CHOICE(, MADV_UNMERGEABLE), CHOICE(, MADV_HUGEPAGE),
	CHOICE(, MADV_NOHUGEPAGE), CHOICE(, MADV_DONTDUMP), CHOICE(, MADV_DODUMP), CHOICE(, MADV_WIPEONFORK),
	CHOICE(, MADV_KEEPONFORK), CHOICE(, MADV_COLD), CHOICE(, MADV_PAGEOUT), CHOICE(, MADV_POPULATE_READ),
	CHOICE(, MADV_POPULATE_WRITE), { 0 }
};

static const struct constant arch_prctl_names[] = {
	{ WHOLE, 4097, "SET_GS" }, { WHOLE, 4098, "SET_FS" }, { WHOLE, 4099, "GET_FS" }, { WHOLE, 4100, "GET_GS" },
	{ 0 }
};

static const struct constant at_names[] = {
	FLAG(AT_, SYMLINK_NOFOLLOW), FLAG(AT_, SYMLINK_FOLLOW), FLAG(AT_, NO_AUTOMOUNT), FLAG(AT_, EMPTY_PATH),
	FLAG(AT_, STATX_FORCE_SYNC), FLAG(AT_, STATX_DONT_SYNC), FLAG(AT_, RECURSIVE), { 0 }
};

static const struct constant clock_names[] = {
	CHOICE(CLOCK_, REALTIME), CHOICE(CLOCK_, MONOTONIC), CHOICE(CLOCK_, PROCESS_CPUTIME_ID),
	CHOICE(CLOCK_, THREAD_CPUTIME_ID), CHOICE(CLOCK_, MONOTONIC_RAW), CHOICE(CLOCK_, REALTIME_COARSE),
	CHOICE(CLOCK_, MONOTONIC_COARSE), CHOICE(CLOCK_, BOOTTIME), CHOICE(CLOCK_, TAI), { 0 }
};

static const struct constant clone_names[] = {
	FLAG(CLONE_, VM), FLAG(CLONE_, FS), FLAG(CLONE_, FILES), FLAG(CLONE_, SIGHAND), FLAG(CLONE_, PIDFD),
	FLAG(CLONE_, PTRACE), FLAG(CLONE_, VFORK), FLAG(CLONE_, PARENT), FLAG(CLONE_, THREAD), FLAG(CLONE_, NEWNS),
	FLAG(CLONE_, SYSVSEM), FLAG(CLONE_, SETTLS), FLAG(CLONE_, PARENT_SETTID), FLAG(CLONE_, CHILD_CLEARTID),
	FLAG(CLONE_, DETACHED), FLAG(CLONE_, UNTRACED), FLAG(CLONE_, CHILD_SETTID), FLAG(CLONE_, NEWCGROUP),
	FLAG(CLONE_, NEWUTS), FLAG(CLONE_, NEWIPC), FLAG(CLONE_, NEWUSER), FLAG(CLONE_, NEWPID), FLAG(CLONE_, NEWNET),
	FLAG(CLONE_, IO), PART(CSIGNAL, , SIGCHLD), { 0 }
};

static const struct constant epoll_names[] = {
	CHOICE(EPOLL_CTL_, ADD), CHOICE(EPOLL_CTL_, DEL), CHOICE(EPOLL_CTL_, MOD), { 0 }
};

static const struct constant eventfd_names[] = {
	FLAG(EFD_, SEMAPHORE), FLAG(EFD_, CLOEXEC), FLAG(EFD_, NONBLOCK), { 0 }
};

static const struct constant fcntl_names[] = {
	CHOICE(F_, DUPFD), CHOICE(F_, GETFD), CHOICE(F_, SETFD), CHOICE(F_, GETFL), CHOICE(F_, SETFL),
	CHOICE(F_, GETLK), CHOICE(F_, SETLK), CHOICE(F_, SETLKW), CHOICE(F_, SETOWN), CHOICE(F_, GETOWN),
	CHOICE(F_, SETSIG), CHOICE(F_, GETSIG), CHOICE(F_, OFD_GETLK), CHOICE(F_, OFD_SETLK), CHOICE(F_, OFD_SETLKW),
	CHOICE(F_, SETLEASE), CHOICE(F_, GETLEASE), CHOICE(F_, NOTIFY), CHOICE(F_, DUPFD_CLOEXEC),
	CHOICE(F_, SETPIPE_SZ), CHOICE(F_, GETPIPE_SZ), CHOICE(F_, ADD_SEALS), CHOICE(F_, GET_SEALS), { 0 }
};

static const struct constant fd_flags_names[] = {
	FLAG(O_, CLOEXEC), FLAG(O_, NONBLOCK), { 0 }
};

static const struct constant flock_names[] = {
	FLAG(LOCK_, SH), FLAG(LOCK_, EX), FLAG(LOCK_, NB), FLAG(LOCK_, UN), { 0 }
};

static const struct constant futex_names[] = {
	PART(0x7f, FUTEX_, WAIT), PART(0x7f, FUTEX_, WAKE), PART(0x7f, FUTEX_, REQUEUE),
	PART(0x7f, FUTEX_, CMP_REQUEUE), PART(0x7f, FUTEX_, WAKE_OP), PART(0x7f, FUTEX_, LOCK_PI),
	PART(0x7f, FUTEX_, UNLOCK_PI), PART(0x7f, FUTEX_, TRYLOCK_PI), PART(0x7f, FUTEX_, WAIT_BITSET),
	PART(0x7f, FUTEX_, WAKE_BITSET), PART(0x7f, FUTEX_, WAIT_REQUEUE_PI), PART(0x7f, FUTEX_, CMP_REQUEUE_PI),
	FLAG(FUTEX_, PRIVATE_FLAG), FLAG(FUTEX_, CLOCK_REALTIME), { 0 }
};

static const struct constant ioctl_names[] = {
	CHOICE(, TCGETS), CHOICE(, TCSETS), CHOICE(, TCSETSW), CHOICE(, TCSETSF), CHOICE(, TIOCSCTTY),
	CHOICE(, TIOCGPGRP), CHOICE(, TIOCSPGRP), CHOICE(, TIOCGWINSZ), CHOICE(, TIOCSWINSZ), CHOICE(, TIOCNOTTY),
	CHOICE(, FIONREAD), CHOICE(, FIONBIO), CHOICE(, FIONCLEX), CHOICE(, FIOCLEX), CHOICE(, FIOASYNC), { 0 }
};

static const struct constant level_names[] = {
	CHOICE(SOL_, SOCKET), CHOICE(SOL_, IP), CHOICE(SOL_, TCP), CHOICE(SOL_, IPV6), CHOICE(SOL_, PACKET),
	CHOICE(SOL_, NETLINK), { 0 }
};

static const struct constant map_names[] = {
	PART(MAP_TYPE, MAP_, SHARED), PART(MAP_TYPE, MAP_, PRIVATE), PART(MAP_TYPE, MAP_, SHARED_VALIDATE),
	{ 0x40, 0x40, "32BIT" }, FLAG(MAP_, FIXED), FLAG(MAP_, ANONYMOUS), FLAG(MAP_, GROWSDOWN), FLAG(MAP_, DENYWRITE),
	FLAG(MAP_, EXECUTABLE), FLAG(MAP_, LOCKED), FLAG(MAP_, NORESERVE), FLAG(MAP_, POPULATE), FLAG(MAP_, NONBLOCK),
	FLAG(MAP_, STACK), FLAG(MAP_, HUGETLB), FLAG(MAP_, SYNC), FLAG(MAP_, FIXED_NOREPLACE), { 0 }
};

static const struct constant mask_how_names[] = {
	CHOICE(SIG_, BLOCK), CHOICE(SIG_, UNBLOCK), CHOICE(SIG_, SETMASK), { 0 }
};

static const struct constant memfd_names[] = {
	FLAG(MFD_, CLOEXEC), FLAG(MFD_, ALLOW_SEALING), FLAG(MFD_, HUGETLB), { 0 }
};

static const struct constant message_names[] = {
	FLAG(MSG_, OOB), FLAG(MSG_, PEEK), FLAG(MSG_, DONTROUTE), FLAG(MSG_, CTRUNC), FLAG(MSG_, TRUNC),
	FLAG(MSG_, DONTWAIT), FLAG(MSG_, EOR), FLAG(MSG_, WAITALL), FLAG(MSG_, CONFIRM), FLAG(MSG_, ERRQUEUE),
	FLAG(MSG_, NOSIGNAL), FLAG(MSG_, MORE), FLAG(MSG_, WAITFORONE), FLAG(MSG_, ZEROCOPY), FLAG(MSG_, FASTOPEN),
	FLAG(MSG_, CMSG_CLOEXEC), { 0 }
};

static const struct constant mlock_names[] = {
	FLAG(MCL_, CURRENT), FLAG(MCL_, FUTURE), FLAG(MCL_, ONFAULT), { 0 }
};

static const struct constant mount_names[] = {
	FLAG(MS_, RDONLY), FLAG(MS_, NOSUID), FLAG(MS_, NODEV), FLAG(MS_, NOEXEC), FLAG(MS_, SYNCHRONOUS),
	FLAG(MS_, REMOUNT), FLAG(MS_, NOATIME), FLAG(MS_, NODIRATIME), FLAG(MS_, BIND), FLAG(MS_, MOVE), FLAG(MS_, REC),
	FLAG(MS_, SILENT), FLAG(MS_, UNBINDABLE), FLAG(MS_, PRIVATE), FLAG(MS_, SLAVE), FLAG(MS_, SHARED),
	FLAG(MS_, RELATIME), FLAG(MS_, STRICTATIME), FLAG(MS_, LAZYTIME), { 0 }
};

static const struct constant msync_names[] = {
	FLAG(MS_, ASYNC), FLAG(MS_, INVALIDATE), FLAG(MS_, SYNC), { 0 }
};

static const struct constant policy_names[] = {
	CHOICE(SCHED_, OTHER), CHOICE(SCHED_, FIFO), CHOICE(SCHED_, RR), CHOICE(SCHED_, BATCH), CHOICE(SCHED_, IDLE),
	{ 0 }
};

static const struct constant prctl_names[] = {
	CHOICE(PR_, SET_PDEATHSIG), CHOICE(PR_, GET_PDEATHSIG), CHOICE(PR_, GET_DUMPABLE), CHOICE(PR_, SET_DUMPABLE),
	CHOICE(PR_, GET_KEEPCAPS), CHOICE(PR_, SET_KEEPCAPS), CHOICE(PR_, SET_NAME), CHOICE(PR_, GET_NAME),
	CHOICE(PR_, GET_SECCOMP), CHOICE(PR_, SET_SECCOMP), CHOICE(PR_, CAPBSET_READ), CHOICE(PR_, CAPBSET_DROP),
	CHOICE(PR_, SET_TIMERSLACK), CHOICE(PR_, SET_MM), CHOICE(PR_, SET_CHILD_SUBREAPER),
	CHOICE(PR_, SET_NO_NEW_PRIVS), CHOICE(PR_, GET_NO_NEW_PRIVS), CHOICE(PR_, SET_THP_DISABLE),
	CHOICE(PR_, CAP_AMBIENT), CHOICE(PR_, SET_PTRACER), CHOICE(PR_, SET_VMA), { 0 }
};

static const struct constant prot_names[] = {
	CHOICE(PROT_, NONE), FLAG(PROT_, READ), FLAG(PROT_, WRITE), FLAG(PROT_, EXEC), FLAG(PROT_, GROWSDOWN),
	FLAG(PROT_, GROWSUP), { 0 }
};

static const struct constant random_names[] = {
	FLAG(GRND_, NONBLOCK), FLAG(GRND_, RANDOM), FLAG(GRND_, INSECURE), { 0 }
};

static const struct constant remap_names[] = {
	FLAG(MREMAP_, MAYMOVE), FLAG(MREMAP_, FIXED), FLAG(MREMAP_, DONTUNMAP), { 0 }
};

static const struct constant rename_names[] = {
	FLAG(RENAME_, NOREPLACE), FLAG(RENAME_, EXCHANGE), FLAG(RENAME_, WHITEOUT), { 0 }
};

static const struct constant rlimit_names[] = {
	CHOICE(RLIMIT_, CPU), CHOICE(RLIMIT_, FSIZE), CHOICE(RLIMIT_, DATA), CHOICE(RLIMIT_, STACK),
	CHOICE(RLIMIT_, CORE), CHOICE(RLIMIT_, RSS), CHOICE(RLIMIT_, NPROC), CHOICE(RLIMIT_, NOFILE),
	CHOICE(RLIMIT_, MEMLOCK), CHOICE(RLIMIT_, AS), CHOICE(RLIMIT_, LOCKS), CHOICE(RLIMIT_, SIGPENDING),
	CHOICE(RLIMIT_, MSGQUEUE), CHOICE(RLIMIT_, NICE), CHOICE(RLIMIT_, RTPRIO), CHOICE(RLIMIT_, RTTIME), { 0 }
};

static const struct constant shutdown_names[] = {
	CHOICE(SHUT_, RD), CHOICE(SHUT_, WR), CHOICE(SHUT_, RDWR), { 0 }
};

static const struct constant socket_type_names[] = {
	PART(0xf, SOCK_, STREAM), PART(0xf, SOCK_, DGRAM), PART(0xf, SOCK_, RAW), PART(0xf, SOCK_, RDM),
	PART(0xf, SOCK_, SEQPACKET), PART(0xf, SOCK_, DCCP), PART(0xf, SOCK_, PACKET), FLAG(SOCK_, CLOEXEC),
	FLAG(SOCK_, NONBLOCK), { 0 }
};

static const struct constant socketcall_names[] = {
	{ WHOLE, 1, "SOCKET" }, { WHOLE, 2, "BIND" }, { WHOLE, 3, "CONNECT" }, { WHOLE, 4, "LISTEN" },
	{ WHOLE, 5, "ACCEPT" }, { WHOLE, 6, "GETSOCKNAME" }, { WHOLE, 7, "GETPEERNAME" }, { WHOLE, 8, "SOCKETPAIR" },
	{ WHOLE, 9, "SEND" }, { WHOLE, 10, "RECV" }, { WHOLE, 11, "SENDTO" }, { WHOLE, 12, "RECVFROM" },
	{ WHOLE, 13, "SHUTDOWN" }, { WHOLE, 14, "SETSOCKOPT" }, { WHOLE, 15, "GETSOCKOPT" }, { WHOLE, 16, "SENDMSG" },
	{ WHOLE, 17, "RECVMSG" }, { WHOLE, 18, "ACCEPT4" }, { WHOLE, 19, "RECVMMSG" }, { WHOLE, 20, "SENDMMSG" }, { 0 }
};

static const struct constant unlink_at_names[] = {
	FLAG(AT_, REMOVEDIR), { 0 }
};

static const struct constant wait_names[] = {
	FLAG(W, NOHANG), FLAG(W, UNTRACED), FLAG(W, EXITED), FLAG(W, CONTINUED), FLAG(W, NOWAIT), FLAG(__W, NOTHREAD),
	FLAG(__W, ALL), FLAG(__W, CLONE), { 0 }
};

static const struct constant whence_names[] = {
	CHOICE(SEEK_, SET), CHOICE(SEEK_, CUR), CHOICE(SEEK_, END), CHOICE(SEEK_, DATA), CHOICE(SEEK_, HOLE), { 0 }
};
/* clang-format on */

const struct kind constant_kinds[] = {
	{ "access", .constants = access_names, .shows_zero = true },
	{ "access_at", .constants = access_at_names },
	{ "advice", .constants = advice_names, .shows_zero = true },
	{ "arch_prctl", .constants = arch_prctl_names, .shows_zero = true },
	{ "at", .constants = at_names },
	{ "clock", .constants = clock_names, .shows_zero = true },
	{ "clone", .constants = clone_names },
	{ "epoll", .constants = epoll_names, .shows_zero = true },
	{ "eventfd", .constants = eventfd_names },
	{ "family", .constants = socket_families, .shows_zero = true },
	{ "fcntl", .constants = fcntl_names, .shows_zero = true },
	{ "fd_flags", .constants = fd_flags_names },
	{ "flock", .constants = flock_names },
	{ "futex", .constants = futex_names, .shows_zero = true },
	{ "ioctl", .constants = ioctl_names, .shows_zero = true },
	{ "level", .constants = level_names, .shows_zero = true },
	{ "map", .constants = map_names },
	{ "mask_how", .constants = mask_how_names, .shows_zero = true },
	{ "memfd", .constants = memfd_names },
	{ "message", .constants = message_names },
	{ "mlock", .constants = mlock_names },
	{ "mode", .constants = file_modes },
	{ "mount", .constants = mount_names },
	{ "msync", .constants = msync_names },
	{ "policy", .constants = policy_names, .shows_zero = true },
	{ "prctl", .constants = prctl_names, .shows_zero = true },
	{ "prot", .constants = prot_names, .shows_zero = true },
	{ "random", .constants = random_names },
	{ "remap", .constants = remap_names },
	{ "rename", .constants = rename_names },
	{ "rlimit", .constants = rlimit_names, .shows_zero = true },
	{ "shutdown", .constants = shutdown_names, .shows_zero = true },
	{ "signal", .constants = signals, .shows_zero = true },
	{ "socket_type", .constants = socket_type_names, .shows_zero = true },
	{ "socketcall", .constants = socketcall_names, .shows_zero = true },
	{ "unlink_at", .constants = unlink_at_names },
	{ "wait", .constants = wait_names },
	{ "whence", .constants = whence_names, .shows_zero = true },
	{ 0 },
};

void constants_print(GString *out, const struct constant *constants, uint32_t value)
{
	uint32_t named = 0;
	bool has_flags = false;

	for (const struct constant *constant = constants; constant->name && named != WHOLE; constant++) {
		has_flags |= constant->mask != WHOLE;
		if ((value & constant->mask) != constant->bits || named & constant->mask)
			continue;
		if (named)
			text_char(out, '|');
		text_string(out, constant->name);
		named |= constant->mask;
	}
	if (!named && (!value || (!has_flags && ABS((int64_t)(int32_t)value) < 0x1000))) {
		text_signed(out, (int32_t)value, 0);
	} else if (value & ~named) {
		text_string(out, named ? "|0x" : "0x");
		text_hex(out, value & ~named, 0);
	}
}
