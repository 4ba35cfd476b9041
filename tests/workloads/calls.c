/*
 * Makes known system calls. Usage: calls files | sockets | cold | children | many COUNT | blocked
 * Its sockets are its own: on loopback with a port that the kernel picks, or in the current folder.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void check(long result)
{
	if (result < 0) {
		perror("calls");
		exit(1);
	}
}

__attribute__((noinline)) static void use_files(void)
{
	int fd = openat(AT_FDCWD, "made \"here\"\n\033[2J", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	check(fd);
	check(write(fd, "hello", 5));
	check(lseek(fd, -2, SEEK_END));
	check(close(fd));
	check(renameat2(AT_FDCWD, "made \"here\"\n\033[2J", AT_FDCWD, "renamed", RENAME_NOREPLACE));
	check(unlinkat(AT_FDCWD, "renamed", 0));
	check(-1 - openat(AT_FDCWD, "missing", O_RDONLY | O_DIRECTORY));
	check(kill(getpid(), SIGCONT));
	check(mprotect(mmap(NULL, 12288, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 12288,
		       PROT_READ | PROT_WRITE));
	check(nanosleep(&(struct timespec){ .tv_nsec = 50000000 }, NULL));
}

/* False if the machine lacks the family. */
static int connect_to_self(int family, void *address, socklen_t size)
{
	int server = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), client = socket(family, SOCK_STREAM, 0);

	if (server < 0 || bind(server, (struct sockaddr *)address, size) < 0)
		return 0;
	check(listen(server, 1));
	check(getsockname(server, (struct sockaddr *)address, &size));
	check(connect(client, (struct sockaddr *)address, size));
	return 1;
}

static void use_sockets(void)
{
	struct sockaddr_in inet = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_in6 inet6 = { .sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_un local = { .sun_family = AF_LOCAL, .sun_path = "own.socket" };

	check(connect_to_self(AF_INET, &inet, sizeof(inet)) - 1);
	connect_to_self(AF_INET6, &inet6, sizeof(inet6));
	check(connect_to_self(AF_LOCAL, &local, sizeof(local)) - 1);
	printf("%d %d\n", ntohs(inet.sin_port), ntohs(inet6.sin6_port));
}

/* A mapping of a file that holds @text, which this process has never touched. */
static const char *cold_string(const char *text)
{
	int fd = memfd_create("cold", 0);

	check(write(fd, text, strlen(text) + 1));
	return mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void use_cold_strings(void)
{
	check(syscall(SYS_openat, AT_FDCWD, cold_string("/dev/null"), O_RDONLY));
	check(syscall(SYS_execve, cold_string("/bin/true"), (const char *[]){ "true", NULL }, environ));
}

static void have_children(void)
{
	pid_t child = fork();

	if (!child) {
		if (!fork())
			_exit(mkdirat(AT_FDCWD, "by-grandchild", 0700));
		wait(NULL);
		_exit(0);
	}
	check(waitpid(child, NULL, 0));
}

/* Calls until a file appears, and then blocks for good. */
static void end_up_blocked(void)
{
	int ends[2];
	char byte;

	check(pipe(ends));
	while (faccessat(AT_FDCWD, "go", F_OK, 0) < 0)
		usleep(10000);
	check(read(ends[0], &byte, 1));
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "files") == 0)
		use_files();
	else if (strcmp(mode, "sockets") == 0)
		use_sockets();
	else if (strcmp(mode, "cold") == 0)
		use_cold_strings();
	else if (strcmp(mode, "children") == 0)
		have_children();
	else if (strcmp(mode, "blocked") == 0)
		end_up_blocked();
	else if (strcmp(mode, "many") == 0 && argc > 2)
		for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
			syscall(SYS_getppid);
	else
		return 2;
	return 0;
}
