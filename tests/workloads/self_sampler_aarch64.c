/*
 * Linked into an AArch64 program, this samples its main thread and writes a recording in pipe form, with registers and
 * stack dumps, to standard output. It stands in for the kernel under qemu-user, which has no perf events.
 */
#ifdef __aarch64__
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define RECORD_ATTR 64
#define RECORD_FEATURE 80
#define FEATURE_ARCH 6
#define PID 1
#define DUMP_SIZE 16384

static uint64_t stack_top;

static void put(const void *bytes, size_t size)
{
	if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size)
		abort();
}

static void put_record(uint32_t type, const void *body, size_t size)
{
	put(&(struct perf_event_header){ type, PERF_RECORD_MISC_USER, sizeof(struct perf_event_header) + size },
	    sizeof(struct perf_event_header));
	put(body, size);
}

static void take_sample(int number, siginfo_t *info, void *context)
{
	static struct {
		uint64_t ip;
		uint32_t pid, tid;
		uint64_t chain_length, abi, registers[33], room;
		uint8_t stack[DUMP_SIZE];
		uint64_t size;
	} sample = { .pid = PID, .tid = PID, .abi = PERF_SAMPLE_REGS_ABI_64, .room = DUMP_SIZE };
	const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	(void)number;
	(void)info;
	memcpy(sample.registers, machine->regs, sizeof(machine->regs));
	sample.registers[31] = machine->sp;
	sample.registers[32] = sample.ip = machine->pc;
	sample.size = stack_top - machine->sp < DUMP_SIZE ? stack_top - machine->sp : DUMP_SIZE;
	memcpy(sample.stack, (void *)machine->sp, sample.size);
	put_record(PERF_RECORD_SAMPLE, &sample, sizeof(sample));
}

static void put_mapping(uint64_t start, uint64_t end, uint64_t offset, const char *path)
{
	struct {
		uint32_t pid, tid;
		uint64_t start, size, offset;
		char path[1024];
	} mapping = { PID, PID, start, end - start, offset };

	snprintf(mapping.path, sizeof(mapping.path), "%s", path);
	put_record(PERF_RECORD_MMAP, &mapping, sizeof(mapping));
}

static void put_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[1200];

	while (maps && fgets(line, sizeof(line), maps)) {
		char *rest, *path = strchr(line, '/');
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

		line[strcspn(line, "\n")] = '\0';
		if ((uint64_t)line - start < end - start)
			stack_top = end;
		if (rest[3] == 'x')
			put_mapping(start, end, strtoull(rest + 6, NULL, 16), path ? path : "//anon");
	}
}

__attribute__((constructor)) static void start_sampling(void)
{
	struct {
		struct perf_event_attr attr;
		uint64_t id;
	} event = { { .type = PERF_TYPE_SOFTWARE,
		      .size = sizeof(event.attr),
		      .sample_period = 1000000,
		      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
				     PERF_SAMPLE_STACK_USER,
		      .sample_regs_user = (UINT64_C(1) << 33) - 1,
		      .sample_stack_user = DUMP_SIZE } };
	struct {
		uint64_t feature;
		uint32_t length;
		char name[12];
	} arch = { FEATURE_ARCH, 12, "aarch64" };

	put("PERFILE2\x10\0\0\0\0\0\0\0", 16);
	put_record(RECORD_ATTR, &event, sizeof(event));
	put_record(RECORD_FEATURE, &arch, sizeof(arch));
	put_mappings();
	sigaction(SIGPROF, &(struct sigaction){ .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART },
		  NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
}

__attribute__((destructor)) static void stop_sampling(void)
{
	signal(SIGPROF, SIG_IGN);
}
#endif
