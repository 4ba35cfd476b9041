/*
 * A small JIT for x86-64: jit map|dump. It puts first_code at an address and runs it, then does the same with
 * second_code, for three times as long. With "dump" that is at the same address, and a forked child runs it too.
 * The code keeps no frame pointer, and calls callback().
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* sub $40, %rsp; mov $N, %ecx; 1: dec %ecx; jnz 1b; call *%rdi; add $40, %rsp; ret */
static const uint8_t code[24] = "\x48\x83\xec\x28\xb9\x00\x00\x01\x00\xff\xc9\x75\xfc\xff\xd7\x48\x83\xc4\x28\xc3";

/* One CIE, and an FDE for the 24 bytes before them. */
static const uint8_t eh_frame[48] = "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
				    "\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x18\0\0\0\0\x44\x0e\x30\x4f\x0e\x08";

static FILE *file;
static int is_dump;

static void put32(uint32_t value)
{
	fwrite(&value, sizeof(value), 1, file);
}

static void put64(uint64_t value)
{
	fwrite(&value, sizeof(value), 1, file);
}

static void put_record_header(uint32_t kind, size_t body_size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	put32(kind);
	put32(16 + body_size);
	put64(now.tv_sec * UINT64_C(1000000000) + now.tv_nsec);
}

static void put_load(uint64_t address, const char *name, uint32_t line)
{
	static const char source[] = "script.toy";

	put_record_header(2, 32 + sizeof(source));
	put64(address);
	put64(1);
	put64(address);
	put32(line);
	put32(0);
	fwrite(source, sizeof(source), 1, file);

	put_record_header(4, 24 + sizeof(eh_frame));
	put64(sizeof(eh_frame));
	put64(0);
	put64(0);
	fwrite(eh_frame, sizeof(eh_frame), 1, file);

	put_record_header(0, 40 + strlen(name) + 1 + sizeof(code));
	put32(getpid());
	put32(getpid());
	put64(address);
	put64(address);
	put64(sizeof(code));
	put64(line);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(code, sizeof(code), 1, file);
}

static void open_file(void)
{
	char path[64];

	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	file = fopen(path, "w+");
	if (!file)
		abort();
	puts(path);
	fflush(stdout);
	if (!is_dump)
		return;
	put32(0x4a695444);
	put32(1);
	put32(40);
	put32(62);
	put32(0);
	put32(getpid());
	put64(0);
	put64(0);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		abort();
}

static void compile(uint8_t *address, const char *name, uint32_t line)
{
	memcpy(address, code, sizeof(code));
	if (is_dump)
		put_load((uintptr_t)address, name, line);
	else
		fprintf(file, "%jx %zx %s\n", (uintmax_t)(uintptr_t)address, sizeof(code), name);
	fflush(file);
}

static void callback(void)
{
}

__attribute__((noinline)) static void run(uint8_t *address, clock_t milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (int i = 0; i < 10; i++)
			((void (*)(void (*)(void)))address)(callback);
}

int main(int argc, char **argv)
{
	uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || page == MAP_FAILED)
		return 2;
	is_dump = strcmp(argv[1], "dump") == 0;
	open_file();
	compile(page, "first_code", 10);
	run(page, 60);
	page += is_dump ? 0 : 64;
	compile(page, "second_code", 20);
	if (is_dump && fork() == 0) {
		run(page, 90);
		_exit(0);
	}
	run(page, is_dump ? 90 : 180);
	wait(NULL);
	return 0;
}
