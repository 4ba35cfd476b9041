/* The names and arguments of system calls, for machines other than this one too. */
#include "common/trace/syscalls/table.h"

#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void each_abi_has_its_own_numbers(G_GNUC_UNUSED void **state)
{
	OWNED(syscall_table) x86 = syscall_table_create(EM_X86_64);
	OWNED(syscall_table) arm = syscall_table_create(EM_AARCH64);

	assert_string_equal(syscall_table_get(x86, ABI_NATIVE, 257)->name, "openat");
	assert_string_equal(syscall_table_get(x86, ABI_COMPAT, 295)->name, "openat");
	assert_string_equal(syscall_table_get(arm, ABI_NATIVE, 56)->name, "openat");
	assert_string_equal(syscall_table_get(arm, ABI_COMPAT, 322)->name, "openat");
	assert_string_equal(syscall_table_get(arm, ABI_NATIVE, 462)->name, "mseal");
	assert_string_equal(syscall_table_get(x86, ABI_NATIVE, 70000)->name, "syscall_70000");
	assert_string_equal(syscall_table_get(x86, ABI_NATIVE, 56)->parameters[3].label, "child_tidptr: ");
	assert_string_equal(syscall_table_get(arm, ABI_NATIVE, 220)->parameters[3].label, "tls: ");
}

/* All but the numbers that Linux reserves and does not implement. */
static void every_call_has_named_arguments(G_GNUC_UNUSED void **state)
{
	static const char *const retired[] = {
		"_sysctl", "afs_syscall", "create_module", "epoll_ctl_old", "epoll_wait_old", "get_kernel_syms",
		"getpmsg", "nfsservctl",  "putpmsg",	   "query_module",  "security",	      "tuxcall",
		"vserver", NULL
	};
	OWNED(syscall_table) table = syscall_table_create(EM_X86_64);

	for (uint32_t number = 0; number < CALL_NUMBERS; number++) {
		const struct syscall *call = syscall_table_get(table, ABI_NATIVE, number);

		if (call->parameter_count && !g_str_has_prefix(call->name, "syscall_") &&
		    !g_strv_contains(retired, call->name) && g_str_equal(call->parameters[0].label, "arg0: "))
			fail_msg("%s has no signature", call->name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_abi_has_its_own_numbers),
		cmocka_unit_test(every_call_has_named_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
