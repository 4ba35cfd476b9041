#include "common/objects/finder.h"
#include "common/objects/identity.h"
#include "common/objects/safe_open.h"
#include "format/descriptor.h"

#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

static int enter_folder(void **state)
{
	*state = g_dir_make_tmp(NULL, NULL);
	return chdir(*state) || mkdir("root", 0700) || !g_file_set_contents("root/file", "inside", -1, NULL) ||
	       !g_file_set_contents("file", "outside", -1, NULL);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
			G_GNUC_UNUSED struct FTW *position)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	g_autofree char *folder = *state;

	return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void assert_content(GBytes *taken, const char *expected)
{
	g_autoptr(GBytes) content = taken, wanted = g_bytes_new_static(expected, strlen(expected));

	assert_true(content && g_bytes_equal(content, wanted));
}

static void only_regular_files_are_opened(G_GNUC_UNUSED void **state)
{

	assert_false(mkfifo("fifo", 0600) || symlink("fifo", "to-fifo") || symlink("file", "to-file"));
	assert_int_equal(safe_open(NO_ROOT, "to-fifo"), -1);
	assert_int_equal(errno, ENOTSUP);
	assert_int_equal(safe_open(NO_ROOT, "root"), -1);
	assert_content(safe_load(NO_ROOT, "to-file"), "outside");
}

static void a_swap_after_resolving_changes_nothing(G_GNUC_UNUSED void **state)
{
	AUTO_CLOSE int resolved = safe_resolve(NO_ROOT, "file");
	AUTO_CLOSE int fd = unlink("file") || mkfifo("file", 0600) ? -1 : safe_reopen(resolved);

	assert_content(safe_map(fd), "outside");
}

static void nothing_leaves_the_root(void **state)
{
	g_autofree char *outside = g_build_filename(*state, "file", NULL);
	AUTO_CLOSE int root_fd = open("root", O_PATH);
	AUTO_CLOSE int probe = safe_resolve(root_fd, "file");

	if (probe < 0 && errno == ENOSYS) {
		print_message("openat2() is not available\n");
		skip();
	}
	assert_false(symlink(outside, "root/absolute") || symlink("../file", "root/relative"));
	assert_null(safe_load(root_fd, "absolute"));
	assert_content(safe_load(root_fd, "relative"), "inside");
	assert_content(safe_load(root_fd, "/../file"), "inside");
}

static void a_lease_is_not_waited_for(G_GNUC_UNUSED void **state)
{
	AUTO_CLOSE int holder = open("file", O_RDWR);

	signal(SIGIO, SIG_IGN);
	if (fcntl(holder, F_SETLEASE, F_WRLCK) < 0) {
		print_message("the file system has no leases\n");
		skip();
	}
	assert_int_equal(safe_open(NO_ROOT, "file"), -1);
	assert_int_equal(errno, EWOULDBLOCK);
}

static void a_content_hash_is_an_identity(void **state)
{
	g_autoptr(GBytes) program = safe_load(NO_ROOT, "/proc/self/exe");
	g_autofree char *path = g_build_filename(*state, "file", NULL);
	OWNED(finder) finder = finder_create(&(struct finder_opts){ .skip_caches = true });
	struct object same = { .kind = OBJECT_FILE, .path = path }, other = same;
	AUTO_CLOSE int fd = -1;

	assert_true(g_file_set_contents(path, g_bytes_get_data(program, NULL), g_bytes_get_size(program), NULL));
	fd = safe_open(NO_ROOT, path);
	same.content_hash = content_hash_of_file(fd);
	other.content_hash = same.content_hash + 1;
	assert_non_null(finder_binary(finder, &same));
	assert_true(finder_verified(finder, &same));
	finder_offer_file(finder, &other, fd, NO_ROOT);
	assert_null(finder_binary(finder, &other));
	assert_non_null(strstr(finder_explain(finder, &other), "has changed since it was recorded"));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FOLDER(only_regular_files_are_opened), IN_FOLDER(a_swap_after_resolving_changes_nothing),
		IN_FOLDER(nothing_leaves_the_root),	  IN_FOLDER(a_lease_is_not_waited_for),
		IN_FOLDER(a_content_hash_is_an_identity),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
