#include "report/views/raw/header.h"

#include "common/cli/attr_text.h"
#include "common/cli/escape.h"
#include "format/features.h"
#include "format/nanoseconds.h"
#include "report/views/raw/data_source.h"
#include "report/views/raw/names.h"
#include "report/views/raw/raw.h"

#include <inttypes.h>
#include <linux/bpf.h>
#include <sys/stat.h>
#include <time.h>

struct feature_text {
	const struct header *header;
	struct cursor payload;
	const char *label;
	GString *out;
};

G_GNUC_PRINTF(2, 3) static void add_line(struct feature_text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (text->payload.overrun)
		return;
	text_string(text->out, "# ");
	escape_append(text->out, line, strlen(line));
	text_char(text->out, '\n');
}

/* A count of items, each at least a u32 long. */
static size_t read_count(struct feature_text *text)
{
	return cursor_bound(&text->payload, cursor_u32(&text->payload), sizeof(uint32_t));
}

static const char *read_string(struct feature_text *text)
{
	return feature_read_string(&text->payload);
}

static void describe_label(struct feature_text *text)
{
	add_line(text, "%s", text->label);
}

static void describe_string(struct feature_text *text)
{
	add_line(text, "%s : %s", text->label, read_string(text));
}

static void describe_u32(struct feature_text *text)
{
	add_line(text, "%s: %u", text->label, cursor_u32(&text->payload));
}

static void describe_cpu_counts(struct feature_text *text)
{
	uint32_t available = cursor_u32(&text->payload);

	add_line(text, "nrcpus online : %u", cursor_u32(&text->payload));
	add_line(text, "nrcpus avail : %u", available);
}

static void describe_memory(struct feature_text *text)
{
	add_line(text, "total memory : %" PRIu64 " kB", cursor_u64(&text->payload));
}

static void describe_command_line(struct feature_text *text)
{
	g_auto(GStrv) words = feature_read_strings(&text->payload);
	g_autofree char *line = g_strjoinv(" ", words);

	add_line(text, "cmdline : %s ", line);
}

static void describe_events(struct feature_text *text)
{
	for (unsigned i = 0; i < text->header->events->len; i++) {
		const struct event *event = header_event(text->header, i);
		g_autoptr(GString) fields = g_string_new(NULL);

		for (unsigned id = 0; id < event->ids->len; id++) {
			text_string(fields, id ? ", " : ", id = { ");
			text_unsigned(fields, g_array_index(event->ids, uint64_t, id), 0);
		}
		text_string(fields, event->ids->len ? " }" : "");
		attr_describe(fields, text->header, event);
		add_line(text, "event : name = %s, %s", event->name, fields->str);
	}
}

static void describe_siblings(struct feature_text *text, const char *label, GStrv sets)
{
	for (; sets && *sets; sets++)
		add_line(text, "sibling %-7s : %s", label, *sets);
}

static void describe_cpu_topology(struct feature_text *text)
{
	struct cursor *payload = &text->payload, counts = header_feature(text->header, FEATURE_NRCPUS);
	g_auto(GStrv) sockets = feature_read_strings(payload);
	g_auto(GStrv) threads = feature_read_strings(payload);
	uint32_t cpus = cursor_left(payload) ? cursor_u32(&counts) : 0;
	struct cursor places = cursor_split(payload, cpus * sizeof(uint32_t[2]));
	g_auto(GStrv) dies = cursor_left(payload) ? feature_read_strings(payload) : NULL;

	describe_siblings(text, "sockets", sockets);
	describe_siblings(text, "dies", dies);
	describe_siblings(text, "threads", threads);
	if (!cpus)
		add_line(text, "Core ID and Socket ID information is not available");
	for (unsigned cpu = 0; cursor_left(&places); cpu++) {
		int32_t core = cursor_u32(&places), socket = cursor_u32(&places);

		if (dies && *dies)
			add_line(text, "CPU %u: Core ID %d, Die ID %d, Socket ID %d", cpu, core,
				 (int32_t)cursor_u32(payload), socket);
		else
			add_line(text, "CPU %u: Core ID %d, Socket ID %d", cpu, core, socket);
	}
}

static void describe_numa_topology(struct feature_text *text)
{
	for (size_t left = read_count(text); left; left--) {
		uint32_t node = cursor_u32(&text->payload);
		uint64_t total = cursor_u64(&text->payload), unused = cursor_u64(&text->payload);

		add_line(text, "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB", node, total, unused);
		add_line(text, "node%u cpu list : %s", node, read_string(text));
	}
}

static void describe_pmus(struct feature_text *text)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t left = read_count(text); left; left--) {
		uint32_t type = cursor_u32(&text->payload);

		g_string_append_printf(list, "%s%s = %u", list->len ? ", " : "", read_string(text), type);
	}
	add_line(text, "pmu mappings: %s", list->len ? list->str : "not available");
}

static void describe_groups(struct feature_text *text)
{
	const struct header *header = text->header;

	for (unsigned first = 0, next; first < header->events->len; first = next) {
		const struct event *leader = header_event(header, first);
		const char *name = g_strcmp0(leader->group_name, "{anon_group}") ? leader->group_name : NULL;
		g_autoptr(GString) members = g_string_new(leader->name);

		for (next = first + 1; next < header->events->len && header_event(header, next)->leader == first;
		     next++)
			g_string_append_printf(members, ",%s", header_event(header, next)->name);
		if (next > first + 1)
			add_line(text, "group: %s{%s}", name ?: "", members->str);
	}
}

static void describe_caches(struct feature_text *text)
{
	cursor_u32(&text->payload); /* the version */
	add_line(text, "CPU cache info:");
	for (size_t left = read_count(text); left; left--) {
		uint32_t level = cursor_u32(&text->payload);

		cursor_take(&text->payload, sizeof(uint32_t[3]));

		const char *type = read_string(text), *size = read_string(text);

		add_line(text, " L%u %-15s %8s [%s]", level, type, size, read_string(text));
	}
}

static void describe_sample_times(struct feature_text *text)
{
	uint64_t first = cursor_u64(&text->payload), last = cursor_u64(&text->payload);

	add_line(text, "time of first sample : %" PRIu64 ".%06" PRIu64, first / NS_PER_SECOND,
		 first % NS_PER_SECOND / 1000);
	add_line(text, "time of last sample : %" PRIu64 ".%06" PRIu64, last / NS_PER_SECOND,
		 last % NS_PER_SECOND / 1000);
	add_line(text, "sample duration : %10.3f ms", (double)(last - first) / 1e6);
}

static void describe_memory_topology(struct feature_text *text)
{
	struct cursor *payload = &text->payload;

	cursor_u64(payload); /* the version */

	uint64_t block_size = cursor_u64(payload);
	size_t nodes = cursor_bound(payload, cursor_u64(payload), sizeof(uint64_t[3]));

	add_line(text, "memory nodes (nr %zu, block size 0x%" PRIx64 "):", nodes, block_size);
	for (; nodes; nodes--) {
		uint64_t node = cursor_u64(payload);

		cursor_u64(payload);

		uint64_t bits = cursor_u64(payload);
		struct words bitmap = cursor_words(payload, bits / 64 + (bits % 64 != 0));
		g_autoptr(GString) blocks = g_string_new(NULL), size = g_string_new(NULL);

		page_size_describe(size, bitmap_describe(blocks, bitmap) * block_size);
		add_line(text, " %3" PRIu64 " [%s]: %s", node, blocks->len ? size->str : "0B", blocks->str);
	}
}

static void describe_clock_resolution(struct feature_text *text)
{
	add_line(text, "clockid frequency: %" PRIu64 " MHz", cursor_u64(&text->payload) * 1000);
}

static void describe_directory_format(struct feature_text *text)
{
	add_line(text, "directory data version : %" PRIu64, cursor_u64(&text->payload));
}

static void describe_bpf_programs(struct feature_text *text)
{
	struct cursor *payload = &text->payload;
	size_t left = read_count(text);

	if (!left)
		add_line(text, "bpf_prog_info empty");
	for (; left && !payload->swapped; left--) {
		uint32_t info_size = cursor_u32(payload), data_size = cursor_u32(payload);
		struct bpf_prog_info info = { 0 };

		cursor_u64(payload);

		struct cursor stored = cursor_split(payload, info_size), addresses = cursor_split(payload, data_size);

		cursor_copy(&stored, &info, MIN(sizeof(info), cursor_left(&stored)));
		cursor_take(&addresses, info.jited_ksyms);

		struct cursor tag = cursor_over(info.tag, sizeof(info.tag), G_BYTE_ORDER != G_BIG_ENDIAN);

		add_line(text, "bpf_prog_info %u: bpf_prog_%016" PRIx64 "%s%.*s addr 0x%" PRIx64 " size %u", info.id,
			 cursor_u64(&tag), *info.name ? "_" : "", (int)sizeof(info.name), info.name,
			 cursor_u64(&addresses), info.jited_prog_len);
	}
}

static void describe_btf(struct feature_text *text)
{
	size_t left = read_count(text);

	if (!left)
		add_line(text, "btf info empty");
	for (; left; left--) {
		add_line(text, "btf info of id %u", cursor_u32(&text->payload));
		cursor_take(&text->payload, cursor_u32(&text->payload));
	}
}

static void describe_compression(struct feature_text *text)
{
	cursor_u32(&text->payload); /* the version */

	uint32_t type = cursor_u32(&text->payload), level = cursor_u32(&text->payload);

	add_line(text, "compressed : %s, level = %d, ratio = %d", type == 1 ? "Zstd" : "Unknown", (int32_t)level,
		 (int32_t)cursor_u32(&text->payload));
}

/* The PMU's name follows its capabilities, unless @pmu gives it. */
static void describe_capabilities_of(struct feature_text *text, const char *pmu)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t left = read_count(text); left; left--) {
		const char *name = read_string(text);

		g_string_append_printf(list, "%s%s=%s", list->len ? ", " : "", name, read_string(text));
	}
	add_line(text, "%s pmu capabilities: %s", pmu ?: read_string(text), list->len ? list->str : "not available");
}

static void describe_cpu_capabilities(struct feature_text *text)
{
	describe_capabilities_of(text, "cpu");
}

static void describe_pmu_capabilities(struct feature_text *text)
{
	for (size_t left = read_count(text); left; left--)
		describe_capabilities_of(text, NULL);
}

void wall_time_describe(GString *out, uint64_t wall_ns, int decimals)
{
	time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	struct tm local;
	char date[64];

	text_bytes(out, date, strftime(date, sizeof(date), "%F %T.", localtime_r(&seconds, &local)));
	text_unsigned_zeros(out, wall_ns % NS_PER_SECOND / (decimals == 9 ? 1 : 1000), decimals);
}

static void describe_clock(struct feature_text *text)
{
	static const char *const names[] = { [CLOCK_REALTIME] = "realtime",
					     [CLOCK_MONOTONIC] = "monotonic",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
					     [CLOCK_BOOTTIME] = "boottime",
					     [CLOCK_TAI] = "tai" };
	struct clock_reference clock;

	if (!header_clock_reference(text->header, &clock))
		return;

	const char *name = (clock.clock_id < G_N_ELEMENTS(names) ? names[clock.clock_id] : NULL) ?: "(not found)";
	g_autoptr(GString) times = g_string_new(NULL);

	wall_time_describe(times, clock.wall_ns, 6);
	text_string(times, " = ");
	text_fixed(times, clock.wall_ns / 1000, 6, 0);
	text_string(times, " (TOD) = ");
	text_fixed(times, clock.sample_ns, 9, 0);
	add_line(text, "clockid: %s (%u)", name, clock.clock_id);
	add_line(text, "reference time: %s (%s)", times->str, name);
}

static void describe_hybrid_topology(struct feature_text *text)
{
	add_line(text, "hybrid cpu system:");
	for (size_t left = read_count(text); left; left--) {
		const char *pmu = read_string(text);

		add_line(text, "%s cpu list : %s", pmu, read_string(text));
	}
}

static void describe_elf_machine(struct feature_text *text)
{
	add_line(text, "e_machine : %u", cursor_u32(&text->payload));
	add_line(text, "  e_flags : %u", cursor_u32(&text->payload));
}

static const struct {
	const char *name;
	void (*describe)(struct feature_text *text);
	const char *label;
	bool is_long;
} features[FEATURE_FIRST_UNKNOWN] = {
	[FEATURE_TRACING_DATA] = { "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { "BUILD_ID" },
	[FEATURE_HOSTNAME] = { "HOSTNAME", describe_string, "hostname" },
	[FEATURE_OSRELEASE] = { "OSRELEASE", describe_string, "os release" },
	[FEATURE_VERSION] = { "VERSION", describe_string, "perf version" },
	[FEATURE_ARCH] = { "ARCH", describe_string, "arch" },
	[FEATURE_NRCPUS] = { "NRCPUS", describe_cpu_counts },
	[FEATURE_CPUDESC] = { "CPUDESC", describe_string, "cpudesc" },
	[FEATURE_CPUID] = { "CPUID", describe_string, "cpuid" },
	[FEATURE_TOTAL_MEM] = { "TOTAL_MEM", describe_memory },
	[FEATURE_CMDLINE] = { "CMDLINE", describe_command_line },
	[FEATURE_EVENT_DESC] = { "EVENT_DESC", describe_events },
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY", describe_cpu_topology, .is_long = true },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY", describe_numa_topology, .is_long = true },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK", describe_label, "contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", describe_pmus },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", describe_groups },
	[FEATURE_AUXTRACE] = { "AUXTRACE", describe_label, "contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { "STAT", describe_label, "contains stat data" },
	[FEATURE_CACHE] = { "CACHE", describe_caches, .is_long = true },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", describe_sample_times },
	[FEATURE_MEM_TOPOLOGY] = { "MEM_TOPOLOGY", describe_memory_topology, .is_long = true },
	[FEATURE_CLOCKID] = { "CLOCKID", describe_clock_resolution },
	[FEATURE_DIR_FORMAT] = { "DIR_FORMAT", describe_directory_format },
	[FEATURE_BPF_PROG_INFO] = { "BPF_PROG_INFO", describe_bpf_programs },
	[FEATURE_BPF_BTF] = { "BPF_BTF", describe_btf },
	[FEATURE_COMPRESSED] = { "COMPRESSED", describe_compression },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS", describe_cpu_capabilities },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA", describe_clock },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY", describe_hybrid_topology, .is_long = true },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS", describe_pmu_capabilities },
	[FEATURE_CPU_DOMAIN_INFO] = { "CPU_DOMAIN_INFO", .is_long = true },
	[FEATURE_E_MACHINE] = { "E_MACHINE", describe_elf_machine },
	[FEATURE_CLN_SIZE] = { "CLN_SIZE", describe_u32, "cacheline size" },
};

static void feature_describe(GString *out, const struct header *header, enum feature feature, bool full)
{
	if (!header->features[feature])
		return;

	struct feature_text text = { header, header_feature(header, feature), features[feature].label, out };

	if (features[feature].is_long && !full)
		add_line(&text, "%s info available, use -I to display", features[feature].name);
	else if (features[feature].describe)
		features[feature].describe(&text);
}

static void print_missing_features(const struct header *header, struct output *output)
{
	text_string(output->text, "# missing features: ");
	for (enum feature feature = FEATURE_TRACING_DATA; feature < FEATURE_FIRST_UNKNOWN; feature++)
		if (!header->features[feature])
			output_printf(output, "%s ", features[feature].name);
	output_end_line(output);
}

void raw_print_header(const struct reader *reader, bool full, struct output *output)
{
	static const char end[] = "# ========\n#\n";
	const struct reader_status *status = reader_status(reader);
	uint64_t offset = status->is_pipe ? 0 : status->data_offset, size = status->is_pipe ? 0 : status->data_size;
	struct stat file;
	time_t captured = stat(status->name, &file) == 0 ? file.st_mtime : time(NULL);
	char date[64];

	output_printf(output, "# ========\n# captured on    : %s# header version : 1\n",
		      ctime_r(&captured, date) ?: "\n");
	output_printf(output, "# data offset    : %" PRIu64 "\n# data size      : %" PRIu64 "\n", offset, size);
	output_printf(output, "# feat offset    : %" PRIu64 "\n%s", offset + size, status->is_pipe ? end : "");
	for (enum feature feature = FEATURE_TRACING_DATA; feature < FEATURE_FIRST_UNKNOWN; feature++)
		feature_describe(output->text, reader_header(reader), feature, full);
	if (status->is_pipe)
		return;
	print_missing_features(reader_header(reader), output);
	text_string(output->text, end);
}

bool raw_print_headers(struct inputs *inputs, bool full, struct output *output, GError **error)
{
	for (size_t i = 0; i < inputs->list->len; i++) {
		OWNED(reader) reader = inputs_open(inputs, i, NULL, error);

		if (!reader)
			return false;
		raw_print_header(reader, full, output);
	}
	return true;
}
