#include "record/bpf/unit.h"

#include "format/descriptor.h"
#include "record/events/syscall.h"
#include "record/events/tracefs.h"
#include "record/target/privilege.h"

#include <bpf/bpf.h>
#include <linux/capability.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define KERNEL_ENOTSUPP 524
#define VERIFIER_LOG_END "-- END PROG LOAD LOG --"

/* libbpf's callback has no context. */
static _Thread_local struct bpf_unit *logging_unit;

G_GNUC_PRINTF(2, 0) static int take_log(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (!logging_unit || (level != LIBBPF_WARN && !logging_unit->verbose))
		return 0;

	g_autofree char *text = g_strdup_vprintf(format, arguments);

	if (level == LIBBPF_WARN)
		g_string_append(logging_unit->warnings, text);
	return logging_unit->verbose ? fputs(text, stderr) : 0;
}

static void begin_step(struct bpf_unit *unit)
{
	g_string_truncate(unit->warnings, 0);
	logging_unit = unit;
	libbpf_set_print(take_log);
}

/* The verifier's verdict ends its log, before a line of statistics. Otherwise libbpf's first words name the cause. */
static char *cause_in_log(const GString *warnings)
{
	g_auto(GStrv) lines = g_strsplit(warnings->str, "\n", -1);

	for (size_t i = 0; lines[i]; i++) {
		if (!g_str_equal(lines[i], VERIFIER_LOG_END))
			continue;
		while (i-- > 0 && !strstr(lines[i], "BEGIN PROG LOAD LOG"))
			if (*lines[i] && !g_str_has_prefix(lines[i], "processed "))
				return g_strconcat("the kernel's verifier says: ", lines[i], NULL);
		break;
	}
	if (!lines[0])
		return NULL;
	return g_strdup(lines[0] + (g_str_has_prefix(lines[0], "libbpf: ") ? strlen("libbpf: ") : 0));
}

bool may_load_bpf(void)
{
	return has_capability(CAP_SYS_ADMIN) || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

static char *explain(const struct bpf_unit *unit, int cause)
{
	if ((cause == EPERM || cause == EACCES) && !may_load_bpf())
		return g_strdup("BPF needs CAP_BPF and CAP_PERFMON; run as root");
	if (cause == ENOSYS)
		return g_strdup("this kernel was built without CONFIG_BPF_SYSCALL");
	if (strstr(unit->warnings->str, "failed to find valid kernel BTF"))
		return g_strdup("it needs the kernel's BTF, and /sys/kernel/btf/vmlinux cannot be read; "
				"use a kernel built with CONFIG_DEBUG_INFO_BTF");

	g_autofree char *logged = cause_in_log(unit->warnings);

	return g_strconcat(logged ?: g_strerror(cause == KERNEL_ENOTSUPP ? EOPNOTSUPP : cause),
			   unit->verbose ? "" : "; -v shows libbpf's log", NULL);
}

static bool fail_step(const struct bpf_unit *unit, const char *step, int cause, GError **error)
{
	g_autofree char *reason = explain(unit, cause);

	g_set_error(error, PROFILER_ERROR, cause, "cannot %s %s: %s", step, unit->name, reason);
	return false;
}

struct bpf_unit *bpf_unit_open(GBytes *image, const char *name, bool verbose, GError **error)
{
	OWNED(bpf_unit) unit = g_new0(struct bpf_unit, 1);
	/* The kernel names the maps of global variables after this, and takes few characters. */
	struct bpf_object_open_opts opts = { .sz = sizeof(opts), .object_name = "rec" };

	unit->name = g_strdup(name);
	unit->image = g_bytes_ref(image);
	unit->links = g_ptr_array_new();
	unit->warnings = g_string_new(NULL);
	unit->verbose = verbose;
	begin_step(unit);
	unit->object = bpf_object__open_mem(g_bytes_get_data(image, NULL), g_bytes_get_size(image), &opts);
	if (!unit->object) {
		fail_step(unit, "read", errno, error);
		return NULL;
	}
	return g_steal_pointer(&unit);
}

struct bpf_unit *bpf_unit_open_built_in(const void *bytes, size_t size, const char *name, bool verbose, GError **error)
{
	g_autoptr(GBytes) image = g_bytes_new_static(bytes, size);

	return bpf_unit_open(image, name, verbose, error);
}

void bpf_unit_unlink(struct bpf_unit *unit)
{
	while (unit->links->len)
		bpf_link__destroy(g_ptr_array_steal_index(unit->links, 0));
}

void bpf_unit_destroy(struct bpf_unit *unit)
{
	if (!unit)
		return;
	logging_unit = NULL;
	bpf_unit_unlink(unit);
	bpf_object__close(unit->object);
	g_ptr_array_unref(unit->links);
	g_string_free(unit->warnings, TRUE);
	g_bytes_unref(unit->image);
	g_free(unit->name);
	g_free(unit);
}

bool bpf_unit_load(struct bpf_unit *unit, GError **error)
{
	begin_step(unit);
	return bpf_object__load(unit->object) == 0 || fail_step(unit, "load", errno, error);
}

bool bpf_map_connect(const struct bpf_map *map, unsigned first_slot, const struct live_event *event, GError **error)
{
	for (size_t i = 0; i < event->descriptors->len; i++) {
		const struct event_descriptor *descriptor = live_event_descriptor(event, i);
		uint32_t slot = first_slot + descriptor->cpu;

		if (descriptor->cpu < 0 || descriptor->tid != live_event_descriptor(event, 0)->tid)
			return fail(error,
				    "the map '%s' holds one event per CPU, so it cannot follow these tasks; use -a",
				    bpf_map__name(map));
		if (bpf_map_update_elem(bpf_map__fd(map), &slot, &descriptor->fd, BPF_ANY) < 0)
			return fail_errno(error, "cannot store '%s' in the map '%s'", event->name, bpf_map__name(map));
	}
	return true;
}

/* "system:name" for a section such as tracepoint/system/name, else NULL. */
static char *tracepoint_of(const struct bpf_program *program)
{
	g_auto(GStrv) parts = g_strsplit(bpf_program__section_name(program), "/", 3);

	if (bpf_program__type(program) != BPF_PROG_TYPE_TRACEPOINT || g_strv_length(parts) != 3)
		return NULL;
	return g_strconcat(parts[1], ":", parts[2], NULL);
}

/* libbpf would look for tracefs in its usual places only. An event on one CPU runs the program on all. */
static int open_tracepoint(const char *tracepoint, GError **error)
{
	if (!tracefs_reach(error))
		return -1;

	g_autofree char *id = tracepoint_read(tracepoint, "id");

	if (!id) {
		fail(error, "this kernel has no tracepoint %s; see 'rec list tracepoint'", tracepoint);
		return -1;
	}

	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.config = strtoull(id, NULL, 10) };
	int fd = event_syscall_open(&attr, -1, sched_getcpu(), -1, 0);

	if (fd < 0)
		fail_errno(error, "cannot open the tracepoint %s", tracepoint);
	return fd;
}

static bool attach_program(struct bpf_unit *unit, const struct bpf_program *program, GError **error)
{
	g_autofree char *tracepoint = tracepoint_of(program);
	AUTO_CLOSE int fd = tracepoint ? open_tracepoint(tracepoint, error) : -1;

	if (tracepoint && fd < 0)
		return false;
	begin_step(unit);

	struct bpf_link *link = tracepoint ? bpf_program__attach_perf_event(program, fd) : bpf_program__attach(program);

	if (!link && !unit->warnings->len)
		return fail(error,
			    "cannot attach %s: the section '%s' of %s does not say where to; name it such as "
			    "raw_tp/sys_enter or kprobe/vfs_read",
			    unit->name, bpf_program__section_name(program), bpf_program__name(program));
	if (!link)
		return fail_step(unit, "attach", errno, error);
	g_steal_fd(&fd); /* the link has it */
	g_ptr_array_add(unit->links, link);
	return true;
}

bool bpf_unit_attach(struct bpf_unit *unit, GError **error)
{
	if (unit->links->len)
		return true;
	for (struct bpf_program *program = NULL; (program = bpf_object__next_program(unit->object, program));) {
		if (bpf_program__autoload(program) && bpf_program__autoattach(program) &&
		    !attach_program(unit, program, error)) {
			bpf_unit_unlink(unit);
			return false;
		}
	}
	return true;
}

void bpf_unit_detach(struct bpf_unit *unit)
{
	if (!unit->links->len)
		return;
	bpf_unit_unlink(unit);
	/* This waits for an RCU grace period, which outlasts any run that has begun. */
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}
