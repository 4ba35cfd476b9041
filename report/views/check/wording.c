#include "report/views/check/wording.h"

#include "common/cli/escape.h"

#include <fnmatch.h>

static const char *const summaries[FINDING_KIND_COUNT] = {
	[FINDING_LOST] = "were lost",
	[FINDING_THROTTLED] = "were not taken, because the kernel throttled the event",
	[FINDING_HIDDEN_KERNEL] = "are in a kernel whose symbols are hidden",
	[FINDING_UNNAMED_JIT] = "are in unnamed JIT code",
	[FINDING_UNNAMED] = "are unnamed",
	[FINDING_CUT] = "have cut stacks",
	[FINDING_NO_FRAME_POINTERS] = "have frame-pointer chains through code without frame pointers",
	[FINDING_UNVERIFIED] = "are named from unverified binaries",
};

static const char *const cures[FINDING_KIND_COUNT] = {
	[FINDING_FEW_SAMPLES] = "record for longer, or faster: rec -F 10000",
	[FINDING_LOST] = "record with larger rings or more slowly: rec -m 64M, or rec -F 999",
	[FINDING_THROTTLED] =
		"record more slowly: rec -F 999, or raise the limit: sysctl kernel.perf_event_max_sample_rate=100000",
	[FINDING_HIDDEN_KERNEL] =
		"record and report as root, or after: sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
	[FINDING_NO_FRAME_POINTERS] = "record with rec -g, which needs none, or build with -fno-omit-frame-pointer",
	[FINDING_UNVERIFIED] = "record with rec, or with perf record --buildid-mmap",
};

static const struct {
	const char *cause, *cure;
} cuts[CUT_CAUSE_COUNT] = {
	[CUT_DUMP_ENDED] = { "the dump ended",
			     "infer the rest with --join-stacks; if dumps were under 64 KB, record with rec --call-graph dwarf,65528" },
	[CUT_NO_UNWIND_DATA] = { "no unwind data",
				 "build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer" },
	[CUT_BINARY_MISSING] = { "the binary is missing", "rep --symfs DIR, or rep buildid-cache --add FILE" },
	[CUT_OVERLOAD] = { "unwinding could not keep up",
			   "record more slowly: rec -g -F 999, or unwind later: rec -g --keep-stacks" },
	[CUT_TOO_DEEP] = { "too deep for a record", "none; the innermost frames are kept" },
};

static const struct runtime {
	const char *object_pattern, *command;
} runtimes[] = {
	{ "node", "node --perf-basic-prof (or --perf-prof)" },
	{ "libnode.so*", "node --perf-basic-prof (or --perf-prof)" },
	{ "libjvm.so",
	  "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer (or jcmd PID Compiler.perfmap)" },
	{ "*python3*", "python3 -X perf (or -X perf_jit)" },
	{ "libcoreclr.so", "DOTNET_PerfMapEnabled=1 dotnet" },
	{ "*ruby*", "ruby --yjit-perf" },
	{ "beam.smp", "erl +JPperf true" },
};

char *finding_summary(const struct findings *findings, enum finding_kind kind)
{
	const struct finding *finding = &findings->of[kind];

	if (kind == FINDING_FEW_SAMPLES)
		return g_strdup_printf("too few samples to tell shares apart: %" G_GUINT64_FORMAT ", under %d",
				       findings->samples, ENOUGH_SAMPLES);
	return g_strdup_printf("%.1f%% of samples %s", finding_percent(finding, finding->weight), summaries[kind]);
}

char *culprit_cause(const struct findings *findings, enum finding_kind kind, const struct culprit *culprit)
{
	const char *explanation;

	if (kind == FINDING_CUT)
		return g_strdup(cuts[culprit->cut].cause);
	if (kind == FINDING_NO_FRAME_POINTERS)
		return g_strdup("built without frame pointers");
	if (culprit->object->kind == OBJECT_UNKNOWN)
		return g_strdup("outside every recorded mapping");
	explanation = symbolizer_naming(findings->inputs->symbolizer, culprit->object).explanation;
	return explanation ? escape_name(explanation) : g_strdup("no symbol covers the address");
}

/* The runtime in which the process has samples, or NULL. */
static const struct runtime *runtime_of(const struct findings *findings, uint32_t pid)
{
	struct object_table *objects = findings->inputs->objects;

	for (const struct runtime *runtime = runtimes; runtime < runtimes + G_N_ELEMENTS(runtimes); runtime++) {
		for (uint32_t id = 0; id < object_table_count(objects); id++) {
			if (pair_table_find(&findings->ran_in, pid, id) != UINT32_MAX &&
			    fnmatch(runtime->object_pattern, object_table_at(objects, id)->name, 0) == 0)
				return runtime;
		}
	}
	return NULL;
}

static char *jit_cure(const struct findings *findings, const struct object *code)
{
	const struct runtime *runtime = runtime_of(findings, code->pid);

	if (runtime)
		return g_strconcat("run it as ", runtime->command, NULL);
	return g_strdup("have the runtime write /tmp/perf-PID.map or a jitdump, as node --perf-basic-prof does");
}

static const char *naming_cure(const struct findings *findings, const struct object *object)
{
	if (object->kind == OBJECT_UNKNOWN || object->kind == OBJECT_DATA)
		return "record with rec, which gives mappings a ring of their own";
	if (object->kind == OBJECT_MODULE)
		return "rep --debug-dir DIR with the folder of its .ko, or run rep archive where it was recorded";
	if (object->kind == OBJECT_KERNEL)
		return "rep --kallsyms FILE or rep --vmlinux FILE, or run rep archive where it was recorded";
	if (symbolizer_naming(findings->inputs->symbolizer, object).state == NAMING_MISSING)
		return "rep --symfs DIR or rep buildid-cache --add FILE, or run rep archive where it was recorded";
	return "install its debug symbols, or rep --debug-dir DIR, or set DEBUGINFOD_URLS";
}

char *finding_cure(const struct findings *findings, enum finding_kind kind, const struct culprit *culprit)
{
	if (!culprit || cures[kind])
		return g_strdup(cures[kind]);
	if (kind == FINDING_UNNAMED)
		return g_strdup(naming_cure(findings, culprit->object));
	if (kind == FINDING_UNNAMED_JIT)
		return jit_cure(findings, culprit->object);
	if (culprit->cut == CUT_NO_UNWIND_DATA && culprit->object->kind == OBJECT_JIT)
		return g_strdup("have the runtime keep frame pointers, as java -XX:+PreserveFramePointer does");
	return g_strdup(cuts[culprit->cut].cure);
}
