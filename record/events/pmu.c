#include "record/events/pmu.h"

#include "record/target/proc.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

static void pmu_destroy(void *element)
{
	struct pmu *pmu = element;

	g_free(pmu->name);
	g_free(pmu->folder);
	g_clear_pointer(&pmu->cpus, g_array_unref);
	g_free(pmu);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The files beside an event's own, which describe it. */
static bool is_event_detail(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix &&
	       g_strv_contains((const char *const[]){ ".scale", ".unit", ".per-pkg", ".snapshot", NULL }, suffix);
}

static GStrv sorted_entries(const char *parent, const char *name)
{
	g_autofree char *path = g_build_filename(parent, name, NULL);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	GPtrArray *names = g_ptr_array_new();

	for (const char *entry; folder && (entry = g_dir_read_name(folder));)
		if (!is_event_detail(entry))
			g_ptr_array_add(names, g_strdup(entry));
	g_ptr_array_sort(names, compare_names);
	g_ptr_array_add(names, NULL);
	return (GStrv)g_ptr_array_free(names, FALSE);
}

static struct pmu *pmu_read(const char *devices, const char *name)
{
	struct pmu *pmu = g_new0(struct pmu, 1);

	pmu->name = g_strdup(name);
	pmu->folder = g_build_filename(devices, name, NULL);
	pmu->type = kernel_file_number(UINT32_MAX, "%s/type", pmu->folder);

	g_autofree char *uncore_cpus = kernel_file_text("%s/cpumask", pmu->folder);
	g_autofree char *core_cpus = uncore_cpus ? NULL : kernel_file_text("%s/cpus", pmu->folder);
	const char *cpus = uncore_cpus ?: core_cpus;

	pmu->is_core = core_cpus || g_str_equal(name, "cpu") || g_str_equal(name, "cpum_cf");
	pmu->is_uncore = uncore_cpus && !pmu->is_core;
	/* The list is empty while all of a PMU's CPUs are offline. */
	if (cpus && !cli_cpus(&pmu->cpus, cpus, NULL))
		pmu->cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));
	return pmu;
}

GPtrArray *pmus_read(void)
{
	g_autofree char *devices = g_build_filename(g_getenv("SYSFS_PATH") ?: "/sys", "bus/event_source/devices", NULL);
	g_auto(GStrv) names = sorted_entries(devices, NULL);
	GPtrArray *pmus = g_ptr_array_new_with_free_func(pmu_destroy);

	for (char **name = names; *name; name++)
		g_ptr_array_add(pmus, pmu_read(devices, *name));

	bool is_hybrid = pmus_count_core(pmus) > 1;

	for (size_t i = 0; i < pmus->len; i++) {
		struct pmu *pmu = pmus->pdata[i];

		pmu->is_hybrid = is_hybrid && pmu->is_core;
	}
	return pmus;
}

size_t pmus_count_core(const GPtrArray *pmus)
{
	size_t count = 0;

	for (size_t i = 0; i < pmus->len; i++)
		count += ((const struct pmu *)pmus->pdata[i])->is_core;
	return count;
}

static bool instance_matches(const char *name, const char *pattern)
{
	if (!g_str_has_prefix(name, pattern))
		return fnmatch(pattern, name, 0) == 0;

	const char *suffix = name + strlen(pattern);

	if (*suffix == '_')
		return suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789abcdef")];
	return !suffix[strspn(suffix, "0123456789")];
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	return instance_matches(pmu->name, pattern) ||
	       (g_str_has_prefix(pmu->name, "uncore_") && instance_matches(pmu->name + strlen("uncore_"), pattern));
}

GStrv pmu_event_names(const struct pmu *pmu)
{
	return sorted_entries(pmu->folder, "events");
}

GStrv pmu_field_names(const struct pmu *pmu)
{
	return sorted_entries(pmu->folder, "format");
}

static char *read_event_file(const struct pmu *pmu, const char *name, const char *suffix)
{
	g_auto(GStrv) names = pmu_event_names(pmu);

	for (char **known = names; *known; known++)
		if (g_ascii_strcasecmp(*known, name) == 0)
			return kernel_file_text("%s/events/%s%s", pmu->folder, *known, suffix);
	return NULL;
}

char *pmu_event_encoding(const struct pmu *pmu, const char *name)
{
	return read_event_file(pmu, name, "");
}

void pmu_read_unit(const struct pmu *pmu, const char *name, struct live_event *event)
{
	g_autofree char *scale = read_event_file(pmu, name, ".scale");

	event->scale = scale ? g_ascii_strtod(scale, NULL) : 1;
	g_free(event->unit);
	event->unit = read_event_file(pmu, name, ".unit");
}

uint8_t *live_event_config_word(struct live_event *event, const char *name)
{
	/* The last two are newer than some of the kernel headers that we build with. */
	static const struct {
		const char *name;
		size_t offset;
	} words[] = {
		{ "config", offsetof(struct perf_event_attr, config) },
		{ "config1", offsetof(struct perf_event_attr, config1) },
		{ "config2", offsetof(struct perf_event_attr, config2) },
		{ "config3", 128 },
		{ "config4", 136 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (g_str_equal(name, words[i].name))
			return event->attr_bytes + words[i].offset;
	return NULL;
}

bool pmu_has_field(const struct pmu *pmu, const char *name)
{
	g_autofree char *format = kernel_file_text("%s/format/%s", pmu->folder, name);

	return format != NULL;
}

bool pmu_set_field(const struct pmu *pmu, const char *name, uint64_t value, struct live_event *event, GError **error)
{
	/* "config:0-7,32-35": the bits are listed as CPUs are. */
	g_autofree char *format = kernel_file_text("%s/format/%s", pmu->folder, name);
	g_auto(GStrv) parts = g_strsplit(format ?: "", ":", 2);
	uint8_t *stored = g_strv_length(parts) == 2 ? live_event_config_word(event, parts[0]) : NULL;
	g_autoptr(GArray) bits = NULL;
	uint64_t word;

	if (!stored || !cli_cpus(&bits, parts[1], NULL) || g_array_index(bits, unsigned, bits->len - 1) > 63)
		return fail(error, "cannot understand %s/format/%s", pmu->folder, name);
	if (bits->len < 64 && value >> bits->len)
		return fail(error, "'%s' is at most %#" PRIx64, name, (UINT64_C(1) << bits->len) - 1);
	memcpy(&word, stored, sizeof(word));
	for (size_t i = 0; i < bits->len; i++) {
		unsigned bit = g_array_index(bits, unsigned, i);

		word = (word & ~(UINT64_C(1) << bit)) | (value >> i & 1) << bit;
	}
	memcpy(stored, &word, sizeof(word));
	return true;
}
