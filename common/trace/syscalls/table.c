#include "common/trace/syscalls/table.h"

#include "common/cli/suggest.h"
#include "common/trace/syscalls/signatures.h"

#include <elf.h>
#include <fnmatch.h>
#include <seccomp.h>

/* These have one number on every architecture, and are newer than some libseccomp that we build with. */
#define FIRST_RECENT_NUMBER 449
static const char *const recent_names[] = {
	"futex_waitv",	     "set_mempolicy_home_node",
	"cachestat",	     "fchmodat2",
	"map_shadow_stack",  "futex_wake",
	"futex_wait",	     "futex_requeue",
	"statmount",	     "listmount",
	"lsm_get_self_attr", "lsm_set_self_attr",
	"lsm_list_modules",  "mseal",
	"setxattrat",	     "getxattrat",
	"listxattrat",	     "removexattrat",
	"open_tree_attr",    "file_getattr",
	"file_setattr",	     "listns",
	"rseq_slice_yield",
};

static const char *const address_returners[] = { "brk", "mmap", "mmap2", "mremap", "shmat", "map_shadow_stack", NULL };

struct syscall_table {
	uint32_t architectures[ABI_COUNT]; /* libseccomp's; 0 for none */
	struct syscall calls[ABI_COUNT][CALL_NUMBERS];
};

static char *name_of(uint32_t architecture, uint32_t number)
{
	if (number >= FIRST_RECENT_NUMBER)
		return number - FIRST_RECENT_NUMBER < G_N_ELEMENTS(recent_names)
			       ? g_strdup(recent_names[number - FIRST_RECENT_NUMBER])
			       : NULL;
	return architecture ? seccomp_syscall_resolve_num_arch(architecture, (int)number) : NULL;
}

static const char *signature_of(uint32_t architecture, const char *name)
{
	static const char *const variants[] = { "", "_time64", "64", "32" };

	if (architecture != SCMP_ARCH_X86_64 && g_str_equal(name, "clone"))
		return signature_find("clone_backwards");
	if (architecture == SCMP_ARCH_X86 && g_str_equal(name, "mmap"))
		return signature_find("old_mmap");
	for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
		if (!g_str_has_suffix(name, variants[i]))
			continue;

		g_autofree char *stem = g_strndup(name, strlen(name) - strlen(variants[i]));
		const char *signature = signature_find(stem);

		if (signature)
			return signature;
	}
	return " arg0 arg1 arg2 arg3 arg4 arg5";
}

static void syscall_init(struct syscall *call, uint32_t architecture, uint32_t number)
{
	call->name = name_of(architecture, number) ?: g_strdup_printf("syscall_%d", (int32_t)number);
	call->returns_address = g_strv_contains(address_returners, call->name);

	g_auto(GStrv) words = g_strsplit(signature_of(architecture, call->name), " ", 0);

	for (char **word = words; *word; word++) {
		size_t length = strcspn(*word, ":");

		if (length)
			call->parameters[call->parameter_count++] = (struct parameter){
				.label = g_strdup_printf("%.*s: ", (int)length, *word),
				.kind = kind_find((*word)[length] ? *word + length + 1 : "hex"),
			};
	}
}

static void syscall_deinit(struct syscall *call)
{
	g_free(call->name);
	while (call->parameter_count)
		g_free(call->parameters[--call->parameter_count].label);
}

struct syscall_table *syscall_table_create(uint16_t machine)
{
	struct syscall_table *table = g_new0(struct syscall_table, 1);
	bool is_x86 = machine == EM_X86_64, is_arm = machine == EM_AARCH64;

	table->architectures[ABI_NATIVE] = is_x86 ? SCMP_ARCH_X86_64 : is_arm ? SCMP_ARCH_AARCH64 : 0;
	table->architectures[ABI_COMPAT] = is_x86 ? SCMP_ARCH_X86 : is_arm ? SCMP_ARCH_ARM : 0;
	for (enum call_abi abi = 0; abi < ABI_COUNT; abi++) {
		for (uint32_t number = 0; number < CALL_NUMBERS; number++) {
			syscall_init(&table->calls[abi][number], table->architectures[abi], number);
			table->calls[abi][number].is_selected = true;
		}
	}
	return table;
}

void syscall_table_destroy(struct syscall_table *table)
{
	if (!table)
		return;
	for (enum call_abi abi = 0; abi < ABI_COUNT; abi++)
		for (uint32_t number = 0; number < CALL_NUMBERS; number++)
			syscall_deinit(&table->calls[abi][number]);
	g_free(table);
}

const struct syscall *syscall_table_get(struct syscall_table *table, enum call_abi abi, uint32_t number)
{
	struct syscall *call = &table->calls[abi][MIN(number, CALL_NUMBERS - 1)];

	if (G_UNLIKELY(number >= CALL_NUMBERS - 1)) {
		syscall_deinit(call);
		syscall_init(call, table->architectures[abi], number);
	}
	return call;
}

static bool mark_matches(struct syscall_table *table, const char *pattern, bool selected, GError **error)
{
	struct suggestion suggestion = { .typed = pattern };
	bool matched = false;

	for (enum call_abi abi = 0; abi < ABI_COUNT; abi++) {
		for (struct syscall *call = table->calls[abi]; call < table->calls[abi] + CALL_NUMBERS; call++) {
			if (fnmatch(pattern, call->name, 0) == 0) {
				call->is_selected = selected;
				matched = true;
			}
		}
	}
	if (matched)
		return true;
	if (strchr(pattern, ':'))
		return fail(error,
			    "'%s' is no system call; record a tracepoint with rec -e, and print it with rep script",
			    pattern);
	for (uint32_t number = 0; number < CALL_NUMBERS; number++)
		suggestion_offer(&suggestion, table->calls[ABI_NATIVE][number].name);

	g_autofree char *hint = suggestion_text(&suggestion);

	return fail(error, "no system call matches '%s'%s", pattern, hint);
}

bool syscall_table_select(struct syscall_table *table, const GPtrArray *patterns, GError **error)
{
	if (!patterns || !patterns->len)
		return true;

	bool excludes_all = *(const char *)patterns->pdata[0] == '!';

	mark_matches(table, "*", excludes_all, NULL);
	for (unsigned i = 0; i < patterns->len; i++) {
		const char *pattern = patterns->pdata[i];
		bool is_negated = *pattern == '!';

		if (!mark_matches(table, pattern + is_negated, !excludes_all && !is_negated, error))
			return false;
	}
	return true;
}
