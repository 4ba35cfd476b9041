#include "record/trace/tracer.h"

#include "common/cli/message.h"
#include "record/bpf/unit.h"
#include "record/target/privilege.h"
#include "record/target/proc.h"
#include "record/trace/settings.h"
#include "record/trace/tracer.bpf.h"

#include <bpf/bpf.h>
#include <inttypes.h>
#include <sys/stat.h>

#define OWN_PROCESSES_MAX 256

struct tracer {
	struct bpf_unit *unit;
	bool traces_all;
};

static struct bpf_program *unfinished_sender(const struct tracer *tracer)
{
	return bpf_object__find_program_by_name(tracer->unit->object, "send_unfinished");
}

static struct call_plan plan_for(const struct syscall *call)
{
	struct call_plan plan = { .flags = call->is_selected ? PLAN_SELECTED : 0 };

	if (g_str_equal(call->name, "execve") || g_str_equal(call->name, "execveat"))
		plan.flags |= PLAN_EXECUTES;
	if (g_str_equal(call->name, "exit") || g_str_equal(call->name, "exit_group"))
		plan.flags |= PLAN_NEVER_RETURNS;
	for (unsigned i = 0; i < call->parameter_count; i++) {
		plan.captures[i] = call->parameters[i].kind->capture;
		plan.flags |= plan.captures[i] ? PLAN_CAPTURES : 0;
	}
	return plan;
}

static bool apply_settings(struct tracer *tracer, const struct tracer_opts *opts, const struct target *target,
			   GError **error)
{
	struct trace_settings settings = {
		.least_duration_ns = trace_least_duration_ns(opts->trace),
		.max_calls = opts->trace->max_calls,
		.traces_all = target->kind == TARGET_CPUS,
		.roles_by_thread = target->threads_alone,
		.follows_children = target->kind == TARGET_CPUS || (opts->follows_children && !target->threads_alone),
		.only_failures = opts->trace->only_failures,
	};
	struct stat namespace;

	if (!in_first_pid_namespace() && stat("/proc/self/ns/pid", &namespace) == 0) {
		settings.namespace_device = namespace.st_dev;
		settings.namespace_inode = namespace.st_ino;
	}
	for (enum call_abi abi = 0; abi < ABI_COUNT; abi++)
		for (uint32_t number = 0; number < CALL_NUMBERS; number++)
			settings.plans[abi * CALL_NUMBERS + number] =
				plan_for(syscall_table_get(opts->table, abi, number));
	return bpf_map__set_initial_value(bpf_unit_map(tracer->unit, ".rodata"), &settings, sizeof(settings)) == 0 ||
	       fail_errno(error, "cannot configure the tracer");
}

static bool set_role(const struct tracer *tracer, uint32_t id, uint8_t role, GError **error)
{
	return bpf_map_update_elem(bpf_map__fd(bpf_unit_map(tracer->unit, "roles")), &id, &role, BPF_ANY) == 0 ||
	       fail_errno(error, "cannot tell the tracer about task %u", id);
}

static bool set_roles(const struct tracer *tracer, const struct tracer_opts *opts, const struct target *target,
		      GError **error)
{
	for (unsigned i = 0; target->kind != TARGET_CPUS && i < target->threads->len; i++) {
		const struct target_thread *thread = &g_array_index(target->threads, struct target_thread, i);

		if (!set_role(tracer, target->threads_alone ? thread->tid : thread->pid,
			      target->kind == TARGET_COMMAND ? ROLE_COMMAND : ROLE_TRACED, error))
			return false;
	}
	for (unsigned i = 0; i < opts->ignored_pids->len; i++)
		if (!set_role(tracer, g_array_index(opts->ignored_pids, unsigned, i), ROLE_IGNORED, error))
			return false;
	return set_role(tracer, getpid(), ROLE_OURS, error);
}

static bool load(struct tracer *tracer, const struct tracer_opts *opts, const struct target *target, GError **error)
{
	unsigned roles = target->threads->len + opts->ignored_pids->len + OWN_PROCESSES_MAX;

	bpf_map__set_max_entries(bpf_unit_map(tracer->unit, "roles"), roles);
	bpf_program__set_autoattach(unfinished_sender(tracer), false);
	return apply_settings(tracer, opts, target, error) && bpf_unit_load(tracer->unit, error) &&
	       set_roles(tracer, opts, target, error);
}

struct tracer *tracer_create(const struct tracer_opts *opts, const struct target *target,
			     const struct live_event *channel, GError **error)
{
	struct tracer *tracer = g_new(struct tracer, 1);

	tracer->traces_all = target->kind == TARGET_CPUS;
	tracer->unit = bpf_unit_open_built_in(tracer_bpf, sizeof(tracer_bpf), "the tracer", opts->verbose, error);
	if (tracer->unit && load(tracer, opts, target, error) &&
	    bpf_map_connect(bpf_unit_map(tracer->unit, "channel"), 0, channel, error))
		return tracer;
	tracer_destroy(tracer);
	return NULL;
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	bpf_unit_destroy(tracer->unit);
	g_free(tracer);
}

/* Our children so far are the command, which has yet to execute, and workers, which never will again. */
static bool set_roles_of_children(const struct tracer *tracer, GError **error)
{
	g_autoptr(GArray) threads = proc_threads(getpid());

	for (unsigned i = 0; i < threads->len; i++) {
		g_autofree char *children =
			kernel_file_text("/proc/self/task/%d/children", g_array_index(threads, pid_t, i));
		uint32_t pid;

		for (char *at = children; at && (pid = g_ascii_strtoull(at, &at, 10));)
			if (!set_role(tracer, pid, ROLE_COMMAND, error))
				return false;
	}
	return true;
}

bool tracer_start(struct tracer *tracer, GError **error)
{
	/* The programs are attached one by one, and start as one. */
	struct trace_state state = { .is_running = true };

	if (!bpf_unit_attach(tracer->unit, error) || (tracer->traces_all && !set_roles_of_children(tracer, error)))
		return false;
	return bpf_map_update_elem(bpf_map__fd(bpf_unit_map(tracer->unit, ".bss")), &(uint32_t){ 0 }, &state,
				   BPF_ANY) == 0 ||
	       fail_errno(error, "cannot start the tracer");
}

static void send_unfinished_calls(const struct tracer *tracer)
{
	int tasks = bpf_map__fd(bpf_unit_map(tracer->unit, "tasks")),
	    sender = bpf_program__fd(unfinished_sender(tracer));
	uint64_t task;

	for (bool more = bpf_map_get_next_key(tasks, NULL, &task) == 0; more;
	     more = bpf_map_get_next_key(tasks, &task, &task) == 0) {
		struct bpf_test_run_opts run = { .sz = sizeof(run), .ctx_in = &task, .ctx_size_in = sizeof(task) };

		bpf_prog_test_run_opts(sender, &run);
	}
}

/* The kernel skips a program that is already running on the CPU, as it may be where it can be preempted. */
static uint64_t skipped_runs(const struct tracer *tracer)
{
	struct bpf_program *program;
	uint64_t skipped = 0;

	bpf_object__for_each_program(program, tracer->unit->object)
	{
		struct bpf_prog_info info = { 0 };

		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &(uint32_t){ sizeof(info) }) == 0)
			skipped += info.recursion_misses;
	}
	return skipped;
}

void tracer_stop(struct tracer *tracer)
{
	struct trace_state state = { 0 };

	/* No need to wait: a call that returns from now on came after the end. */
	bpf_unit_unlink(tracer->unit);
	send_unfinished_calls(tracer);
	bpf_map_lookup_elem(bpf_map__fd(bpf_unit_map(tracer->unit, ".bss")), &(uint32_t){ 0 }, &state);
	if (state.untracked)
		say("some tasks were not traced, because more than %d ran at once", TRACED_TASKS_MAX);

	uint64_t skipped = skipped_runs(tracer);

	if (skipped)
		say("the kernel skipped the tracer %" PRIu64 " times, so as many calls may be missing", skipped);
}
