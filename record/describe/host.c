#include "record/describe/host.h"

#include "common/cli/options.h"
#include "format/features.h"
#include "format/put.h"
#include "record/target/clock.h"
#include "record/target/proc.h"
#include "record/target/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"
#define CLOCK_DATA_VERSION 1

static void set_payload(struct header *header, enum feature feature, GByteArray *payload)
{
	header_set_feature(header, feature, g_byte_array_free_to_bytes(payload));
}

static GArray *numbers_in_file(const char *path)
{
	g_autofree char *text = kernel_file_text("%s", path);
	GArray *numbers = NULL;

	if (text)
		cli_cpus(&numbers, text, NULL);
	return numbers;
}

/* The first CPU's fields only: the whole file takes long to make on a large machine. */
static GHashTable *read_cpu_fields(void)
{
	GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	FILE *info = fopen("/proc/cpuinfo", "re");
	char line[BUFSIZ];

	if (!info)
		return fields;
	while (fgets(line, sizeof(line), info) && *line != '\n') {
		char *value = line;
		char *name = strsep(&value, ":");

		if (value)
			g_hash_table_insert(fields, g_strdup(g_strstrip(name)), g_strdup(g_strstrip(value)));
	}
	fclose(info);
	return fields;
}

static void describe_cpu_model(struct header *header)
{
	g_autoptr(GHashTable) fields = read_cpu_fields();
	const char *model = g_hash_table_lookup(fields, "model name");
	const char *vendor = g_hash_table_lookup(fields, "vendor_id");
	g_autofree char *id =
		vendor ? g_strjoin(",", vendor, g_hash_table_lookup(fields, "cpu family"),
				   g_hash_table_lookup(fields, "model"), g_hash_table_lookup(fields, "stepping"), NULL)
		       : kernel_file_text(CPU_FOLDER "/cpu0/regs/identification/midr_el1");

	if (model)
		header_set_string(header, FEATURE_CPUDESC, model);
	if (id)
		header_set_string(header, FEATURE_CPUID, id);
}

/* The distinct lists that the CPUs give in one of their topology files. */
static void put_sibling_lists(GByteArray *payload, unsigned cpu_count, const char *file)
{
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(g_free);

	for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
		g_autofree char *list = kernel_file_text(CPU_FOLDER "/cpu%u/topology/%s", cpu, file);

		if (list && !g_ptr_array_find_with_equal_func(lists, list, g_str_equal, NULL))
			g_ptr_array_add(lists, g_steal_pointer(&list));
	}
	g_ptr_array_add(lists, NULL);
	feature_put_strings(payload, (const char *const *)lists->pdata);
}

static void describe_cpus(struct header *header)
{
	g_autoptr(GArray) online = online_cpus(NULL);
	g_autoptr(GArray) present = numbers_in_file(CPU_FOLDER "/present");
	const GArray *all = present ?: online;

	if (!online)
		return;

	unsigned cpu_count = g_array_index(all, unsigned, all->len - 1) + 1;
	GByteArray *counts = g_byte_array_new(), *topology = g_byte_array_new();

	put_u32(counts, cpu_count);
	put_u32(counts, online->len);
	set_payload(header, FEATURE_NRCPUS, counts);
	put_sibling_lists(topology, cpu_count, "core_siblings_list");
	put_sibling_lists(topology, cpu_count, "thread_siblings_list");
	for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
		put_u32(topology, kernel_file_number(-1, CPU_FOLDER "/cpu%u/topology/core_id", cpu));
		put_u32(topology, kernel_file_number(-1, CPU_FOLDER "/cpu%u/topology/physical_package_id", cpu));
	}
	put_sibling_lists(topology, cpu_count, "die_cpus_list");
	for (unsigned cpu = 0; cpu < cpu_count; cpu++)
		put_u32(topology, kernel_file_number(-1, CPU_FOLDER "/cpu%u/topology/die_id", cpu));
	set_payload(header, FEATURE_CPU_TOPOLOGY, topology);
}

static void describe_memory(struct header *header)
{
	g_autoptr(GArray) nodes = numbers_in_file(NODE_FOLDER "/online");
	GByteArray *payload = g_byte_array_new();

	put_u64(payload, (uint64_t)get_phys_pages() * getpagesize() / 1024);
	set_payload(header, FEATURE_TOTAL_MEM, payload);
	if (!nodes)
		return;
	payload = g_byte_array_new();
	put_u32(payload, nodes->len);
	for (size_t i = 0; i < nodes->len; i++) {
		unsigned node = g_array_index(nodes, unsigned, i);
		g_autofree char *memory = kernel_file_text(NODE_FOLDER "/node%u/meminfo", node);
		g_autofree char *cpus = kernel_file_text(NODE_FOLDER "/node%u/cpulist", node);

		put_u32(payload, node);
		put_u64(payload, strtoull(kernel_text_after(memory ?: "", "MemTotal:"), NULL, 10));
		put_u64(payload, strtoull(kernel_text_after(memory ?: "", "MemFree:"), NULL, 10));
		feature_put_string(payload, cpus ?: "");
	}
	set_payload(header, FEATURE_NUMA_TOPOLOGY, payload);
}

static void describe_clock(struct header *header, clockid_t clock)
{
	GByteArray *resolution = g_byte_array_new(), *reference = g_byte_array_new();
	struct timespec step;

	clock_getres(clock, &step);
	put_u64(resolution, step.tv_nsec);
	set_payload(header, FEATURE_CLOCKID, resolution);
	put_u32(reference, CLOCK_DATA_VERSION);
	put_u32(reference, clock);
	put_u64(reference, clock_now_ns(CLOCK_REALTIME));
	put_u64(reference, clock_now_ns(clock));
	set_payload(header, FEATURE_CLOCK_DATA, reference);
}

void describe_host(struct header *header, char *const *command_line)
{
	const struct event *first = header_event(header, 0);
	GByteArray *words = g_byte_array_new();
	struct utsname system;

	uname(&system);
	header_set_string(header, FEATURE_HOSTNAME, system.nodename);
	header_set_string(header, FEATURE_OSRELEASE, system.release);
	header_set_string(header, FEATURE_ARCH, system.machine);
	header_set_string(header, FEATURE_VERSION, "rec " VERSION);
	feature_put_strings(words, (const char *const *)command_line);
	set_payload(header, FEATURE_CMDLINE, words);
	describe_cpu_model(header);
	describe_cpus(header);
	describe_memory(header);
	if (first->attr.use_clockid)
		describe_clock(header, first->attr.clockid);
}
