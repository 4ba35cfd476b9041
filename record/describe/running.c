#include "record/describe/running.h"

#include "common/cli/message.h"
#include "record/describe/maps_reader.h"
#include "record/describe/tasks.h"
#include "record/target/proc.h"

#define DEFAULT_PATIENCE_MS 3000

static GArray *target_processes(const struct target *target)
{
	if (target->kind == TARGET_CPUS)
		return proc_processes();

	GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));

	for (size_t i = 0; i < target->threads->len; i++) {
		pid_t pid = g_array_index(target->threads, struct target_thread, i).pid;

		if (!pids->len || g_array_index(pids, pid_t, pids->len - 1) != pid)
			g_array_append_val(pids, pid);
	}
	return pids;
}

/* It is sampled from its exec on, but is renamed a moment into that. */
static GByteArray *describe_held_command(pid_t pid, const struct stamp *stamp)
{
	GByteArray *records = g_byte_array_new();

	comm_encode(records, &(struct comm_record){ pid, pid, .name = "rec-exec" }, stamp);
	return records;
}

void describe_running(const struct target *target, const struct synthesis_opts *opts, bool data_mappings,
		      const struct stamp *stamp, void (*take)(void *context, GByteArray *records), void *context)
{
	g_autoptr(GArray) pids = target_processes(target);
	OWNED(maps_reader) reader = maps_reader_create(pids);

	if (target->kind == TARGET_COMMAND) {
		take(context, describe_held_command(g_array_index(pids, pid_t, 0), stamp));
		return;
	}
	for (size_t i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		g_autofree char *maps = opts->no_mappings
						? g_strdup("")
						: maps_reader_next(reader, opts->patience_ms ?: DEFAULT_PATIENCE_MS);
		GByteArray *records = g_byte_array_new();

		if (!opts->no_threads)
			describe_threads(records, pid, stamp);
		if (maps)
			describe_mappings(records, pid, maps, data_mappings, stamp);
		else
			say("process %d does not give its mappings, so its samples will be unnamed", pid);
		take(context, records);
	}
}
