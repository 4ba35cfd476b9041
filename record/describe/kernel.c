#include "record/describe/kernel.h"

#include "common/objects/identity.h"
#include "format/descriptor.h"
#include "format/put.h"
#include "record/target/proc.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdio.h>
#include <stdlib.h>

/* The anchor is among the first symbols, and the kernel takes 40 ms to print them all. */
#define ANCHOR_SEARCH_LINES 20000
#define ASSUMED_IMAGE_SIZE (UINT64_C(128) << 20)
/* /proc/iomem may leave out what lies before _stext. */
#define IMAGE_HEAD_SIZE (UINT64_C(2) << 20)

struct anchor {
	const char *name;
	uint64_t address;
};

/* _text, as perf has it, or _stext where the kernel lists no other. */
static struct anchor find_anchor(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	struct anchor anchor = { "_text" };
	char line[BUFSIZ];

	if (!symbols)
		return anchor;
	for (size_t i = 0; i < ANCHOR_SEARCH_LINES && fgets(line, sizeof(line), symbols); i++) {
		uint64_t address = strtoull(line, NULL, 16);

		if (anchor.address && address > anchor.address)
			break;
		if (g_str_has_suffix(line, " _stext\n"))
			anchor = (struct anchor){ "_stext", address };
		if (g_str_has_suffix(line, " _text\n")) {
			anchor = (struct anchor){ "_text", address };
			break;
		}
	}
	fclose(symbols);
	return anchor;
}

static uint64_t image_size(void)
{
	g_autofree char *regions = kernel_file_text("/proc/iomem");
	uint64_t first = UINT64_MAX, last = 0;

	for (char *rest = regions, *line; (line = strsep(&rest, "\n"));) {
		if (!strstr(line, " : Kernel "))
			continue;

		uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, NULL, 16);

		first = MIN(first, start);
		last = MAX(last, end);
	}
	/* Only root sees the addresses. */
	return last ? last + 1 - first + IMAGE_HEAD_SIZE : ASSUMED_IMAGE_SIZE;
}

/* samply learns of the kernel only from this older record, which has no room for the build id. */
static void put_plain_mmap(GByteArray *out, const struct mmap_record *mmap, const struct stamp *stamp)
{
	size_t start = record_begin(out, PERF_RECORD_MMAP, mmap->mode);

	put_u32(out, mmap->pid);
	put_u32(out, mmap->tid);
	put_u64(out, mmap->start);
	put_u64(out, mmap->size);
	put_u64(out, mmap->file_offset);
	put_string(out, mmap->path, sizeof(uint64_t));
	record_end(out, start, stamp);
}

void describe_kernel(GByteArray *out, const struct stamp *stamp)
{
	struct anchor anchor = find_anchor();
	g_autofree char *path = g_strconcat("[kernel.kallsyms]", anchor.name, NULL);
	struct mmap_record mmap = {
		.pid = NO_ID,
		.start = anchor.address,
		.size = anchor.address ? image_size() : 0,
		.file_offset = anchor.address,
		.build_id = build_id_of_running_kernel(),
		.mode = MODE_KERNEL,
		.path = path,
	};

	put_plain_mmap(out, &mmap, stamp);
	mmap_encode(out, &mmap, stamp);
}

/* As the kernel names it: by its BTF function if it has one, else by the program's name. */
static char *bpf_function_name(const struct bpf_prog_info *program, const uint8_t *tag, const struct btf *btf,
			       const struct bpf_func_info *function)
{
	const struct btf_type *type = btf ? btf__type_by_id(btf, function->type_id) : NULL;
	const char *own_name = type ? btf__name_by_offset(btf, type->name_off) : program->name;
	struct build_id digest = build_id_from(tag, BPF_TAG_SIZE);

	return g_strdup_printf("bpf_prog_%s%s%s", build_id_text(&digest).text, own_name && *own_name ? "_" : "",
			       own_name ?: "");
}

static void describe_bpf_program(GByteArray *out, int fd, const struct stamp *stamp)
{
	struct bpf_prog_info program = { 0 };
	uint32_t info_size = sizeof(program);

	if (bpf_obj_get_info_by_fd(fd, &program, &info_size) < 0)
		return;

	uint32_t count = program.nr_jited_ksyms;
	g_autofree uint64_t *starts = g_new0(uint64_t, count);
	g_autofree uint32_t *sizes = g_new0(uint32_t, count);
	g_autofree uint8_t *tags = g_malloc0_n(count, BPF_TAG_SIZE);
	g_autofree struct bpf_func_info *functions = g_new0(struct bpf_func_info, count);

	program = (struct bpf_prog_info){
		.nr_jited_ksyms = count,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = count,
		.jited_func_lens = (uintptr_t)sizes,
		.nr_prog_tags = count,
		.prog_tags = (uintptr_t)tags,
		.nr_func_info = count,
		.func_info_rec_size = sizeof(*functions),
		.func_info = (uintptr_t)functions,
	};
	if (bpf_obj_get_info_by_fd(fd, &program, &info_size) < 0)
		return;

	struct btf *btf = program.btf_id && program.nr_func_info ? btf__load_from_kernel_by_id(program.btf_id) : NULL;

	for (size_t i = 0; i < count && starts[i]; i++) {
		g_autofree char *name = bpf_function_name(&program, tags + i * BPF_TAG_SIZE, btf, &functions[i]);
		struct ksymbol_record symbol = { starts[i], sizes[i], PERF_RECORD_KSYMBOL_TYPE_BPF, .name = name };

		ksymbol_encode(out, &symbol, stamp);
	}
	btf__free(btf);
}

void describe_bpf_programs(GByteArray *out, const struct stamp *stamp)
{
	for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
		AUTO_CLOSE int fd = bpf_prog_get_fd_by_id(id);

		if (fd >= 0)
			describe_bpf_program(out, fd, stamp);
	}
}
