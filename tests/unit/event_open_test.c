/* Opening events on machines that we do not have: a mock sysfs, and a mock kernel in place of the system call. */
#include "record/events/list.h"
#include "record/events/syscall.h"
#include "record/stat/metrics.h"

#include <errno.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ATOM_TYPE 10
#define CORE_TYPE 4

/* The errno for @attr, or 0. */
typedef int kernel_rule(const struct perf_event_attr *attr, int cpu, int group_fd);
static kernel_rule *kernel;

int event_syscall_open(struct perf_event_attr *attr, G_GNUC_UNUSED pid_t tid, int cpu, int group_fd,
		       G_GNUC_UNUSED unsigned long flags)
{
	errno = kernel(attr, cpu, group_fd);
	return errno ? -1 : memfd_create("event", MFD_CLOEXEC);
}

/* The mock's descriptors answer every request. */
int ioctl(int fd, unsigned long request, ...);
int ioctl(G_GNUC_UNUSED int fd, G_GNUC_UNUSED unsigned long request, ...)
{
	return 0;
}

struct bench {
	char *sysfs;
	struct target target;
	struct event_list *list;
	GError *error;
};

static void add_file(const struct bench *bench, const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(bench->sysfs, "bus/event_source/devices", name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);

	g_mkdir_with_parents(folder, 0700);
	assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void make_hybrid(const struct bench *bench)
{
	add_file(bench, "cpu_atom/type", G_STRINGIFY(ATOM_TYPE));
	add_file(bench, "cpu_atom/cpus", "2-3\n");
	add_file(bench, "cpu_core/type", G_STRINGIFY(CORE_TYPE));
	add_file(bench, "cpu_core/cpus", "0-1\n");
}

static int accept_all(G_GNUC_UNUSED const struct perf_event_attr *attr, G_GNUC_UNUSED int cpu,
		      G_GNUC_UNUSED int group_fd)
{
	return 0;
}

static int set_up(void **state)
{
	struct bench *bench = *state = g_new0(struct bench, 1);

	kernel = accept_all;
	bench->sysfs = g_dir_make_tmp(NULL, NULL);
	g_setenv("SYSFS_PATH", bench->sysfs, TRUE);
	bench->list = event_list_create();
	bench->target.kind = TARGET_CPUS;
	bench->target.cgroups = g_array_new(FALSE, FALSE, sizeof(struct target_cgroup));
	bench->target.threads = g_array_new(FALSE, FALSE, sizeof(struct target_thread));
	g_array_append_vals(bench->target.threads, &(struct target_thread){ -1, -1 }, 1);
	return !cli_cpus(&bench->target.cpus, "0-3", NULL);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
			G_GNUC_UNUSED struct FTW *walk)
{
	return g_remove(path);
}

static int tear_down(void **state)
{
	g_autofree struct bench *bench = *state;

	nftw(bench->sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	g_free(bench->sysfs);
	g_array_unref(bench->target.cpus);
	g_array_unref(bench->target.threads);
	g_array_unref(bench->target.cgroups);
	g_clear_error(&bench->error);
	event_list_destroy(bench->list);
	return 0;
}

static bool open_sampling(struct bench *bench, const char *text, struct sampling sampling)
{
	assert_true(event_list_parse(bench->list, text, NULL, NULL));
	event_list_add_side_band(bench->list);
	assert_true(event_list_configure(bench->list, &sampling, &bench->target, NULL));
	return event_list_open(bench->list, &bench->target, &bench->error);
}

static void open_counting(struct bench *bench, const char *text)
{
	assert_true(event_list_parse(bench->list, text, NULL, NULL));
	event_list_configure_counting(bench->list, &bench->target, false, false);
	assert_true(event_list_open(bench->list, &bench->target, NULL));
}

/* "name@CPUs ...", with a '+' before a member of a group. */
static void assert_opened(const struct bench *bench, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < bench->list->events->len; i++) {
		const struct live_event *event = event_list_at(bench->list, i);

		g_string_append_printf(text, "%s%s%s@", i ? " " : "", event->leader == event ? "" : "+", event->name);
		for (size_t j = 0; j < event->descriptors->len; j++)
			g_string_append_printf(text, "%d", live_event_descriptor(event, j)->cpu);
	}
	assert_string_equal(text->str, expected);
}

static void a_hybrid_cpu_opens_both_pmus(void **state)
{
	struct bench *bench = *state;

	make_hybrid(bench);
	assert_true(open_sampling(bench, "cycles:P,r1a8", (struct sampling){ 0 }));
	assert_opened(bench,
		      "cpu_atom/cycles/P@23 cpu_core/cycles/P@01 cpu_atom/r1a8/@23 cpu_core/r1a8/@01 dummy:u@0123");
	assert_int_equal(event_list_at(bench->list, 0)->attr.config, (uint64_t)ATOM_TYPE << 32);
	assert_int_equal(event_list_at(bench->list, 1)->attr.config, (uint64_t)CORE_TYPE << 32);
	assert_int_equal(event_list_at(bench->list, 2)->attr.type, ATOM_TYPE);
}

static int take_no_pmu_in_config(const struct perf_event_attr *attr, G_GNUC_UNUSED int cpu, G_GNUC_UNUSED int group_fd)
{
	return attr->config > UINT32_MAX ? ENOENT : 0;
}

static void a_hybrid_cpu_keeps_its_cycles_on_an_older_kernel(void **state)
{
	make_hybrid(*state);
	kernel = take_no_pmu_in_config;
	assert_true(open_sampling(*state, "cycles:P", (struct sampling){ 0 }));
	assert_opened(*state, "cpu_atom/cycles/P@23 cpu_core/cycles/P@01 dummy:u@0123");
}

static void a_group_splits_by_pmu(void **state)
{
	make_hybrid(*state);
	open_counting(*state, "{cs,cycles,instructions}");
	assert_opened(*state, "cs@23 +cpu_atom/cycles/@23 +cpu_atom/instructions/@23 "
			      "cs@01 +cpu_core/cycles/@01 +cpu_core/instructions/@01");
}

static int lack_counters(const struct perf_event_attr *attr, G_GNUC_UNUSED int cpu, G_GNUC_UNUSED int group_fd)
{
	return attr->type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

static void cycles_become_cpu_clock_without_a_pmu(void **state)
{
	struct bench *bench = *state;

	kernel = lack_counters;
	assert_true(open_sampling(bench, "cycles:P,cpu-cycles:upp,cycles/name=mine/", (struct sampling){ 0 }));
	assert_opened(bench, "cpu-clock@0123 cpu-clock:u@0123 mine@0123 dummy:u@0123");
	assert_int_equal(event_list_at(bench->list, 1)->attr.precise_ip, 0);
}

static void other_hardware_events_are_refused_without_a_pmu(void **state)
{
	struct bench *bench = *state;

	kernel = lack_counters;
	assert_false(open_sampling(bench, "instructions", (struct sampling){ 0 }));
	assert_non_null(strstr(bench->error->message, "'instructions': this machine has no hardware counter"));
}

static void a_group_outlives_an_unsupported_leader_when_counting(void **state)
{
	struct bench *bench = *state;

	kernel = lack_counters;
	open_counting(bench, "{cycles,cs,instructions,faults}");
	assert_opened(bench, "cycles@ cs@0123 +instructions@ +faults@0123");
	assert_true(event_list_at(bench->list, 1)->attr.disabled);
}

static int limit_precision(const struct perf_event_attr *attr, G_GNUC_UNUSED int cpu, G_GNUC_UNUSED int group_fd)
{
	return attr->precise_ip > 1 ? EOPNOTSUPP : 0;
}

static void maximum_precision_steps_down(void **state)
{
	struct bench *bench = *state;

	kernel = limit_precision;
	assert_true(open_sampling(bench, "cycles:P", (struct sampling){ 0 }));
	assert_opened(bench, "cycles:P@0123 dummy:u@0123");
	assert_int_equal(event_list_at(bench->list, 0)->attr.precise_ip, 1);
}

static void a_fixed_precision_is_not_lowered(void **state)
{
	struct bench *bench = *state;

	kernel = limit_precision;
	assert_false(open_sampling(bench, "cycles:pp", (struct sampling){ 0 }));
	assert_non_null(strstr(bench->error->message, "try :P"));
}

static int act_as_linux_4_19(const struct perf_event_attr *attr, G_GNUC_UNUSED int cpu, G_GNUC_UNUSED int group_fd)
{
	bool is_newer = attr->read_format & PERF_FORMAT_LOST || attr->sample_type >= PERF_SAMPLE_AUX ||
			attr->build_id || attr->ksymbol || attr->bpf_event || attr->cgroup ||
			(attr->inherit && attr->sample_type & PERF_SAMPLE_READ);

	return is_newer ? EINVAL : 0;
}

static void an_old_kernel_loses_only_what_it_lacks(void **state)
{
	struct bench *bench = *state;

	kernel = act_as_linux_4_19;
	assert_true(open_sampling(bench, "{cycles:P,cs}:S", (struct sampling){ .weight = true }));

	const struct perf_event_attr *leader = &event_list_at(bench->list, 0)->attr;
	const struct perf_event_attr *side_band = &event_list_at(bench->list, 2)->attr;

	assert_int_equal(leader->precise_ip, 3);
	assert_int_equal(leader->read_format, PERF_FORMAT_ID | PERF_FORMAT_GROUP);
	assert_int_equal(leader->sample_type & PERF_SAMPLE_WEIGHT_TYPE, PERF_SAMPLE_WEIGHT);
	assert_true(leader->use_clockid && side_band->mmap2 && side_band->inherit);
}

static void an_old_kernel_refuses_what_was_asked_for_by_name(void **state)
{
	struct bench *bench = *state;

	kernel = act_as_linux_4_19;
	assert_false(open_sampling(bench, "cpu-clock", (struct sampling){ .cgroups = true }));
	assert_non_null(strstr(bench->error->message, "--all-cgroups needs Linux 5.7"));
}

static int refuse_branches_in_a_group(const struct perf_event_attr *attr, G_GNUC_UNUSED int cpu, int group_fd)
{
	return group_fd >= 0 && attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ? EINVAL : 0;
}

static void a_weak_group_falls_apart(void **state)
{
	kernel = refuse_branches_in_a_group;
	open_counting(*state, "{cycles,instructions,branches,branch-misses}:W");
	assert_opened(*state, "cycles@0123 +instructions@0123 branches@0123 branch-misses@0123");
}

static void set_reading(const struct bench *bench, size_t index, struct reading reading)
{
	const struct live_event *event = event_list_at(bench->list, index);

	for (size_t i = 0; i < event->descriptors->len; i++)
		assert_int_equal(pwrite(live_event_descriptor(event, i)->fd, &reading, sizeof(reading), 0),
				 sizeof(reading));
}

static void multiplexed_counts_are_scaled(void **state)
{
	struct bench *bench = *state;

	open_counting(bench, "cycles,instructions,branches");
	set_reading(bench, 0, (struct reading){ 100, 1000, 250 });
	set_reading(bench, 1, (struct reading){ 800, 1000, 1000 });
	set_reading(bench, 2, (struct reading){ 0, 1000, 0 });

	OWNED(tally) tally = tally_create(bench->list, &bench->target, NULL, &(struct tally_opts){ 0 });

	tally_add_period(tally, 1000, NULL);
	assert_int_equal(tally_row(tally, 0)->value.mean, 4 * 400);
	assert_int_equal(metric_of(tally, tally_row(tally, 1)).value, 2);
	assert_string_equal(metric_of(tally, tally_row(tally, 1)).unit, "insn per cycle");
	assert_false(row_is_counted(tally_row(tally, 2)));
}

static void software_counts_are_never_scaled(void **state)
{
	struct bench *bench = *state;

	open_counting(bench, "cs");
	set_reading(bench, 0, (struct reading){ 100, 1000, 250 });

	OWNED(tally) tally = tally_create(bench->list, &bench->target, NULL, &(struct tally_opts){ 0 });

	tally_add_period(tally, 1000, NULL);
	assert_int_equal(tally_row(tally, 0)->value.mean, 4 * 100);
}

static void uncore_instances_share_a_row_and_a_unit(void **state)
{
	struct bench *bench = *state;
	static const char *const files[][2] = {
		{ "type", "20" },
		{ "cpumask", "0,2" },
		{ "format/event", "config:0-7" },
		{ "events/reads", "event=4" },
		{ "events/reads.scale", "6.25e-2" },
		{ "events/reads.unit", "MiB" },
	};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(files); i++) {
		g_autofree char *name = g_strdup_printf("uncore_imc_%zu/%s", i % 2, files[i / 2][0]);

		add_file(bench, name, files[i / 2][1]);
	}
	open_counting(bench, "imc/reads/");
	assert_opened(bench, "imc/reads/@02 imc/reads/@02");
	set_reading(bench, 0, (struct reading){ 8, 1, 1 });
	set_reading(bench, 1, (struct reading){ 16, 1, 1 });

	OWNED(tally) tally = tally_create(bench->list, &bench->target, NULL, &(struct tally_opts){ 0 });

	tally_add_period(tally, 1, NULL);
	assert_int_equal(tally->rows->len, 1);
	assert_int_equal(tally_row(tally, 0)->value.mean * tally_row(tally, 0)->event->scale, 3);
	assert_string_equal(tally_row(tally, 0)->event->unit, "MiB");
}

static void the_spread_is_the_standard_error_of_the_mean(G_GNUC_UNUSED void **state)
{
	struct average average = { 0 };

	average_add(&average, 90);
	average_add(&average, 110);
	assert_float_equal(average_error_percent(&average), 10, 1e-6);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hybrid_cpu_opens_both_pmus),
		TEST(a_hybrid_cpu_keeps_its_cycles_on_an_older_kernel),
		TEST(a_group_splits_by_pmu),
		TEST(cycles_become_cpu_clock_without_a_pmu),
		TEST(other_hardware_events_are_refused_without_a_pmu),
		TEST(a_group_outlives_an_unsupported_leader_when_counting),
		TEST(maximum_precision_steps_down),
		TEST(a_fixed_precision_is_not_lowered),
		TEST(an_old_kernel_loses_only_what_it_lacks),
		TEST(an_old_kernel_refuses_what_was_asked_for_by_name),
		TEST(a_weak_group_falls_apart),
		TEST(multiplexed_counts_are_scaled),
		TEST(software_counts_are_never_scaled),
		TEST(uncore_instances_share_a_row_and_a_unit),
		TEST(the_spread_is_the_standard_error_of_the_mean),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
