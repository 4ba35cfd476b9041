/*
 * Writes a recording in pipe form with exactly the samples that standard input describes, a line for each stack:
 *
 *	EVENT TID COMM START_MS SAMPLES ROOT;...;LEAF
 *
 * Samples are a millisecond apart, and that is their period. EVENT is 0 for cpu-clock or 1 for page-faults. Functions
 * are JIT code, so that they can have any name, and "?" is an address in no mapping. A leaf that starts with "!"
 * is the sample's ip alone, and not in its chain.
 *
 * Usage: forge PID MAP_FILE >perf.data
 */
#include <linux/perf_event.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CODE_START 0x10000000
#define CODE_SIZE 0x10000000
#define FUNCTION_SIZE 16
#define DEPTH_MAX 4096
#define NAMES_MAX 100000
#define MS 1000000
#define RECORD_HEADER_ATTR 64

static void put_record(uint32_t type, const void *body, size_t size)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER, (uint16_t)(sizeof(header) + size) };

	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(body, size, 1, stdout);
}

static void put_event(uint64_t config, uint64_t id)
{
	struct {
		struct perf_event_attr attr;
		uint64_t id;
	} body = { { .type = PERF_TYPE_SOFTWARE, .size = sizeof(body.attr), .config = config, .sample_period = MS },
		   id };

	body.attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	put_record(RECORD_HEADER_ATTR, &body, sizeof(body));
}

static void put_comm(uint32_t pid, uint32_t tid, const char *comm)
{
	struct {
		uint32_t pid, tid;
		char comm[32];
	} body = { pid, tid, "" };

	snprintf(body.comm, sizeof(body.comm), "%s", comm);
	put_record(PERF_RECORD_COMM, &body, sizeof(body));
}

static void put_mapping(uint32_t pid)
{
	struct {
		uint32_t pid, tid;
		uint64_t start, size, offset;
		char path[8];
	} body = { pid, pid, CODE_START, CODE_SIZE, 0, "//anon" };

	put_record(PERF_RECORD_MMAP, &body, sizeof(body));
}

static uint64_t address_of(char *name, FILE *map)
{
	static char *next = (char *)CODE_START;
	ENTRY *known = hsearch((ENTRY){ name, NULL }, FIND);

	if (strcmp(name, "?") == 0)
		return FUNCTION_SIZE;
	if (!known) {
		known = hsearch((ENTRY){ strdup(name), next }, ENTER);
		fprintf(map, "%lx %x %s\n", (unsigned long)next, FUNCTION_SIZE, name);
		next += FUNCTION_SIZE;
	}
	return (uintptr_t)known->data + FUNCTION_SIZE / 2;
}

static uint64_t take_number(char **line)
{
	return strtoull(strsep(line, " "), NULL, 10);
}

static void put_samples(char *line, uint32_t pid, FILE *map)
{
	struct {
		uint64_t id, ip;
		uint32_t pid, tid;
		uint64_t time, period, length, chain[DEPTH_MAX + 1];
	} body;
	uint64_t from_root[DEPTH_MAX] = { 0 };
	size_t depth = 0;

	body.id = 1 + take_number(&line);
	body.pid = pid;
	body.tid = pid + take_number(&line);
	put_comm(pid, body.tid, strsep(&line, " "));
	body.time = (1024 + take_number(&line)) * MS;
	body.period = MS;

	uint64_t count = take_number(&line);

	while (line && *line != '!' && depth < DEPTH_MAX)
		from_root[depth++] = address_of(strsep(&line, ";"), map);
	body.chain[0] = PERF_CONTEXT_USER;
	for (size_t i = 0; i < depth; i++)
		body.chain[depth - i] = from_root[i];
	body.ip = line && *line == '!' ? address_of(line + 1, map) : from_root[depth ? depth - 1 : 0];
	body.length = depth + 1;
	for (; count; count--, body.time += MS)
		put_record(PERF_RECORD_SAMPLE, &body, sizeof(body) - (DEPTH_MAX - depth) * sizeof(uint64_t));
}

int main(int argc, char **argv)
{
	FILE *map = argc == 3 ? fopen(argv[2], "w") : NULL;
	char *line = NULL;
	size_t room = 0;

	if (!map || !hcreate(NAMES_MAX))
		return 1;

	uint32_t pid = strtoul(argv[1], NULL, 10);

	fwrite("PERFILE2\x10\0\0\0\0\0\0", 16, 1, stdout);
	put_event(PERF_COUNT_SW_CPU_CLOCK, 1);
	put_event(PERF_COUNT_SW_PAGE_FAULTS, 2);
	put_mapping(pid);
	while (getline(&line, &room, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		put_samples(line, pid, map);
	}
	return fclose(map) != 0;
}
