#include "record/bpf/compile.h"

#include "format/descriptor.h"
#include "format/error.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#if defined(__aarch64__)
#define TARGET_ARCH "-D__TARGET_ARCH_arm64"
#else
#define TARGET_ARCH "-D__TARGET_ARCH_x86"
#endif

static GStrv command_line(const char *path)
{
	struct utsname host = { 0 };

	uname(&host);

	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *cpus = g_strdup_printf("-D__NR_CPUS__=%d", libbpf_num_possible_cpus());
	/* Debian keeps <asm/...> there, and clang does not look for it when it targets BPF. */
	g_autofree char *headers = g_strdup_printf("/usr/include/%s-linux-gnu", host.machine);

	g_strv_builder_add_many(words, g_getenv("CLANG") ?: "clang", "-target", "bpf", "-O2", "-g", TARGET_ARCH, cpus,
				"-idirafter", headers, "-include", path, "-c", "-o", "-", "-xc", "-", NULL);
	return g_strv_builder_end(words);
}

/* What the compiler reads after the user's file. */
static int write_epilogue(const char *const *kept_types)
{
	int fd = memfd_create("epilogue", MFD_CLOEXEC);

	for (unsigned i = 0; kept_types[i]; i++)
		dprintf(fd, "%s *rec_kept_type_%u;\n", kept_types[i], i);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

static GBytes *contents(int fd)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);

	return file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

static bool report(int log_fd, const char *path, bool succeeded, bool verbose, GError **error)
{
	g_autoptr(GBytes) bytes = contents(log_fd);
	g_autofree char *log = g_strndup(g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes));
	g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
	char **line = lines;

	if (verbose)
		fputs(log, stderr);
	if (succeeded)
		return true;
	while (*line && !strstr(*line, "error"))
		line++;
	return fail(error, "cannot compile %s: %s%s", path, *line ?: "the compiler failed",
		    strstr(log, "'bpf/bpf_helpers.h' file not found") ? "; install libbpf-dev"
		    : verbose					      ? ""
								      : "; -v shows all that it said");
}

GBytes *bpf_compile(const char *path, const char *const *kept_types, bool verbose, GError **error)
{
	g_auto(GStrv) argv = command_line(path);
	AUTO_CLOSE int epilogue = write_epilogue(kept_types);
	AUTO_CLOSE int object = memfd_create("object", MFD_CLOEXEC);
	AUTO_CLOSE int log = memfd_create("log", MFD_CLOEXEC);
	int status = -1;
	GPid compiler;

	if (access(path, R_OK) < 0) {
		fail_errno(error, "cannot read %s", path);
		return NULL;
	}
	if (!g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
				    &compiler, epilogue, object, log, NULL)) {
		fail(error, "cannot run %s; install clang, set CLANG, or give a .o file compiled elsewhere", argv[0]);
		return NULL;
	}
	TEMP_FAILURE_RETRY(waitpid(compiler, &status, 0));
	return report(log, path, status == 0, verbose, error) ? contents(object) : NULL;
}
